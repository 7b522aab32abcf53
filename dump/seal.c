/* Copies rings into a trace. */
#include "dump/seal.h"

#include <errno.h>

static int seal_records(struct seal *seal, uint64_t number, const struct snapshot *snapshot)
{
    struct chunk chunk = {.ring = number,
                          .sequence = snapshot->sequence,
                          .has_rows = true,
                          .holding = snapshot->holding};
    if (!seal->writer)
        return format_write_chunk(&seal->objects, &chunk, snapshot->records, snapshot->clock);
    struct vector bytes = {0};
    int error = format_write_chunk(&bytes, &chunk, snapshot->records, snapshot->clock);
    if (!error && bytes.size)
        error = writer_add_chunk(seal->writer, &bytes, seal->names);
    if (error)
        seal->chunk_error = error;
    vector_free(&bytes);
    return 0;
}

int seal_ring(struct seal *seal, uint64_t number, struct ring *ring, size_t size)
{
    struct snapshot *snapshot = &seal->snapshot;
    int error = snapshot_retake(snapshot, ring, size, 0);
    if (error)
        return error;
    if (seal->process->level >= LEVEL_CALLS && !seal->is_full)
        error = seal_records(seal, number, snapshot);
    if (!error && snapshot->tid)
        error = format_write_ring(&seal->objects, number, snapshot);
    seal->has_records |=
        snapshot->position || (snapshot->open.count && snapshot->holding == HOLDS_CALLS);
    return error;
}

int seal_switches(struct seal *seal, const struct switches *switches)
{
    struct switches *copy = pages_map(sizeof(*copy));
    if (!copy)
        return -ENOMEM;
    shared_copy(copy, switches, sizeof(*copy));
    copy->lock = 0;
    switches_lock(copy, clock_monotonic_ns());
    int error = format_write_windows(&seal->objects, copy, seal->process->origin.monotonic_ns);
    if (!error)
        error = format_write_filter(&seal->objects, copy);
    pages_unmap(copy, sizeof(*copy));
    return error;
}

/* The process and its names stand at the start too, so damage at one end does not cost them. */
int seal_process(struct seal *seal, uint64_t contexts)
{
    snapshot_free(&seal->snapshot);
    int error = format_write_process(&seal->objects, seal->process);
    if (!error)
        error = format_write_names(&seal->objects, seal->names);
    return error ? error : format_write_counts(&seal->objects, contexts);
}

struct ring_files {
    struct seal *seal;
    const struct folder *live;
};

static int seal_ring_file(void *context, const char *name)
{
    const struct ring_files *files = context;
    int64_t number = name_number(name, LIVE_RING_PREFIX, "");
    if (number < 0 || number >= RING_LIMIT)
        return 0;
    struct live_view view;
    int error = live_view_open(&view, files->live, name);
    /* An empty file is a ring that was never used; a missing one has just been sealed. */
    if (!error && view.size)
        error = seal_ring(files->seal, (uint64_t)number, view.memory, view.size);
    live_view_close(&view);
    bool is_damaged = error == -EBADMSG || error == -EINVAL || error == -ELOOP;
    files->seal->damaged_rings += is_damaged;
    return is_damaged || error == -ENOENT || error == -ESTALE ? 0 : error;
}

static int count_ring_file(void *writer, const char *name)
{
    ((struct writer *)writer)->rings += name_number(name, LIVE_RING_PREFIX, "") >= 0;
    return 0;
}

int seal_live_files(struct seal *seal, const struct folder *live, const struct live_view *control)
{
    struct control *block = control->memory;
    seal->is_full = atomic_load(&block->is_full);
    seal->names = live_names(control);
    if (seal->writer)
        folder_each(live, count_ring_file, seal->writer);
    int error = folder_each(live, seal_ring_file, &(struct ring_files){seal, live});
    snapshot_free(&seal->snapshot);
    struct live_view switches;
    if (!error && live_view_switches(&switches, live, seal->process->id, false) == 0) {
        error = seal_switches(seal, switches.memory);
        live_view_close(&switches);
    }
    /* A running process may have named more since. */
    seal->names = live_names(control);
    return error && error != -ESTALE ? error : seal_process(seal, atomic_load(&block->contexts));
}
