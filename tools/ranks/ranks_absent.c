/* Finds the call in which ranks wait, and says where the others are. */
#include <stdlib.h>

#include "dump/base/sort.h"
#include "tools/base/messages.h"
#include "tools/base/render.h"
#include "tools/base/units.h"
#include "tools/ranks/ranks.h"

/* The ranks of a healthy job are in and out of collectives all the time. */
#define RUNNING_PATIENCE_NS 1000000000U

#define SPANS_SHOWN 4
#define SPOTS_SHOWN 3

/* Where a rank is. */
struct rank_position {
    const struct rank *rank;
    const char *function; /* or null */
    int weight;           /* 2 in a collective, 1 in another wait, and otherwise 0 */
    uint64_t age_ns;
    char words[160]; /* as they follow "rank 3" */
};

static void find_call(struct rank_position *spot, const struct trace *trace)
{
    VECTOR_EACH (struct thread_call, open, trace->open) {
        enum category category = ranks_category(trace, open->call.function);
        uint64_t start_ns = trace_time(trace, open->call.start);
        uint64_t age_ns = trace->wall_ns - LESSER(start_ns, trace->wall_ns);
        int weight = category == CATEGORY_COLLECTIVE ? 2 : category == CATEGORY_SYNC;
        if (trace->ending.clean || (trace->is_running && age_ns < RUNNING_PATIENCE_NS))
            weight = 0;
        if (spot->function && weight <= spot->weight)
            continue;
        spot->function = trace_text(trace, trace_function(trace, open->call.function).name);
        spot->weight = weight;
        spot->age_ns = trace_knows_wall(trace) ? age_ns : 0;
    }
}

static void locate(struct rank_position *spot, const struct rank *rank)
{
    *spot = (struct rank_position){.rank = rank};
    const struct trace *chief = rank->traces[0];
    for (size_t i = 0; i < rank->trace_count; i++) {
        find_call(spot, rank->traces[i]);
        chief = rank->traces[i]->is_running && !chief->is_running ? rank->traces[i] : chief;
    }
    struct out words = {.data = spot->words, .capacity = sizeof(spot->words) - 1, .fd = -1};
    if (chief->ending.clean && !spot->weight) {
        out_text(&words, "exited");
    } else if (spot->function) {
        out_text(&words, "in ");
        out_symbol(&words, spot->function, RANK_NAME_WIDTH / 2);
    } else if (!chief->has_end && !chief->has_live_files) {
        out_text(&words, chief->process.live_is_elsewhere ? "only visible on its own host"
                                                          : "trace cut short");
    } else {
        out_text(&words, "in no recorded call");
    }
    if (!spot->weight && chief->ending.signal != NOT_KNOWN)
        out_format(&words, ", killed by signal %lu", chief->ending.signal);
    else if (!spot->weight && chief->ending.status != NOT_KNOWN)
        out_format(&words, " with status %lu", chief->ending.status);
    else if (!spot->weight && !trace_knows_wall(chief) && (chief->has_end || chief->has_live_files))
        out_text(&words, ", died");
}

static int by_words(const void *one, const void *other)
{
    const struct rank_position *a = one;
    const struct rank_position *b = other;
    int order = strcmp(a->words, b->words);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

/* Ranks as in "0-3, 7". */
struct list {
    struct pair spans[SPANS_SHOWN]; /* {first, last} */
    size_t span_count;
    uint64_t count;
    uint64_t left_out;
};

static void list_add(struct list *list, uint64_t first, uint64_t count)
{
    list->count += count;
    if (!count)
        return;
    if (list->span_count && list->spans[list->span_count - 1].value + 1 == first)
        list->spans[list->span_count - 1].value += count;
    else if (list->span_count < SPANS_SHOWN)
        list->spans[list->span_count++] = (struct pair){first, first + count - 1};
    else
        list->left_out += count;
}

static void list_write(struct out *out, const struct list *list)
{
    out_format(out, "rank%s", plural(list->count));
    for (const struct pair *span = list->spans; span < list->spans + list->span_count; span++) {
        out_format(out, "%s %lu", span > list->spans ? "," : "", span->key);
        if (span->value > span->key)
            out_format(out, "-%lu", span->value);
    }
    if (list->left_out)
        out_format(out, " and %lu more", list->left_out);
}

static struct list list_untraced(const struct ranks *ranks)
{
    struct list list = {0};
    uint64_t next = 0;
    for (const struct rank *rank = ranks->items; rank < ranks->items + ranks->numbered; rank++) {
        list_add(&list, next, rank->number - next);
        next = rank->number + 1;
    }
    list_add(&list, next, ranks->expected - LESSER(next, ranks->expected));
    return list;
}

/* Ranks that are in the same place. */
struct crowd {
    const struct rank_position *spots;
    size_t count;
    int weight;
    uint64_t age_ns;
};

static struct crowd crowd_at(const struct rank_position *first, const struct rank_position *end)
{
    struct crowd crowd = {.spots = first};
    for (const struct rank_position *at = first; at < end && strcmp(at->words, first->words) == 0;
         at++) {
        crowd.count++;
        crowd.weight = GREATER(crowd.weight, at->weight);
        crowd.age_ns = GREATER(crowd.age_ns, at->age_ns);
    }
    return crowd;
}

static void write_crowd(struct out *out, struct crowd crowd)
{
    struct list list = {0};
    for (size_t i = 0; i < crowd.count; i++)
        list_add(&list, crowd.spots[i].rank->number, 1);
    list_write(out, &list);
    if (crowd.count == 1) {
        out_text(out, " on ");
        out_name(out, crowd.spots->rank->traces[0]->process.host, RANK_NAME_WIDTH);
    }
    out_format(out, " %s not: %s", crowd.count == 1 ? "is" : "are", crowd.spots->words);
}

/* NCCL only enqueues, so a rank that left out a collective ends up in the same wait as the rest. */
static void write_behind(struct out *out, const struct ranks *ranks)
{
    int64_t *counts = must_have(calloc(ranks->numbered, sizeof(*counts)));
    for (size_t i = 0; i < ranks->numbered; i++)
        counts[i] = (int64_t)ranks->items[i].collectives;
    ranks_sort_values(counts, ranks->numbered);
    int64_t usual = counts[ranks->numbered / 2];
    struct list list = {0};
    for (size_t i = 0; i < ranks->numbered; i++)
        if (counts[0] < usual && (int64_t)ranks->items[i].collectives == counts[0])
            list_add(&list, ranks->items[i].number, 1);
    if (list.count) {
        out_text(out, "; ");
        list_write(out, &list);
        out_format(out, " entered %s collective%s, and most others %s",
                   readable_count((uint64_t)counts[0]).text, plural((uint64_t)counts[0]),
                   readable_count((uint64_t)usual).text);
    }
    free(counts);
}

static void write_waiting(struct out *out, const struct ranks *ranks,
                          const struct rank_position *spots, struct crowd waiting,
                          uint64_t untraced)
{
    const struct rank_position *end = spots + ranks->numbered;
    out_format(out, "%zu of %lu %s %s", waiting.count, ranks->numbered + untraced,
               waiting.count == 1 ? "waits" : "wait", waiting.spots->words);
    if (waiting.age_ns)
        out_format(out, ", for up to %s", readable_time(waiting.age_ns).text);
    size_t shown = 0;
    size_t left_out = 0;
    for (const struct rank_position *at = spots; at < end;) {
        struct crowd crowd = crowd_at(at, end);
        if (at != waiting.spots && shown++ < SPOTS_SHOWN) {
            out_text(out, "; ");
            write_crowd(out, crowd);
        } else if (at != waiting.spots) {
            left_out += crowd.count;
        }
        at += crowd.count;
    }
    if (left_out)
        out_format(out, "; %zu more elsewhere", left_out);
    if (!shown)
        write_behind(out, ranks);
}

size_t ranks_write_absent(struct out *out, const struct ranks *ranks)
{
    struct rank_position *spots = must_have(calloc(ranks->numbered, sizeof(*spots)));
    const struct rank_position *end = spots + ranks->numbered;
    for (size_t i = 0; i < ranks->numbered; i++)
        locate(&spots[i], &ranks->items[i]);
    qsort(spots, ranks->numbered, sizeof(*spots), by_words);
    struct crowd waiting = {0};
    for (const struct rank_position *at = spots; at < end;) {
        struct crowd crowd = crowd_at(at, end);
        /* In a wait for its own device a rank may be the cause, unless most ranks are with it. */
        if (crowd.weight && (crowd.count > waiting.count ||
                             (crowd.count == waiting.count && crowd.weight > waiting.weight)))
            waiting = crowd;
        at += crowd.count;
    }
    struct list untraced = ranks->may_lack_some ? list_untraced(ranks) : (struct list){0};
    bool has_wait = waiting.count && ranks->numbered + untraced.count > 1;
    if (has_wait || untraced.count)
        ranks_write_label(out, has_wait);
    if (has_wait)
        write_waiting(out, ranks, spots, waiting, untraced.count);
    if (untraced.count) {
        out_text(out, has_wait ? "; " : "");
        list_write(out, &untraced);
        out_format(out, " %s no trace here", untraced.count == 1 ? "has" : "have");
    }
    out_text(out, has_wait || untraced.count ? "\n" : "");
    free(spots);
    return has_wait || untraced.count;
}

void ranks_write_label(struct out *out, bool is_alert)
{
    out_style(out, is_alert ? STYLE_ALERT : STYLE_PLAIN);
    out_text(out, "ranks    ");
    out_style(out, STYLE_PLAIN);
}

size_t ranks_write(struct out *out, const struct inputs *inputs)
{
    struct ranks ranks;
    ranks_group(&ranks, inputs);
    size_t lines = 0;
    /* Traces that were named one by one are not a job with ranks missing. */
    ranks.may_lack_some = inputs->has_searched;
    if (ranks.numbered) {
        ranks_compare(&ranks, inputs);
        lines = ranks_write_absent(out, &ranks);
        lines += ranks_write_straggler(out, &ranks);
    }
    ranks_free(&ranks);
    return lines;
}
