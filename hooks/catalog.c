/* Turns the runtimes' rows into one table, and keeps what all runtimes count together. */
#include "hooks/hook.h"

#include "hooks/runtimes.def"
#include "hooks/timing/timing.h"

const struct runtime *const runtimes[] = {
    &opencl_runtime,     &cuda_driver_runtime, &cuda_runtime, &hip_runtime,
    &level_zero_runtime, &ascend_runtime,      &cm_runtime,   &nccl_runtime,
    &roctx_runtime,      &cupti_runtime,       NULL};

#define FUNCTION(symbol, count, status_from, stream_at, ...)                                       \
    case __COUNTER__:                                                                              \
        return (struct function){.name = #symbol,                                                  \
                                 .runtime = &RUNTIME,                                              \
                                 .arguments = (count),                                             \
                                 .status = (status_from),                                          \
                                 .stream = (stream_at),                                            \
                                 .category = CATEGORY_##__VA_ARGS__};
#define VERSIONED(symbol, symbol_version, ...)                                                     \
    FUNCTION(symbol, __VA_ARGS__, .version = #symbol_version)

#define UNKNOWN ARGUMENTS_UNKNOWN
#define RETURNED STATUS_RETURNED
#define POINTER STATUS_POINTER
#define NONE STATUS_NONE
#define DEFAULT STREAM_DEFAULT
#define DEVICE STREAM_NONE_BUT_DEVICE

/* clang-format off */
#define GIVEN(at) {PASSED_GIVEN, at}
#define POINTED_AT(at) {PASSED_POINTED_AT, at}
#define LISTED(at) {PASSED_LISTED, at}
#define WRITTEN(at) {PASSED_WRITTEN, at}
#define RESULT {PASSED_RESULT, 0}
/* clang-format on */

struct function catalog[CATALOG_LIMIT];
size_t catalog_size;

/* Code, since as constants the rows' pointers would have the loader copy 70 pages in every process.
 */
static struct function row_at(size_t index)
{
    switch (index) {
#include "hooks/runtimes.def"
    }
    return (struct function){0};
}

void catalog_fill(void)
{
    while ((catalog[catalog_size] = row_at(catalog_size)).name)
        catalog_size++;
}

_Static_assert(__COUNTER__ < CATALOG_LIMIT, "raise CATALOG_LIMIT");

enum role function_role(const struct function *function)
{
    static const uint8_t by_category[CATEGORY_COUNT] = {
        [CATEGORY_LAUNCH] = ROLE_LAUNCH,     [CATEGORY_MEMCPY] = ROLE_COPY,
        [CATEGORY_MEMSET] = ROLE_OTHER_WORK, [CATEGORY_COLLECTIVE] = ROLE_OTHER_WORK,
        [CATEGORY_SYNC] = ROLE_WAIT,         [CATEGORY_BUILD] = ROLE_BUILD};
    return function->role ? function->role : by_category[function->category];
}

unsigned function_traits(const struct function *function)
{
    bool is_work = timing_is_wanted(function) || function->category == CATEGORY_COLLECTIVE;
    bool has_timer = function->runtime->timer || function->runtime->is_timed_below;
    unsigned timed =
        TRAIT_CAN_BE_TIMED | (function->runtime->times_by_events ? TRAIT_TIMED_BY_EVENTS : 0U);
    return function->traits | (is_work && has_timer && !function->is_never_timed ? timed : 0U);
}

_Atomic uint64_t hook_contexts;
_Atomic uint64_t hook_captures;

uint64_t hook_new_stream(uint64_t device)
{
    static _Atomic uint64_t streams;
    uint64_t number = atomic_fetch_add_explicit(&streams, 1, memory_order_relaxed) + 1;
    return place_bits(FIELD_STREAM, number) | place_bits(FIELD_DEVICE, device);
}
