/* Two arrays that change places, so that the collector holds no lock while it asks the runtime. */
#include "hooks/timing/backlog.h"

#define BATCH 32

/* A millisecond at 2 GHz. On a slower counter the batch comes first. */
#define PATIENCE_TICKS 2000000

static void add_to_count(struct backlog *backlog, size_t change)
{
    size_t count = backlog_count(backlog);
    atomic_store_explicit(&backlog->count, count + change, memory_order_relaxed);
}

bool backlog_add(struct backlog *backlog, const struct pending *pending)
{
    if (!lock_take(&backlog->lock))
        return false;
    struct pending *slot =
        backlog_count(backlog) < BACKLOG_LIMIT ? vector_grow(&backlog->added, sizeof(*slot)) : NULL;
    if (slot) {
        *slot = *pending;
        add_to_count(backlog, 1);
    }
    lock_give(&backlog->lock);
    return slot;
}

/* Accounts for what has left. With `wants_more`, takes what was added and says whether any was. */
static bool settle(struct backlog *backlog, size_t done, bool wants_more)
{
    if (!lock_take(&backlog->lock))
        return false;
    add_to_count(backlog, -done);
    bool has_more = wants_more && backlog->added.size;
    if (has_more && !backlog->taken.size) {
        struct vector empty = backlog->taken;
        backlog->taken = backlog->added;
        backlog->added = empty;
    } else if (has_more) {
        has_more = vector_append(&backlog->taken, backlog->added.data, backlog->added.size) == 0;
        backlog->added.size = has_more ? 0 : backlog->added.size;
    }
    lock_give(&backlog->lock);
    return has_more;
}

void backlog_collect(struct backlog *backlog, uint64_t now,
                     enum backlog_verdict (*collect)(const struct pending *pending, void *context),
                     void *context)
{
    size_t skipped = 0;
    /* Two rounds: what was taken before, then what has been added since. */
    for (int round = 0; round < 2; round++) {
        struct pending *items = VECTOR_ITEMS(backlog->taken, struct pending);
        size_t count = VECTOR_COUNT(backlog->taken, struct pending);
        size_t at = backlog->taken_from + skipped;
        size_t kept = skipped;
        size_t done = 0;
        enum backlog_verdict verdict = VERDICT_DONE;
        for (; at < count && (verdict = collect(&items[at], context)) != VERDICT_STOP; at++) {
            if (verdict == VERDICT_SKIP)
                items[backlog->taken_from + kept++] = items[at];
            else
                done++;
        }
        /* Those that were skipped move up to the rest, or to the start if there is no rest. */
        size_t from = at < count ? at - kept : 0;
        if (kept)
            __builtin_memmove(items + from, items + backlog->taken_from, kept * sizeof(*items));
        backlog->taken_from = from;
        if (at == count)
            backlog->taken.size = kept * sizeof(*items);
        skipped = kept;
        if (!settle(backlog, done, round == 0 && at == count))
            break;
    }
    /* What was skipped is asked about again, so the next time comes that much later. */
    size_t left = backlog_count(backlog);
    atomic_store_explicit(&backlog->due_count, left + skipped + BATCH, memory_order_relaxed);
    atomic_store_explicit(&backlog->due_tick, now + PATIENCE_TICKS * (1 + skipped / BATCH),
                          memory_order_relaxed);
}

void backlog_free(struct backlog *backlog)
{
    vector_free(&backlog->added);
    vector_free(&backlog->taken);
    *backlog = (struct backlog){0};
}
