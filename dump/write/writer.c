/* Appends to a trace, and turns over the segments of a flight recorder. */
#include "dump/write/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "dump/base/sort.h"
#include "dump/format/segments.h"

/* A flight recorder loses this fraction of its history each time it deletes a segment. */
#define SEGMENTS_IN_BOUND 8

/* About what the totals of a ring with a few functions take. */
#define RING_OBJECT_SIZE 384

/* How much is written on one look at the free space, which others use too. */
#define ROOM_TRUSTED MIB

static int open_segment(const struct writer *writer, uint64_t segment, int flags)
{
    OUT_STRING(name, SEGMENT_NAME_SIZE);
    segment_name(&name, segment);
    return folder_open_file(writer->folder, out_string(&name), flags | O_WRONLY | O_APPEND);
}

static int64_t segment_size(const struct writer *writer, uint64_t segment)
{
    OUT_STRING(name, SEGMENT_NAME_SIZE);
    segment_name(&name, segment);
    int64_t size = folder_file_size(writer->folder, out_string(&name));
    return GREATER(size, 0);
}

static int take_room(struct writer *writer, int fd, size_t size)
{
    if (writer->room < size) {
        uint64_t room = file_system_room(fd);
        if (room < size)
            return -ENOSPC;
        writer->room = GREATER(size, LESSER(room / 4, ROOM_TRUSTED));
    }
    writer->room -= size;
    return 0;
}

/* All or nothing: half an object would hide the next from a plain MessagePack reader. */
static int append(struct writer *writer, uint64_t segment, int flags, const struct vector *bytes,
                  bool is_essential)
{
    int fd = open_segment(writer, segment, flags);
    if (fd < 0)
        return fd;
    int error = is_essential ? 0 : take_room(writer, fd, bytes->size);
    if (!error) {
        off_t size = lseek(fd, 0, SEEK_END);
        error = file_write(fd, bytes->data, bytes->size);
        if (error && ftruncate(fd, size) < 0)
            error = -errno;
    }
    if (close(fd) < 0 && !error)
        error = -errno;
    writer->bytes += error ? 0 : bytes->size;
    return error;
}

static int start_segment(struct writer *writer, uint64_t segment)
{
    writer->scratch.size = 0;
    int error = object_write_header(&writer->scratch);
    if (!error)
        error = format_write_process(&writer->scratch, writer->process);
    if (!error)
        error = append(writer, segment, O_CREAT | O_EXCL, &writer->scratch, true);
    if (error && error != -EEXIST) {
        OUT_STRING(name, SEGMENT_NAME_SIZE);
        segment_name(&name, segment);
        folder_remove_file(writer->folder, out_string(&name));
    }
    if (!error) {
        writer->segment = segment;
        writer->segment_bytes = 0;
        writer->names_written = 0;
    }
    return error;
}

int writer_create(struct writer *writer, struct folder *folder, const struct process *process)
{
    *writer = (struct writer){.folder = folder, .process = process, .oldest_segment = 1};
    int error = start_segment(writer, 0);
    if (!error)
        folder_recognise(folder, TRACE_FILE);
    return error;
}

int writer_resume(struct writer *writer, const struct folder *folder, const struct process *process,
                  uint64_t cut_bytes)
{
    *writer = (struct writer){.folder = folder, .process = process, .oldest_segment = 1};
    int fd = open_segment(writer, 0, 0);
    if (fd < 0)
        return fd;
    off_t size = lseek(fd, 0, SEEK_END) - (off_t)cut_bytes;
    int error = cut_bytes && ftruncate(fd, size) < 0 ? -errno : 0;
    close(fd);
    writer->bytes = (uint64_t)size;

    struct vector segments = {0};
    if (!error)
        error = segments_list(folder, &segments);
    VECTOR_EACH (struct pair, segment, segments) {
        if (!writer->segment)
            writer->oldest_segment = segment->key;
        writer->segment = segment->key;
        writer->bytes += (uint64_t)segment_size(writer, segment->key);
    }
    /* The last segment may end in a torn chunk: start another. */
    writer->segment_bytes = UINT64_MAX;
    vector_free(&segments);
    return error;
}

void writer_free(struct writer *writer)
{
    vector_free(&writer->scratch);
}

uint32_t writer_ring_limit(const struct process *process)
{
    return process->max_size ? (uint32_t)LESSER(process->max_size / 128, RING_FULL) : RING_FULL;
}

/* What chunks may fill of a bound. The rest is for the names and totals that end a trace. */
static uint64_t share_for_chunks(const struct writer *writer, uint64_t bound,
                                 struct name_list names)
{
    uint64_t reserved =
        GREATER(LESSER(bound / 4, 16 * MIB), writer->rings * RING_OBJECT_SIZE) + names.size;
    return bound - LESSER(reserved, bound);
}

static void delete_oldest(struct writer *writer)
{
    OUT_STRING(name, SEGMENT_NAME_SIZE);
    segment_name(&name, writer->oldest_segment);
    uint64_t size = (uint64_t)segment_size(writer, writer->oldest_segment++);
    if (folder_remove_file(writer->folder, out_string(&name)) == 0)
        writer->bytes -= LESSER(size, writer->bytes);
}

/* Puts the names that the segment lacks, and the chunk, into the scratch vector. */
static int gather(struct writer *writer, const struct vector *chunk, struct name_list names)
{
    writer->scratch.size = 0;
    size_t written = LESSER(writer->names_written, names.size);
    int error = format_write_names(&writer->scratch, name_list_skip(names, written));
    return error ? error : vector_append(&writer->scratch, chunk->data, chunk->size);
}

/* Deletes the oldest segments, if need be, to fit `size` bytes within the bound. */
static int fit_bound(struct writer *writer, size_t size, struct name_list names)
{
    const struct process *process = writer->process;
    uint64_t in_file = writer->segment ? writer->segment_bytes + names.size : writer->bytes;
    if (in_file + size > share_for_chunks(writer, file_size_limit(), names))
        return -EFBIG;
    if (!process->max_size)
        return 0;
    uint64_t share = share_for_chunks(writer, process->max_size, names);
    /* If even that would not do, the old rows are better than none. */
    if (writer->bytes + size > share &&
        (uint64_t)(segment_size(writer, 0) + segment_size(writer, writer->segment)) + size > share)
        return -ERANGE;
    for (int i = 0; i < SEGMENT_LIMIT && writer->bytes + size > share &&
                    writer->oldest_segment < writer->segment;
         i++)
        delete_oldest(writer);
    return writer->bytes + size > share ? -ERANGE : 0;
}

int writer_add_chunk(struct writer *writer, const struct vector *chunk, struct name_list names)
{
    const struct process *process = writer->process;
    int error = 0;
    if (process->max_size && process->keep == KEEP_LAST &&
        (!writer->segment ||
         writer->segment_bytes >= LESSER(process->max_size, file_size_limit()) / SEGMENTS_IN_BOUND))
        error = start_segment(writer, writer->segment + 1);

    const struct vector *bytes = chunk;
    if (!error && writer->names_written < names.size) {
        error = gather(writer, chunk, names);
        bytes = &writer->scratch;
    }
    if (!error)
        error = fit_bound(writer, bytes->size, names);
    if (!error)
        error = append(writer, writer->segment, 0, bytes, false);
    /* On a full disk a flight recorder still prefers the new to the old. */
    while (error == -ENOSPC && writer->oldest_segment < writer->segment) {
        delete_oldest(writer);
        error = append(writer, writer->segment, 0, bytes, false);
    }
    if (!error) {
        writer->names_written = GREATER(writer->names_written, names.size);
        writer->segment_bytes += chunk->size;
    }
    return error;
}

int writer_add_names(struct writer *writer, struct name_list names)
{
    return writer_add_chunk(writer, &(struct vector){.data = &(char){0}}, names);
}

int writer_add_essential(struct writer *writer, const struct vector *objects)
{
    return objects->size ? append(writer, 0, 0, objects, true) : 0;
}
