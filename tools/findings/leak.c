/* leak: device memory that reaches new heights for as long as the program works, and stays. */
#include "tools/findings/rule.h"

#define LEAST_RISES 8
#define LEAST_WITHOUT_WORK 64

struct usage {
    uint64_t device;
    uint64_t number;
    uint64_t now;
    uint64_t peak;
    uint64_t first_peak; /* when the work began */
    uint64_t peaks;
    uint64_t rises;      /* peaks with work before them */
    uint64_t works;      /* of the process, at the last peak */
    bool follows_launch; /* the same */
};

struct usages {
    struct set each;
    /* By usage and size: how many such allocations are still there, and the sighting at the last.
     */
    struct map live;
    struct map sightings;
};

static void count_size(struct usages *usages, const struct usage *usage, const struct event *event)
{
    uint64_t *live = map_at(&usages->live, (uintptr_t)usage, event->call->bytes);
    if (event->role != ROLE_FREE) {
        ++*live;
        *map_at(&usages->sightings, (uintptr_t)usage, event->call->bytes) =
            (uintptr_t)sighting_at(event, LEAK, usage->number, spot_of(event->call));
    } else if (*live <= 1) {
        map_remove(&usages->live, (uintptr_t)usage, event->call->bytes);
        map_remove(&usages->sightings, (uintptr_t)usage, event->call->bytes);
    } else {
        --*live;
    }
    must(usages->live.error | usages->sightings.error);
}

static void see(const struct event *event, void *of_lane, void *of_process)
{
    struct usages *usages = of_process;
    uint64_t allocated = record_get(event->call->record, FIELD_ALLOCATED, NOT_KNOWN);
    if (allocated == NOT_KNOWN)
        return;
    size_t count = set_count(&usages->each);
    struct usage *usage = set_numbered(&usages->each, event->call->device + 1UL,
                                       event->call->function->family, sizeof(*usage));
    if (set_count(&usages->each) > count)
        *usage = (struct usage){.device = event->call->device, .number = count};
    usage->now = allocated;
    count_size(usages, usage, event);
    if (event->role == ROLE_FREE)
        return;
    if (usage->now <= usage->peak)
        return;
    /* What was set up before the first work, or uploaded before the first launch, is no growth. */
    if (event->process->launches && !usage->follows_launch)
        usage->rises = 0;
    usage->follows_launch = event->process->launches > 0;
    bool follows_work = event->process->works > usage->works;
    if (!usage->peaks++ || (follows_work && !usage->rises)) {
        usage->first_peak = usage->peak ? usage->peak : usage->now;
        usage->peaks = 1 + (usage->peak > 0);
    }
    usage->rises += follows_work;
    usage->works = event->process->works;
    usage->peak = usage->now;
}

static bool keeps_growing(const struct usage *usage, uint64_t works)
{
    if (less_or_zero(usage->now, usage->first_peak) <= (usage->peak - usage->first_peak) / 2)
        return false;
    return works ? usage->rises >= LEAST_RISES && usage->works >= works - works / 4
                 : usage->peaks >= LEAST_WITHOUT_WORK;
}

/* The sighting for the size whose repeats take most memory, or null. */
static struct sighting *worst_of(const struct usages *usages, const struct usage *usage)
{
    struct sighting *worst = NULL;
    struct pair most = {0};
    for (size_t i = 0; usages->live.count && i < 1UL << usages->live.bits; i++) {
        const struct map_entry *size = &usages->live.entries[i];
        struct pair own = {(size->value - 1) * size->second, size->second};
        if (size->first != (uintptr_t)usage ||
            (worst && (own.key < most.key || (own.key == most.key && own.value < most.value))))
            continue;
        worst = (struct sighting *)map_get(&usages->sightings, size->first, size->second);
        most = own;
    }
    return worst;
}

static void finish(struct sweep *sweep, struct process_state *process, void *of_process)
{
    struct usages *usages = of_process;
    SET_EACH (struct usage, usage, usages->each) {
        bool leaks =
            keeps_growing(usage, process->works) && (!process->launches || usage->follows_launch);
        struct sighting *worst = leaks ? worst_of(usages, usage) : NULL;
        if (!worst)
            continue;
        worst->values[0] = (int64_t)usage->device;
        amounts_add(
            &worst->amounts,
            (struct amounts){usage->peaks - 1, usage->peak - usage->first_peak, 0, 0, usage->now});
    }
    set_free(&usages->each);
    map_free(&usages->live);
    map_free(&usages->sightings);
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    out_format(out, "the memory of device %ld grows by %s in %s steps, and %s is never freed",
               largest->values[0], readable_bytes(sum->bytes).text, readable_count(sum->count).text,
               readable_bytes(sum->other).text);
}

const struct rule rule_leak = {
    .name = "leak",
    .advice = "Free this memory after its last use, or reuse it.",
    .goes_by = GOES_BY(MEMORY) | GOES_BY(LAUNCH),
    .roles = ROLE(ALLOCATE) | ROLE(FREE),
    .process_size = sizeof(struct usages),
    .see = see,
    .finish = finish,
    .least_count = 1,
    .describe = describe,
};
