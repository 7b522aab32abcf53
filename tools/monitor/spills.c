/* Each byte of the trace is read once, up to its last whole object. */
#include "tools/monitor/spills.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dump/base/sort.h"
#include "tools/base/messages.h"
#include "tools/base/timing.h"

#define WINDOW_SIZE (2 * OBJECT_MAX_SIZE)

struct pass {
    struct spills *spills;
    struct ledger *ledger;
    struct spills_scratch *scratch;
    uint64_t whole_bytes;
    bool has_changed;
};

static struct spilled_ring *ring_numbered(struct spills *spills, uint64_t number)
{
    while (spills->ring_count <= number)
        array_grow(&spills->rings, &spills->ring_count, sizeof(*spills->rings));
    return &spills->rings[number];
}

/* Takes what has been put into the scratch totals. Returns whether it could. */
static bool enter(struct pass *pass, struct spilled_ring *ring, enum record_kind record_kind,
                  bool is_addition)
{
    struct tally *totals = &pass->scratch->totals;
    bool is_named =
        record_kind == RECORD_KIND_ANNOTATION || ledger_knows_functions(pass->ledger, totals);
    if (is_named)
        ledger_enter(pass->ledger, &ring->entry, record_kind, totals, is_addition);
    tally_clear(totals);
    return is_named;
}

/* A checkpoint, or an earlier copy of the chunk, may have counted its first calls. */
static void take_chunk(struct pass *pass, const msgpack_object *map)
{
    struct chunk chunk;
    struct records records;
    if (format_read_chunk(map, &chunk) != 0)
        return;
    struct spilled_ring *ring = ring_numbered(pass->spills, chunk.ring);
    if (chunk.sequence + chunk.calls <= ring->position ||
        object_records(map, "records", VECTOR_ITEMS(pass->scratch->words, uint64_t), &records) != 0)
        return;
    while (chunk.sequence < ring->position && records.count) {
        size_t words = record_words(records.words);
        chunk.sequence += record_function(records.words) != FUNCTION_THREAD_MARK;
        records = (struct records){records.words + words, records.count - words};
    }
    ring->position = chunk.sequence + tally_fold(&pass->scratch->totals, records);
    enter(pass, ring, chunk.record_kind, true);
}

static int take_ring(void *context, const msgpack_object *map, struct location location)
{
    struct pass *pass = context;
    struct ring_summary summary;
    if (format_ring_record_kind(map) < 0 || format_read_ring(map, &summary) != 0)
        return 0;
    struct spilled_ring *ring = ring_numbered(pass->spills, summary.ring);
    if (summary.position < ring->position)
        return 0;
    format_read_cells(map, &pass->scratch->totals);
    if (enter(pass, ring, summary.record_kind, false))
        ring->position = summary.position;
    return 0;
}

static int visit(void *context, const msgpack_object *map, struct location location)
{
    struct pass *pass = context;
    const msgpack_object *kind = object_get(map, "kind");
    pass->whole_bytes = location.offset + location.size;
    pass->has_changed = true;
    pass->spills->has_end |= object_is(kind, "end");
    ledger_note_clock(pass->ledger, object_clock(map));
    if (format_chunk_record_kind(map) >= 0 && location.segment != SEGMENT_IN_MEMORY)
        take_chunk(pass, map);
    if (object_is(kind, "names")) {
        struct trace names = {0};
        trace_read_names(&names, map);
        ledger_take_names_of(pass->ledger, &names);
        trace_free(&names);
    }
    return 0;
}

static void read_segment(struct pass *pass, const struct folder *trace, uint64_t segment)
{
    OUT_STRING(name, SEGMENT_NAME_SIZE);
    segment_name(&name, segment);
    int fd = folder_open_file(trace, out_string(&name), O_RDONLY);
    if (fd < 0)
        return;
    struct stat status;
    if (!segment && fstat(fd, &status) == 0) {
        pass->has_changed |= timespec_ns(status.st_mtim) != pass->spills->changed_ns;
        pass->spills->changed_ns = timespec_ns(status.st_mtim);
    }
    uint64_t *offset = &pass->spills->offsets[segment > 0];
    struct vector window = pass->scratch->bytes;
    for (ssize_t size = WINDOW_SIZE; size == WINDOW_SIZE;) {
        size = file_read(fd, window.data, WINDOW_SIZE, *offset);
        window.size = (size_t)GREATER(size, 0);
        pass->whole_bytes = 0;
        scan_memory(&pass->scratch->scan, &window, (uint32_t)segment);
        /* Half a window without a whole object is damage. */
        *offset += GREATER(pass->whole_bytes, size == WINDOW_SIZE ? OBJECT_MAX_SIZE : 0);
    }
    close(fd);
}

static void read_later_segments(struct pass *pass, const struct folder *trace)
{
    struct spills *spills = pass->spills;
    struct vector segments = {0};
    segments_list(trace, &segments);
    VECTOR_EACH (struct pair, segment, segments) {
        if (segment->key > spills->segment) {
            spills->segment = segment->key;
            spills->offsets[1] = 0;
        }
        if (segment->key == spills->segment)
            read_segment(pass, trace, segment->key);
    }
    vector_free(&segments);
}

/* The names follow the rings, so those are taken in a second pass. */
static void read_checkpoint(struct pass *pass, const struct folder *trace)
{
    struct spills_scratch *scratch = pass->scratch;
    uint64_t ticks = checkpoint_peek(trace).clock.ticks;
    scratch->checkpoint.size = 0;
    if (ticks == pass->spills->checkpoint_ticks ||
        checkpoint_read(trace, &scratch->checkpoint) != 0)
        return;
    pass->spills->checkpoint_ticks = ticks;
    scan_memory(&scratch->scan, &scratch->checkpoint, SEGMENT_IN_MEMORY);
    scratch->scan.visit = take_ring;
    scan_memory(&scratch->scan, &scratch->checkpoint, SEGMENT_IN_MEMORY);
}

bool spills_read(struct spills *spills, const struct folder *trace, struct ledger *ledger,
                 struct spills_scratch *scratch)
{
    if (!scratch->bytes.data) {
        must_have(vector_grow(&scratch->bytes, WINDOW_SIZE));
        must_have(vector_grow(&scratch->words, CODEC_UNPACKED_MAX * sizeof(uint64_t)));
        must(tally_init(&scratch->totals, NULL, TALLY_MAX_CELLS));
    }
    struct pass pass = {spills, ledger, .scratch = scratch};
    scratch->scan.visit = visit;
    scratch->scan.context = &pass;
    if (ledger->process->keep == KEEP_LAST)
        read_later_segments(&pass, trace);
    read_segment(&pass, trace, 0);
    read_checkpoint(&pass, trace);
    scratch->scan.context = NULL;
    return pass.has_changed;
}

uint64_t spills_count_calls(const struct spills *spills)
{
    uint64_t calls = 0;
    for (size_t i = 0; i < spills->ring_count; i++)
        calls += spills->rings[i].entry.record_kind == RECORD_KIND_CALL
                     ? spills->rings[i].entry.records
                     : 0;
    return calls;
}

void spills_close(struct spills *spills, struct ledger *ledger, bool withdraws)
{
    for (size_t i = 0; i < spills->ring_count; i++)
        ledger_drop(ledger, &spills->rings[i].entry, withdraws);
    free(spills->rings);
    *spills = (struct spills){0};
}

void spills_scratch_free(struct spills_scratch *scratch)
{
    scan_free(&scratch->scan);
    vector_free(&scratch->bytes);
    vector_free(&scratch->words);
    vector_free(&scratch->checkpoint);
    tally_free(&scratch->totals);
}
