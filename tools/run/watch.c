/* Only the command's own death is reported to us, so the others are timed by looking. */
#include "tools/run/watch.h"

#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dump/results/leftovers.h"
#include "tools/base/timing.h"
#include "tools/run/checkpoints.h"
#include "tools/sample/host_sampler.h"

/* A wrapper script dies of a signal to the group sooner than the large program under it. */
#define DYING_PATIENCE_NS 2000000000

#define LONGEST_TOUCH_GAP_NS (30 * (uint64_t)SECOND_NS)

static void find_in(struct inputs *inputs, const char *pattern, const char *run, const char *host)
{
    glob_t folders;
    if (glob(pattern, GLOB_ONLYDIR, NULL, &folders) == 0)
        for (size_t i = 0; i < folders.gl_pathc; i++)
            inputs_find_run_on(inputs, folders.gl_pathv[i], run, host);
    globfree(&folders);
}

void watch_find(struct inputs *inputs, const struct setup *setup, const char *host)
{
    const char *run = setup->options.run_id;
    find_in(inputs, setup->glob, run, host);
    /* A process that starts after our working folder was renamed knows only the old path. */
    const char *given = getenv(OPTION_PREFIX "OUTPUT");
    OUT_STRING(present, PATH_MAX);
    output_pattern_anchor(&present, setup->options.output, environ);
    if (given && strcmp(given, out_string(&present)) != 0) {
        OUT_STRING(old, PATH_MAX);
        output_pattern_glob(&old, given);
        find_in(inputs, out_string(&old), run, host);
    }
    /* A variable may hold slashes, which no `*` matches. */
    OUT_STRING(own, PATH_MAX);
    output_pattern_expand(&own, setup->options.output, environ);
    if (strchr(setup->options.output, '{'))
        inputs_find_run_on(inputs, out_string(&own), run, host);
}

static bool is_here(const struct trace *trace, const struct setup *setup)
{
    return strcmp(trace->process.host, setup->system.nodename) == 0;
}

/* Each rank has a `run` of its own, which alone samples and finishes its processes. */
static void find_own_traces(struct inputs *inputs, const struct setup *setup)
{
    if (!*setup->job.id) {
        watch_find(inputs, setup, "");
        return;
    }
    /* As much of the host as is sure to stand unchanged in a folder's name. */
    char host[sizeof(setup->system.nodename)] = "";
    for (size_t i = 0; isalnum(setup->system.nodename[i]) || setup->system.nodename[i] == '-'; i++)
        host[i] = setup->system.nodename[i];
    size_t kept = inputs->count;
    watch_find(inputs, setup, host);
    for (size_t i = kept; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        if (is_here(trace, setup) && trace->process.starter == (uint64_t)getpid())
            inputs->traces[kept++] = *trace;
    }
    inputs->count = kept;
}

static bool note_if_alive(struct trace *trace)
{
    struct folder live;
    uint64_t now_ns = clock_monotonic_ns();
    bool is_alive =
        live_find(&live, &trace->folder, &trace->process) == 0 && live_is_running(&live);
    if (is_alive)
        trace->ending.wall_ns = now_ns - LESSER(now_ns, trace->process.origin.monotonic_ns);
    return is_alive;
}

/* A monitor on another node has nothing else to tell an idle process from a killed one. */
static void touch(const struct trace *trace)
{
    int fd = folder_open_file(&trace->folder, TRACE_FILE, O_RDONLY);
    if (fd < 0)
        return;
    futimens(fd, NULL);
    close(fd);
}

void watch_look(void *context)
{
    struct watch *watch = context;
    if (!watch->setup->is_recording || watch->setup->options.level == LEVEL_OFF)
        return;
    const struct options *options = &watch->setup->options;
    if (!watch->has_looked && options->python && options->level >= LEVEL_CALLS)
        host_sampler_start();
    watch->has_looked = true;
    find_own_traces(&watch->inputs, watch->setup);
    while (watch->is_sampled.size < watch->inputs.count) {
        host_sampler_follow(&watch->inputs.traces[watch->is_sampled.size]);
        must(vector_append(&watch->is_sampled, &(bool){false}, sizeof(bool)));
    }
    bool *is_sampled = VECTOR_ITEMS(watch->is_sampled, bool);
    uint64_t now_ns = clock_monotonic_ns();
    bool touches = now_ns >= watch->touch_ns;
    if (touches) {
        watch->touch_gap_ns = LESSER(2 * watch->touch_gap_ns + SECOND_NS / 4, LONGEST_TOUCH_GAP_NS);
        watch->touch_ns = now_ns + watch->touch_gap_ns;
    }
    for (size_t i = 0; i < watch->inputs.count; i++) {
        struct trace *trace = &watch->inputs.traces[i];
        if (!note_if_alive(trace))
            continue;
        checkpoint_refresh(trace);
        if (touches)
            touch(trace);
        if (!is_sampled[i])
            is_sampled[i] = sampler_follow(&watch->sampler, trace);
    }
}

/* After exec() several traces share the command's pid, and only the last can have seen its death.
 */
static const struct trace *own_trace(const struct watch *watch, const struct child *child)
{
    const struct inputs *inputs = &watch->inputs;
    const struct trace *last = NULL;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct process *process = &inputs->traces[i].process;
        if (process->pid == (uint64_t)child->pid && is_here(&inputs->traces[i], watch->setup) &&
            (!last || process->origin.monotonic_ns > last->process.origin.monotonic_ns))
            last = &inputs->traces[i];
    }
    return last;
}

void watch_forget_deleted(struct inputs *inputs)
{
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (folder_file_size(&inputs->traces[i].folder, TRACE_FILE) >= 0)
            inputs->traces[kept++] = inputs->traces[i];
    inputs->count = kept;
}

void watch_stop(struct watch *watch)
{
    sampler_stop(&watch->sampler, watch->setup->options.log != LOG_QUIET);
    watch_forget_deleted(&watch->inputs);
    watch->has_looked = true;
    watch->is_sampled.size = LESSER(watch->is_sampled.size, watch->inputs.count);
    watch_look(watch);
    host_sampler_stop();
    vector_free(&watch->is_sampled);
}

static enum recovery seal(struct trace *trace, struct ending ending)
{
    trace->ending = ENDING_UNKNOWN;
    return trace->folder.owner == geteuid() && recovery_can_reach(trace)
               ? recovery_seal(trace, &ending)
               : RECOVERY_NOT_NEEDED;
}

void watch_seal(struct watch *watch, const struct child *child, enum recovery *outcomes)
{
    struct trace *traces = watch->inputs.traces;
    /* It goes first, as no later `recover` would know its signal. */
    const struct trace *own = WIFSIGNALED(child->status) ? own_trace(watch, child) : NULL;
    if (own) {
        struct ending ending = child_ending(child);
        ending.wall_ns = child->end_monotonic_ns - own->process.origin.monotonic_ns;
        outcomes[own - traces] = seal(&traces[own - traces], ending);
    }
    for (size_t i = 0; i < watch->inputs.count; i++) {
        if (outcomes[i] != RECOVERY_SEAL_DUE)
            continue;
        while (WIFSIGNALED(child->status) && note_if_alive(&traces[i]) &&
               clock_monotonic_ns() < child->end_monotonic_ns + DYING_PATIENCE_NS)
            usleep(10000);
        outcomes[i] = seal(&traces[i], traces[i].ending);
    }
    if (watch->inputs.count && traces->process.live_is_elsewhere)
        leftovers_sweep(traces->folder.device, SECOND_NS / 4);
}
