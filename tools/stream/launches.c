/* Keeps each launch with running sums, so that any run of them is summed up by a subtraction. */
#include "tools/stream/launches.h"

#include "tools/stream/stretch.h"

struct launch_reader {
    struct vector items;
    struct launch next;
    bool has_uploaded;
    bool has_read;
    const struct host_thread *thread;
    size_t limit;
    bool is_full;
};

static void add_launch(struct launch_reader *reader, const struct operation *call)
{
    struct launch *next = &reader->next;
    next->start_ns = call->start_ns;
    next->begin_ns = reader->has_uploaded ? next->begin_ns : call->start_ns;
    next->symbol = symbol_of(call);
    next->sums[SUM_THREAD_CHANGES] += reader->thread != call->thread;
    *VECTOR_ADD(reader->items, struct launch) = *next;
    next->content += (uint32_t)(symbol_hash(next->symbol) >> 32);
    next->sums[SUM_GRAPHS] += (call->flags & FLAG_EXECUTES) != 0;
    reader->thread = call->thread;
    reader->has_uploaded = reader->has_read = false;
    reader->is_full = VECTOR_COUNT(reader->items, struct launch) == reader->limit;
}

static bool see(const struct task *task, const struct batch *batch)
{
    struct launch_reader *reader = *(struct launch_reader *const *)task->options;
    BATCH_EACH (call, batch) {
        enum beat beat = beat_of(call);
        if (beat == BEAT_LAUNCH) {
            add_launch(reader, call);
            if (reader->is_full)
                return false;
        } else if (beat == BEAT_UPLOAD && !reader->has_uploaded) {
            reader->has_uploaded = true;
            reader->next.begin_ns = call->start_ns;
            reader->next.sums[SUM_UPLOADS]++;
        } else if (beat == BEAT_READ && !reader->has_read) {
            reader->has_read = true;
            reader->next.sums[SUM_READS]++;
        }
    }
    return true;
}

static void read_more(struct launch_reader *reader, const struct trace *trace, uint64_t from_ns,
                      uint32_t count)
{
    static const struct analyzer analyzer = {NEEDS_EFFORT, GROUP_NONE, 1, .see = see};
    reader->limit = VECTOR_COUNT(reader->items, struct launch) + count;
    stretch_read(trace, from_ns, &analyzer, &reader);
}

static struct launches finish(struct launch_reader *reader)
{
    uint32_t count = (uint32_t)VECTOR_COUNT(reader->items, struct launch);
    *VECTOR_ADD(reader->items, struct launch) = reader->next;
    return (struct launches){reader->items, VECTOR_ITEMS(reader->items, struct launch), count,
                             !reader->is_full};
}

struct launches launches_read(const struct trace *trace, uint64_t from_ns)
{
    struct launch_reader reader = {0};
    read_more(&reader, trace, from_ns, LAUNCHES_LIMIT);
    return finish(&reader);
}

struct launches launches_sample(const struct trace *trace, uint32_t runs, uint32_t each)
{
    struct launch_reader reader = {0};
    for (uint64_t left = 2UL * runs; left; left -= 2)
        read_more(&reader, trace,
                  stretch_before_end(trace, trace->rows / (2UL * runs) * (left - 1)), each);
    return finish(&reader);
}

struct vector launches_find(const struct launches *launches, const struct marker *marker)
{
    struct vector places = {0};
    uint64_t hash = 0;
    for (uint32_t at = 0; at <= launches->count; at++) {
        if (marker->kind == MARKER_LAUNCHES
                ? at && hash == marker->hash
                : launches_follow(launches, at,
                                  marker->kind == MARKER_UPLOAD ? SUM_UPLOADS : SUM_READS))
            *VECTOR_ADD(places, uint32_t) = at;
        hash = marker_roll(hash, marker->length, symbol_hash(launches->items[at].symbol));
    }
    return places;
}
