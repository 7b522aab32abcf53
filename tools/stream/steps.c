/*
 * A step ends where the next begins. The last one has no such end, so each step also keeps the end
 * that it would have as the last: that of its last call or range that resembles the step before.
 */
#include "tools/stream/steps.h"

#include <stdlib.h>

#include "dump/read/windows.h"
#include "preload/options/glob.h"
#include "tools/base/messages.h"

#define MATCHES_KNOWN 0x80

/* What is remembered of a function, kernel or label. */
struct name_use {
    uint32_t ordinal; /* of the last step that had it */
    uint32_t count;   /* in that step */
    uint32_t before;  /* and in the one before that */
    uint32_t matches; /* a bit for each of the step names */
};

/* A kernel is seen twice, and its time on the device goes before that of its launch. */
struct point {
    uint64_t host_ns;
    uint64_t device_ns;
};

struct stepper {
    struct vector functions; /* struct name_use, by id */
    struct vector kernels;
    struct vector labels;
    uint32_t ordinal; /* the steps that have begun */
    bool is_open;
    bool was_busy;   /* the step before had calls */
    bool had_launch; /* and launches */
    bool has_launch;
    bool owes_wait;    /* it has asked for work since its last wait */
    struct step step;  /* with the effort so far */
    uint64_t pause_ns; /* the first after its start */
    uint64_t likely_end_ns;
    struct effort likely_effort;
    uint64_t device_end_ns;
    uint64_t gap_start_ns; /* when the step before was done, on the device too */
    struct point forward;
    struct point backward;
};

bool steps_were_recorded(const struct trace *traces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (annotations_count(&traces[i]).steps)
            return true;
    return false;
}

void steps_open(struct steps *steps, const struct trace *traces, size_t count,
                struct step_names names, step_function *take, void *context)
{
    *steps = (struct steps){traces,
                            count,
                            traces_origin_unix_ns(traces, count),
                            names,
                            0,
                            take,
                            context,
                            must_have(calloc(count, sizeof(struct stepper)))};
}

static uint64_t between(uint64_t from_ns, uint64_t to_ns)
{
    return from_ns == NOT_KNOWN || to_ns == NOT_KNOWN ? NOT_KNOWN : to_ns - LESSER(from_ns, to_ns);
}

static uint64_t time_of(struct point point)
{
    return point.device_ns != NOT_KNOWN ? point.device_ns : point.host_ns;
}

/* `end_ns` is NOT_KNOWN if nobody saw the end. */
static void end_step(struct steps *steps, struct stepper *stepper, uint64_t end_ns)
{
    if (!stepper->is_open)
        return;
    struct step *step = &stepper->step;
    stepper->is_open = false;
    if (end_ns == NOT_KNOWN) {
        /* Such a step only ends the one before: at the foot of a loop, or of a window. */
        bool is_marked = steps->names.names[STEP_MARK] || *step->trace->process.step_mark;
        if (stepper->likely_end_ns ? stepper->had_launch && !stepper->has_launch && !is_marked &&
                                         step->trace->ending.clean
                                   : stepper->was_busy || step->trace->was_paused)
            return;
        end_ns = stepper->likely_end_ns ? stepper->likely_end_ns : NOT_KNOWN;
        step->effort = stepper->likely_effort;
    }
    uint64_t done_ns = GREATER(end_ns, stepper->device_end_ns);
    step->duration_ns = between(step->start_ns, end_ns);
    step->gap_ns = between(stepper->gap_start_ns, time_of(stepper->forward));
    step->forward_backward_ns = between(time_of(stepper->forward), time_of(stepper->backward));
    step->tail_ns = between(time_of(stepper->backward), done_ns);
    stepper->gap_start_ns = done_ns;
    stepper->was_busy = step->effort.calls > 0;
    stepper->had_launch = stepper->has_launch;
    steps->take(steps->context, step);
}

/* `number` is 0 for a step that is counted here, and so cannot be followed across a pause. */
static void begin_step(struct steps *steps, struct stepper *stepper, uint64_t start_ns,
                       uint64_t number)
{
    /* One call can be both an operator and a kernel of the same name. */
    if (!number && stepper->is_open && start_ns == stepper->step.start_ns)
        return;
    bool follows = stepper->ordinal &&
                   (number ? number == stepper->step.number + 1 : start_ns <= stepper->pause_ns);
    end_step(steps, stepper, follows ? start_ns : NOT_KNOWN);
    const struct trace *trace = &steps->traces[stepper - steps->steppers];
    uint64_t offset_ns = trace_offset_ns(trace, steps->origin_unix_ns);
    stepper->ordinal++;
    stepper->is_open = true;
    stepper->owes_wait = stepper->has_launch = false;
    stepper->step = (struct step){
        .trace = trace, .number = number ? number : stepper->ordinal, .start_ns = start_ns};
    stepper->pause_ns = windows_next_pause_ns(trace, start_ns - offset_ns) + offset_ns;
    stepper->likely_end_ns = stepper->device_end_ns = 0;
    stepper->likely_effort = (struct effort){0};
    stepper->gap_start_ns = follows ? stepper->gap_start_ns : start_ns;
    stepper->forward = stepper->backward = (struct point){NOT_KNOWN, NOT_KNOWN};
}

/* An id that the trace does not list has the empty name, and so may share a place with others. */
static struct name_use *use_of(struct steps *steps, struct vector *uses, uint64_t id,
                               const char *name)
{
    id = *name ? id : 0;
    size_t size = (id + 1) * sizeof(struct name_use);
    if (size > uses->size)
        must_have(vector_grow(uses, size - uses->size));
    struct name_use *use = &VECTOR_ITEMS(*uses, struct name_use)[id];
    if (LIKELY(use->matches))
        return use;
    use->matches = MATCHES_KNOWN;
    for (unsigned i = 0; i < STEP_NAME_COUNT && *name; i++)
        if (steps->names.names[i] && glob_names(steps->names.names[i], name))
            use->matches |= 1U << i;
    steps->matched |= use->matches;
    return use;
}

static void count_use(const struct stepper *stepper, struct name_use *use)
{
    if (use->ordinal != stepper->ordinal)
        *use =
            (struct name_use){stepper->ordinal, 0,
                              use->ordinal + 1 == stepper->ordinal ? use->count : 0, use->matches};
    use->count++;
}

static void note_points(struct stepper *stepper, unsigned matches, bool is_on_device,
                        uint64_t start_ns, uint64_t end_ns)
{
    uint64_t *forward = is_on_device ? &stepper->forward.device_ns : &stepper->forward.host_ns;
    uint64_t *backward = is_on_device ? &stepper->backward.device_ns : &stepper->backward.host_ns;
    if (matches & 1U << STEP_FORWARD)
        *forward = LESSER(*forward, start_ns);
    if (matches & 1U << STEP_BACKWARD && (*backward == NOT_KNOWN || end_ns > *backward))
        *backward = end_ns;
}

static void extend(struct stepper *stepper, bool belongs, uint64_t start_ns, uint64_t end_ns)
{
    if (start_ns > stepper->pause_ns)
        return;
    if (belongs)
        stepper->likely_end_ns = GREATER(stepper->likely_end_ns, end_ns);
    if (start_ns <= stepper->likely_end_ns)
        stepper->likely_effort = stepper->step.effort;
}

static void note_call(struct steps *steps, const struct scoped_row *each)
{
    const struct timed_row *timed = each->timed;
    const struct row *row = timed->row;
    const struct trace *trace = row->trace;
    struct stepper *stepper = &steps->steppers[trace - steps->traces];
    struct trace_function function = trace_function(trace, row->call.function);
    struct name_use *use =
        use_of(steps, &stepper->functions, row->call.function, trace_text(trace, function.name));
    uint64_t kernel =
        function.category == CATEGORY_LAUNCH ? call_get(&row->call, FIELD_KERNEL, 0) : 0;
    unsigned by_kernel =
        kernel ? use_of(steps, &stepper->kernels, kernel, trace_string(trace, kernel))->matches : 0;
    unsigned matches = call_is(&row->call, FLAG_DEFERRED) ? 0 : use->matches | by_kernel;
    if (matches & 1U << STEP_MARK && (use->matches & 1U << STEP_MARK || !each->is_handed_on))
        begin_step(steps, stepper, row->start_ns, 0);
    if (!stepper->is_open)
        return;

    bool is_running = row_is_running(row);
    uint64_t end_ns = is_running ? trace_offset_ns(trace, steps->origin_unix_ns) + trace->wall_ns
                                 : row->start_ns + row->duration_ns;
    effort_add(&stepper->step.effort, each->effort);
    note_points(stepper, matches, false, row->start_ns, end_ns);
    if (timed->has_span) {
        uint64_t span_end_ns = timed->span_start_ns + timed->span_ns;
        note_points(stepper, matches, true, timed->span_start_ns, span_end_ns);
    }

    count_use(stepper, use);
    bool is_work = function.category == CATEGORY_COLLECTIVE ||
                   (function.category >= CATEGORY_LAUNCH && function.category <= CATEGORY_MEMSET);
    bool is_wait = function.category == CATEGORY_SYNC;
    bool belongs = is_running || matches & ~MATCHES_KNOWN || use->count <= use->before ||
                   (is_work && !stepper->was_busy) ||
                   (function.category == CATEGORY_LAUNCH && use->before) ||
                   (is_wait && stepper->owes_wait && (use->before || !stepper->was_busy));
    stepper->owes_wait = is_work ? belongs : stepper->owes_wait && !is_wait;
    stepper->has_launch |= function.category == CATEGORY_LAUNCH;
    if (timed->has_span && belongs)
        stepper->device_end_ns =
            GREATER(stepper->device_end_ns, timed->span_start_ns + timed->span_ns);
    extend(stepper, belongs, row->start_ns, end_ns);
}

static void note_annotation(struct steps *steps, const struct annotation *annotation)
{
    struct stepper *stepper = &steps->steppers[annotation->trace - steps->traces];
    bool takes_records = !steps->names.names[STEP_MARK];
    if (annotation->kind == ANNOTATION_STEP && takes_records)
        begin_step(steps, stepper, annotation->start_ns, annotation->number);
    if (annotation->kind == ANNOTATION_STEP_END && takes_records)
        end_step(steps, stepper, annotation->step ? annotation->start_ns : NOT_KNOWN);
    if (annotation->kind >= ANNOTATION_STRAY_END && annotation->kind <= ANNOTATION_STEP_END)
        return;
    bool is_model = annotation_is_model(annotation);
    struct name_use *use =
        use_of(steps, is_model ? &stepper->kernels : &stepper->labels,
               is_model ? annotation->model : annotation->label, annotation_name(annotation));
    if (use->matches & 1U << STEP_MARK && annotation->kind != ANNOTATION_MODEL_LOAD)
        begin_step(steps, stepper, annotation->start_ns, 0);
    if (!stepper->is_open)
        return;
    count_use(stepper, use);
    note_points(stepper, use->matches, false, annotation->start_ns, annotation->end_ns);
    extend(stepper, use->matches & ~MATCHES_KNOWN || use->before || stepper->ordinal == 1,
           annotation->start_ns, annotation->end_ns);
}

void steps_note(struct steps *steps, const struct scoped_row *row)
{
    if (row->event == SCOPED_CALL)
        note_call(steps, row);
    else if (row->event != SCOPED_CLOSE)
        note_annotation(steps, row->annotation);
}

bool steps_are_past(const struct steps *steps, uint64_t time_ns)
{
    for (size_t i = 0; i < steps->count; i++)
        if (steps->steppers[i].is_open && steps->steppers[i].step.start_ns <= time_ns)
            return false;
    return true;
}

void steps_close(struct steps *steps)
{
    for (struct stepper *each = steps->steppers; each < steps->steppers + steps->count; each++) {
        /* Where the room ran out, the last step that has a row would take in later ones. */
        const struct trace *trace = &steps->traces[each - steps->steppers];
        if (trace->process.keep == KEEP_LAST || !annotations_dropped(trace))
            end_step(steps, each, NOT_KNOWN);
        vector_free(&each->functions);
        vector_free(&each->kernels);
        vector_free(&each->labels);
    }
    free(steps->steppers);
}
