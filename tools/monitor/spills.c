/* Each byte of the trace is read once, up to its last whole object. */
#include "tools/monitor/spills.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dump/sort.h"
#include "tools/command.h"
#include "tools/timing.h"

#define WINDOW_SIZE (2 * OBJECT_MAX_SIZE)

struct pass {
    struct spills *spills;
    struct ledger *ledger;
    struct spills_scratch *scratch;
    uint64_t whole_bytes;
    bool has_changed;
};

/* Sealing may write a ring's last chunk twice. What is passed over here, the end makes up for. */
static void take_chunk(struct pass *pass, const msgpack_object *map)
{
    struct spills *spills = pass->spills;
    struct chunk chunk;
    struct records records;
    if (format_read_chunk(map, &chunk) != 0)
        return;
    while (spills->ring_count <= chunk.ring)
        array_grow(&spills->positions, &spills->ring_count, sizeof(uint64_t));
    if (chunk.sequence < spills->positions[chunk.ring] ||
        object_records(map, "records", VECTOR_ITEMS(pass->scratch->words, uint64_t), &records) != 0)
        return;
    struct tally *totals = &pass->scratch->totals[chunk.holding];
    spills->positions[chunk.ring] = chunk.sequence + tally_fold(totals, records);
}

static int visit(void *context, const msgpack_object *map, struct location location)
{
    struct pass *pass = context;
    const msgpack_object *kind = object_get(map, "kind");
    pass->whole_bytes = location.offset + location.size;
    pass->has_changed = true;
    pass->spills->has_end |= object_is(kind, "end");
    ledger_note_clock(pass->ledger, object_clock(map));
    if (format_chunk_holding(map) >= 0)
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

bool spills_read(struct spills *spills, const struct folder *trace, struct ledger *ledger,
                 struct spills_scratch *scratch)
{
    if (!scratch->bytes.data) {
        must_have(vector_grow(&scratch->bytes, WINDOW_SIZE));
        must_have(vector_grow(&scratch->words, CODEC_UNPACKED_MAX * sizeof(uint64_t)));
        for (enum holding holding = 0; holding < HOLDING_COUNT; holding++)
            must(tally_init(&scratch->totals[holding], NULL, TALLY_MAX_CELLS));
    }
    struct pass pass = {spills, ledger, .scratch = scratch};
    scratch->scan.visit = visit;
    scratch->scan.context = &pass;
    if (ledger->process->keep == KEEP_LAST)
        read_later_segments(&pass, trace);
    read_segment(&pass, trace, 0);
    scratch->scan.context = NULL;
    for (enum holding holding = 0; holding < HOLDING_COUNT; holding++) {
        struct tally *totals = &scratch->totals[holding];
        if (totals->cells->last &&
            (holding == HOLDS_ANNOTATIONS || ledger_knows_functions(ledger, totals)))
            ledger_enter(ledger, &spills->entries[holding], holding, totals, true);
        tally_clear(totals);
    }
    return pass.has_changed;
}

void spills_close(struct spills *spills, struct ledger *ledger, bool withdraws)
{
    for (enum holding holding = 0; holding < HOLDING_COUNT; holding++)
        ledger_drop(ledger, &spills->entries[holding], withdraws);
    free(spills->positions);
    *spills = (struct spills){0};
}

void spills_scratch_free(struct spills_scratch *scratch)
{
    scan_free(&scratch->scan);
    vector_free(&scratch->bytes);
    vector_free(&scratch->words);
    for (enum holding holding = 0; holding < HOLDING_COUNT; holding++)
        tally_free(&scratch->totals[holding]);
}
