/* Keeps the rules' claims, in bounded memory. */
#include "tools/findings/rule.h"

/*
 * Past this many, a new place keeps only its function and stack; past twice as many, it has not
 * even its thread. A busy rule cannot crowd out one that has few.
 */
#define CLAIM_LIMIT 32768
#define FEW_CLAIMS 1024

ALWAYS_INLINE void first_place(uint32_t rule, uint32_t thread, uint64_t key,
                               const struct trace *trace, struct spot spot, uint64_t place[2])
{
    place[0] = slot_of(slot_of(key ^ (uintptr_t)trace, 64) ^ (uintptr_t)spot.function, 64);
    place[0] = (place[0] ^ (uint64_t)spot.after << 36 ^ (uint64_t)spot.range << 5 ^ rule << 1) | 1;
    place[1] = (uint64_t)spot.stack << 44 ^ (uint64_t)spot.kernel << 22 ^ thread;
}

/* Leaves in `place` where the claim is, or where it would go. */
ALWAYS_INLINE struct claim *find_claim(const struct claim_book *book, uint32_t rule,
                                       uint32_t thread, uint64_t key, const struct trace *trace,
                                       struct spot spot, uint64_t place[2])
{
    for (first_place(rule, thread, key, trace, spot, place);; place[0] += 2) {
        struct claim *claim = (struct claim *)map_get(&book->claims.places, place[0], place[1]);
        if (!claim || (claim->rule == rule && claim->thread == thread && claim->key == key &&
                       claim->trace == trace && claim->place.function == spot.function &&
                       claim->place.stack == spot.stack && claim->place.range == spot.range &&
                       claim->place.kernel == spot.kernel && claim->place.after == spot.after))
            return claim;
    }
}

static bool has_room(const struct claim_book *book, size_t rule, size_t times)
{
    return set_count(&book->claims) < times * CLAIM_LIMIT ||
           book->counts[rule] < times * FEW_CLAIMS;
}

static NEVER_INLINE struct claim *add_claim(struct claim_book *book, uint32_t rule, uint32_t thread,
                                            uint64_t key, const struct trace *trace,
                                            const struct spot *wanted,
                                            struct process_state *process)
{
    struct spot spot =
        has_room(book, rule, 1) ? *wanted : (struct spot){wanted->function, .stack = wanted->stack};
    uint64_t place[2];
    struct claim *claim = find_claim(book, rule, thread, key, trace, spot, place);
    if (!claim && !has_room(book, rule, 2)) {
        key = thread = 0;
        spot = (struct spot){.function = "other places"};
        claim = find_claim(book, rule, thread, key, trace, spot, place);
    }
    if (claim)
        return claim;
    claim = set_add_numbered(&book->claims, place[0], place[1], sizeof(*claim));
    *claim = (struct claim){rule, thread, key, trace, spot, .first_ns = NEVER, .process = process};
    book->counts[rule]++;
    if (process) {
        claim->next = process->claims;
        process->claims = claim;
    }
    return claim;
}

struct claim *claim_at(const struct event *event, enum rule_number rule, uint64_t key,
                       struct spot spot)
{
    struct claim_book *book = &event->sweep->book;
    const struct trace *trace = event->process->trace;
    uint32_t thread = event->thread->serial;
    uint64_t place[2];
    struct claim *claim = find_claim(book, rule, thread, key, trace, spot, place);
    return LIKELY(claim) ? claim : add_claim(book, rule, thread, key, trace, &spot, event->process);
}

void claims_prefetch(const struct claim_book *book, const struct operation *const *calls,
                     size_t count)
{
    const struct map_entry *entries[PREFETCHED_CALLS];
    size_t launches = 0;
    for (size_t i = 0; i < count; i++) {
        if (calls[i]->function->role != ROLE_LAUNCH)
            continue;
        uint64_t place[2];
        first_place(LAUNCH_BOUND, calls[i]->thread->number + 1, 0, operation_trace(calls[i]),
                    spot_of(calls[i]), place);
        const struct map *map = &book->claims.places;
        __builtin_prefetch(entries[launches++] = &map->entries[map_slot(map, place[0], place[1])]);
    }
    for (size_t i = 0; i < launches; i++)
        for (size_t offset = 0; entries[i]->first && offset < sizeof(struct claim); offset += 64)
            __builtin_prefetch((const void *)(entries[i]->value + offset), true);
}

void claims_merge(struct claim_book *whole, struct claim_book *part)
{
    if (!set_count(&whole->claims)) {
        *whole = *part;
        return;
    }
    SET_EACH (struct claim, own, part->claims) {
        struct claim *claim =
            add_claim(whole, own->rule, own->thread, own->key, own->trace, &own->place, NULL);
        if (own->amounts.count > claim->amounts.count || !claim->amounts.count) {
            claim->note = own->note;
            memcpy(claim->values, own->values, sizeof(own->values));
        }
        claim->first_ns = LESSER(claim->first_ns, own->first_ns);
        claim->last_ns = GREATER(claim->last_ns, own->last_ns);
        amounts_add(&claim->amounts, own->amounts);
    }
    set_free(&part->claims);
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
    struct claim *claim = add_claim(&sweep->book, rule, 0, key, process->trace,
                                    &(struct spot){.function = total->name}, process);
    amounts.saving_ns /= GREATER(process->trace->threads, 1);
    claim_add(claim, process->offset_ns, process->offset_ns + process->trace->wall_ns, amounts);
    return claim;
}

const struct total *totals_largest(const struct totals *totals, enum role role)
{
    VECTOR_EACH (struct total, total, totals->items)
        if (total->role == role)
            return total;
    return NULL;
}
