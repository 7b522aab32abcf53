/* leak: device memory that reaches new heights for as long as the program works, and stays. */
#include "tools/findings/rule.h"

#define DEVICES 16
#define SIZE_BITS 8
#define LEAST_RISES 8
#define LEAST_WITHOUT_WORK 64

struct usage {
    uint64_t device;
    const char *api;
    uint64_t now;
    uint64_t peak;
    uint64_t first_peak; /* when the work began */
    uint64_t peaks;
    uint64_t rises;      /* peaks with work before them */
    uint64_t works;      /* of the process, at the last peak */
    bool follows_launch; /* the same */
};

/* The allocations of one size that are still there. */
struct live_size {
    uint64_t bytes;
    const struct usage *usage;
    uint64_t live;
    struct claim *claim;
};

struct usages {
    struct usage each[DEVICES];
    struct live_size sizes[1 << SIZE_BITS];
};

static struct usage *usage_of(struct usages *usages, const struct event *event)
{
    for (struct usage *usage = usages->each; usage < usages->each + DEVICES; usage++) {
        if (!usage->api)
            *usage = (struct usage){.device = event->device, .api = event->traits->api};
        /* A runtime and its driver share their first letters, and their memory. */
        if (usage->device == event->device && strncmp(usage->api, event->traits->api, 4) == 0)
            return usage;
    }
    return NULL;
}

static void see(const struct event *event, void *of_thread, void *of_process)
{
    struct usages *usages = of_process;
    struct usage *usage = event->allocated == NOT_KNOWN ? NULL : usage_of(usages, event);
    if (!usage)
        return;
    usage->now = event->allocated;
    struct live_size *size = &usages->sizes[slot_of(event->bytes ^ event->device << 56, SIZE_BITS)];
    bool is_same = size->bytes == event->bytes && size->usage == usage;
    if (event->role == ROLE_FREE) {
        size->live -= is_same && size->live;
        return;
    }
    if (!is_same && size->live <= 1)
        *size = (struct live_size){event->bytes, usage, 0, NULL};
    if (size->bytes == event->bytes && size->usage == usage) {
        size->live++;
        size->claim = claim_at(event, LEAK, (uint64_t)(usage - usages->each), &event->place);
    }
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

static uint64_t repeated_bytes(const struct live_size *size)
{
    return less_or_zero(size->live, 1) * size->bytes;
}

static void finish(struct process_state *process, void *of_process)
{
    struct usages *usages = of_process;
    for (struct usage *usage = usages->each; usage < usages->each + DEVICES; usage++) {
        if (!keeps_growing(usage, process->works) || (process->launches && !usage->follows_launch))
            continue;
        const struct live_size *worst = NULL;
        for (const struct live_size *size = usages->sizes;
             size < usages->sizes + COUNT_OF(usages->sizes); size++)
            if (size->usage == usage && (!worst || repeated_bytes(size) > repeated_bytes(worst)))
                worst = size;
        if (!worst)
            continue;
        worst->claim->values[0] = (int64_t)usage->device;
        claim_add(
            worst->claim, 0, 0,
            (struct amounts){usage->peaks - 1, usage->peak - usage->first_peak, 0, 0, usage->now});
    }
}

static void describe(struct out *out, const struct amounts *sum, const struct claim *largest)
{
    out_format(out, "the memory of device %ld grows by %s in %s steps, and %s is never freed",
               largest->values[0], readable_bytes(sum->bytes).text, readable_count(sum->count).text,
               readable_bytes(sum->other).text);
}

const struct rule rule_leak = {
    .name = "leak",
    .advice = "Free this memory after its last use, or reuse it.",
    .needs = NEEDS(MEMORY) | NEEDS(LAUNCH),
    .roles = ROLE(ALLOCATE) | ROLE(FREE),
    .process_size = sizeof(struct usages),
    .see = see,
    .finish = finish,
    .least_count = 1,
    .describe = describe,
};
