/*
 * Where everything slow happens, out of the host's sight: on a stack of our own, with signals
 * blocked and cancellation off. errno, the vector registers and the floating-point state are put
 * back afterwards.
 */
#pragma once

#include "buffer/pages.h"

/* The work always runs, and never on the host's stack. It has 256 KiB. */
void slow_path_run(void (*work)(void *argument), void *argument);

/* From the slow path, for work that may need `size` bytes of stack. False if there is no memory. */
bool slow_path_run_deep(void (*work)(void *argument), void *argument, size_t size);

bool slow_path_is_current(void);

/* An empty vector that lasts until `work` returns, and keeps its memory for the next. */
struct vector *slow_path_scratch(void);

/*
 * A fork waits for the work between these two, so that the child inherits neither our descriptors
 * nor the dynamic loader's lock. Work on the slow path is inside already.
 */
void fork_gate_enter(void);
void fork_gate_leave(void);

/* Before a fork, and after it in the parent and in the child. */
void fork_gate_close(void);
void fork_gate_open(void);
void fork_gate_reset(void);
