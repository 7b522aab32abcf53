/* allocation-churn: an allocation of a size that was freed before, which a pool would serve. */
#include "tools/findings/rule.h"

/* The pool that the rule imagines keeps so many sizes. Some of the further ones displace one. */
#define SIZE_BITS 10
#define DISPLACES_ONE_IN 16

/*
 * A processor's memory that takes this long to free has gone back to the system. Its next owner
 * then faults each page in, which takes several times as long and is hidden in other calls.
 */
#define UNMAPPED_BYTES_PER_NS 64
#define LEAST_UNMAPPED_BYTES (256 * KIB)
#define FAULTS_PER_UNMAP 8

struct freed_size {
    uint64_t bytes;
    uint64_t allocated_at_ns;
    uint64_t faults_ns; /* in the life of the last one that was freed */
    uint64_t spare;     /* freed, and not allocated again */
    uint64_t spare_ns;  /* in freeing those */
};

/* Whether an allocation will follow is not yet known, so only that counts the free. */
static void see_free(const struct event *event, struct freed_size *size)
{
    uint64_t bytes = event->call->bytes;
    fix_edits(event, ALLOCATION_CHURN, (struct edit){.takes_no_time = true});
    event->lane->lull.removed_ns += event_ns(event);
    size->spare++;
    size->spare_ns += event_ns(event);
    uint64_t ns = less_or_zero(event_ns(event), event->call->waiting_ns);
    bool is_unmapped = event->process->has_cpu_device && bytes >= LEAST_UNMAPPED_BYTES &&
                       ns >= bytes / UNMAPPED_BYTES_PER_NS;
    uint64_t life_ns = less_or_zero(event->start_ns, size->allocated_at_ns);
    size->faults_ns = is_unmapped ? LESSER(FAULTS_PER_UNMAP * ns, life_ns) : 0;
}

static void see_allocation(const struct event *event, struct freed_size *size)
{
    size->allocated_at_ns = event->end_ns;
    if (!size->spare)
        return;
    uint64_t bytes = event->call->bytes;
    uint64_t ns = less_or_zero(event_ns(event), event->call->direction ? bytes / BYTES_PER_NS : 0);
    fix_removes(event, ALLOCATION_CHURN, ns);
    uint64_t free_ns = size->spare_ns / size->spare--;
    size->spare_ns -= free_ns;
    struct sighting *sighting = sighting_at(event, ALLOCATION_CHURN, 0, spot_of(event->call));
    amounts_add(&sighting->amounts,
                (struct amounts){1, bytes, event_ns(event) + free_ns + size->faults_ns,
                                 ns + free_ns, size->faults_ns});
    sighting->estimated_ns += size->faults_ns;
    size->faults_ns = 0;
}

struct pool {
    struct map places; /* in `sizes`, plus one */
    struct vector sizes;
    size_t added;
};

static uint64_t add_size(struct pool *pool, uint64_t bytes)
{
    size_t number = pool->added++;
    bool is_full = number >> SIZE_BITS;
    if (is_full && slot_of(number, 32) % DISPLACES_ONE_IN)
        return 0;
    size_t at = is_full ? slot_of(number * number, SIZE_BITS) : number;
    struct freed_size *size = VECTOR_AT(pool->sizes, struct freed_size, at);
    if (is_full)
        map_remove(&pool->places, size->bytes, 0);
    *size = (struct freed_size){.bytes = bytes};
    *map_add(&pool->places, bytes, 0) = at + 1;
    must(pool->places.error);
    return at + 1;
}

static void see(const struct event *event, void *of_lane, void *of_process)
{
    struct pool *pool = of_process;
    uint64_t place = event->call->bytes ? map_get(&pool->places, event->call->bytes, 0) : 0;
    if (!place && event->call->bytes && event->role == ROLE_ALLOCATE)
        place = add_size(pool, event->call->bytes);
    if (place)
        (event->role == ROLE_FREE ? see_free : see_allocation)(
            event, VECTOR_AT(pool->sizes, struct freed_size, place - 1));
}

static void finish(struct sweep *sweep, struct process_state *process, void *of_process)
{
    struct pool *pool = of_process;
    map_free(&pool->places);
    vector_free(&pool->sizes);
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    out_format(out,
               "%s allocations of %s on average follow a free of the same size; the calls take %s",
               readable_count(sum->count).text, readable_bytes(sum->bytes / sum->count).text,
               readable_time(sum->involved_ns - sum->other).text);
    if (sum->other > sum->involved_ns / 10)
        out_format(out, ", and faults in fresh pages an estimated %s",
                   readable_time(sum->other).text);
}

const struct rule rule_allocation_churn = {
    .name = "allocation-churn",
    .advice = "Allocate once, outside the loop, and reuse the memory.",
    .roles = ROLE(ALLOCATE) | ROLE(FREE),
    .process_size = sizeof(struct pool),
    .see = see,
    .finish = finish,
    .least_count = 8,
    .least_percent = 1,
    .describe = describe,
};
