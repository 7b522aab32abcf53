/* Threads that waste time side by side do not save the sum of it. */
#include "tools/findings/weigh.h"

#include <stdlib.h>

#include "dump/base/sort.h"
#include "tools/base/intervals.h"
#include "tools/base/messages.h"
#include "tools/base/render.h"
#include "tools/symbols/sources.h"

#define PLACES_NAMED 2
#define NAME_WIDTH 60

/* Each thread has a period from its first claim to its last. The sums shrink as those overlap. */
struct weight claims_weigh(struct claims claims)
{
    struct amounts sum = {0};
    struct intervals periods = {0};
    uint64_t periods_ns = 0;
    struct pair period = {NEVER, 0};
    for (size_t i = 0; i < claims.count; i++) {
        const struct claim *claim = claims.items[i];
        amounts_add(&sum, claim->amounts);
        period = (struct pair){LESSER(period.key, claim->first_ns),
                               GREATER(period.value, claim->last_ns)};
        if (i + 1 < claims.count && claims.items[i + 1]->thread == claim->thread &&
            claims.items[i + 1]->trace == claim->trace)
            continue;
        periods_ns += less_or_zero(period.value, period.key);
        intervals_add(&periods, period.key, period.value);
        period = (struct pair){NEVER, 0};
    }
    uint64_t covered_ns = 0;
    intervals_settle(&periods, UINT64_MAX);
    VECTOR_EACH (struct pair, joined, periods.settled)
        covered_ns += joined->value - joined->key;
    intervals_free(&periods);
    uint64_t involved_ns = share_of(LESSER(sum.involved_ns, periods_ns), covered_ns, periods_ns);
    uint64_t saving_ns = share_of(sum.saving_ns, covered_ns, periods_ns);
    return (struct weight){sum, involved_ns, LESSER(saving_ns, involved_ns)};
}

static const char *place_name(const struct spot *place, struct sources *sources)
{
    OUT_STRING(name, 1024);
    struct source caller = sources_caller(sources, place->stack);
    if (caller.line) {
        out_source(&name, &caller);
        return text_keep(out_string(&name));
    }
    const struct trace *trace = sources->trace;
    const char *kernel = trace_string(trace, place->kernel);
    out_name(&name, *kernel ? kernel : place->function, NAME_WIDTH);
    if (*trace_string(trace, place->after)) {
        out_text(&name, " after ");
        out_name(&name, trace_string(trace, place->after), NAME_WIDTH);
    }
    if (place->range) {
        out_text(&name, " in ");
        out_name(&name, label_name(trace, place->range - 1), NAME_WIDTH);
    }
    if (caller.function) {
        out_text(&name, " from ");
        out_source(&name, &caller);
    }
    return text_keep(out_string(&name));
}

static uint64_t size_of(const struct claim *claim)
{
    return claim->amounts.involved_ns ? claim->amounts.involved_ns : claim->amounts.bytes;
}

struct named_place {
    const char *name;
    uint64_t size;
    const struct claim *largest;
};

static void gather_places(struct set *places, struct claims claims)
{
    struct sources sources = {0};
    for (size_t i = 0; i < claims.count; i++) {
        const struct claim *claim = claims.items[i];
        if (sources.trace != claim->trace) {
            sources_free(&sources);
            sources = (struct sources){.trace = claim->trace};
        }
        const char *name = place_name(&claim->place, &sources);
        struct named_place *place = set_at(places, &name, sizeof(name), sizeof(*place));
        place->size += size_of(claim);
        place->largest =
            !place->largest || size_of(claim) > size_of(place->largest) ? claim : place->largest;
    }
    sources_free(&sources);
}

static int by_size(const void *one, const void *other)
{
    const struct named_place *a = *(struct named_place *const *)one;
    const struct named_place *b = *(struct named_place *const *)other;
    return a->size != b->size ? (a->size < b->size ? 1 : -1) : strcmp(a->name, b->name);
}

const struct claim *claims_locate(struct out *where, struct claims claims)
{
    struct set all = {0};
    gather_places(&all, claims);
    struct named_place **places = VECTOR_ITEMS(all.items, struct named_place *);
    size_t count = set_count(&all);
    qsort(places, count, sizeof(void *), by_size);
    /* A place with less than a tenth of the first one's time is not worth the reader's. */
    while (places[count - 1]->size < places[0]->size / 10)
        count--;
    for (size_t i = 0; i < LESSER(count, PLACES_NAMED); i++)
        out_format(where, "%s%s", i ? ", " : "", places[i]->name);
    if (count > PLACES_NAMED)
        out_format(where, " and %zu more", count - PLACES_NAMED);
    const struct claim *largest = places[0]->largest;
    set_free(&all);
    return largest;
}
