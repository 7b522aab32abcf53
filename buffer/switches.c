/* Another process may have written anything here, so every count is checked before it is used. */
#include "buffer/switches.h"

#include <errno.h>
#include <string.h>

#include "buffer/lock.h"

/* About a tenth of a second. */
#define PATIENCE 1000

#define EACH_MODEL(model, interest)                                                                \
    for (const char *model = (interest)->models; *model; model += strlen(model) + 1)

static struct subscription completed(const struct interest *interest,
                                     const struct interest *fallback)
{
    struct subscription filter = {.categories = ALL_CATEGORIES};
    memset(&filter.devices, 0xff, sizeof(filter.devices));
    const struct interest *sources[] = {fallback, interest};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        filter.categories = sources[i]->categories ? sources[i]->categories : filter.categories;
        filter.devices =
            !device_set_is_empty(&sources[i]->devices) ? sources[i]->devices : filter.devices;
    }
    return filter;
}

static struct subscription *subscriptions_end(struct switches *switches)
{
    return switches->subscriptions + LESSER(switches->subscriptions_used, SUBSCRIPTION_LIMIT);
}

/* With no `filter`, the last one to this model. */
static struct subscription *find(struct switches *switches, const char *model,
                                 const struct subscription *filter)
{
    struct subscription *found = NULL;
    for (struct subscription *each = switches->subscriptions; each < subscriptions_end(switches);
         each++)
        if (each->count && strncmp(each->model, model, MODEL_PATTERN_SIZE) == 0 &&
            (!filter || (each->categories == filter->categories &&
                         memcmp(&each->devices, &filter->devices, sizeof(each->devices)) == 0)))
            found = each;
    return found;
}

static int subscribe(struct switches *switches, const char *model,
                     const struct subscription *filter)
{
    struct subscription *found = find(switches, model, filter);
    for (uint32_t i = 0; !found && i < SUBSCRIPTION_LIMIT; i++) {
        if (switches->subscriptions[i].count)
            continue;
        found = &switches->subscriptions[i];
        found->categories = filter->categories;
        found->devices = filter->devices;
        memset(found->model, 0, MODEL_PATTERN_SIZE);
        memcpy(found->model, model, strnlen(model, MODEL_PATTERN_SIZE - 1));
        switches->subscriptions_used = GREATER(switches->subscriptions_used, i + 1);
    }
    if (found)
        found->count++;
    return found ? 0 : -ENOSPC;
}

int switches_start(struct switches *switches, const struct interest *interest)
{
    if (interest_is_empty(interest) && !interest_is_empty(&switches->configured)) {
        switches_turn(switches, true);
        return 0;
    }
    struct subscription filter = completed(interest, &switches->configured);
    for (size_t device = 0; !*interest->models && device < SWITCH_DEVICES; device++)
        switches->masks[device] |=
            device_set_has(&filter.devices, device) ? (uint8_t)filter.categories : 0;
    EACH_MODEL (model, interest) {
        if (subscribe(switches, model, &filter) == 0)
            continue;
        for (const char *done = interest->models; done < model; done += strlen(done) + 1)
            find(switches, done, &filter)->count--;
        return -ENOSPC;
    }
    return 0;
}

int switches_stop(struct switches *switches, const struct interest *interest)
{
    struct subscription filter =
        completed(interest, *interest->models ? &switches->configured : interest);
    for (size_t device = 0; !*interest->models && device < SWITCH_DEVICES; device++)
        switches->masks[device] &=
            device_set_has(&filter.devices, device) ? (uint8_t)~filter.categories : 0xff;
    if (interest_is_empty(interest)) {
        for (size_t i = 0; i < SUBSCRIPTION_LIMIT; i++)
            switches->subscriptions[i].count = 0;
        switches->is_configured_on = false;
        switches->start_at_ns = 0;
    }
    int error = 0;
    EACH_MODEL (model, interest) {
        struct subscription *found = find(switches, model, &filter);
        if (found || (found = find(switches, model, NULL)))
            found->count--;
        else
            error = -ENOENT;
    }
    return error;
}

void switches_turn(struct switches *switches, bool is_on)
{
    struct interest configured = switches->configured;
    memset(configured.models + sizeof(configured.models) - 2, 0, 2);
    configured.categories = configured.categories ? configured.categories : ALL_CATEGORIES;
    bool is_subscribed =
        *configured.models && switches->is_configured_on && find(switches, configured.models, NULL);
    if (is_on && !is_subscribed)
        switches_start(switches, &configured);
    else if (!is_on && (is_subscribed || !*configured.models))
        switches_stop(switches, &configured);
    switches->is_configured_on = is_on;
}

static void note_window(struct switches *switches, bool is_on, uint64_t now_ns)
{
    struct period *windows = switches->windows;
    uint32_t count = LESSER(switches->window_count, WINDOW_LIMIT);
    if (!is_on && count) {
        struct period *last = &windows[count - 1];
        last->on_ns = now_ns - LESSER(last->start_ns, now_ns);
        last->end_ns = last->start_ns + last->on_ns;
    }
    if (is_on && count == WINDOW_LIMIT) {
        count /= 2;
        for (size_t i = 0; i < count; i++)
            windows[i] = (struct period){windows[2 * i].start_ns, windows[2 * i + 1].end_ns,
                                         windows[2 * i].on_ns + windows[2 * i + 1].on_ns};
    }
    if (is_on) {
        windows[count] =
            (struct period){GREATER(now_ns, count ? windows[count - 1].end_ns : 0), 0, 0};
        switches->window_count = count + 1;
    }
    switches->stop_at_ns = is_on && switches->duration_ns ? now_ns + switches->duration_ns : 0;
    switches->is_on = is_on;
}

static void set_skip(struct switches *switches)
{
    switches->skip =
        (uint16_t)(SWITCH_ALWAYS | (switches->keeps_work ? switches->unwanted & ~WORK_CATEGORIES
                                                         : switches->unwanted | SWITCH_NO_CAPTURE));
}

static void sum_up(struct switches *switches, uint64_t now_ns)
{
    unsigned everywhere = ALL_CATEGORIES;
    unsigned anywhere = 0;
    for (size_t device = 0; device < SWITCH_DEVICES; device++) {
        everywhere &= atomic_load_explicit(&switches->masks[device], memory_order_relaxed);
        anywhere |= atomic_load_explicit(&switches->masks[device], memory_order_relaxed);
    }
    bool has_subscribers = false;
    for (const struct subscription *each = switches->subscriptions;
         each < subscriptions_end(switches); each++)
        has_subscribers |= each->count > 0;
    switches->changes += switches->is_on || anywhere || has_subscribers;
    if (!switches->is_on == (anywhere || has_subscribers))
        note_window(switches, !switches->is_on, now_ns);

    if (switches->is_on)
        switches->narrowed |= ~everywhere & ALL_CATEGORIES;

    bool has_timer = switches->start_at_ns || switches->stop_at_ns;
    bool may_want_more = switches->start_at_ns || (has_subscribers && everywhere != ALL_CATEGORIES);
    unsigned awaited = switches->window_count || switches->has_missed_work ? 0 : WORK_CATEGORIES;
    bool is_special = has_timer || awaited || may_want_more || switches->has_model_scopes;
    switches->due_ticks = has_timer ? 0 : UINT64_MAX;
    switches->anywhere = (uint16_t)anywhere;
    switches->attention = (uint16_t)(SWITCH_ALWAYS | (is_special ? SWITCH_SPECIAL : 0) |
                                     (~everywhere & ALL_CATEGORIES));
    switches->unwanted = may_want_more ? 0 : ~(anywhere | awaited) & ALL_CATEGORIES;
    set_skip(switches);
}

static void take_lock(struct switches *switches)
{
    for (unsigned attempt = 0; atomic_exchange(&switches->lock, 1) && attempt < PATIENCE; attempt++)
        wait_briefly(attempt);
}

void switches_keep_work(struct switches *switches, const _Atomic uint64_t *captures)
{
    take_lock(switches);
    switches->keeps_work = atomic_load(captures) != 0;
    set_skip(switches);
    switches->lock = 0;
}

/* A timer takes effect at its own time, however late someone comes to look. */
void switches_lock(struct switches *switches, uint64_t now_ns)
{
    take_lock(switches);
    for (int timer = 0; timer < 3; timer++) {
        bool starts = switches->start_at_ns &&
                      (!switches->stop_at_ns || switches->start_at_ns <= switches->stop_at_ns);
        uint64_t *at_ns = starts ? &switches->start_at_ns : &switches->stop_at_ns;
        uint64_t due_ns = *at_ns;
        if (!due_ns || due_ns > now_ns)
            return;
        *at_ns = 0;
        uint64_t start_at_ns = switches->start_at_ns;
        if (starts)
            switches_turn(switches, true);
        else
            switches_stop(switches, &(struct interest){0});
        switches->start_at_ns = start_at_ns;
        sum_up(switches, due_ns);
    }
}

void switches_unlock(struct switches *switches, uint64_t now_ns)
{
    sum_up(switches, now_ns);
    switches->lock = 0;
}
