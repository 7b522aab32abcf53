/* leak: device memory that reaches new heights for as long as the program works. */
#include "tools/findings/rule.h"
#include "tools/symbols/scripts.h"

#define LEAST_RISES 8
#define LEAST_DOUBLINGS 4
#define LEAST_WITHOUT_WORK 64

struct usage {
    uint64_t device;
    uint64_t number;
    uint64_t now;
    uint64_t at_end; /* after the frees that do not count */
    uint64_t peak;
    uint64_t first_peak; /* when the work began */
    uint64_t peaks;
    uint64_t rises;      /* peaks with work before them */
    uint64_t works;      /* of the process, at the last peak */
    bool follows_launch; /* the same */

    /* A pool such as XLA's grows ever less often, by ever more. */
    uint64_t last_rise;
    uint64_t last_interval; /* in works */
    uint64_t doublings;     /* of both, in a row */
};

struct uncounted_free {
    struct usage *usage;
    uint64_t name;
    uint64_t bytes;
};

struct usages {
    struct set each;

    /* By usage and name: how many such allocations are still there; the last one's place and time.
     */
    struct map live;
    struct map sightings;
    struct map progress;
    struct map held; /* by usage and sighting: the bytes that it took once the work had begun */

    /* Frees count once the program is seen to go on: what it frees as it ends has still leaked. */
    struct vector frees;
    uint64_t progress_at_free;
};

/* A copy may only be saving the result. */
static uint64_t progress_of(const struct process_state *process)
{
    return process->launches ? process->launches : process->works;
}

static void count_free(struct usages *usages, const struct uncounted_free *each)
{
    uintptr_t usage = (uintptr_t)each->usage;
    each->usage->now -= LESSER(each->bytes, each->usage->now);
    uint64_t *held = map_at(&usages->held, usage, map_get(&usages->sightings, usage, each->name));
    *held -= LESSER(each->bytes, *held);
    uint64_t *live = map_at(&usages->live, usage, each->name);
    if (*live > 1) {
        --*live;
        return;
    }
    map_remove(&usages->live, usage, each->name);
    map_remove(&usages->sightings, usage, each->name);
    map_remove(&usages->progress, usage, each->name);
}

static void count_frees(struct usages *usages)
{
    VECTOR_EACH (const struct uncounted_free, each, usages->frees)
        count_free(usages, each);
    usages->frees.size = 0;
}

static void count_allocation(struct usages *usages, const struct usage *usage, uint64_t name,
                             const struct event *event)
{
    uintptr_t sighting = (uintptr_t)sighting_at(event, LEAK, usage->number, spot_of(event->call));
    ++*map_at(&usages->live, (uintptr_t)usage, name);
    *map_at(&usages->sightings, (uintptr_t)usage, name) = sighting;
    *map_at(&usages->progress, (uintptr_t)usage, name) = progress_of(event->process);
    bool is_growth = event->phase == IN_STEADY_STATE && event->process->works;
    *map_at(&usages->held, (uintptr_t)usage, sighting) += is_growth ? event->call->bytes : 1;
    must(usages->live.error | usages->sightings.error | usages->progress.error |
         usages->held.error);
}

static bool is_about_double(uint64_t value, uint64_t former)
{
    return value >= former + former / 2 && value <= 3 * former;
}

static void see_peak(struct usage *usage, const struct process_state *process)
{
    /* What was set up before the first work, or uploaded before the first launch, is no growth. */
    if (process->launches && !usage->follows_launch)
        usage->rises = 0;
    usage->follows_launch = process->launches > 0;
    uint64_t interval = process->works - usage->works;
    if (!usage->peaks++ || (interval && !usage->rises)) {
        usage->first_peak = usage->peak ? usage->peak : usage->now;
        usage->peaks = 1 + (usage->peak > 0);
    }
    bool doubles = interval && is_about_double(interval, usage->last_interval) &&
                   is_about_double(usage->now - usage->peak, usage->last_rise);
    usage->doublings = doubles ? usage->doublings + 1 : 0;
    usage->last_rise = usage->now - usage->peak;
    usage->last_interval = interval;
    usage->rises += interval > 0;
    usage->works = process->works;
    usage->peak = usage->now;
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
    usage->at_end = allocated;
    /* A trace of 0.1.0 has only the size. */
    uint64_t name = record_get(event->call->record, FIELD_HANDLE, event->call->bytes);
    uint64_t progress = progress_of(event->process);
    struct uncounted_free freed = {usage, name, event->call->bytes};
    /* What the last steps took and gave back was never kept. */
    if (event->role == ROLE_FREE && record_has(event->call->record, FIELD_HANDLE) &&
        map_get(&usages->progress, (uintptr_t)usage, name) > progress - progress / 8) {
        count_free(usages, &freed);
        return;
    }
    if (event->start_ns > event->process->steady_end_ns)
        return;
    if (event->role != ROLE_FREE || progress != usages->progress_at_free)
        count_frees(usages);
    usages->progress_at_free = progress;
    if (event->role == ROLE_FREE) {
        *VECTOR_ADD(usages->frees, struct uncounted_free) = freed;
        return;
    }
    usage->now = allocated;
    count_allocation(usages, usage, name, event);
    if (usage->now > usage->peak)
        see_peak(usage, event->process);
}

static bool keeps_growing(const struct usage *usage, uint64_t works)
{
    uint64_t kept = less_or_zero(usage->now, usage->first_peak);
    if (usage->doublings >= LEAST_DOUBLINGS && works - usage->works <= 3 * usage->last_interval)
        return kept > (usage->peak - usage->first_peak) / 4;
    if (kept <= (usage->peak - usage->first_peak) / 2)
        return false;
    return works ? usage->rises >= LEAST_RISES && usage->works >= works - works / 4
                 : usage->peaks >= LEAST_WITHOUT_WORK;
}

/* The sighting that holds most of the growth, or null. */
static struct sighting *worst_of(const struct usages *usages, const struct usage *usage)
{
    struct sighting *worst = NULL;
    uint64_t most = 0;
    for (size_t i = 0; usages->held.count && i < 1UL << usages->held.bits; i++) {
        const struct map_entry *held = &usages->held.entries[i];
        struct sighting *sighting = (struct sighting *)held->second;
        if (held->first != (uintptr_t)usage || !sighting || held->value < most ||
            (worst && held->value == most && sighting->first_ns >= worst->first_ns))
            continue;
        worst = sighting;
        most = held->value;
    }
    return worst;
}

/* A caching allocator frees nothing by itself, and its allocations are not the program's. */
static void note_pool(struct sighting *sighting, const char *library)
{
    static const char *const pytorch[] = {"libc10_*", "libtorch_npu*", NULL};
    static const char *const others[] = {"*xla_*", "libjax_*", "libtensorflow*", NULL};
    if (is_among(pytorch, library)) {
        sighting->note = "PyTorch's pool";
        sighting->advice =
            "This line made the pool grow. Look anywhere in the step for tensors that stay alive, "
            "as in a list of losses, and detach or drop them. If sizes keep changing, set "
            "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.";
    } else if (is_among(others, library)) {
        sighting->note = "XLA's pool";
        sighting->advice = "Look for arrays that stay alive from step to step, as in a list of "
                           "results, and drop them or move them to the host.";
    }
}

static void finish(struct sweep *sweep, struct process_state *process, void *of_process)
{
    struct usages *usages = of_process;
    if (progress_of(process) != usages->progress_at_free || !process->works)
        count_frees(usages);
    SET_EACH (struct usage, usage, usages->each) {
        bool leaks =
            keeps_growing(usage, process->works) && (!process->launches || usage->follows_launch);
        struct sighting *worst = leaks ? worst_of(usages, usage) : NULL;
        if (!worst)
            continue;
        worst->values[0] = (int64_t)usage->device;
        note_pool(worst, stack_library(process->trace, worst->place.stack));
        amounts_add(&worst->amounts,
                    (struct amounts){usage->peaks - 1, usage->peak - usage->first_peak, 0, 0,
                                     usage->at_end});
    }
    vector_free(&usages->frees);
    set_free(&usages->each);
    map_free(&usages->live);
    map_free(&usages->sightings);
    map_free(&usages->progress);
    map_free(&usages->held);
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    out_format(out, "%s %s device %ld grows %s times, by %s in all",
               largest->note ? largest->note : "the memory", largest->note ? "on" : "of",
               largest->values[0], readable_count(sum->count).text,
               readable_bytes(sum->bytes).text);
    if (!largest->note && sum->other >= sum->bytes / 2)
        out_format(out, ", and %s is never freed", readable_bytes(sum->other).text);
    else if (!largest->note)
        out_text(out, ", and is freed only when the work is over");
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
