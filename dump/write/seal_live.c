/* Seals the live files of another process, which may be running or dead. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "dump/format/segments.h"
#include "dump/write/seal.h"

struct packed_ring {
    struct seal *seal;
    char *data;
};

static int add_packed_object(void *context, const msgpack_object *map, struct location location)
{
    const struct packed_ring *ring = context;
    struct vector object = {ring->data + location.offset, .size = location.size};
    if (format_chunk_record_kind(map) < 0)
        return vector_append(&ring->seal->objects, object.data, object.size);
    return seal_chunk(ring->seal, &object);
}

static int seal_packed_ring(struct seal *seal, const struct live_view *view)
{
    struct scan scan = {add_packed_object, .context = &(struct packed_ring){seal, view->memory}};
    int error = scan_memory(&scan, &(struct vector){view->memory, .size = view->size}, 0);
    scan_free(&scan);
    return !error && scan.damaged_bytes + scan.cut_bytes ? -EBADMSG : error;
}

/* The trace must remember it, since the live files are removed. */
static int note_damage(struct seal *seal, bool has_private)
{
    if (!seal->damaged_rings && !has_private)
        return 0;
    struct builder builder;
    object_begin(&builder, &seal->objects, "damage");
    object_put_number(&builder, "rings", seal->damaged_rings);
    object_put_flag(&builder, "private", has_private);
    return object_end(&builder);
}

/* A leftover's file has holes, and reading those through a mapping faults if /dev/shm is full. */
static int seal_switches_file(struct seal *seal, const struct folder *live)
{
    int fd = folder_open_file(live, LIVE_SWITCHES, O_RDONLY | O_NOFOLLOW);
    if (fd < 0)
        return 0;
    struct switches *switches = pages_map(sizeof(*switches));
    int error = switches ? 0 : -ENOMEM;
    if (switches && file_read(fd, switches, sizeof(*switches), 0) == sizeof(*switches) &&
        switches->trace_id == seal->process->id)
        error = seal_switches(seal, switches);
    close(fd);
    pages_unmap(switches, sizeof(*switches));
    return error;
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
    if (!error && live_ring_is_packed(&view))
        error = seal_packed_ring(files->seal, &view);
    else if (!error && view.size)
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
    if (!error)
        error = note_damage(seal, atomic_load(&block->has_private));
    if (!error)
        error = seal_switches_file(seal, live);
    /* A running process may have named more since. */
    seal->names = live_names(control);
    return error && error != -ESTALE ? error : seal_process(seal, atomic_load(&block->contexts));
}
