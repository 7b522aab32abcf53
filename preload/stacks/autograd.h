/*
 * PyTorch runs a backward pass on threads of its own, while the thread that asked for it waits in
 * no call of a runtime. Two of its functions tell which threads those are, and whom they work for.
 */
#pragma once

#include "buffer/names.h"
#include "hooks/hook.h"

enum { AUTOGRAD_NONE, AUTOGRAD_ASKS, AUTOGRAD_WORKS };

extern HIDDEN THREAD_LOCAL uint8_t autograd_part;

/* The row for one of the two, by its symbol; or null. */
const struct function *autograd_row(const char *name);

/* For a call on a thread with a part: the stack of the `backward()` that it works for, or null. */
const struct name *autograd_note_call(void);
