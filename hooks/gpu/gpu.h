/*
 * What CUDA, HIP and Ascend have in common: a current device for each thread, streams that can be
 * captured into graphs, kernels found in modules, and copies between plain pointers.
 * The comment on a decoder lists the arguments that a row must give in `at`.
 */
#pragma once

#include "hooks/allocations.h"
#include "hooks/captures.h"
#include "hooks/family_map.h"
#include "hooks/gpu/current.h"
#include "hooks/gpu/models.h"
#include "hooks/gpu/owned.h"
#include "hooks/hook.h"

/* Shared by all the layers of one vendor, which use the same handles. */
struct vendor {
    struct handle_map streams;    /* {hook_new_stream()} */
    struct handle_map contexts;   /* {device, the number of a created one, or a mark or 0} */
    struct family_map kernels;    /* {the id of its name, the module that it dies with} */
    struct family_map registered; /* a kernel's function on the host: {its name, its binary} */
    struct captures captures;
    struct family_map models;      /* {the id of its name, its serial number} */
    struct family_map nodes;       /* of graphs: {its list, the graph that it ends with} */
    struct handle_map executables; /* see graph_executables.c */
    _Atomic uint64_t counted[4];   /* a bit for each device whose primary context is counted */
    _Atomic uint64_t retained[4];  /* and for each where we have seen that context's handle */
    _Atomic uint64_t described[4]; /* and for each that the trace describes */
};

extern HIDDEN struct vendor vendors[VENDOR_COUNT];

static inline struct vendor *vendor_of(const struct function *function)
{
    return &vendors[function->runtime->vendor];
}

/* identity.c */

/*
 * Calls a query of the library that serves this call, unrecorded. It is true if the library has the
 * query and that succeeded. Only for `after` decoders, and too slow for every call.
 */
bool gpu_ask(const struct invocation *invocation, const char *query, void *answer, uint64_t second,
             uint64_t third);

/* After a call that succeeded on this device: describes it, the first time. */
void gpu_identify(const struct invocation *invocation, const struct function *function,
                  uint64_t device);

/* devices.c */

/* For a set of four words. Returns whether the device was new to it. */
bool gpu_set_add(_Atomic uint64_t *set, uint64_t device);

/* For a runtime that hides its contexts: a call has shown that the thread's device has one. */
DECODER(gpu_device_used); /* after */

DECODER(gpu_device_set);       /* after; at: the device */
DECODER(gpu_device_reset);     /* after; at: the device, or 0 for the thread's */
DECODER(gpu_device_told);      /* after; at: where it was written */
DECODER(gpu_context_created);  /* after; at: where it was written, device. It becomes current. */
DECODER(gpu_context_retained); /* after; the same for a primary context, which does not */
DECODER(gpu_context_set);      /* after; at: context */
DECODER(gpu_context_told);     /* after; at: where the current one was written */
DECODER(gpu_context_pushed);   /* after; at: context */
DECODER(gpu_context_popped);   /* after */

/* profiler.c. The rows have `.after_any = true`: a runtime may refuse its own profiler. */

DECODER(gpu_profiler_started); /* after */
DECODER(gpu_profiler_stopped); /* after */

/* streams.c */

enum { HANDLE_LEGACY = 1, HANDLE_PER_THREAD = 2 };

/* For runtime->locate. */
uint64_t gpu_locate(struct call *call, const struct function *function, uint64_t handle);

/* For a decoder that finds the stream inside a structure. */
void gpu_set_stream(struct call *call, const struct function *function, uint64_t handle);

/* A decoded call's stream, as the runtime's plain functions take it. */
uint64_t gpu_stream_handle(const struct invocation *invocation, const struct function *function);

/* Whether a stream's number is that of the legacy stream, or of the thread's own. */
bool gpu_is_default_stream(uint8_t vendor, uint64_t number);

DECODER(gpu_stream_created);   /* after; at: where it was written */
DECODER(gpu_stream_destroyed); /* after; the row's stream */
DECODER(gpu_capture_begun);    /* after; the row's stream */
DECODER(gpu_capture_end); /* before; the row's stream. The capture ends even if the call fails. */
DECODER(gpu_event_recorded); /* after; the row's stream; at: event */
DECODER(gpu_event_awaited);  /* after; the row's stream; at: event */

/* kernels.c and launches.c */

/* After a call that has written a kernel's handle, with `at` as for gpu_kernel_found(). */
void gpu_kernel_keep(const struct invocation *invocation, const struct function *function,
                     uint64_t module);

DECODER(gpu_kernel_found);   /* after; at: where it was written, module, name */
DECODER(gpu_kernel_aliased); /* after; at: where the new handle was written, the old one */
DECODER(gpu_module_unload);  /* before; at: module, or 0 when any module may be gone */

DECODER(gpu_kernel_registered);   /* before; at: the host's function, name, binary */
DECODER(gpu_binary_unregistered); /* before; at: binary */

/* A launch's row has `.after_is_rare = true`, and an `after` that names a kernel not yet named. */
DECODER(gpu_launch_dim3); /* before, alone; arguments as cudaLaunchKernel's */
DECODER(gpu_launch_flat); /* before, alone; arguments as cuLaunchKernel's */
DECODER(gpu_launched);    /* after; at: kernel */

/* For other shapes of launch. `grid` and `block` have three numbers each; `block` may be null. */
void gpu_describe_launch(struct call *call, const struct function *function, uint64_t kernel,
                         const uint32_t *grid, const uint32_t *block);

/* After a launch: names a registered kernel at its first use. Returns whether it has a name now. */
bool gpu_name_launched(struct invocation *invocation, const struct function *function,
                       uint64_t kernel);

/* For a name that the runtime gave when asked. It is forgotten when any module is unloaded. */
void gpu_learn_launched(struct invocation *invocation, const struct function *function,
                        uint64_t kernel, const char *name);

/* memory.c */

DECODER(gpu_device_allocated); /* after; the row's bytes; at: where the pointer was written */
DECODER(gpu_host_allocated);   /* after; the same */
DECODER(gpu_pitch_allocated);  /* after; at: where the pointer and the pitch were written, height */
DECODER(gpu_range_mapped);     /* after; the row's bytes; at: address, physical memory */
DECODER(gpu_variable_found);   /* after; at: where its address and, or 0, its size were written */
DECODER(gpu_free);             /* before; at: pointer */
DECODER(gpu_host_registered);  /* after; the row's bytes; the address comes first */
DECODER(gpu_host_unregister);  /* before; at: address */
DECODER(gpu_range_imported);   /* after; for device memory whose size is not told */

/* before; at: destination and source (0 for a symbol or an array), kind or 0; for 2D width, height
 */
DECODER(gpu_copy);

DECODER(gpu_fill); /* before; at: count, the bytes of an element (no argument), height or 0 */

/* `kind` is the runtime's own. For "default", or a kind that it does not have, addresses decide. */
enum direction gpu_direction(const struct runtime *runtime, uint32_t kind, uint64_t destination,
                             uint64_t source);

#define KIND_DEFAULT 4

/* A copy that is captured does not run, so it cannot hold up its thread. */
ALWAYS_INLINE bool gpu_copy_is_async(const struct call *call, const struct function *function)
{
    return function->traits & TRAIT_ASYNC && !call_is(call, FLAG_DEFERRED);
}

/* Sets a copy's direction, and FLAG_PAGEABLE. For `is_told`, see allocations_is_pageable(). */
ALWAYS_INLINE void gpu_describe_copy(struct call *call, const struct function *function,
                                     enum direction direction, bool is_told, uint64_t destination,
                                     uint64_t source)
{
    call_set(call, FIELD_DIRECTION, direction);
    if (gpu_copy_is_async(call, function) &&
        allocations_is_pageable(direction, is_told, destination, source))
        call_flag(call, FLAG_PAGEABLE);
}
