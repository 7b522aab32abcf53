/* Does for tests what the preload's session does for a host. */
#include "tests/recording.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static const struct clock_pair clock_later = {
    RECORDING_ORIGIN + RECORDING_TICKS_PER_NS * 1000000000ULL, 1000000001, 1000000001};

void require(bool condition, const char *what)
{
    if (condition)
        return;
    (void)fprintf(stderr, "failed: %s\n", what);
    abort();
}

void scratch_create(struct folder *folder)
{
    const char *parent = getenv("TMPDIR");
    OUT_STRING(path, PATH_MAX);
    out_format(&path, "%s/acceltap-test-XXXXXX", parent && *parent ? parent : "/tmp");
    out_string(&path);
    require(mkdtemp(path.data) && folder_adopt(folder, path.data) == 0, "making a folder");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return remove(path);
}

void scratch_remove(const struct folder *folder)
{
    require(nftw(folder->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0, "removing a folder");
}

static void store(struct ring_writer *writer, uint64_t sequence, struct records records)
{
    struct recording_ring *ring = (struct recording_ring *)writer;
    struct recording *recording = ring->recording;
    if (recording->process.level < LEVEL_CALLS)
        return;
    struct chunk chunk = {
        .ring = (uint64_t)(ring - recording->rings), .sequence = sequence, .has_rows = true};
    struct vector bytes = {0};
    require(format_write_chunk(&bytes, &chunk, records, clock_later) == 0, "packing a chunk");
    require(!bytes.size || writer_add_chunk(&recording->writer, &bytes, names_list()) == 0,
            "writing a chunk");
    vector_free(&bytes);
}

static void start_ring(struct recording *recording, unsigned number)
{
    struct recording_ring *ring = &recording->rings[number];
    OUT_STRING(name, 32);
    out_format(&name, LIVE_RING_PREFIX "%u", number);
    require(area_reserve(&ring->area, MIB, out_string(&name)) == 0 &&
                area_share(&ring->area, &recording->live, MIB) == 0,
            "sharing a ring");
    ring->recording = recording;
    ring->writer = (struct ring_writer){.ring = (void *)ring->area.memory, .sink = store};
    require(tally_init(&ring->writer.tally, ring_cells(ring->writer.ring), RING_CELLS) == 0,
            "making a tally");
    ring_adopt(&ring->writer, number + 1, true);
    ring_note_clock(ring->writer.ring, clock_later);
}

static void start_control(struct recording *recording)
{
    names_add(NAME_FUNCTION, CATEGORY_OTHER, "test plain");
    names_add(NAME_FUNCTION, CATEGORY_LAUNCH, "test launch");
    names_add(NAME_FUNCTION, CATEGORY_MEMCPY, "test copy");
    names_add(NAME_FUNCTION, CATEGORY_SYNC, "test wait");
    names_add(NAME_STRING, CATEGORY_OTHER, "saxpy");
    names_add(NAME_STRING, CATEGORY_OTHER, "reduce<int, 2>");
    names_add(NAME_UNSEEN, CATEGORY_OTHER, "these calls are made up");
    struct area *area = &recording->control;
    require(area_reserve(area, sizeof(struct control), LIVE_CONTROL) == 0 &&
                live_start_control(area, &recording->live, RECORDING_ID) == 0,
            "sharing the control block");
    struct control *control = (void *)area->memory;
    name_list_copy(names_list(), control->names);
    atomic_store(&control->names_size, names_list().size);
}

void recording_start(struct recording *recording, enum level level)
{
    *recording = (struct recording){.process = {.id = RECORDING_ID,
                                                .program = "test",
                                                .pid = 1,
                                                .rank = NOT_KNOWN,
                                                .level = level,
                                                .origin = {RECORDING_ORIGIN, 1, 1}}};
    scratch_create(&recording->folder);
    /* Not live_create(), which may choose /dev/shm, where parallel tests would meet. */
    OUT_STRING(live, PATH_MAX);
    out_format(&live, "%s/live", recording->folder.path);
    require(folder_create(&recording->live, out_string(&live), 0700) == 0 &&
                writer_create(&recording->writer, &recording->folder, &recording->process) == 0,
            "starting a trace");
    start_control(recording);
    for (unsigned i = 0; i < RECORDING_RINGS; i++)
        start_ring(recording, i);
}

void recording_seal(struct recording *recording)
{
    struct seal seal = {
        .process = &recording->process, .names = names_list(), .writer = &recording->writer};
    for (unsigned i = 0; i < RECORDING_RINGS; i++)
        require(seal_ring(&seal, i, recording->rings[i].writer.ring, RING_SIZE) == 0, "sealing");
    require(!seal.chunk_error && seal_process(&seal, 1) == 0 &&
                format_write_end(&seal.objects, &ENDING_UNKNOWN, clock_later) == 0 &&
                writer_add_essential(&recording->writer, &seal.objects) == 0,
            "ending a trace");
    vector_free(&seal.objects);
}

void recording_free(struct recording *recording)
{
    for (unsigned i = 0; i < RECORDING_RINGS; i++) {
        tally_free(&recording->rings[i].writer.tally);
        pages_unmap(recording->rings[i].area.memory, recording->rings[i].area.size);
    }
    pages_unmap(recording->control.memory, recording->control.size);
    writer_free(&recording->writer);
    scratch_remove(&recording->folder);
}
