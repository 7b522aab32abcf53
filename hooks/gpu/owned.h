/*
 * The device memory that the host owns, by address or handle. The call that gains it and the one
 * that loses it each get a flag, its bytes and its device. CUDA's is counted at the driver alone.
 */
#pragma once

#include "hooks/hook.h"

/* In place of a context's number: only its own free ends this memory. */
#define CONTEXT_NONE 0x10000

/* After a call that has its bytes. Nothing is gained on NO_DEVICE, which stands for the host too.
 */
void owned_gain_on(struct call *call, const struct function *function, uint64_t key,
                   uint64_t device, uint64_t context);

/* The same on the call's device, in the thread's context. */
void owned_gain(struct call *call, const struct function *function, uint64_t key);

/* Before a call that drops a reference: afterwards another thread may have the same key. */
void owned_lose(struct call *call, const struct function *function, uint64_t key);

/* After a call that ended a context. A primary one has the number 0. */
void owned_lose_context(struct call *call, const struct function *function, uint64_t device,
                        uint64_t context);

/* Physical memory lasts until its handle is released and its last mapping is gone. */
DECODER(gpu_physical_retained); /* after; the handle is written through the first argument */
DECODER(gpu_physical_release);  /* before; at: handle */
DECODER(gpu_unmap);             /* before; at: address, size or 0 for one mapping */
void owned_map(uint64_t address, uint64_t physical);
