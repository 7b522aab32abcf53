/*
 * A step ends where the next begins. The last one has no such end, so each step also keeps the end
 * that it would have as the last: that of its last call or range that resembles the step before.
 */
#include "tools/stream/steps.h"

#include <stdlib.h>

#include "dump/read/windows.h"
#include "preload/options/glob.h"
#include "tools/base/messages.h"
#include "tools/stream/follower.h"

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
    uint64_t usual_ns; /* how long the step before took */
    uint64_t likely_end_ns;
    struct effort likely_effort;
    uint64_t likely_device_end_ns;
    uint64_t device_end_ns;
    uint64_t gap_start_ns; /* when the step before was done, on the device too */
    struct follower follower;
    bool is_ahead; /* a step has launched since the last wait */
    struct period last_wait;
    struct point forward;
    struct point backward;
};

void steps_open(struct steps *steps, const struct part *part, struct step_names names,
                step_function *take, void *context)
{
    *steps = (struct steps){part,
                            names,
                            names.names[STEP_MARK] || names.names[STEP_FORWARD] ||
                                names.names[STEP_BACKWARD],
                            0,
                            take,
                            context,
                            must_have(calloc(part->traces.count, sizeof(struct stepper)))};
    for (size_t i = 0; i < part->traces.count; i++)
        steps->steppers[i].step.process = &part->processes[i];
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
        bool is_marked = steps->names.names[STEP_MARK] || *step->process->trace->process.step_mark;
        if (stepper->likely_end_ns ? stepper->had_launch && !stepper->has_launch && !is_marked &&
                                         step->process->trace->ending.clean
                                   : stepper->was_busy || step->process->trace->was_paused)
            return;
        end_ns = stepper->likely_end_ns ? stepper->likely_end_ns : NOT_KNOWN;
        step->effort = stepper->likely_effort;
        stepper->device_end_ns = stepper->likely_device_end_ns;
    }
    uint64_t done_ns = GREATER(end_ns, GREATER(stepper->device_end_ns, stepper->gap_start_ns));
    step->host_end_ns = end_ns;
    step->done_ns = done_ns;
    step->duration_ns = between(GREATER(step->start_ns, stepper->gap_start_ns), done_ns);
    step->gap_ns = between(stepper->gap_start_ns, time_of(stepper->forward));
    step->forward_backward_ns = between(time_of(stepper->forward), time_of(stepper->backward));
    step->tail_ns = between(time_of(stepper->backward), done_ns);
    stepper->gap_start_ns = done_ns;
    stepper->usual_ns = step->duration_ns;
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
    const struct traced_process *process = stepper->step.process;
    stepper->ordinal++;
    stepper->is_open = true;
    stepper->owes_wait = stepper->has_launch = false;
    stepper->step = (struct step){
        .process = process, .number = number ? number : stepper->ordinal, .start_ns = start_ns};
    uint64_t pause_ns = windows_next_pause_ns(process->trace, start_ns - process->offset_ns);
    stepper->pause_ns = pause_ns == UINT64_MAX ? pause_ns : pause_ns + process->offset_ns;
    stepper->likely_end_ns = stepper->likely_device_end_ns = stepper->device_end_ns = 0;
    stepper->likely_effort = (struct effort){0};
    bool knows_end = follows && stepper->gap_start_ns != NOT_KNOWN;
    stepper->gap_start_ns = knows_end ? stepper->gap_start_ns : start_ns;
    stepper->forward = stepper->backward = (struct point){NOT_KNOWN, NOT_KNOWN};
}

static COLD void match_name(struct steps *steps, struct name_use *use, const char *name,
                            const char *symbol)
{
    use->matches = MATCHES_KNOWN;
    for (unsigned i = 0; i < STEP_NAME_COUNT && *name; i++)
        if (steps->names.names[i] && (glob_names(steps->names.names[i], name) ||
                                      glob_matches(steps->names.names[i], symbol)))
            use->matches |= 1U << i;
    steps->matched |= use->matches;
}

/* An id that the trace does not list has the empty name, and so may share a place with others. */
ALWAYS_INLINE struct name_use *use_of(struct steps *steps, struct vector *uses, uint64_t id,
                                      const char *name, const char *symbol)
{
    struct name_use *use = VECTOR_AT(*uses, struct name_use, *name ? id : 0);
    if (UNLIKELY(!use->matches))
        match_name(steps, use, name, symbol ? symbol : name);
    return use;
}

ALWAYS_INLINE void count_use(const struct stepper *stepper, struct name_use *use)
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

/* `effort` is the step's. To read it back right after it was stored would stall the processor. */
ALWAYS_INLINE void extend(struct stepper *stepper, bool belongs, uint64_t start_ns, uint64_t end_ns,
                          struct effort effort)
{
    if (start_ns > stepper->pause_ns)
        return;
    if (belongs)
        stepper->likely_end_ns = GREATER(stepper->likely_end_ns, end_ns);
    if (start_ns > stepper->likely_end_ns)
        return;
    stepper->likely_effort = effort;
    stepper->likely_device_end_ns = stepper->device_end_ns;
}

/* For a call that one of the names may stand for. Returns those that do. */
static unsigned match_call(struct steps *steps, struct stepper *stepper,
                           const struct operation *call, const struct name_use *use)
{
    uint32_t kernel = call->function->category == CATEGORY_LAUNCH ? call->kernel : 0;
    unsigned by_kernel = kernel ? use_of(steps, &stepper->kernels, kernel,
                                         trace_string(operation_trace(call), kernel), NULL)
                                      ->matches
                                : 0;
    unsigned matches =
        call->flags & FLAG_DEFERRED ? 0 : (use->matches | by_kernel) & ~MATCHES_KNOWN;
    if (matches & 1U << STEP_MARK &&
        (use->matches & 1U << STEP_MARK || !(call->marks & MARK_REPEATS)))
        begin_step(steps, stepper, call->start_ns, 0);
    if (matches)
        note_points(stepper, matches, false, call->start_ns, operation_end_ns(call));
    for (uint32_t i = 0; matches && i < call->span_count; i++)
        note_points(stepper, matches, true, call->spans[i].start_ns,
                    call->spans[i].start_ns + call->spans[i].duration_ns);
    return matches;
}

/* The first launch that is past the loop ends its last step. */
ALWAYS_INLINE void follow_loop(struct steps *steps, struct stepper *stepper,
                               const struct operation *call, enum beat beat)
{
    const struct traced_process *process = call->thread->process;
    uint64_t own_ns = call->start_ns - process->offset_ns;
    if (follower_see(&stepper->follower, &process->loop, call, beat, own_ns))
        begin_step(steps, stepper, call->start_ns, 0);
    else if (beat == BEAT_LAUNCH && own_ns > process->loop.last_ns)
        end_step(steps, stepper, NOT_KNOWN);
}

ALWAYS_INLINE void note_last_wait(struct stepper *stepper, const struct operation *call,
                                  enum beat beat)
{
    if (beat == BEAT_LAUNCH && stepper->is_open) {
        stepper->is_ahead = true;
        stepper->last_wait = (struct period){0};
    } else if (!beat && stepper->is_ahead) {
        stepper->is_ahead = false;
        stepper->last_wait = (struct period){.start_ns = NOT_KNOWN};
    } else if (beat == BEAT_READ && stepper->is_ahead) {
        if (call->duration_ns > stepper->last_wait.on_ns)
            stepper->last_wait =
                (struct period){call->start_ns, operation_end_ns(call), call->duration_ns};
        stepper->is_ahead = call->function->category != CATEGORY_SYNC;
    }
}

/* Other calls, and more time than a step takes, lie between the step so far and this call. */
ALWAYS_INLINE bool is_astray(const struct stepper *stepper, const struct operation *call)
{
    return stepper->step.effort.calls > stepper->likely_effort.calls + 1 &&
           stepper->likely_end_ns &&
           between(stepper->likely_end_ns, call->start_ns) > stepper->usual_ns;
}

ALWAYS_INLINE bool see_call(void *state, const struct operation *call)
{
    struct steps *steps = state;
    struct stepper *stepper = &steps->steppers[call->thread->process->number];
    struct name_use *use = use_of(steps, &stepper->functions, call->function->id,
                                  call->function->name, call->function->symbol);
    unsigned matches = steps->has_names ? match_call(steps, stepper, call, use) : 0;
    enum beat beat = beat_of(call);
    if (beat && call->thread->process->loop.marker.kind)
        follow_loop(steps, stepper, call, beat);
    if (beat || call->function->traits & TRAIT_CALLS_BACK)
        note_last_wait(stepper, call, beat);
    if (!stepper->is_open)
        return true;
    struct effort effort = stepper->step.effort;
    effort_add(&effort, operation_effort(call));
    stepper->step.effort = effort;
    count_use(stepper, use);

    enum category category = call->function->category;
    bool is_work = category == CATEGORY_COLLECTIVE ||
                   (category >= CATEGORY_LAUNCH && category <= CATEGORY_MEMSET);
    bool is_wait = category == CATEGORY_SYNC;
    bool belongs =
        (use->count <= use->before && (is_work || is_wait || !is_astray(stepper, call))) ||
        flags_say_running(call->flags) || matches || (is_work && !stepper->was_busy) ||
        (category == CATEGORY_LAUNCH && use->before) ||
        (is_wait && stepper->owes_wait && (use->before || !stepper->was_busy));
    stepper->owes_wait = is_work ? belongs : stepper->owes_wait && !is_wait;
    stepper->has_launch |= category == CATEGORY_LAUNCH;
    for (uint32_t i = 0; i < call->span_count; i++)
        stepper->device_end_ns =
            GREATER(stepper->device_end_ns, call->spans[i].start_ns + call->spans[i].duration_ns);
    extend(stepper, belongs, call->start_ns, operation_end_ns(call), effort);
    return true;
}

static void note_annotation(struct steps *steps, const struct annotation *annotation)
{
    struct stepper *stepper = &steps->steppers[annotation->trace_number];
    bool takes_records =
        !steps->names.names[STEP_MARK] && !stepper->step.process->loop.voids_executions;
    if (annotation->kind == ANNOTATION_STEP && takes_records)
        begin_step(steps, stepper, annotation->start_ns, annotation->number);
    if (annotation->kind == ANNOTATION_STEP_END && takes_records)
        end_step(steps, stepper, annotation->step ? annotation->start_ns : NOT_KNOWN);
    if (annotation->kind >= ANNOTATION_STRAY_END && annotation->kind <= ANNOTATION_STEP_END)
        return;
    bool is_model = annotation_is_model(annotation);
    struct name_use *use =
        use_of(steps, is_model ? &stepper->kernels : &stepper->labels,
               is_model ? annotation->model : annotation->label, annotation_name(annotation), NULL);
    if (use->matches & 1U << STEP_MARK && annotation->kind != ANNOTATION_MODEL_LOAD)
        begin_step(steps, stepper, annotation->start_ns, 0);
    if (!stepper->is_open)
        return;
    count_use(stepper, use);
    note_points(stepper, use->matches, false, annotation->start_ns, annotation->end_ns);
    extend(stepper, use->matches & ~MATCHES_KNOWN || use->before || stepper->ordinal == 1,
           annotation->start_ns, annotation->end_ns, stepper->step.effort);
}

ALWAYS_INLINE bool see_event(void *steps, const struct scope_event *event)
{
    if (event->change != SCOPE_CLOSES)
        note_annotation(steps, &event->annotation);
    return true;
}

void steps_see(struct steps *steps, const struct batch *batch)
{
    batch_each(batch, steps, see_call, see_event);
}

bool steps_see_call(struct steps *steps, const struct operation *operation)
{
    const struct stepper *stepper = &steps->steppers[operation->thread->process->number];
    uint32_t before = stepper->ordinal;
    see_call(steps, operation);
    return stepper->ordinal != before;
}

bool steps_see_event(struct steps *steps, const struct scope_event *event)
{
    const struct stepper *stepper = &steps->steppers[event->annotation.trace_number];
    uint32_t before = stepper->ordinal;
    see_event(steps, event);
    return stepper->ordinal != before;
}

struct period steps_last_wait(const struct steps *steps, uint32_t process)
{
    return steps->steppers[process].last_wait;
}

bool steps_are_past(const struct steps *steps, uint64_t time_ns)
{
    for (size_t i = 0; i < steps->part->traces.count; i++)
        if (steps->steppers[i].is_open && steps->steppers[i].step.start_ns <= time_ns)
            return false;
    return true;
}

void steps_close(struct steps *steps)
{
    for (struct stepper *each = steps->steppers; each < steps->steppers + steps->part->traces.count;
         each++) {
        /* Where the room ran out, the last step that has a row would take in later ones. */
        const struct trace *trace = each->step.process->trace;
        if (trace->process.keep == KEEP_LAST || !annotations_dropped(trace))
            end_step(steps, each, NOT_KNOWN);
        vector_free(&each->functions);
        vector_free(&each->kernels);
        vector_free(&each->labels);
    }
    free(steps->steppers);
}
