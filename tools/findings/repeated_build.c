/*
 * repeated-build: a build whose fingerprint has come before. One that has none counts as a repeat
 * if no kernel with a new name follows it; those with no launch between them are judged as one
 * batch.
 */
#include "tools/findings/rule.h"

/* Variants of a kernel share its name and stay loaded, so it takes more builds that are kept. */
#define LEAST_UNLOADED 2
#define LEAST_KEPT 16

struct build_batch {
    const struct function_facts *first; /* each of its calls begins a program */
    uint64_t programs;
    uint64_t unloads; /* before its last build */
    uint64_t all_ns;
    uint64_t longest_ns;
    struct sighting *sighting; /* at the longest call */
    uint64_t new_names;
    bool has_launch;
    bool has_known_name;
    bool may_be_variants; /* graphs are, and so is what a program tries out as it starts */
};

struct builds {
    struct build_batch batch;
    uint64_t unloads; /* since the last build, as are these */
    int64_t holds;
    uint64_t kept_repeats;
    uint64_t programs;
    struct map fingerprints;
};

static void judge(struct builds *builds)
{
    struct build_batch batch = builds->batch;
    builds->batch = (struct build_batch){0};
    builds->programs += batch.programs;
    /* The very first program is no repeat, whether it runs or not. */
    uint64_t needed = GREATER(batch.new_names, builds->programs == batch.programs);
    uint64_t repeats = less_or_zero(batch.programs, needed);
    if (batch.unloads < repeats && batch.has_known_name && !batch.new_names &&
        !batch.may_be_variants)
        builds->kept_repeats += repeats - batch.unloads;
    if (builds->kept_repeats < LEAST_KEPT || batch.new_names || batch.may_be_variants)
        repeats = LESSER(repeats, batch.unloads);
    if (!repeats)
        return;
    /* A first build fills the runtime's cache, and is the slowest. */
    uint64_t ns = needed ? share_of(batch.all_ns - batch.longest_ns, repeats, batch.programs - 1)
                         : share_of(batch.all_ns, repeats, batch.programs);
    amounts_add(&batch.sighting->amounts, (struct amounts){repeats, 0, ns, ns, 0});
}

static void see_fingerprint(const struct event *event, struct builds *builds, uint64_t fingerprint)
{
    if (!fingerprint || !(*map_at(&builds->fingerprints, fingerprint, 0))++)
        return;
    fix_removes(event, REPEATED_BUILD, event_ns(event));
    amounts_add(&sighting_at(event, REPEATED_BUILD, 0, spot_of(event->call))->amounts,
                (struct amounts){1, 0, event_ns(event), event_ns(event), 0});
}

static void see_build(const struct event *event, struct builds *builds)
{
    struct build_batch *batch = &builds->batch;
    if (batch->has_launch)
        judge(builds);
    if (!batch->first)
        *batch = (struct build_batch){.first = event->call->function};
    batch->programs += event->call->function == batch->first;
    batch->unloads += builds->holds > 0 ? 0 : builds->unloads;
    builds->unloads = 0;
    builds->holds = 0;
    batch->all_ns += event_ns(event);
    batch->may_be_variants |=
        event->call->marks & MARK_TIED_TO_MODEL || event->phase == OUTSIDE_STEADY_STATE;
    if (builds->programs || batch->programs > 1)
        fix_removes(event, REPEATED_BUILD, event_ns(event));
    if (event_ns(event) >= batch->longest_ns) {
        batch->longest_ns = event_ns(event);
        batch->sighting = sighting_at(event, REPEATED_BUILD, 0, spot_of(event->call));
    }
}

static void see_launch(const struct event *event, struct builds *builds)
{
    bool is_new = event->is_first_launch;
    builds->batch.has_launch = true;
    builds->batch.new_names += is_new;
    builds->batch.has_known_name |= !is_new && event->call->kernel;
}

static void see(const struct event *event, void *of_lane, void *of_process)
{
    struct builds *builds = of_process;
    if (event->role == ROLE_BUILD && record_has(event->call->record, FIELD_FINGERPRINT))
        see_fingerprint(event, builds, record_get(event->call->record, FIELD_FINGERPRINT, 0));
    else if (event->role == ROLE_BUILD)
        see_build(event, builds);
    else if (event->role == ROLE_LAUNCH)
        see_launch(event, builds);
    else if (event->role == ROLE_UNLOAD)
        builds->unloads++;
    else
        builds->holds += event->role == ROLE_HOLD ? 1 : -1;
}

static void finish(struct sweep *sweep, struct process_state *process, void *of_process)
{
    struct builds *builds = of_process;
    judge(builds);
    must(builds->fingerprints.error);
    map_free(&builds->fingerprints);
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    out_format(out, "%s builds or loads repeat an earlier one, and take %s",
               readable_count(sum->count).text, readable_time(sum->involved_ns).text);
}

const struct rule rule_repeated_build = {
    .name = "repeated-build",
    .advice = "Build or load each program once, and keep it for later use.",
    .goes_by = GOES_BY(LAUNCH),
    .roles = ROLE(BUILD) | ROLE(UNLOAD) | ROLE(HOLD) | ROLE(LET_GO) | ROLE(LAUNCH),
    .process_size = sizeof(struct builds),
    .see = see,
    .finish = finish,
    .least_count = LEAST_UNLOADED,
    .least_percent = 2,
    .describe = describe,
};
