/* Keeps the rules' sightings, in bounded memory. */
#include <stdlib.h>

#include "tools/findings/rule.h"

/*
 * Past this many, a new place keeps only its function and stack; past twice as many, not even
 * those. A busy rule cannot crowd out one that has few.
 */
#define SIGHTING_LIMIT 32768
#define FEW_SIGHTINGS 1024

struct sighting_key {
    enum rule_number rule;
    enum phase phase;
    uint64_t key;
    const struct trace *trace;
    struct spot spot;
};

ALWAYS_INLINE void first_place(const struct sighting_key *key, uint64_t place[2])
{
    const struct spot *spot = &key->spot;
    place[0] =
        slot_of(slot_of(key->key ^ (uintptr_t)key->trace, 64) ^ (uintptr_t)spot->function, 64);
    place[0] ^= (uint64_t)spot->after << 36 ^ (uint64_t)spot->range << 6 ^
                scenario_of(key->rule, key->phase) << 1;
    place[0] |= 1;
    place[1] = (uint64_t)spot->stack << 44 ^ (uint64_t)spot->kernel << 22 ^ spot->during;
}

ALWAYS_INLINE bool has_key(const struct sighting *sighting, const struct sighting_key *key)
{
    const struct spot *own = &sighting->place;
    const struct spot *spot = &key->spot;
    return sighting->rule == key->rule && sighting->phase == key->phase &&
           sighting->key == key->key && sighting->trace == key->trace &&
           own->function == spot->function && own->stack == spot->stack &&
           own->range == spot->range && own->kernel == spot->kernel && own->after == spot->after &&
           own->during == spot->during;
}

/* Leaves in `place` where the sighting is, or where it would go. */
ALWAYS_INLINE struct sighting *find_sighting(const struct sighting_book *book,
                                             const struct sighting_key *key, uint64_t place[2])
{
    for (first_place(key, place);; place[0] += 2) {
        struct sighting *sighting =
            (struct sighting *)map_get(&book->sightings.places, place[0], place[1]);
        if (!sighting || has_key(sighting, key))
            return sighting;
    }
}

static bool has_room(const struct sighting_book *book, size_t rule, size_t times)
{
    return set_count(&book->sightings) < times * SIGHTING_LIMIT ||
           book->counts[rule] < times * FEW_SIGHTINGS;
}

static NEVER_INLINE struct sighting *
add_sighting(struct sighting_book *book, struct sighting_key key, struct process_state *process)
{
    if (!has_room(book, key.rule, 1))
        key.spot = (struct spot){key.spot.function, .stack = key.spot.stack};
    uint64_t place[2];
    struct sighting *sighting = find_sighting(book, &key, place);
    if (!sighting && !has_room(book, key.rule, 2)) {
        key.key = 0;
        key.spot = (struct spot){.function = "other places"};
        sighting = find_sighting(book, &key, place);
    }
    if (sighting)
        return sighting;
    sighting = set_add_numbered(&book->sightings, place[0], place[1], sizeof(*sighting));
    *sighting =
        (struct sighting){key.rule, key.phase, key.key, key.trace, key.spot, .first_ns = NEVER};
    book->counts[key.rule]++;
    if (process) {
        sighting->next = process->sightings;
        process->sightings = sighting;
    }
    return sighting;
}

struct sighting *sighting_at(const struct event *event, enum rule_number rule, uint64_t key,
                             struct spot spot)
{
    struct sighting_book *book = &event->sweep->book;
    struct sighting_key wanted = {rule, phase_of(event, rule), key, event->process->trace, spot};
    uint64_t place[2];
    struct sighting *sighting = find_sighting(book, &wanted, place);
    if (UNLIKELY(!sighting))
        sighting = add_sighting(book, wanted, event->process);
    sighting->first_ns = LESSER(sighting->first_ns, LESSER(event->start_ns, event->gap_start_ns));
    sighting->last_ns = GREATER(sighting->last_ns, event->end_ns);
    return sighting;
}

void sightings_prefetch(const struct sweep *sweep, const struct operation *const *calls,
                        size_t count)
{
    const struct map_entry *entries[PREFETCHED_CALLS];
    size_t launches = 0;
    for (size_t i = 0; i < count; i++) {
        const struct operation *call = calls[i];
        if (call->function->role != ROLE_LAUNCH)
            continue;
        uint64_t place[2];
        first_place(
            &(struct sighting_key){
                LAUNCH_BOUND,
                phase_at(&sweep->processes[call->thread->process->number], call->start_ns), 0,
                operation_trace(call), spot_of(call)},
            place);
        const struct map *map = &sweep->book.sightings.places;
        __builtin_prefetch(entries[launches++] = &map->entries[map_slot(map, place[0], place[1])]);
    }
    for (size_t i = 0; i < launches; i++)
        for (size_t offset = 0; entries[i]->first && offset < sizeof(struct sighting); offset += 64)
            __builtin_prefetch((const void *)(entries[i]->value + offset), true);
}

void sightings_merge(struct sighting_book *whole, struct sighting_book *part)
{
    if (!set_count(&whole->sightings)) {
        *whole = *part;
        return;
    }
    SET_EACH (struct sighting, own, part->sightings) {
        struct sighting *sighting = add_sighting(
            whole, (struct sighting_key){own->rule, own->phase, own->key, own->trace, own->place},
            NULL);
        if (own->amounts.count > sighting->amounts.count || !sighting->amounts.count) {
            sighting->note = own->note;
            memcpy(sighting->values, own->values, sizeof(own->values));
            sighting->advice = own->advice;
            free(sighting->sampled);
            sighting->sampled = own->sampled;
            sighting->is_library_wait = own->is_library_wait;
        } else {
            free(own->sampled);
        }
        sighting->first_ns = LESSER(sighting->first_ns, own->first_ns);
        sighting->last_ns = GREATER(sighting->last_ns, own->last_ns);
        amounts_add(&sighting->amounts, own->amounts);
        for (size_t extreme = 0; extreme < EXTREMES; extreme++)
            sighting->savings_ns[extreme] += own->savings_ns[extreme];
    }
    set_free(&part->sightings);
}

struct sighting *sighting_process(struct sweep *sweep, struct process_state *process,
                                  enum rule_number rule, uint64_t key, const char *place,
                                  struct amounts amounts, uint64_t saving_ns)
{
    struct sighting *sighting = add_sighting(
        &sweep->book,
        (struct sighting_key){rule, IN_STEADY_STATE, key, process->trace, {.function = place}},
        process);
    amounts_add(&sighting->amounts, amounts);
    sighting->estimated_ns += saving_ns / GREATER(process->trace->threads, 1);
    sighting->first_ns = process->traced->offset_ns;
    sighting->last_ns = process->traced->end_ns;
    return sighting;
}

const struct total *totals_largest(const struct totals *totals, enum role role)
{
    VECTOR_EACH (struct total, total, totals->items)
        if (total->role == role)
            return total;
    return NULL;
}
