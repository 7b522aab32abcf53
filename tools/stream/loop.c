/* Takes the period from the middle of the trace, and the loop's two ends from its head and tail. */
#include "tools/stream/loop.h"

#include "tools/stream/periods.h"
#include "tools/stream/stretch.h"

#define MOST_SAMPLES 16
#define STEPS_IN_A_SAMPLE 16
#define LAUNCHES_IN_A_SAMPLE 1024

enum { BACKWARDS = -1, FORWARDS = 1 };

/* One end of the loop. */
struct loop_end {
    struct launches launches;
    uint32_t marker; /* the place of the outermost one that is in a step */
    uint32_t model;  /* where a regular gap near it begins, */
    uint32_t length; /* and its length, which is 0 if these launches have none */
};

/* For how many launches, up to two steps, those beside a marker are as in a regular step. */
static uint32_t count_matching(const struct loop_end *end, uint32_t marker, int way)
{
    const struct launch *items = end->launches.items;
    uint32_t room =
        LESSER(way == FORWARDS ? end->launches.count - marker : marker, 2 * end->length);
    for (uint32_t i = 0; i < room; i++) {
        uint32_t away = i < end->length ? i : i - end->length;
        uint32_t phase = way == FORWARDS ? away : end->length - 1 - away;
        if (items[way == FORWARDS ? marker + i : marker - 1 - i].symbol !=
            items[end->model + phase].symbol)
            return i;
    }
    return room;
}

static uint32_t distance(uint32_t one, uint32_t other)
{
    return GREATER(one, other) - LESSER(one, other);
}

/* Goes from the outermost regular steps on outwards, for as long as markers are in steps. */
static void find_end(struct loop_end *end, const struct loop *loop, int way)
{
    struct vector found = launches_find(&end->launches, &loop->marker);
    const uint32_t *places = VECTOR_ITEMS(found, uint32_t);
    int count = (int)VECTOR_COUNT(found, uint32_t);
    int at = way == FORWARDS ? count - 1 : 0;
    int left = count - 2;
    for (; left > 0; left--, at -= way)
        if (gap_is_regular(distance(places[at], places[at - way]), loop->launches) &&
            gap_is_regular(distance(places[at - way], places[at - 2 * way]), loop->launches))
            break;
    if (left > 0) {
        end->model = LESSER(places[at - way], places[at - 2 * way]);
        end->length = distance(places[at - way], places[at - 2 * way]);
        for (; at + way >= 0 && at + way < count; at += way) {
            uint32_t next = places[at + way];
            uint32_t gap = distance(next, places[at]);
            uint32_t matching =
                count_matching(end, next, BACKWARDS) + count_matching(end, next, FORWARDS);
            if (gap_is_too_short(gap, loop->launches) || 2 * matching < loop->launches)
                break;
        }
        end->marker = places[at];
    }
    vector_free(&found);
}

static void read_end(struct loop_end *end, const struct trace *trace, uint64_t from_ns,
                     const struct loop *loop, int way)
{
    vector_free(&end->launches.storage);
    *end = (struct loop_end){.launches = launches_read(trace, from_ns)};
    find_end(end, loop, way);
}

/* Stretches overlap, so that no step is lost between two. */
static uint64_t next_stretch_ns(const struct launches *launches)
{
    return launches->items[launches->count / 2].start_ns + 1;
}

static void find_head(struct loop_end *head, const struct trace *trace, const struct loop *loop)
{
    find_end(head, loop, BACKWARDS);
    while (!head->length && !head->launches.reaches_end)
        read_end(head, trace, next_stretch_ns(&head->launches), loop, BACKWARDS);
}

/* Goes back until there are steps, and then on until they stop. */
static void find_tail(struct loop_end *tail, const struct trace *trace, const struct loop *loop)
{
    uint64_t from_ns = UINT64_MAX;
    for (uint64_t rows = 8UL * loop->launches + 1024; !tail->length && from_ns; rows *= 2) {
        from_ns = stretch_before_end(trace, rows);
        read_end(tail, trace, from_ns, loop, FORWARDS);
    }
    while (tail->length && !tail->launches.reaches_end) {
        struct loop_end next = {0};
        read_end(&next, trace, next_stretch_ns(&tail->launches), loop, FORWARDS);
        vector_free(next.length ? &tail->launches.storage : &next.launches.storage);
        if (!next.length)
            return;
        *tail = next;
    }
}

/* A step begins with its upload, if it has just one; or else as the whole loop does. */
static uint32_t find_delay(const struct loop_end *head, const struct loop_end *tail, bool is_cut)
{
    uint32_t length = GREATER(head->length, 1);
    uint32_t uploads = 0;
    uint32_t upload_at = 0;
    for (uint32_t i = 0; i < length; i++) {
        bool has_upload = launches_follow(&head->launches, head->model + i, SUM_UPLOADS);
        uploads += has_upload;
        upload_at = has_upload ? i : upload_at;
    }
    uint32_t before = count_matching(head, head->marker, BACKWARDS);
    uint32_t after = count_matching(tail, tail->marker, FORWARDS);
    if (uploads == 1)
        return upload_at;
    if (before + after < length && !is_cut)
        return after;
    return (length - before % length) % length;
}

/* Returns whether both ends were found. */
static bool set_bounds(struct loop *loop, const struct loop_end *head, const struct loop_end *tail,
                       bool is_cut)
{
    if (!head->length || !tail->length)
        return false;
    bool is_in_step = loop->marker.kind == MARKER_LAUNCHES;
    loop->delay = is_in_step ? find_delay(head, tail, is_cut) : 0;
    uint32_t matching = count_matching(head, head->marker, BACKWARDS) + loop->delay;
    uint32_t steps_before = GREATER(LESSER(matching / head->length, 1U + is_in_step), is_in_step);
    uint32_t first = head->marker + loop->delay;
    first -= LESSER(steps_before * head->length, first);
    loop->first_lacks_marker = steps_before == 2;
    loop->first_ns = head->launches.items[first].begin_ns;

    bool has_one_more = count_matching(tail, tail->marker, FORWARDS) >= loop->delay + tail->length;
    uint32_t end = tail->marker + loop->delay + (has_one_more ? tail->length : 0);
    loop->last_ns = tail->launches.items[LESSER(end, tail->launches.count) - 1].start_ns;
    return true;
}

/* The middle may have one batch size, and so offer a marker that the other steps lack. */
static struct loop choose_in_long_trace(const struct trace *trace)
{
    struct launches middle = launches_read(trace, stretch_before_end(trace, trace->rows / 8 * 5));
    struct loop loop = periods_choose(&middle);
    vector_free(&middle.storage);
    uint32_t each = GREATER(STEPS_IN_A_SAMPLE * loop.launches, LAUNCHES_IN_A_SAMPLE);
    uint32_t runs = LESSER(LAUNCHES_LIMIT / each, MOST_SAMPLES);
    if (loop.marker.kind && runs > 1) {
        struct launches samples = launches_sample(trace, runs, each);
        periods_choose_again(&loop, &samples);
        vector_free(&samples.storage);
    }
    return loop;
}

static uint64_t count_launches(const struct trace *trace)
{
    uint64_t count = 0;
    const struct tally_cells *cells = trace->totals.cells;
    for (const struct tally_cell *cell = cells->cell + 1; cell <= cells->cell + cells->last; cell++)
        if (!cell_part(cell) &&
            trace_function(trace, cell_function(cell)).category == CATEGORY_LAUNCH)
            count += sums_calls(cell->words);
    return count;
}

struct loop loop_find(const struct trace *trace)
{
    if (!trace->rows || count_launches(trace) < 3)
        return (struct loop){0};
    struct loop_end head = {.launches = launches_read(trace, 0)};
    struct loop_end tail = {0};
    bool is_whole = head.launches.reaches_end;
    struct loop loop = is_whole ? periods_choose(&head.launches) : choose_in_long_trace(trace);
    if (loop.marker.kind) {
        find_head(&head, trace, &loop);
        if (is_whole) {
            tail.launches = head.launches;
            tail.launches.storage = (struct vector){0};
            find_end(&tail, &loop, FORWARDS);
        } else {
            find_tail(&tail, trace, &loop);
        }
    }
    if (!set_bounds(&loop, &head, &tail, !trace->ending.clean))
        loop = (struct loop){.voids_executions = loop.voids_executions};
    vector_free(&head.launches.storage);
    vector_free(&tail.launches.storage);
    return loop;
}
