/* Where one build of CPython keeps its frames and code. The offsets hold on both architectures. */
#pragma once

#include "buffer/base.h"

#define PYTHON_OLDEST_MINOR 9
#define PYTHON_NEWEST_MINOR 14

/* No offset in a frame reaches past this. */
#define PYTHON_FRAME_SIZE 112

struct python_layout {
    uint16_t minor;
    uint16_t header; /* the size of what every object begins with; its type is the last word */

    /* In a thread's state. In 3.11 and 3.12 the top frame is a member of the record of a C call. */
    uint16_t thread_id;
    uint16_t top;
    uint16_t c_call;

    /* In a frame. */
    uint16_t previous;
    uint16_t code;
    uint16_t instruction; /* a pointer; before 3.11, an int */
    uint16_t owner;       /* from 3.11 */
    uint16_t copy_index;  /* in 3.14t, where each thread may run its own copy of the bytecode */

    /* In a code object. */
    uint16_t file;
    uint16_t name;
    uint16_t line_table;
    uint16_t first_line;
    uint16_t bytecode; /* from 3.11 */
    uint16_t copies;
};

/*
 * From 3.13, `runtime` is the interpreter's _PyRuntime, which begins with its own table of offsets.
 * False if the version is not known.
 */
bool python_layout_find(struct python_layout *layout, unsigned minor, const void *runtime);
