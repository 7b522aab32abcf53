/*
 * Asks libunwind how to get from a frame to its caller's. The answer depends only on the return
 * address, so it is asked once for each, and libunwind never sees the host's stack.
 */
#pragma once

#include "preload/loader/modules.h"

enum step_form {
    STEP_NONE,    /* the stack ends here, or cannot be followed */
    STEP_USUAL,   /* the caller's stack pointer is a register plus `sp_offset` */
    STEP_ALIGNED, /* it is stored at that address, and `fp_offset` counts from the frame pointer */
};

/* Where the caller's registers are. Its pc and frame pointer lie at offsets from its own sp. */
struct unwind_step {
    int32_t sp_offset;
    int32_t pc_offset;
    int32_t fp_offset;
    uint8_t form;
    bool is_from_fp; /* the register is the frame pointer, not the stack pointer */
    bool saves_fp;
};

/* As the library loads. Returns null, or why there is no libunwind to be had. */
const char *unwinder_open(char *const *environment);

/* For a return address in the module. Call it inside modules_visit(). */
struct unwind_step unwinder_step(const struct module *module, uintptr_t pc);
