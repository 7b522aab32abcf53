/*
 * What a process tells `acceltap run` about its interpreter, in a section of the library. The
 * sampler copies it from outside at any instant, and trusts nothing that it points to.
 */
#pragma once

#include "preload/python/layout.h"

#define PYTHON_DIRECTORY_SECTION ".acceltap.python"

/* Goes up with any change to these structures. */
#define PYTHON_DIRECTORY_MAGIC 0x3179707061746361

#define PYTHON_THREADS_LISTED 256

/* Only the thread itself writes its entry. */
struct python_thread {
    uint64_t state; /* the interpreter's, or 0 */
    uint64_t self;  /* its pthread_t, which a state that is still its own holds too */
    uint64_t tid;
    uint64_t ring; /* of its calls, or 0 before the first */
};

struct python_directory {
    uint64_t magic;
    uint64_t trace_id; /* or 0 */
    uint64_t count;
    struct python_layout layout;
    struct python_thread threads[PYTHON_THREADS_LISTED]; /* the main thread, then by ring */
};
