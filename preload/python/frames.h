/* Reads CPython's frames, for the library from inside a process and for the sampler from outside.
 */
#pragma once

#include "dump/base/out.h"
#include "preload/python/layout.h"

/* A stack has only so many of Python's innermost frames. */
#define PYTHON_DEPTH 128

/* An interpreter's memory. */
struct python_memory {
    const struct python_layout *layout;
    bool (*read)(const struct python_memory *memory, void *to, uintptr_t from, size_t size);
};

struct python_frame {
    uintptr_t previous;
    uintptr_t code;
    uint64_t instruction;
    uint32_t copy_index;
    bool is_shim;  /* it runs no code of the program's, and lies on the C stack */
    bool is_entry; /* before 3.12: it was called from C */
};

ALWAYS_INLINE uintptr_t python_word(const void *object, size_t offset)
{
    return SHARED_LOAD(*(const uintptr_t *)(const void *)((const char *)object + offset));
}

/* What tells one line from another, without a look at the code object. */
ALWAYS_INLINE struct python_frame python_frame_place(const struct python_layout *layout,
                                                     const void *bytes)
{
    /* From 3.14 the lowest bits of a reference tell how it is counted. */
    return (struct python_frame){.previous = python_word(bytes, layout->previous),
                                 python_word(bytes, layout->code) & ~(uintptr_t)3,
                                 python_word(bytes, layout->instruction) &
                                     (layout->bytecode ? UINT64_MAX : UINT32_MAX)};
}

/* The innermost frame of the thread with this state, or 0. */
uintptr_t python_top_frame(const struct python_memory *memory, uintptr_t state);

bool python_frame_read(const struct python_memory *memory, uintptr_t address,
                       struct python_frame *frame);

/* The type of a frame's code object; or 0 if that is none, as when the layout is wrong. */
uintptr_t python_code_type(const struct python_memory *memory, const struct python_frame *frame);

/* These two write UTF-8, or a path's own bytes. */
bool python_frame_file(const struct python_memory *memory, const struct python_frame *frame,
                       struct out *file);
bool python_frame_function(const struct python_memory *memory, const struct python_frame *frame,
                           struct out *function);

/* 0 if it has none, as when the frame has not begun. */
uint32_t python_frame_line(const struct python_memory *memory, const struct python_frame *frame);
