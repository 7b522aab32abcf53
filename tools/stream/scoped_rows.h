/*
 * The calls and annotations of one or more traces as one stream of events in order of time, which
 * tells for each call the ranges and the model that it is inside.
 *
 *     for (const struct scoped_row *each; (each = scoped_rows_next(&rows));)
 *         if (each->event == SCOPED_CALL)
 *             for (const struct scope *range = each->thread->range; range; range = range->outer)
 *                 ... annotation_name(&range->annotation) ...
 *
 * A call is inside a scope if it starts in it, on the thread that began the scope. Nesting may be
 * deep, so rather than walk it for each call, count scopes as they open and close, or subtract a
 * thread's `effort` at those two events. Memory follows the threads and the open scopes.
 */
#pragma once

#include "dump/read/annotations.h"
#include "dump/read/timed_rows.h"

/* What some calls come to. */
struct effort {
    uint64_t calls;
    uint64_t bytes; /* of copies that succeeded, and of a nested copy once */
    uint64_t spans; /* operations that have a device time */
    uint64_t device_ns;
};

static inline void effort_add(struct effort *sum, struct effort more)
{
    *sum = (struct effort){sum->calls + more.calls, sum->bytes + more.bytes,
                           sum->spans + more.spans, sum->device_ns + more.device_ns};
}

static inline struct effort effort_since(struct effort now, struct effort before)
{
    return (struct effort){now.calls - before.calls, now.bytes - before.bytes,
                           now.spans - before.spans, now.device_ns - before.device_ns};
}

/* An open range or model. */
struct scope {
    struct annotation annotation;
    struct scope *outer; /* of the same sort, and begun earlier */
    struct scope *inner;
    struct scoped_thread *thread;
    void *note; /* the caller's */
};

/* A call that others may be nested in. */
struct outer_call {
    uint64_t end_ns;
    uint64_t depth; /* plus one; 0 if there has been none */
};

struct scoped_thread {
    size_t number;        /* from 0, over all traces */
    struct scope *range;  /* the innermost, or null */
    struct scope *model;  /* the same; only those that the program has named */
    struct effort effort; /* of its calls so far */
    struct outer_call copy;
    struct outer_call launch;
};

enum scoped_event {
    SCOPED_CALL,
    SCOPED_OPEN, /* of a range or a model */
    SCOPED_CLOSE,
    SCOPED_OTHER, /* any other annotation, at its start */
};

struct scoped_row {
    enum scoped_event event;
    struct scoped_thread *thread;

    const struct timed_row *timed;
    struct effort effort; /* the call's own */
    bool is_handed_on;    /* it launches a kernel for an outer call, which has named it too */

    const struct annotation *annotation;
    struct scope *scope; /* if it opens or closes */
};

struct scoped_rows {
    struct timed_rows calls;
    struct annotations annotations;
    const struct timed_row *call; /* the next of each */
    const struct annotation *annotation;
    struct vector ends; /* a heap of {end in ns, struct scope *} */
    struct scope *spare;
    struct map threads;
    struct scoped_thread *last_thread;
    uint64_t last_key;
    struct scoped_row row;
};

/* As rows_open(), rows_next() and rows_close(). Every scope that opens also closes. */
void scoped_rows_open(struct scoped_rows *rows, const struct trace *traces, size_t count,
                      progress_function *progress);
const struct scoped_row *scoped_rows_next(struct scoped_rows *rows);
int scoped_rows_close(struct scoped_rows *rows);

/* Returns whether the row is nested in `outer`. If it is not, it takes its place. */
bool outer_call_holds(struct outer_call *outer, const struct row *row);
