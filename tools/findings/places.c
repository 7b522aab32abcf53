/* Sightings that people would give the same name are one place. */
#include "tools/findings/places.h"

#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/base/render.h"
#include "tools/symbols/sources.h"

#define PLACES_NAMED 2
#define NAME_WIDTH 60

static const char *place_name(const struct sighting *sighting, struct sources *sources)
{
    const struct spot *place = &sighting->place;
    OUT_STRING(name, 1024);
    if (sighting_line(sighting)) {
        out_host_place(&name, &sighting_line(sighting)->place);
        return text_keep(out_string(&name));
    }
    struct source caller = sources_caller(sources, place->stack);
    const struct trace *trace = sources->trace;
    if (place->during) {
        out_name(&name, label_name(trace, place->during - 1), NAME_WIDTH);
        out_text(&name, " before ");
    }
    if (caller.line) {
        out_source(&name, &caller);
        return text_keep(out_string(&name));
    }
    const char *kernel = trace_string(trace, place->kernel);
    out_symbol(&name, *kernel ? kernel : place->function, NAME_WIDTH);
    if (*trace_string(trace, place->after)) {
        out_text(&name, " after ");
        out_symbol(&name, trace_string(trace, place->after), NAME_WIDTH);
    }
    if (place->range && !place->during) {
        out_text(&name, " in ");
        out_name(&name, label_name(trace, place->range - 1), NAME_WIDTH);
    }
    if (caller.function) {
        out_text(&name, " from ");
        out_source(&name, &caller);
    }
    return text_keep(out_string(&name));
}

static uint64_t size_of(const struct sighting *sighting)
{
    return sighting->amounts.involved_ns ? sighting->amounts.involved_ns : sighting->amounts.bytes;
}

struct named_place {
    const char *name;
    uint64_t size;
    const struct sighting *largest;
};

static void gather_places(struct set *places, struct sightings sightings)
{
    struct sources sources = {0};
    for (size_t i = 0; i < sightings.count; i++) {
        const struct sighting *sighting = sightings.items[i];
        if (sources.trace != sighting->trace) {
            sources_free(&sources);
            sources = (struct sources){.trace = sighting->trace};
        }
        const char *name = place_name(sighting, &sources);
        struct named_place *place = set_at(places, &name, sizeof(name), sizeof(*place));
        place->size += size_of(sighting);
        place->largest = !place->largest || size_of(sighting) > size_of(place->largest)
                             ? sighting
                             : place->largest;
    }
    sources_free(&sources);
}

static int by_size(const void *one, const void *other)
{
    const struct named_place *a = *(struct named_place *const *)one;
    const struct named_place *b = *(struct named_place *const *)other;
    return a->size != b->size ? (a->size < b->size ? 1 : -1) : strcmp(a->name, b->name);
}

const struct sighting *sightings_locate(struct out *where, struct sightings sightings)
{
    struct set all = {0};
    gather_places(&all, sightings);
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
    const struct sighting *largest = places[0]->largest;
    set_free(&all);
    return largest;
}
