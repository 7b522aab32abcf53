/*
 * repeated-build: a build whose fingerprint has come before. One that has none counts as a repeat
 * if no kernel with a new name follows it; those with no launch between them are judged as one
 * batch.
 */
#include "tools/findings/rule.h"

#define NAME_BITS 16
#define FINGERPRINT_BITS 10

/* Variants of a kernel share its name and stay loaded, so it takes more builds that are kept. */
#define LEAST_UNLOADED 2
#define LEAST_KEPT 16

struct batch {
    const struct traits *first; /* each of its calls begins a program */
    uint64_t programs;
    uint64_t unloads; /* before its last build */
    uint64_t first_ns;
    uint64_t last_ns;
    uint64_t all_ns;
    uint64_t hidden_ns;
    uint64_t longest_ns;
    struct claim *claim; /* at the longest call */
    uint64_t new_names;
    bool has_launch;
    bool has_known_name;
};

struct builds {
    struct batch batch;
    uint64_t unloads; /* since the last build, as are these */
    int64_t holds;
    uint64_t kept_repeats;
    uint64_t programs;
    uint64_t fingerprints[1 << FINGERPRINT_BITS];
    uint8_t names[(1 << NAME_BITS) / 8]; /* a bit for each kernel on each device */
};

static void judge(struct builds *builds)
{
    struct batch batch = builds->batch;
    builds->batch = (struct batch){0};
    builds->programs += batch.programs;
    /* The very first program is no repeat, whether it runs or not. */
    uint64_t needed = GREATER(batch.new_names, builds->programs == batch.programs);
    uint64_t repeats = less_or_zero(batch.programs, needed);
    if (batch.unloads < repeats && batch.has_known_name && !batch.new_names)
        builds->kept_repeats += repeats - batch.unloads;
    if (builds->kept_repeats < LEAST_KEPT || batch.new_names)
        repeats = LESSER(repeats, batch.unloads);
    if (!repeats)
        return;
    /* A first build fills the runtime's cache, and is the slowest. */
    uint64_t ns = needed ? share_of(batch.all_ns - batch.longest_ns, repeats, batch.programs - 1)
                         : share_of(batch.all_ns, repeats, batch.programs);
    uint64_t saving_ns = share_of(ns, batch.all_ns - batch.hidden_ns, batch.all_ns);
    claim_add(batch.claim, batch.first_ns, batch.last_ns,
              (struct amounts){repeats, 0, ns, saving_ns, 0});
}

static void see_fingerprint(const struct event *event, struct builds *builds, uint64_t fingerprint)
{
    uint64_t *known = &builds->fingerprints[slot_of(fingerprint, FINGERPRINT_BITS)];
    if (fingerprint && *known == fingerprint)
        claim_add(claim_at(event, REPEATED_BUILD, 0, &event->place), event->start_ns, event->end_ns,
                  (struct amounts){1, 0, event_ns(event), event_ns(event) - event->hidden_ns, 0});
    *known = fingerprint ? fingerprint : *known;
}

static void see_build(const struct event *event, struct builds *builds)
{
    struct batch *batch = &builds->batch;
    if (batch->has_launch)
        judge(builds);
    if (!batch->first)
        *batch = (struct batch){event->traits, .first_ns = event->start_ns};
    batch->programs += event->traits == batch->first;
    batch->unloads += builds->holds > 0 ? 0 : builds->unloads;
    builds->unloads = 0;
    builds->holds = 0;
    batch->last_ns = event->end_ns;
    batch->all_ns += event_ns(event);
    batch->hidden_ns += event->hidden_ns;
    if (event_ns(event) >= batch->longest_ns) {
        batch->longest_ns = event_ns(event);
        batch->claim = claim_at(event, REPEATED_BUILD, 0, &event->place);
    }
}

static void see_launch(const struct event *event, struct builds *builds)
{
    const char *name = event->place.kernel ? event->place.kernel : event->place.function;
    uint64_t offset = (uintptr_t)name - (uintptr_t)event->process->trace->text.data;
    size_t bit = slot_of(offset ^ event->device << 32, NAME_BITS);
    bool is_new = !(builds->names[bit / 8] >> bit % 8 & 1);
    builds->names[bit / 8] |= (uint8_t)(1U << bit % 8);
    builds->batch.has_launch = true;
    builds->batch.new_names += is_new;
    builds->batch.has_known_name |= !is_new && event->place.kernel;
}

static void see(const struct event *event, void *of_thread, void *of_process)
{
    struct builds *builds = of_process;
    if (event->role == ROLE_BUILD && event->fingerprint != NOT_KNOWN)
        see_fingerprint(event, builds, event->fingerprint);
    else if (event->role == ROLE_BUILD)
        see_build(event, builds);
    else if (event->role == ROLE_LAUNCH)
        see_launch(event, builds);
    else if (event->role == ROLE_UNLOAD)
        builds->unloads++;
    else
        builds->holds += event->role == ROLE_HOLD ? 1 : -1;
}

static void finish(struct process_state *process, void *of_process)
{
    judge(of_process);
}

static void describe(struct out *out, const struct amounts *sum, const struct claim *largest)
{
    out_format(out, "%s builds or loads repeat an earlier one, and take %s",
               readable_count(sum->count).text, readable_time(sum->involved_ns).text);
}

const struct rule rule_repeated_build = {
    .name = "repeated-build",
    .advice = "Build or load each program once, and keep it for later use.",
    .needs = NEEDS(LAUNCH),
    .roles = ROLE(BUILD) | ROLE(UNLOAD) | ROLE(HOLD) | ROLE(LET_GO) | ROLE(LAUNCH),
    .process_size = sizeof(struct builds),
    .see = see,
    .finish = finish,
    .least_count = LEAST_UNLOADED,
    .least_percent = 2,
    .describe = describe,
};
