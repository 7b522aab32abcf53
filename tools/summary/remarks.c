/* Each remark is a function that writes one sentence, or nothing. */
#include "tools/summary/remarks.h"

#include "tools/base/render.h"
#include "tools/base/units.h"
#include "tools/ranks/ranks.h"
#include "tools/summary/open_calls.h"
#include "tools/symbols/sources.h"

#define NAME_WIDTH 48
#define WHOLE 1000000 /* the parts in which shares are added up */

/* A part of a time is worth a sentence from this percentage on. */
#define NOTABLE_PERCENT 25

static bool is_notable(uint64_t part_ns, uint64_t whole_ns)
{
    return part_ns && part_ns / NOTABLE_PERCENT >= whole_ns / 100;
}

static const char *whole_of(const struct evidence *evidence)
{
    return evidence->inputs->whole ? "the window's" : evidence->has_pauses ? "recorded" : "wall";
}

static void open_call(struct out *out, const struct evidence *evidence)
{
    open_calls_write_caveat(out, evidence->inputs);
}

static void late_start(struct out *out, const struct evidence *evidence)
{
    const struct wall_time *wall = &evidence->wall;
    if (evidence->steps.phases.steady_steps || !evidence->knows_wall || !wall->has_launch ||
        !is_notable(wall->first_launch_ns, evidence->wall_ns))
        return;
    out_format(out, "%s of %s time passes before the first launch",
               readable_share(wall->first_launch_ns, evidence->wall_ns).text, whole_of(evidence));
    if (wall->before_ns[CATEGORY_BUILD] >= wall->first_launch_ns / 10)
        out_format(out, " (%s in builds)", readable_time(wall->before_ns[CATEGORY_BUILD]).text);
    uint64_t rest_ns = evidence->wall_ns - LESSER(wall->first_launch_ns, evidence->wall_ns);
    out_format(out, ": faster kernels save at most %s",
               readable_share(rest_ns, evidence->wall_ns).text);
}

/* One process may use its devices in turn, while ranks use theirs side by side. */
static void idle_devices(struct out *out, const struct evidence *evidence)
{
    bool is_job = ranks_are_several(evidence->inputs);
    uint64_t busy = 0;
    VECTOR_EACH (struct device_use, use, evidence->devices) {
        uint64_t own =
            (uint64_t)((uint128)use->steady_busy_ns * WHOLE / GREATER(use->steady_ns, 1));
        own = use->steady_ns ? GREATER(own, 1) : 0;
        busy = is_job ? GREATER(busy, own) : busy + own;
    }
    if (busy && busy < WHOLE && is_notable(WHOLE - busy, WHOLE) &&
        !inputs_sum(evidence->inputs, trace_uncollected))
        out_format(
            out,
            "faster kernels save at most %s of the steady state: no device is busy in the rest",
            readable_share(busy, WHOLE).text);
}

/* The function that spent most time waiting for earlier work, if that is worth a sentence. */
static const struct work_group *worst_waiter(const struct evidence *evidence)
{
    const struct work_group *worst = NULL;
    SET_EACH (struct work_group, group, evidence->work.groups)
        if (group->waited_at)
            worst = group->waiting_ns > (worst ? worst->waiting_ns : 0) ? group : worst;
    return worst && worst->waiting_ns >= GREATER(evidence->wall_ns / 50, worst->host_ns / 4) ? worst
                                                                                             : NULL;
}

static void hidden_waiting(struct out *out, const struct evidence *evidence)
{
    const struct work_group *worst = worst_waiter(evidence);
    if (!worst)
        return;
    out_format(out, "%s%s of ", worst->waited_for ? "" : "about ",
               readable_time(worst->waiting_ns).text);
    out_name(out, worst->name, NAME_WIDTH);
    struct sources sources = {.trace = worst->waited_at->trace};
    struct source caller = sources_caller(&sources, worst->waited_at->stack);
    if (caller.function) {
        out_text(out, " at ");
        out_source(out, &caller);
    }
    sources_free(&sources);
    out_text(out, " is waiting for earlier work");
    if (worst->waited_for) {
        out_text(out, ", led by ");
        out_symbol(out, worst->waited_for->work->name, NAME_WIDTH);
    }
    if (worst->spans.count)
        out_format(out, "; the %s take %s", worst->category == CATEGORY_MEMSET ? "fills" : "copies",
                   readable_time(worst->spans.sum).text);
}

static void full_queue(struct out *out, const struct evidence *evidence)
{
    const struct wall_time *wall = &evidence->wall;
    if (wall->full_queue_ns >= evidence->wall_ns / 50 &&
        is_notable(wall->full_queue_ns, wall->after_ns[CATEGORY_SYNC]))
        out_format(
            out,
            "about %s of the waiting is in launches: the device is behind, and its queue is full",
            readable_time(wall->full_queue_ns).text);
}

static bool could_time_devices(const struct evidence *evidence)
{
    bool can = false;
    VECTOR_EACH (struct total, total, evidence->totals.items)
        can |= total->category == CATEGORY_LAUNCH && total->traits & TRAIT_CAN_BE_TIMED;
    return can && !evidence->totals.has_device_time;
}

static void unseen_kernels(struct out *out, const struct evidence *evidence)
{
    const uint64_t *parts = evidence->wall.after_ns;
    uint64_t blocked_ns = parts[CATEGORY_SYNC] + parts[CATEGORY_MEMCPY] + parts[CATEGORY_MEMORY];
    uint64_t since_ns =
        evidence->wall_ns - LESSER(evidence->wall.first_launch_ns, evidence->wall_ns);
    if (is_notable(blocked_ns, since_ns) && could_time_devices(evidence))
        out_text(out, "kernels' time hides in the waits and blocking copies after them: "
                      "'acceltap run --device-time' shows it");
}

static void unknown_lines(struct out *out, const struct evidence *evidence)
{
    if (evidence->findings.size && !inputs_sum(evidence->inputs, trace_keeps_stacks))
        out_text(out, "'acceltap run --level stacks' gives each finding its line of source");
}

size_t remarks_write(struct out *out, const struct evidence *evidence, size_t room)
{
    static void (*const remarks[])(struct out * out, const struct evidence *evidence) = {
        open_call,  late_start,     idle_devices, hidden_waiting,
        full_queue, unseen_kernels, unknown_lines};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(remarks) && count < room; i++) {
        OUT_STRING(sentence, 1024);
        remarks[i](&sentence, evidence);
        if (!sentence.size)
            continue;
        out_format(out, "note     %s\n", out_string(&sentence));
        count++;
    }
    return count;
}
