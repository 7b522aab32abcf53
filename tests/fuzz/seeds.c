/* Writes a first input for the target named by its argument to standard output. */
#include <fcntl.h>
#include <unistd.h>

#include "buffer/annotation.h"
#include "tests/fuzz/fuzz.h"

static struct recording recording;

static struct open_call *enter(struct ring *ring, uint64_t frame, uint32_t function)
{
    static uint64_t now = RECORDING_ORIGIN;
    struct open_call *open = ring_prepare(ring, frame, function);
    if (function == CALL_LAUNCH) {
        call_set(&open->call, FIELD_KERNEL, frame % RECORDING_KERNELS + 1);
        call_set(&open->call, FIELD_GRID_X, 64);
    } else if (function == CALL_COPY) {
        call_set(&open->call, FIELD_BYTES, 4096);
        call_set(&open->call, FIELD_DIRECTION, DIRECTION_H2D);
    }
    if (function == CALL_LAUNCH && frame == 1) {
        call_set(&open->call, FIELD_MODEL, 1);
        call_set(&open->call, FIELD_LIST, 3);
        call_flag(&open->call, FLAG_EXECUTES);
    }
    if (recording.process.level == LEVEL_STACKS)
        call_set(&open->call, FIELD_STACK, frame);
    ring_open(ring, open, now += 1000);
    return open;
}

/* Spilled calls, calls still in the ring, and two that are open. */
static void record(struct ring_writer *writer, uint32_t innermost)
{
    for (uint32_t function = CALL_PLAIN; function < CALL_END; function++)
        ring_close(writer->ring, enter(writer->ring, 2, function), 900);
    ring_spill(writer);
    enter(writer->ring, 2, CALL_WAIT);
    ring_close(writer->ring, enter(writer->ring, 1, CALL_LAUNCH), 500);
    enter(writer->ring, 1, innermost);
}

static void emit(const void *data, size_t size)
{
    require(file_write(STDOUT_FILENO, data, size) == 0, "writing a seed");
}

/* The words that are not zero, and the last one, which gives the file its size. */
static void emit_patches(uint8_t file, const void *memory, size_t size)
{
    const uint64_t *words = memory;
    size_t end = (size + 7) / sizeof(*words);
    for (size_t at = 0; at < end; at++) {
        uint8_t count = 0;
        while (at + count < end && count < UINT8_MAX &&
               (words[at + count] || at + count + 1 == end))
            count++;
        if (!count)
            continue;
        emit(&(struct patch){(uint16_t)at, file, count}, sizeof(struct patch));
        emit(words + at, count * sizeof(*words));
        at += count - 1U;
    }
}

static void emit_live_files(void)
{
    emit_patches(0, recording.control.memory, sizeof(struct control) + names_list().size);
    for (size_t file = 1; file < COUNT_OF(patch_files); file++) {
        struct ring *ring = recording.rings[file - 1].writer.ring;
        emit_patches((uint8_t)file, ring,
                     sizeof(*ring) + TALLY_CELLS_SIZE(ring_cells(ring)->last + 1));
    }
}

/* One of each kind among the calls, and two windows. */
static void emit_annotations(void)
{
    static uint64_t words[(ANNOTATION_SHORT + 2) * RECORD_MAX_WORDS];
    static struct switches switches = {.windows = {{100, 2000, 1900}, {3000, 0, 0}},
                                       .window_count = 2};
    size_t count = record_write_thread(words, RECORDING_ORIGIN, 1);
    for (uint64_t kind = ANNOTATION_RANGE; kind <= ANNOTATION_SHORT + 1; kind++) {
        struct call call = {.start = RECORDING_ORIGIN + (kind + 1) / 2 * 1000,
                            .function = kind,
                            .work = {{1, kind == ANNOTATION_OPERATOR ? 2 : 0, 1, 1}}};
        count += record_write(words + count, &call, kind * 500);
    }
    struct chunk chunk = {
        .ring = RECORDING_RINGS, .has_rows = true, .record_kind = RECORD_KIND_ANNOTATION};
    struct vector bytes = {0};
    require(format_write_chunk(&bytes, &chunk, (struct records){words, count},
                               recording.process.origin) == 0 &&
                format_write_windows(&bytes, &switches, 1) == 0,
            "packing annotations");
    emit(bytes.data, bytes.size);
    vector_free(&bytes);
}

static void emit_trace(void)
{
    static char bytes[64 * KIB];
    recording_seal(&recording);
    int fd = folder_open_file(&recording.folder, TRACE_FILE, O_RDONLY);
    ssize_t size = file_read(fd, bytes, sizeof(bytes), 0);
    require(size > 0, "reading the trace");
    emit(bytes, (size_t)size);
    close(fd);
    emit_annotations();
}

int main(int count, char **arguments)
{
    static const char *const targets[] = {"trace", "live", NULL};
    require(count == 3, "usage: fuzz_seeds trace|live totals|calls|stacks");
    int target = word_index(targets, arguments[1], strlen(arguments[1]));
    int level = word_index(level_words, arguments[2], strlen(arguments[2]));
    require(target >= 0 && level >= 0, "usage: fuzz_seeds trace|live totals|calls|stacks");
    if (level == LEVEL_STACKS) {
        names_add(NAME_MODULE, CATEGORY_OTHER, "0123abcd made-up/libOpenCL.so.1");
        names_add(NAME_MODULE, CATEGORY_OTHER, "100@1.2 made-up/program");
        names_add(NAME_MODULE, CATEGORY_OTHER, "script:step made-up/train.py");
        names_add(NAME_STACK, CATEGORY_OTHER, "1:2f00 3:c 2:11a8 0:7f0000001000");
        names_add(NAME_STACK, CATEGORY_OTHER, "2:11a8 0:7f0000001000");
    }
    names_add(NAME_LIST, CATEGORY_OTHER, "1 1 1 1 0 0 0");
    names_add(NAME_LIST, CATEGORY_OTHER, "2 2 0 0 1 41 0");
    names_add(NAME_LIST, CATEGORY_OTHER, "1 2");
    names_add(NAME_LABEL, CATEGORY_OTHER, "decode");
    names_add(NAME_LABEL, CATEGORY_OTHER, "Add\ninput\tf16\tND\t2x3\noutput\ti8\tND\t4\n+2");
    recording_start(&recording, (enum level)level);
    record(&recording.rings[0].writer, CALL_LAUNCH);
    record(&recording.rings[1].writer, CALL_COPY);
    (target == 0 ? emit_trace : emit_live_files)();
    recording_free(&recording);
    return 0;
}
