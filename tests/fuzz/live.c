/* Fuzzes the reader with the control block and rings of a killed process. */
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

static struct folder live;

static void start_trace(void)
{
    struct process process = {
        .id = RECORDING_ID, .level = LEVEL_CALLS, .origin = {RECORDING_ORIGIN, 1, 1}};
    struct writer writer;
    OUT_STRING(path, PATH_MAX);
    out_format(&path, "%s/live", fuzz_folder()->path);
    require(writer_create(&writer, fuzz_folder(), &process) == 0 &&
                folder_create(&live, out_string(&path), 0700) == 0,
            "starting a trace");
    writer_free(&writer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!live.path[0])
        start_trace();
    int fds[COUNT_OF(patch_files)];
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        fds[i] = fuzz_file(&live, patch_files[i]);
    for (size_t at = 0; at + sizeof(struct patch) <= size;) {
        struct patch patch;
        memcpy(&patch, data + at, sizeof(patch));
        at += sizeof(patch);
        size_t bytes = LESSER(patch.count * sizeof(uint64_t), size - at);
        off_t offset = (off_t)(patch.word * sizeof(uint64_t));
        require(pwrite(fds[patch.file % COUNT_OF(fds)], data + at, bytes, offset) == (ssize_t)bytes,
                "writing a live file");
        at += bytes;
    }
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        close(fds[i]);
    fuzz_read(fuzz_folder(), object_checksum(data, size));
    return 0;
}
