/* Opens a trace: one pass notes where its objects are, and keeps the small ones. */
#include "dump/read/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "dump/base/sort.h"

static int open_segment(const struct trace *trace, uint32_t segment)
{
    OUT_STRING(name, SEGMENT_NAME_SIZE);
    segment_name(&name, segment);
    return folder_open_file(&trace->folder, segment ? out_string(&name) : trace->file, O_RDONLY);
}

static int scan_segment(const struct trace *trace, struct scan *scan, uint32_t segment)
{
    int fd = open_segment(trace, segment);
    if (fd < 0)
        return fd;
    int error = scan_file(scan, fd, segment);
    close(fd);
    return error;
}

static int explain(struct out *why, int error, uint64_t version)
{
    if (error == -ENOEXEC)
        out_text(why, "it is not an acceltap trace");
    else if (error == -ENOTSUP)
        out_format(why,
                   "it has trace format version %lu, and this release reads up to version %d; "
                   "use a newer acceltap",
                   version, FORMAT_VERSION);
    else if (error && error != -EPROTO)
        out_text(why, error_words(error));
    return error;
}

static int locate(struct trace *trace, const char *path)
{
    memcpy(trace->file, TRACE_FILE, sizeof(TRACE_FILE));
    int error = folder_adopt(&trace->folder, path);
    if (error != -ENOTDIR || access(path, F_OK) < 0)
        return error;
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    memcpy(trace->file, name, strnlen(name, NAME_MAX));
    trace->file[strnlen(name, NAME_MAX)] = '\0';
    OUT_STRING(parent, PATH_MAX);
    out_bytes(&parent, slash ? path : ".", slash > path ? (size_t)(slash - path) : 1);
    return folder_adopt(&trace->folder, out_string(&parent));
}

static void set_name(struct trace *trace)
{
    const char *path = trace->folder.path;
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start && path[start - 1] != '/')
        start--;
    utf8_repair(trace->name, path + start, LESSER(end - start, NAME_MAX));
}

/* Without its process object, a trace starts at the first clock reading that is left. */
static int visit_first(void *context, const msgpack_object *map, struct location location)
{
    struct process *process = context;
    if (object_is(object_get(map, "kind"), "process")) {
        format_read_process(map, process);
        return 1;
    }
    if (!process->origin.ticks)
        process->origin = object_clock(map);
    return 0;
}

int trace_peek(struct trace *trace, const char *path, struct out *why)
{
    *trace = (struct trace){
        .process = {.rank = NOT_KNOWN, .cores = NOT_KNOWN, .level = LEVEL_CALLS, .csv = CSV_AUTO},
        .ending = ENDING_UNKNOWN,
    };
    struct scan scan = {.visit = visit_first, .context = &trace->process, .ends_early = true};
    int error = locate(trace, path);
    if (!error) {
        set_name(trace);
        error = scan_segment(trace, &scan, 0);
    }
    scan_free(&scan);
    if (!error && trace->process.version > FORMAT_VERSION)
        error = -ENOTSUP;
    if (!error && trace->process.id && strcmp(trace->file, TRACE_FILE) == 0)
        folder_recognise(&trace->folder, TRACE_FILE);
    return explain(why, error, GREATER(scan.version, trace->process.version));
}

static int note_chunk(struct trace *trace, const msgpack_object *map, struct location location)
{
    struct trace_chunk found = {.location = location};
    int error = format_read_chunk(map, &found.chunk);
    if (!error && VECTOR_COUNT(trace->chunks, struct trace_chunk) >= TRACE_CHUNK_LIMIT)
        error = -EOVERFLOW;
    return error ? error : vector_append(&trace->chunks, &found, sizeof(found));
}

/* Of several copies of a ring, the furthest holds. */
static int note_ring(struct trace *trace, const msgpack_object *map, struct location location)
{
    struct ring_summary summary;
    int error = format_read_ring(map, &summary);
    if (error)
        return error;
    size_t end = (summary.ring + 1) * sizeof(struct trace_ring);
    if (end > trace->rings.size && !vector_grow(&trace->rings, end - trace->rings.size))
        return -ENOMEM;
    struct trace_ring *ring = &VECTOR_ITEMS(trace->rings, struct trace_ring)[summary.ring];
    /* Getters move no position, and the live files may have been read before the end was made. */
    bool may_be_older =
        ring->location.size && trace->has_end && location.segment == SEGMENT_IN_MEMORY;
    if (summary.position >= ring->summary.position + may_be_older)
        *ring = (struct trace_ring){.summary = summary, .location = location};
    return 0;
}

/* Kinds that a later release has added are skipped. */
int trace_visit(void *context, const msgpack_object *map, struct location location)
{
    struct trace *trace = context;
    if (trace->deadline_ns && clock_monotonic_ns() > trace->deadline_ns)
        return -ETIME;
    const msgpack_object *kind = object_get(map, "kind");
    struct clock_pair clock = object_clock(map);
    if (clock.ticks > trace->last_clock.ticks)
        trace->last_clock = clock;

    if (format_chunk_record_kind(map) >= 0)
        return note_chunk(trace, map, location);
    if (object_is(kind, "names"))
        return trace_read_names(trace, map);
    if (format_ring_record_kind(map) >= 0)
        return note_ring(trace, map, location);
    if (object_is(kind, "windows")) {
        trace->was_paused = true;
        return format_read_windows(map, &trace->windows);
    }
    if (object_is(kind, "filter"))
        trace->narrowed |= object_number(map, "narrowed", 0);
    if (object_is(kind, "counts"))
        trace->contexts = GREATER(trace->contexts, object_number(map, "contexts", 0));
    if (object_is(kind, "damage")) {
        trace->damaged_rings = GREATER(trace->damaged_rings, object_number(map, "rings", 0));
        trace->had_private |= object_flag(map, "private", false);
    }
    if (object_is(kind, "end")) {
        format_read_end(map, &trace->ending);
        trace->has_end = true;
    }
    return 0;
}

static int read_live_files(struct trace *trace, struct out *why)
{
    struct folder live;
    struct live_view control;
    int error = live_find(&live, &trace->folder, &trace->process);
    if (!error)
        error = live_view_control(&control, &live, trace->process.id, why);
    if (error)
        return error == -ENOENT || error == -ESTALE ? 0 : error;
    struct seal seal = {.process = &trace->process};
    error = seal_live_files(&seal, &live, &control);
    trace->in_memory = seal.objects;
    live_view_close(&control);
    trace->is_running = live_is_running(&live);
    /* Asked last, or a process that has just removed them would look killed. */
    trace->has_live_files = trace->is_running || folder_file_size(&live, LIVE_CONTROL) >= 0;
    return error;
}

/* A flight recorder may delete a segment under us, and a kill may leave one empty. */
static int scan_later_segments(const struct trace *trace, struct scan *scan)
{
    struct vector segments = {0};
    int error = segments_list(&trace->folder, &segments);
    VECTOR_EACH (struct pair, segment, segments) {
        int result = error ? error : scan_segment(trace, scan, (uint32_t)segment->key);
        error = result == -ENOENT || result == -ENOEXEC ? 0 : result;
    }
    vector_free(&segments);
    return error;
}

/* In the order in which calls move: whatever has left one place by then is in a later one. */
int trace_load(struct trace *trace, bool with_live_files, struct out *why)
{
    bool is_whole = strcmp(trace->file, TRACE_FILE) == 0;
    struct scan scan = {.visit = trace_visit, .context = trace, .tail_size = trace->tail_size};
    int error = is_whole && with_live_files ? read_live_files(trace, why) : 0;
    size_t sealed_size = trace->in_memory.size;
    if (!error && is_whole)
        error = checkpoint_read(&trace->folder, &trace->in_memory);
    if (!error)
        error = scan_segment(trace, &scan, 0);
    trace->cut_bytes = scan.cut_bytes;
    if (!error && is_whole)
        error = scan_later_segments(trace, &scan);
    if (!error)
        error = scan_memory(&scan, &(struct vector){trace->in_memory.data, .size = sealed_size},
                            SEGMENT_IN_MEMORY);
    trace->damaged_bytes = scan.damaged_bytes;
    trace->checkpoint = (struct checkpoint){0};
    if (!error && trace->in_memory.size > sealed_size)
        error = trace_scan_checkpoint(trace, sealed_size);
    trace->ends_at_checkpoint |= trace->had_private && !trace->ending.clean;
    /* A kill tears the chunk being written, whose calls are still in its ring. */
    if (!trace->has_live_files && !trace->has_end)
        trace->damaged_bytes += scan.cut_bytes;
    scan_free(&scan);
    return explain(why, error ? error : trace_reconcile(trace), scan.version);
}

void trace_free(struct trace *trace)
{
    tally_free(&trace->totals);
    tally_free(&trace->span_totals);
    tally_free(&trace->annotation_totals);
    struct vector *vectors[] = {
        &trace->functions, &trace->strings, &trace->unseen,      &trace->devices, &trace->modules,
        &trace->stacks,    &trace->labels,  &trace->open_scopes, &trace->windows, &trace->text,
        &trace->chunks,    &trace->rings,   &trace->open,        &trace->recent,  &trace->in_memory,
        &trace->buckets,   &trace->lists,   &trace->timing};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        if (vectors[i]->capacity) /* or else it is borrowed from another trace */
            vector_free(vectors[i]);
}

static void close_file(struct fetcher *fetcher)
{
    if (fetcher->trace)
        close(fetcher->fd);
    fetcher->trace = NULL;
}

int trace_fetch(const struct trace *trace, struct location location, struct fetcher *fetcher,
                msgpack_object *map)
{
    if (location.segment == SEGMENT_IN_MEMORY)
        return frame_read(&fetcher->parser, trace->in_memory.data + location.offset, location.size,
                          map);
    fetcher->bytes.size = 0;
    char *bytes = vector_grow(&fetcher->bytes, location.size);
    if (!bytes)
        return -ENOMEM;
    if (fetcher->trace != trace || fetcher->segment != location.segment) {
        close_file(fetcher);
        if ((fetcher->fd = open_segment(trace, location.segment)) < 0)
            return fetcher->fd;
        fetcher->trace = trace;
        fetcher->segment = location.segment;
    }
    ssize_t size = file_read(fetcher->fd, bytes, location.size, location.offset);
    if (!fetcher->keeps_file)
        close_file(fetcher);
    if (size != location.size)
        return size < 0 ? (int)size : -EBADMSG;
    return frame_read(&fetcher->parser, bytes, location.size, map);
}

void fetcher_free(struct fetcher *fetcher)
{
    close_file(fetcher);
    parser_free(&fetcher->parser);
    vector_free(&fetcher->bytes);
}
