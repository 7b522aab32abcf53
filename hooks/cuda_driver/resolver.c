/* Describes the driver, and wraps the pointers that cuGetProcAddress hands out. */
#include <string.h>

#include "buffer/names.h"
#include "hooks/cuda_driver/decoders.h"
#include "hooks/gpu/timer.h"

static const char *const libraries[] = {"libcuda[-.]*", NULL};

const struct runtime cuda_driver_runtime = {
    .api = "cuda_driver",
    .libraries = libraries,
    .landmarks = {"cuInit", "cuCtxSynchronize", "cuLaunchKernel"},
    .locate = gpu_locate,
    .patterns = (const char *const[]){"cu[A-Z]*", NULL},
    .not_initialized = CUDA_NOT_INITIALIZED,
    .deferred_word = "captured",
    .defer = gpu_node_captured,
    .not_ready = CUDA_NOT_READY,
    .timer = &gpu_timer,
    .timer_measures_itself = true,
    .times_by_events = true,
    .vendor = VENDOR_NVIDIA,
};

/* The driver's own rule: the newest form that the release has, per thread if there is one. */
static const struct function *form_of(const char *name, int release, bool wants_per_thread)
{
    const struct function *newest[2] = {NULL, NULL};
    for (const struct function *row = catalog; row < catalog + catalog_size; row++) {
        if (row->runtime != &cuda_driver_runtime || row->since > release ||
            strcmp(row->label ? row->label : row->name, name) != 0)
            continue;
        const struct function **best = &newest[row->is_per_thread];
        if (!*best || row->since > (*best)->since)
            *best = row;
    }
    return wants_per_thread && newest[true] ? newest[true] : newest[false];
}

/* A later release may have changed the arguments, but then it has changed the pointer too. */
static bool is_as_in_table(const struct invocation *invocation, uintptr_t answer)
{
    typedef int resolver(const char *name, uintptr_t *answer, int release, uint64_t flags,
                         int *status);
    uintptr_t known = 0;
    int status = 0;
    return ((resolver *)invocation->real)(argument_pointer(invocation, 1), &known,
                                          CUDA_TABLE_RELEASE, argument(invocation, 4),
                                          &status) == 0 &&
           known == answer;
}

DECODER(cuda_driver_resolved)
{
    const char *name = argument_pointer(invocation, 1);
    uintptr_t *answer = (uintptr_t *)argument(invocation, 2);
    if (!name || !*name || !answer || !*answer)
        return;
    int release = (int)argument(invocation, 3);
    const struct function *row =
        form_of(name, release, argument(invocation, 4) & CUDA_RESOLVE_PER_THREAD);
    if (row && release > CUDA_TABLE_RELEASE && !is_as_in_table(invocation, *answer)) {
        if (row->after == cuda_driver_resolved)
            names_add(NAME_UNSEEN, CATEGORY_OTHER,
                      "calls through pointers from a newer form of cuGetProcAddress");
        row = NULL;
    }
    *answer = invocation->linker->wrap_as(function->runtime, row, name, *answer);
}
