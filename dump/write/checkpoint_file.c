/* Writes, reads and removes a trace's checkpoint. */
#include "dump/write/checkpoint_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "dump/format/segments.h"

/* Two writers must not share an unfinished file. */
#define PARTIAL_OF_PROCESS ".checkpoint.partial"
#define PARTIAL_OF_OTHER ".checkpoint.other.partial"

#define CHECKPOINT_MAX_SIZE (1024 * MIB)
#define READ_TRIES 3

/* Its rows must fit into what a bounded trace keeps free for its end, and spare the disk. */
static uint64_t room_for_rows(const struct folder *trace, const struct process *process)
{
    uint64_t room = LESSER(file_size_limit(), CHECKPOINT_MAX_SIZE) / 2;
    if (process->max_size)
        room = LESSER(room, LESSER(process->max_size / 8, 8 * MIB));
    int fd = folder_open(trace, O_PATH);
    if (fd < 0)
        return room;
    uint64_t on_disk = file_system_room(fd) / 2;
    close(fd);
    return LESSER(room, on_disk);
}

int checkpoint_begin(struct seal *seal, const struct folder *trace, struct checkpoint checkpoint)
{
    uint64_t room = room_for_rows(trace, seal->process);
    seal->size_limit = GREATER(room, 1);
    struct builder builder;
    object_begin(&builder, &seal->objects, "checkpoint");
    object_put_clock(&builder, checkpoint.clock);
    object_put_flag(&builder, "private", checkpoint.has_private);
    object_put_flag(&builder, "final", checkpoint.is_final);
    return object_end(&builder);
}

bool checkpoint_parse(const msgpack_object *map, struct checkpoint *checkpoint)
{
    if (!object_is(object_get(map, "kind"), "checkpoint"))
        return false;
    *checkpoint = (struct checkpoint){object_clock(map), object_flag(map, "private", false),
                                      object_flag(map, "final", false)};
    return true;
}

int checkpoint_write(const struct seal *seal, const struct folder *trace)
{
    return folder_replace_file(trace, CHECKPOINT_FILE, PARTIAL_OF_PROCESS, &seal->objects);
}

int checkpoint_from_live_files(const struct folder *trace, const struct process *process,
                               const struct folder *live, struct checkpoint checkpoint)
{
    struct live_view control;
    struct seal seal = {.process = process};
    OUT_STRING(ignored, 2);
    int error = live_view_control(&control, live, process->id, &ignored);
    if (!error)
        error = checkpoint_begin(&seal, trace, checkpoint);
    if (!error)
        error = seal_live_files(&seal, live, &control);
    if (!error && folder_file_size(live, LIVE_CONTROL) < 0)
        error = -ESTALE;
    /* The live files are about to go, so they must not hold more. */
    if (!error && checkpoint.is_final && seal.chunk_error && !process->max_size)
        error = seal.chunk_error;
    if (!error && checkpoint.is_final)
        error = format_write_end(&seal.objects, &ENDING_UNKNOWN, (struct clock_pair){0});
    if (!error)
        error = folder_replace_file(trace, CHECKPOINT_FILE, PARTIAL_OF_OTHER, &seal.objects);
    vector_free(&seal.objects);
    live_view_close(&control);
    return error;
}

static int visit_first(void *checkpoint, const msgpack_object *map, struct location location)
{
    checkpoint_parse(map, checkpoint);
    return 1;
}

struct checkpoint checkpoint_peek(const struct folder *trace)
{
    struct checkpoint checkpoint = {0};
    int fd = folder_open_file(trace, CHECKPOINT_FILE, O_RDONLY);
    if (fd < 0)
        return checkpoint;
    struct scan scan = {.visit = visit_first, .context = &checkpoint, .ends_early = true};
    scan_file(&scan, fd, 0);
    scan_free(&scan);
    close(fd);
    return checkpoint;
}

/* On NFS, a file that another machine replaces is gone at once, even if it is open. */
int checkpoint_read(const struct folder *trace, struct vector *objects)
{
    int error = -ESTALE;
    for (int i = 0; i < READ_TRIES && error == -ESTALE; i++) {
        int fd = folder_open_file(trace, CHECKPOINT_FILE, O_RDONLY);
        error = fd < 0 ? fd : file_read_all(fd, objects, CHECKPOINT_MAX_SIZE);
        if (fd >= 0)
            close(fd);
    }
    return error == -ENOENT || error == -ESTALE ? 0 : error;
}

void checkpoint_remove(const struct folder *trace)
{
    folder_remove_file(trace, CHECKPOINT_FILE);
    folder_remove_file(trace, PARTIAL_OF_PROCESS);
    folder_remove_file(trace, PARTIAL_OF_OTHER);
}
