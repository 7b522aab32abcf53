/*
 * What a program says about itself: ranges, marks, steps, models and operators. They have rings of
 * their own and are kept as calls are, with a kind in place of the function and these work words.
 */
#pragma once

#include "buffer/call.h"

/* Part of the trace format. Those that are scopes nest on their thread, and can be left open. */
enum annotation_kind {
    ANNOTATION_RANGE = 1,       /* a scope */
    ANNOTATION_MARK,            /* an instant */
    ANNOTATION_BEGUN,           /* the instant at which a range began that any thread may end */
    ANNOTATION_ENDED,           /* that range, whole, with the same start and number */
    ANNOTATION_STRAY_END,       /* an instant: a pop or an end that had no range */
    ANNOTATION_STEP,            /* the instant at which the step with this number began */
    ANNOTATION_EXECUTION_STEP,  /* the same by a model's execution; void beside other steps */
    ANNOTATION_STEP_END,        /* an instant, where the program tells it */
    ANNOTATION_MODEL_LOAD,      /* a scope */
    ANNOTATION_MODEL_EXECUTION, /* a scope */
    ANNOTATION_OPERATOR,        /* a scope, or the time of the call that ran it */

    /* From here on, a range with no domain and no words, whose label is the kind less this. */
    ANNOTATION_SHORT = 16,
};

enum {
    ANNOTATION_WORD_LABEL,  /* the id of its name */
    ANNOTATION_WORD_DETAIL, /* another label: a range's domain, or an operator's description */
    ANNOTATION_WORD_MODEL,  /* the id of a string */
    ANNOTATION_WORD_NUMBER,
};
