/* Makes each track when it is first needed. */
#include "tools/export/tracks.h"

#include <stdlib.h>

#include "dump/read/devices.h"
#include "tools/base/messages.h"
#include "tools/base/units.h"
#include "tools/export/lanes.h"

#define LANE_LIMIT (1U << 20)

/*
 * Chrome's format knows only threads, and some viewers sort those by id. So other lanes have ids
 * above any that Linux gives, and 20000301 is the second lane of stream 3 on device 1.
 */
#define SPARE_IDS 5000000
#define STRIP_IDS 9000000
#define IDS_PER_DEVICE 10000000
#define IDS_PER_GROUP 100
#define ORDERED_DEVICES 200
#define ORDERED_STREAMS 99000

/* What the entries of `map` are, each within a lane. */
enum fact {
    FACT_THREAD,
    FACT_DEVICE,
    FACT_DEVICE_OF_FUNCTION,
    FACT_STREAM,
    FACT_COUNTER,
    FACT_STRIP,
    FACT_PID_IS_TAKEN,
    FACT_TID_IS_TAKEN,
};

/* `small` has up to 32 bits. */
ALWAYS_INLINE uint64_t *tracks_fact(struct tracks *tracks, enum fact fact, uint32_t lane,
                                    uint64_t small, uint64_t large)
{
    return map_at(&tracks->map, small << 32 | (uint64_t)lane << 8 | fact << 1 | 1, large);
}

static uint32_t next_number(const struct tracks *tracks)
{
    return tracks->newest ? tracks->newest->lane.number + 1 : 1;
}

/* The wanted id if it is free within `scope`, and otherwise a spare one for the next lane. */
static uint32_t take_id(struct tracks *tracks, enum fact fact, uint32_t scope, uint64_t wanted)
{
    bool is_free = wanted && !(*tracks_fact(tracks, fact, scope, 0, wanted))++;
    return is_free ? (uint32_t)wanted : SPARE_IDS + next_number(tracks);
}

static uint64_t if_real(uint64_t id)
{
    return id < SPARE_IDS ? id : 0;
}

static struct track *add(struct tracks *tracks, const struct trace *trace, struct lane lane)
{
    lane.number = next_number(tracks);
    if (lane.number > LANE_LIMIT)
        die("cannot export %s: the timeline would have over %s tracks; cut it with --from and --to",
            trace->folder.path, readable_count(LANE_LIMIT).text);
    size_t name_size = strlen(lane.name) + 1;
    struct track *track = must_have(malloc(sizeof(*track) + name_size));
    lane.name = memcpy(track + 1, lane.name, name_size);
    *track = (struct track){.lane = lane, .trace = trace, .older = tracks->newest};
    tracks->newest = track;
    tracks->encoder->add_lane(tracks->encoder, &track->lane);
    return track;
}

static struct track *add_child(struct tracks *tracks, const struct track *parent,
                               enum lane_kind kind, const char *name, uint64_t wanted_tid,
                               const char *unit)
{
    uint32_t process = tracks_process(tracks, parent->trace)->lane.number;
    uint32_t tid = take_id(tracks, FACT_TID_IS_TAKEN, process, wanted_tid);
    return add(tracks, parent->trace,
               (struct lane){kind, 0, parent->lane.pid, tid, tid, &parent->lane, name, unit});
}

static struct track *add_process(struct tracks *tracks, const struct trace *trace, size_t index)
{
    const struct process *process = &trace->process;
    uint32_t pid = take_id(tracks, FACT_PID_IS_TAKEN, 0, if_real(process->pid));
    bool has_rank = process->rank != NOT_KNOWN;
    OUT_STRING(name, MESSAGE_SIZE);
    if (has_rank)
        out_format(&name, "rank %lu: ", process->rank);
    out_text(&name, process->program);
    if (*process->host &&
        (has_rank || strcmp(process->host, tracks->selection->traces[0].process.host) != 0))
        out_format(&name, " on %s", process->host);
    if (pid != process->pid)
        out_format(&name, " (pid %lu)", process->pid);
    uint64_t order = has_rank ? LESSER(process->rank, LANE_LIMIT) : LANE_LIMIT + index;
    return add(
        tracks, trace,
        (struct lane){LANE_PROCESS, 0, pid, pid, (uint32_t)order, .name = out_string(&name)});
}

void tracks_open(struct tracks *tracks, struct encoder *encoder, const struct selection *selection)
{
    *tracks = (struct tracks){
        .encoder = encoder,
        .selection = selection,
        .origin_unix_ns = traces_origin_unix_ns(selection->traces, selection->count),
        .processes = must_have(calloc(selection->count, sizeof(struct track *))),
    };
    for (size_t i = 0; i < selection->count; i++)
        tracks->processes[i] = add_process(tracks, &selection->traces[i], i);
}

void tracks_close(struct tracks *tracks)
{
    for (struct track *track; (track = tracks->newest); free(track)) {
        tracks->newest = track->older;
        lanes_end_until(tracks, track, UINT64_MAX);
        free(track->ends);
        free(track->others);
    }
    free(tracks->processes);
    must(tracks->map.error);
    must(tracks->memory.error);
    map_free(&tracks->memory);
    map_free(&tracks->map);
}

/* Viewers show the id after the name. */
static COLD struct track *add_thread(struct tracks *tracks, struct track *process, uint64_t tid)
{
    bool is_main = tid == process->trace->process.pid;
    uint64_t wanted = is_main ? process->lane.pid : if_real(tid);
    OUT_STRING(name, 64);
    out_text(&name, is_main ? "main thread" : "thread");
    if (!is_main && !wanted)
        out_format(&name, " %lu", tid);
    return add_child(tracks, process, LANE_THREAD, out_string(&name), wanted, NULL);
}

/* Making a track adds facts, which may move the others, so the place is looked up again. */
#define FIND_OR_MAKE(tracks, make, ...)                                                            \
    struct track *found = (struct track *)*tracks_fact(tracks, __VA_ARGS__);                       \
    if (UNLIKELY(!found)) {                                                                        \
        found = (make);                                                                            \
        *tracks_fact(tracks, __VA_ARGS__) = (uintptr_t)found;                                      \
    }                                                                                              \
    return found

struct track *tracks_thread(struct tracks *tracks, const struct trace *trace, uint64_t tid)
{
    struct track *process = tracks_process(tracks, trace);
    FIND_OR_MAKE(tracks, add_thread(tracks, process, tid), FACT_THREAD, process->lane.number, 0,
                 tid);
}

struct track *tracks_strip(struct tracks *tracks, const struct trace *trace, enum strip strip)
{
    static const char *const names[] = {"recording", "steps", "async ranges"};
    struct track *process = tracks_process(tracks, trace);
    FIND_OR_MAKE(tracks,
                 add_child(tracks, process, LANE_STREAM, names[strip],
                           STRIP_IDS + IDS_PER_GROUP * strip, NULL),
                 FACT_STRIP, process->lane.number, 0, strip);
}

static struct track *add_device(struct tracks *tracks, struct track *process, const char *api,
                                uint64_t ordinal)
{
    struct device device = trace_device(process->trace, api, ordinal);
    OUT_STRING(name, MESSAGE_SIZE);
    out_text(&name, device.api);
    if (ordinal != NOT_KNOWN)
        out_format(&name, " %lu", ordinal);
    if (*device.name)
        out_format(&name, " (%s)", device.name);
    uint64_t first_id = IDS_PER_DEVICE * (1 + LESSER(ordinal, ORDERED_DEVICES));
    return add(tracks, process->trace,
               (struct lane){LANE_DEVICE, 0, process->lane.pid, process->lane.pid,
                             (uint32_t)first_id, &process->lane, out_string(&name), NULL});
}

struct track *tracks_device(struct tracks *tracks, const struct trace *trace, const char *api,
                            uint64_t ordinal)
{
    struct track *process = tracks_process(tracks, trace);
    char shared_api[DEVICE_API_SIZE];
    device_api(shared_api, api);
    FIND_OR_MAKE(tracks, add_device(tracks, process, api, ordinal), FACT_DEVICE,
                 process->lane.number, text_hash(shared_api), ordinal);
}

struct track *tracks_device_of(struct tracks *tracks, const struct row *row)
{
    const struct trace *trace = row->trace;
    const char *api = trace_text(trace, trace_function(trace, row->call.function).api);
    uint64_t ordinal = call_get(&row->call, FIELD_DEVICE, NOT_KNOWN);
    FIND_OR_MAKE(tracks, tracks_device(tracks, trace, api, ordinal), FACT_DEVICE_OF_FUNCTION,
                 tracks_process(tracks, trace)->lane.number, row->call.function, ordinal);
}

/* Not every viewer shows a device as a group, so its lanes start with its name, less the model. */
static void out_device(struct out *name, const struct track *device)
{
    const char *model = strstr(device->lane.name, " (");
    const char *end = model ? model : strchr(device->lane.name, '\0');
    out_bytes(name, device->lane.name, (size_t)(end - device->lane.name));
}

static struct track *add_stream(struct tracks *tracks, struct track *device, uint64_t stream)
{
    OUT_STRING(name, MESSAGE_SIZE);
    out_device(&name, device);
    if (stream != NOT_KNOWN)
        out_format(&name, " stream %lu", stream);
    uint64_t tid = device->lane.order + IDS_PER_GROUP * LESSER(stream, ORDERED_STREAMS);
    return add_child(tracks, device, LANE_STREAM, out_string(&name), tid, NULL);
}

struct track *tracks_stream(struct tracks *tracks, const struct row *row)
{
    struct track *device = tracks_device_of(tracks, row);
    uint64_t stream = call_get(&row->call, FIELD_STREAM, NOT_KNOWN);
    FIND_OR_MAKE(tracks, add_stream(tracks, device, stream), FACT_STREAM, device->lane.number, 0,
                 stream);
}

static struct track *add_counter(struct tracks *tracks, struct track *device,
                                 const struct quantity *quantity, uint64_t die)
{
    OUT_STRING(name, MESSAGE_SIZE);
    out_device(&name, device);
    if (die != NOT_KNOWN)
        out_format(&name, " die %lu", die);
    out_format(&name, " %s", quantity->name);
    uint64_t tid = device->lane.order + IDS_PER_GROUP * (ORDERED_STREAMS + 1 + quantity->order) +
                   (die + 1) % IDS_PER_GROUP;
    return add_child(tracks, device, LANE_COUNTER, out_string(&name), tid, quantity->unit);
}

struct track *tracks_counter(struct tracks *tracks, struct track *device,
                             const struct quantity *quantity, uint64_t die)
{
    FIND_OR_MAKE(tracks, add_counter(tracks, device, quantity, die), FACT_COUNTER,
                 device->lane.number, quantity->order, die);
}

struct track *tracks_add_other(struct tracks *tracks, struct track *first)
{
    const struct lane *lane = &first->lane;
    if (lane->kind == LANE_THREAD) {
        OUT_STRING(name, 64);
        out_format(&name, "thread %u, overlapping", lane->tid);
        return add_child(tracks, first, LANE_OVERLAP, out_string(&name), 0, NULL);
    }
    uint32_t index = (uint32_t)first->other_count + 1;
    bool is_ordered = lane->tid >= STRIP_IDS && index < IDS_PER_GROUP;
    return add_child(tracks, (const struct track *)lane->parent, LANE_STREAM, lane->name,
                     is_ordered ? lane->tid + index : 0, NULL);
}
