/* Keeps the rules' claims, in bounded memory. */
#include "tools/findings/rule.h"

/*
 * Past this many, a new place keeps only its function and stack; past twice as many, it has not
 * even its thread. A busy rule cannot crowd out one that has few.
 */
#define CLAIM_LIMIT 32768
#define FEW_CLAIMS 1024

#define KEY_SIZE offsetof(struct claim, amounts)

static bool has_room(const struct claim_book *book, size_t rule, size_t times)
{
    return set_count(&book->claims) < times * CLAIM_LIMIT ||
           book->counts[rule] < times * FEW_CLAIMS;
}

static NEVER_INLINE struct claim *add_claim(struct claim_book *book, struct claim key,
                                            struct process_state *process)
{
    if (!has_room(book, key.rule, 1)) {
        key.place = (struct spot){key.place.function, .stack = key.place.stack};
        if (!has_room(book, key.rule, 2) && !set_find(&book->claims, &key, KEY_SIZE))
            key = (struct claim){key.rule, .trace = key.trace, .place.function = "other places"};
    }
    size_t count = set_count(&book->claims);
    struct claim *claim = set_at(&book->claims, &key, KEY_SIZE, sizeof(key));
    if (set_count(&book->claims) == count)
        return claim;
    book->counts[claim->rule]++;
    claim->first_ns = NEVER;
    claim->process = process;
    if (process) {
        claim->next = process->claims;
        process->claims = claim;
    }
    return claim;
}

struct claim *claim_at(const struct event *event, enum rule_number rule, uint64_t key,
                       struct spot place)
{
    struct claim wanted;
    wanted.rule = rule;
    wanted.thread = event->thread->serial;
    wanted.key = key;
    wanted.trace = event->process->trace;
    wanted.place = place;
    struct claim *claim = set_find(&event->sweep->book.claims, &wanted, KEY_SIZE);
    return LIKELY(claim)
               ? claim
               : add_claim(&event->sweep->book,
                           (struct claim){rule, wanted.thread, key, wanted.trace, .place = place},
                           event->process);
}

void claims_merge(struct claim_book *whole, struct claim_book *part)
{
    if (!set_count(&whole->claims)) {
        *whole = *part;
        return;
    }
    SET_EACH (struct claim, own, part->claims) {
        struct claim *claim = add_claim(whole, *own, NULL);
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
    struct claim *claim = add_claim(
        &sweep->book, (struct claim){rule, 0, key, process->trace, .place.function = total->name},
        process);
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
