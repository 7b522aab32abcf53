/* failed-calls: one finding for each function and code, except where failing is an answer. */
#include <fnmatch.h>

#include "tools/base/messages.h"
#include "tools/base/render.h"
#include "tools/findings/error_names.h"
#include "tools/findings/rule.h"

/* Programs find out what a machine has by asking for it, up to so many times at one place. */
#define ANY INT64_MAX

static const struct {
    const char *function;
    const char *code;
    int64_t times;
} answers[] = {
    {"clGetPlatformIDs", "CL_PLATFORM_NOT_FOUND_KHR", ANY},
    {"clGetDeviceIDs", "CL_DEVICE_NOT_FOUND", ANY},
    {"clCreateContextFromType", "CL_DEVICE_NOT_FOUND", ANY},
    {"clGetDeviceInfo", "CL_INVALID_VALUE", 2},
    {"cuInit", "CUDA_ERROR_NO_DEVICE", ANY},
    {"hipInit", "hipError*Device", ANY},
    {"zeInit", "ZE_RESULT_ERROR_UNINITIALIZED", ANY},
    {"*GetDeviceCount", "*NoDevice", ANY},
    {"cuGetProcAddress", "CUDA_ERROR_NOT_FOUND", ANY},
    {"cuCtxGetDevice", "CUDA_ERROR_INVALID_CONTEXT", ANY},
    {"cuLibraryGetKernel", "CUDA_ERROR_NO_BINARY_FOR_GPU", ANY},
    {"cuPointerGetAttribute", "CUDA_ERROR_INVALID_VALUE", ANY},
    {"*PointerGetAttributes", "*InvalidValue", ANY},
    {"*EnablePeerAccess", "*AlreadyEnabled", ANY},
    {"cuCtxEnablePeerAccess", "*ALREADY_ENABLED", ANY},
    /* Destructors that run after the runtime's own. */
    {"cuda*", "cudaErrorCudartUnloading", ANY},
    {"cu*", "CUDA_ERROR_DEINITIALIZED", ANY},
};

/* Without a code, only a function that is listed by its own name is given the benefit. */
static int64_t times_excused(const char *function, const char *code)
{
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (code ? !fnmatch(answers[i].function, function, 0) && !fnmatch(answers[i].code, code, 0)
                 : !strcmp(answers[i].function, function))
            return answers[i].times;
    return 0;
}

static uint64_t key_of(const char *function, int64_t status)
{
    return (uint64_t)text_hash(function) << 32 | (uint32_t)status;
}

static void see(const struct event *event, void *of_lane, void *of_process)
{
    struct sighting *sighting =
        sighting_at(event, FAILED_CALLS, key_of(event->call->function->name, event_status(event)),
                    spot_of(event->call));
    /* A sighting without a key holds whatever found no room, with any code. */
    if (!sighting->amounts.count && sighting->key) {
        sighting->note = error_name(event->call->function->api, event->call->function->name,
                                    event_status(event));
        sighting->values[0] = event_status(event);
    }
    fix_removes(event, FAILED_CALLS, event_ns(event));
    amounts_add(&sighting->amounts, (struct amounts){1, 0, event_ns(event), event_ns(event), 0});
}

/* A getter's later failures have no code, so they only add to a sighting that its rows have made.
 */
static void add_counted_errors(struct process_state *process)
{
    struct totals totals;
    must(totals_merge(&totals, process->trace, 1));
    VECTOR_EACH (struct total, total, totals.items) {
        uint64_t errors = total->counted_errors;
        for (struct sighting *sighting = process->sightings; sighting && total->counted_errors;
             sighting = sighting->next) {
            if (sighting->rule != FAILED_CALLS || !sighting->amounts.count ||
                strcmp(sighting->place.function, total->name) != 0)
                continue;
            sighting->amounts.count += errors;
            sighting->values[1] = true;
            errors = 0;
        }
    }
    totals_free(&totals);
}

static void finish(struct sweep *sweep, struct process_state *process, void *of_process)
{
    for (struct sighting *sighting = process->sightings; sighting; sighting = sighting->next)
        if (sighting->rule == FAILED_CALLS && sighting->note &&
            (int64_t)sighting->amounts.count <=
                times_excused(sighting->place.function, sighting->note))
            sighting->amounts = (struct amounts){0};
    if (process->trace->counted_only)
        add_counted_errors(process);
}

static bool has_sighting(const struct process_state *process, const char *function)
{
    for (struct sighting *sighting = process->sightings; sighting; sighting = sighting->next)
        if (sighting->rule == FAILED_CALLS && strcmp(sighting->place.function, function) == 0)
            return true;
    return false;
}

static void see_totals(struct sweep *sweep, struct process_state *process,
                       const struct totals *totals)
{
    VECTOR_EACH (struct total, total, totals->items) {
        if ((int64_t)(total->errors - total->counted_errors) <= times_excused(total->name, NULL) ||
            has_sighting(process, total->name))
            continue;
        uint64_t ns = total->timed ? LESSER(total->errors * total->min_ns, total->self_ns) : 0;
        sighting_process(sweep, process, FAILED_CALLS, key_of(total->name, 0), total->name,
                         (struct amounts){total->errors, 0, ns, 0, 0}, ns);
    }
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    out_symbol(out, largest->place.function, EVIDENCE_NAME_WIDTH);
    out_format(out, " failed %s time%s", readable_count(sum->count).text, plural(sum->count));
    out_text(out, largest->values[1] ? ", at first" : "");
    if (largest->note)
        out_format(out, " with %s (%ld)", largest->note, largest->values[0]);
    else if (largest->values[0])
        out_format(out, " with code %ld", largest->values[0]);
}

const struct rule rule_failed_calls = {
    .name = "failed-calls",
    .advice = "Check this call's status and remove the cause, since its work was not done.",
    .roles = ROLE(FAILURE),
    .see = see,
    .finish = finish,
    .see_totals = see_totals,
    .least_count = 1,
    .describe = describe,
};
