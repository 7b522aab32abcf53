/* Keeps the rules' claims, in bounded memory. */
#include "tools/findings/rule.h"

/*
 * Past this many, a new place keeps only its function and stack; past twice as many, not even its
 * thread. A rule that has few goes on as before, so that a busy one cannot crowd it out.
 */
#define CLAIM_LIMIT 32768
#define FEW_CLAIMS 1024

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
    struct claim key = *wanted;
    if (!has_room(sweep, key.rule, 1)) {
        key.place = (struct spot){.stack = key.place.stack, .function = key.place.function};
        claim = set_find(&sweep->claims, &key, KEY_SIZE);
        if (!claim && !has_room(sweep, key.rule, 2))
            key =
                (struct claim){key.rule, .process = key.process, .place.function = "other places"};
    }
    claim = claim ? claim : set_at(&sweep->claims, &key, KEY_SIZE, sizeof(key));
    if (!claim->is_listed) {
        claim->is_listed = true;
        claim->first_ns = NEVER;
        claim->next = claim->process->claims;
        claim->process->claims = claim;
        sweep->claim_counts[claim->rule]++;
    }
    return claim;
}

struct claim *claim_at(const struct event *event, enum rule_number rule, uint64_t key,
                       const struct spot *place)
{
    struct thread_state *thread = event->thread;
    uint64_t mixed = rule ^ place->stack << 4 ^
                     ((uintptr_t)place->kernel ^ (uintptr_t)place->after) << 16 ^
                     (uintptr_t)place->function << 8 ^ (uintptr_t)place->range << 24;
    struct claim **recent =
        &event->sweep->recent[slot_of(mixed + thread->serial, RECENT_CLAIM_BITS)];
    const struct claim *claim = *recent;
    if (!claim || claim->thread != thread->serial || claim->rule != rule || claim->key != key ||
        memcmp(&claim->place, place, sizeof(*place)) != 0)
        *recent = claim_find(event->sweep, &(struct claim){rule, key, event->process,
                                                           thread->serial, .place = *place});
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
