/* Finds a trace's segments, and the whole objects in each. */
#include "dump/format/segments.h"

#include <errno.h>
#include <unistd.h>

#include "dump/base/sort.h"
#include "dump/format/format.h"

#define READ_SIZE (256 * KIB)

/* A file with neither a header nor an object this far in is no trace. */
#define GIVE_UP_AFTER MIB

void segment_name(struct out *name, uint64_t segment)
{
    if (segment)
        out_format(name, SEGMENT_PREFIX "%lu" SEGMENT_SUFFIX, segment);
    else
        out_text(name, TRACE_FILE);
}

static int note_segment(void *context, const char *name)
{
    struct vector *found = context;
    int64_t number = name_number(name, SEGMENT_PREFIX, SEGMENT_SUFFIX);
    if (VECTOR_COUNT(*found, struct pair) >= SEGMENT_LIMIT)
        return -EOVERFLOW;
    return number > 0 ? pairs_add(found, (uint64_t)number, 0) : 0;
}

int segments_list(const struct folder *folder, struct vector *segments)
{
    int error = folder_each(folder, note_segment, segments);
    return error ? error : pairs_sort_vector(segments);
}

/* The bytes of a segment from `offset` on, as far as they have been read. */
struct segment_bytes {
    int fd; /* -1 once all is read */
    const char *data;
    size_t size;
    uint64_t offset;
};

/* Makes `size` bytes available, unless the segment ends first. */
static int source_need(struct scan *scan, struct segment_bytes *source, size_t size)
{
    if (source->size >= size || source->fd < 0)
        return 0;
    struct vector *window = &scan->window;
    if (source->size)
        memmove(window->data, source->data, source->size);
    window->size = source->size;
    size_t wanted = size - source->size + (scan->ends_early && !source->offset ? 0 : READ_SIZE);
    char *end = vector_grow(window, wanted);
    ssize_t got = end ? file_read(source->fd, end, wanted, source->offset + source->size) : -ENOMEM;
    if (got < 0)
        return (int)got;
    source->data = window->data;
    source->size += (size_t)got;
    if ((size_t)got < wanted)
        source->fd = -1;
    return 0;
}

static void source_skip(struct segment_bytes *source, size_t size)
{
    source->data += size;
    source->size -= size;
    source->offset += size;
}

/* Returns 1 if the segment has a header. */
static int scan_header(struct scan *scan, struct segment_bytes *source)
{
    msgpack_object map;
    int error = source_need(scan, source, 4 * KIB);
    int64_t size =
        error ? 0 : parser_read(&scan->parser, source->data, LESSER(source->size, 4 * KIB), &map);
    if (size <= 0 || !object_is(object_get(&map, "format"), FORMAT_NAME))
        return error;
    source_skip(source, (size_t)size);
    scan->version = GREATER(scan->version, object_number(&map, "version", 0));
    return scan->version > FORMAT_VERSION ? -ENOTSUP : 1;
}

/* Returns the size of the whole object at the source's start, or 0. */
static int64_t whole_object(struct scan *scan, struct segment_bytes *source, msgpack_object *map,
                            uint64_t *wasted)
{
    size_t size = source->size >= FRAME_HEAD_SIZE ? frame_size(source->data) : 0;
    int error = source_need(scan, source, size);
    if (error || !size || source->size < size)
        return error;
    error = frame_read(&scan->parser, source->data, size, map);
    if (error != -EBADMSG)
        return error ? error : (int64_t)size;
    /* A file full of false frames would have us checksum it again for each. */
    *wasted += size;
    return *wasted > 4 * source->offset + 8 * OBJECT_MAX_SIZE ? -EBADMSG : 0;
}

static size_t distance_to_marker(const struct segment_bytes *source)
{
    const char *next = memmem(source->data + 1, source->size - 1, FRAME_START, FRAME_START_SIZE);
    if (next)
        return (size_t)(next - source->data);
    /* The end of what has been read may be the start of a marker. */
    return source->fd < 0 ? source->size : source->size - FRAME_START_SIZE;
}

static int scan_source(struct scan *scan, struct segment_bytes *source, uint32_t segment,
                       bool is_trace)
{
    uint64_t skipped = 0;
    uint64_t wasted = 0;
    int result = 0;
    while (!result && !(result = source_need(scan, source, FRAME_HEAD_SIZE)) && source->size) {
        msgpack_object map;
        int64_t size = whole_object(scan, source, &map, &wasted);
        if (size < 0)
            return (int)size;
        if (size) {
            scan->damaged_bytes += skipped;
            scan->objects++;
            skipped = 0;
            is_trace = true;
            result = scan->visit(scan->context, &map,
                                 (struct location){source->offset, (uint32_t)size, segment});
        } else {
            size = (int64_t)distance_to_marker(source);
            skipped += (uint64_t)size;
        }
        source_skip(source, (size_t)size);
        if (!is_trace && source->offset > GIVE_UP_AFTER)
            break;
    }
    scan->cut_bytes += skipped;
    return result < 0 ? result : is_trace ? 0 : -ENOEXEC;
}

int scan_file(struct scan *scan, int fd, uint32_t segment)
{
    struct segment_bytes source = {.fd = fd};
    int has_header = scan_header(scan, &source);
    off_t unread = scan->tail_size ? lseek(fd, 0, SEEK_END) - (off_t)scan->tail_size : 0;
    if (has_header > 0 && unread > (off_t)source.offset)
        source = (struct segment_bytes){.fd = fd, .offset = (uint64_t)unread};
    return has_header < 0 ? has_header : scan_source(scan, &source, segment, has_header);
}

int scan_memory(struct scan *scan, const struct vector *bytes, uint32_t segment)
{
    struct segment_bytes source = {.fd = -1, .data = bytes->data, .size = bytes->size};
    return scan_source(scan, &source, segment, true);
}

void scan_free(struct scan *scan)
{
    parser_free(&scan->parser);
    vector_free(&scan->window);
}
