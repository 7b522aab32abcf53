/* Copies rings into a trace. */
#include "dump/write/seal.h"

#include <errno.h>

static bool takes_rows(const struct seal *seal)
{
    return seal->process->level >= LEVEL_CALLS && !seal->is_full;
}

int seal_chunk(struct seal *seal, const struct vector *chunk)
{
    if (!takes_rows(seal))
        return 0;
    bool fits = !seal->size_limit || seal->objects.size + chunk->size <= seal->size_limit;
    if (!seal->writer && fits)
        return vector_append(&seal->objects, chunk->data, chunk->size);
    int error = seal->writer ? writer_add_chunk(seal->writer, chunk, seal->names) : -ERANGE;
    if (error)
        seal->chunk_error = error;
    return 0;
}

static int seal_records(struct seal *seal, uint64_t number, const struct snapshot *snapshot)
{
    struct chunk chunk = {.ring = number,
                          .sequence = snapshot->sequence,
                          .has_rows = true,
                          .record_kind = snapshot->record_kind};
    struct vector bytes = {0};
    int error = format_write_chunk(&bytes, &chunk, snapshot->records, snapshot->clock);
    if (!error && bytes.size)
        error = seal_chunk(seal, &bytes);
    else if (error)
        seal->chunk_error = error;
    vector_free(&bytes);
    return seal->writer ? 0 : error;
}

int seal_ring(struct seal *seal, uint64_t number, struct ring *ring, size_t size)
{
    struct snapshot *snapshot = &seal->snapshot;
    int error = snapshot_retake(snapshot, ring, size, 0);
    if (error)
        return error;
    if (takes_rows(seal))
        error = seal_records(seal, number, snapshot);
    if (!error && snapshot->tid)
        error = format_write_ring(&seal->objects, number, snapshot);
    seal->has_records |=
        snapshot->position || (snapshot->open.count && snapshot->record_kind == RECORD_KIND_CALL);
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
