/* Cuts the stream into each process's steps. See docs/steps-and-ranges.md. */
#pragma once

#include "tools/input/inputs.h"
#include "tools/stream/analysis.h"

enum { STEP_MARK, STEP_FORWARD, STEP_BACKWARD, STEP_NAME_COUNT };

/* Each names ranges, marks, operators, kernels or functions, or is null. */
struct step_names {
    const char *names[STEP_NAME_COUNT];
};

/* A time that is not known is NOT_KNOWN. */
struct step {
    const struct traced_process *process;
    uint64_t number;
    uint64_t start_ns;    /* on the host, */
    uint64_t host_end_ns; /* as is this */
    uint64_t done_ns;     /* the same, or when its work ended if that is later */
    uint64_t duration_ns; /* until then, from when it had started and the step before was done */
    struct effort effort;
    uint64_t gap_ns;
    uint64_t forward_backward_ns;
    uint64_t tail_ns;
};

/* Each process's steps come in order, and each when it is over. */
typedef void step_function(void *context, const struct step *step);

struct steps {
    const struct part *part;
    struct step_names names;
    bool has_names;
    unsigned matched; /* a bit for each name that something had */
    step_function *take;
    void *context;
    struct stepper *steppers; /* for each trace */
};

#define STEPS_NEED (NEEDS_EFFORT | NEEDS_SCOPES)

/* Without a mark among the names, steps come from a process's loop, or else from the records. */
void steps_open(struct steps *steps, const struct part *part, struct step_names names,
                step_function *take, void *context);

/* Either whole batches, or all that is in them one by one: true if a step begins there. */
void steps_see(struct steps *steps, const struct batch *batch);
bool steps_see_call(struct steps *steps, const struct operation *operation);
bool steps_see_event(struct steps *steps, const struct scope_event *event);

/* Whether all that had begun by then have been given out. */
bool steps_are_past(const struct steps *steps, uint64_t time_ns);

/*
 * After the last launch in a process's steps: the first wait, or a longer download before it. Its
 * start is NOT_KNOWN if the program asked to be called back, and so may wait outside any call.
 */
struct period steps_last_wait(const struct steps *steps, uint32_t process);

/* Gives out the last steps. */
void steps_close(struct steps *steps);
