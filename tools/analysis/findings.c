/* Each finding is a function that writes one sentence, or nothing. */
#include "tools/analysis/findings.h"

#include "tools/render.h"
#include "tools/symbols/sources.h"
#include "tools/units.h"

#define NAME_WIDTH 48

/* A part of wall time is worth a sentence from this percentage on. */
#define NOTABLE_PERCENT 25

static bool is_notable(uint64_t part_ns, const struct evidence *evidence)
{
    return evidence->has_activity && part_ns &&
           part_ns / NOTABLE_PERCENT >= evidence->wall_ns / 100;
}

static const char *whole_of(const struct evidence *evidence)
{
    return evidence->has_pauses ? "recorded" : "wall";
}

static const struct total *largest_in(const struct evidence *evidence, enum category category)
{
    VECTOR_EACH (struct total, total, evidence->totals.items)
        if (total->category == category)
            return total;
    return NULL;
}

static void late_start(struct out *out, const struct evidence *evidence)
{
    const struct activity *activity = &evidence->activity;
    if (!activity->has_launch || !is_notable(activity->first_launch_ns, evidence))
        return;
    out_format(out, "%s of %s time passes before the first launch",
               readable_share(activity->first_launch_ns, evidence->wall_ns).text,
               whole_of(evidence));
    if (activity->before_ns[CATEGORY_BUILD] >= activity->first_launch_ns / 10)
        out_format(out, " (%s in builds)", readable_time(activity->before_ns[CATEGORY_BUILD]).text);
    uint64_t rest_ns = evidence->wall_ns - LESSER(activity->first_launch_ns, evidence->wall_ns);
    out_format(out, ": faster kernels save at most %s",
               readable_share(rest_ns, evidence->wall_ns).text);
}

/* The function that spent most time waiting for earlier work, if that is worth a sentence. */
static const struct work_group *worst_waiter(const struct evidence *evidence)
{
    const struct work_group *worst = NULL;
    WORK_GROUPS_EACH (group, evidence->activity.groups)
        worst = group->waiting_ns > (worst ? worst->waiting_ns : 0) ? group : worst;
    return worst && worst->waiting_ns >= GREATER(evidence->wall_ns / 50, worst->host_ns / 4) ? worst
                                                                                             : NULL;
}

static void hidden_waiting(struct out *out, const struct evidence *evidence)
{
    const struct work_group *worst = worst_waiter(evidence);
    if (!worst)
        return;
    out_format(out, "%s of ", readable_time(worst->waiting_ns).text);
    out_name(out, worst->name, NAME_WIDTH);
    struct sources sources = {.trace = worst->waited_at.source};
    struct source caller = sources_caller(&sources, worst->waited_at.choice);
    if (caller.function) {
        out_text(out, " at ");
        out_source(out, &caller);
    }
    sources_free(&sources);
    out_text(out, " is waiting for earlier work, led by ");
    out_name(out, worst->waited_for.source, NAME_WIDTH);
    if (worst->spans.count)
        out_format(out, "; the %s take %s", worst->category == CATEGORY_MEMSET ? "fills" : "copies",
                   readable_time(worst->spans.sum).text);
}

static void largest_part(struct out *out, const struct evidence *evidence)
{
    static const char *const doing[CATEGORY_COUNT] = {
        [CATEGORY_OTHER] = "in other calls",
        [CATEGORY_LAUNCH] = "spent launching",
        [CATEGORY_MEMCPY] = "in copies, or in waits for the work before them",
        [CATEGORY_MEMSET] = "in fills",
        [CATEGORY_MEMORY] = "spent allocating, freeing and mapping",
        [CATEGORY_SYNC] = "spent waiting for the device",
        [CATEGORY_COLLECTIVE] = "in collectives",
        [CATEGORY_BUILD] = "in builds",
    };
    const struct activity *activity = &evidence->activity;
    const uint64_t *parts = activity->has_launch ? activity->after_ns : activity->before_ns;
    enum category largest = CATEGORY_OTHER;
    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        largest = parts[category] > parts[largest] ? category : largest;
    const struct total *total = largest_in(evidence, largest);
    const struct work_group *waiter = largest == CATEGORY_SYNC ? worst_waiter(evidence) : NULL;
    if (!total || !is_notable(parts[largest], evidence) ||
        (waiter && waiter->waiting_ns > total->total_ns))
        return;
    out_format(out, "%s of %s time is %s, led by %s call%s of ",
               readable_share(parts[largest], evidence->wall_ns).text, whole_of(evidence),
               largest == CATEGORY_MEMCPY && activity->has_spans ? "in copies" : doing[largest],
               readable_count(total->calls).text, plural(total->calls));
    out_name(out, total->name, NAME_WIDTH);
}

static void failures(struct out *out, const struct evidence *evidence)
{
    const struct total *worst = NULL;
    VECTOR_EACH (struct total, total, evidence->totals.items)
        worst = total->errors > (worst ? worst->errors : 0) ? total : worst;
    if (!worst)
        return;
    out_name(out, worst->name, NAME_WIDTH);
    out_format(out, " failed in %s of %s call%s", readable_count(worst->errors).text,
               readable_count(worst->calls).text, plural(worst->calls));
    if (evidence->failed > worst->errors)
        out_format(out, ", and other functions in %s",
                   readable_count(evidence->failed - worst->errors).text);
}

size_t findings_write(struct out *out, const struct evidence *evidence)
{
    static void (*const findings[])(struct out * out, const struct evidence *evidence) = {
        late_start, hidden_waiting, largest_part, failures};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(findings); i++) {
        OUT_STRING(sentence, 1024);
        findings[i](&sentence, evidence);
        if (!sentence.size)
            continue;
        out_format(out, "%s%zu. %s\n", count ? "" : "\n", count + 1, out_string(&sentence));
        count++;
    }
    return count + (count > 0);
}
