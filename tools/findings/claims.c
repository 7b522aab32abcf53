/* Keeps the rules' claims, in bounded memory. */
#include "tools/findings/rule.h"

/*
 * Past this many, a place that was not used lately keeps only its function and stack; past twice as
 * many, a new one has not even its thread. A busy rule cannot crowd out one that has few.
 */
#define CLAIM_LIMIT 32768
#define FEW_CLAIMS 1024

/* Then only one in so many is looked up, which is enough for a busy place to find its claim. */
#define LOOK_UP_STRIDE 61

#define KEY_SIZE offsetof(struct claim, amounts)

static bool has_room(const struct sweep *sweep, size_t rule, size_t times)
{
    return VECTOR_COUNT(sweep->claims.items, void *) < times * CLAIM_LIMIT ||
           sweep->claim_counts[rule] < times * FEW_CLAIMS;
}

struct claim *claim_find(struct sweep *sweep, const struct claim *wanted)
{
    struct claim *claim = set_find(&sweep->claims, wanted, KEY_SIZE);
    if (claim)
        return claim;
    struct claim rest = {wanted->rule, .process = wanted->process,
                         .place.function = "other places"};
    claim = set_at(&sweep->claims, has_room(sweep, wanted->rule, 2) ? wanted : &rest, KEY_SIZE,
                   sizeof(rest));
    if (!claim->is_listed) {
        claim->is_listed = true;
        claim->first_ns = NEVER;
        claim->next = claim->process->claims;
        claim->process->claims = claim;
        sweep->claim_counts[claim->rule]++;
    }
    return claim;
}

ALWAYS_INLINE struct claim **recent_slot(const struct event *event, size_t rule,
                                         const struct spot *place)
{
    uint64_t mixed = rule ^ place->stack << 4 ^
                     ((uintptr_t)place->kernel ^ (uintptr_t)place->after) << 16 ^
                     (uintptr_t)place->function << 8 ^ (uintptr_t)place->range << 24;
    return &event->sweep->recent[slot_of(mixed + event->thread->serial, RECENT_CLAIM_BITS)];
}

ALWAYS_INLINE bool claim_is(const struct claim *claim, const struct event *event, size_t rule,
                            uint64_t key, const struct spot *place)
{
    return claim && claim->thread == event->thread->serial && claim->rule == rule &&
           claim->key == key && memcmp(&claim->place, place, sizeof(*place)) == 0;
}

struct claim *claim_at(const struct event *event, enum rule_number rule, uint64_t key,
                       const struct spot *place)
{
    struct claim **recent = recent_slot(event, rule, place);
    if (LIKELY(claim_is(*recent, event, rule, key, place)))
        return *recent;
    struct sweep *sweep = event->sweep;
    struct claim wanted = {rule, key, event->process, event->thread->serial, .place = *place};
    if (!has_room(sweep, rule, 1) &&
        (++sweep->misses % LOOK_UP_STRIDE || !set_find(&sweep->claims, &wanted, KEY_SIZE))) {
        wanted.place = (struct spot){.stack = place->stack, .function = place->function};
        recent = recent_slot(event, rule, &wanted.place);
    }
    if (!claim_is(*recent, event, rule, key, &wanted.place))
        *recent = claim_find(sweep, &wanted);
    return *recent;
}

void claim_add(struct claim *claim, uint64_t from_ns, uint64_t to_ns, struct amounts amounts)
{
    claim->first_ns = LESSER(claim->first_ns, from_ns);
    claim->last_ns = GREATER(claim->last_ns, to_ns);
    amounts_add(&claim->amounts, amounts);
    claim->process->claimed_ns += amounts.saving_ns;
}

void claim_add_host(struct claim *claim, const struct event *event, struct amounts amounts)
{
    struct stretch *stretch = &event->thread->stretch;
    amounts.saving_ns = event_exposed(event, amounts.saving_ns);
    if (stretch->launches && amounts.saving_ns) {
        if (!claim->unsettled_ns) {
            claim->next_unsettled = stretch->claims;
            stretch->claims = claim;
        }
        claim->unsettled_ns += LESSER(amounts.saving_ns, UINT64_MAX - claim->unsettled_ns);
        claim->process->claimed_ns += amounts.saving_ns;
        amounts.saving_ns = 0;
    }
    claim_add(claim, less_or_zero(event->end_ns, amounts.involved_ns), event->end_ns, amounts);
}

/*
 * A faster host helps only as long as the device had nothing to do. Without device times, the wait
 * at the end shows how far the device was behind.
 */
void stretch_end(struct thread_state *thread, uint64_t end_ns, uint64_t waited_ns)
{
    struct stretch *stretch = &thread->stretch;
    uint64_t claimed_ns = 0;
    for (struct claim *claim = stretch->claims; claim; claim = claim->next_unsettled)
        claimed_ns += claim->unsettled_ns;
    uint64_t idle_ns = less_or_zero(end_ns, stretch->start_ns + stretch->busy_ns);
    uint64_t kept_ns = stretch->timed == stretch->launches ? LESSER(claimed_ns, idle_ns)
                                                           : less_or_zero(claimed_ns, waited_ns);
    for (struct claim *claim = stretch->claims; claim; claim = claim->next_unsettled) {
        claim->amounts.saving_ns += share_of(claim->unsettled_ns, kept_ns, claimed_ns);
        claim->unsettled_ns = 0;
    }
    *stretch = (struct stretch){0};
}

struct claim *claim_total(struct sweep *sweep, struct process_state *process, enum rule_number rule,
                          uint64_t key, const struct total *total, struct amounts amounts)
{
    struct claim *claim =
        claim_find(sweep, &(struct claim){rule, key, process, .place.function = total->name});
    amounts.saving_ns /= GREATER(process->trace->threads, 1);
    claim_add(claim, process->offset_ns, process->offset_ns + process->trace->wall_ns, amounts);
    return claim;
}

const struct total *totals_largest(const struct totals *totals, enum role role)
{
    VECTOR_EACH (struct total, total, totals->items)
        if (traits_of(total->api, total->name, total->category).role == role)
            return total;
    return NULL;
}
