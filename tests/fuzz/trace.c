/* Fuzzes the reader with a trace's file. */
#include <endian.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

static char *next_frame(char *from, char *end)
{
    char *frame = memmem(from, (size_t)(end - from), FRAME_START, FRAME_START_SIZE);
    return frame && (size_t)(end - frame) >= FRAME_HEAD_SIZE ? frame : end;
}

/* Makes each frame reach to the next, with a true checksum, so that a mutation is parsed. */
static void mend_frames(char *bytes, char *end)
{
    for (char *frame = next_frame(bytes, end); frame < end;) {
        char *map = frame + FRAME_HEAD_SIZE;
        char *next = next_frame(map, end);
        size_t size = (size_t)(next - map);
        memcpy(frame + FRAME_START_SIZE, &(uint32_t){htobe32((uint32_t)size)}, 4);
        memcpy(map - 8, &(uint64_t){htobe64(object_checksum(map, size))}, 8);
        frame = next;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = malloc(size + 1);
    require(bytes, "allocating");
    memcpy(bytes, data, size);
    uint64_t hash = object_checksum(data, size);
    /* One input in eight keeps its damage. */
    if (hash % 8)
        mend_frames(bytes, bytes + size);
    int fd = fuzz_file(fuzz_folder(), TRACE_FILE);
    require(file_write(fd, bytes, size) == 0, "writing the trace");
    close(fd);
    free(bytes);
    fuzz_read(fuzz_folder(), hash / 8);
    return 0;
}
