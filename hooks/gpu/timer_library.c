/* Finds the real functions that the timer calls, once for each function that it has steps for. */
#include "hooks/gpu/timer_state.h"

#define LIBRARY_LIMIT 64
#define ELSEWHERE 1

const struct event_api *const event_apis[VENDOR_COUNT] = {[VENDOR_NVIDIA] = &cuda_driver_events,
                                                          [VENDOR_AMD] = &hip_events,
                                                          [VENDOR_HUAWEI] = &ascend_events};

static struct handle_map served; /* a real function: {its library, or ELSEWHERE} */
static const struct library *_Atomic latest[VENDOR_COUNT];

static struct library libraries[LIBRARY_LIMIT]; /* a free one has no functions */

static struct library *library_with(uintptr_t record)
{
    for (struct library *library = libraries; library < libraries + LIBRARY_LIMIT; library++)
        if (library->calls[EVENT_RECORD] == record)
            return library;
    return NULL;
}

/* Threads that find one library at the same time get the same entry. */
static uint64_t add_library(const struct library *found)
{
    if (!tables_lock())
        return 0;
    struct library *library = library_with(found->calls[EVENT_RECORD]);
    if (!library && (library = library_with(0)))
        *library = *found;
    tables_unlock();
    return (uintptr_t)library;
}

static bool is_served_by(struct handle_value value, uint64_t library)
{
    return value.first == library || value.first == ELSEWHERE;
}

void timer_forget_libraries(uintptr_t start, uintptr_t end)
{
    for (struct library *library = libraries; library < libraries + LIBRARY_LIMIT; library++) {
        if (!library_lies_in(library, start, end))
            continue;
        atomic_compare_exchange_strong(&latest[library->runtime->vendor],
                                       &(const struct library *){library}, NULL);
        handle_map_forget_if(&served, is_served_by, (uintptr_t)library);
        SHARED_STORE(library->calls[EVENT_RECORD], 0);
    }
}

static COLD uint64_t find_library(const struct invocation *invocation,
                                  const struct runtime *runtime)
{
    struct library found = {event_apis[runtime->vendor], runtime, {0}};
    for (size_t i = 0; i < EVENT_CALL_COUNT; i++) {
        const char *name = found.api->names[i];
        found.calls[i] = name ? invocation->linker->sibling(invocation->real, name) : 0;
        if (!found.calls[i] && name && i <= EVENT_QUERY)
            return ELSEWHERE;
    }
    uint64_t library = add_library(&found);
    atomic_store(&latest[runtime->vendor], (const struct library *)library);
    return library ? library : ELSEWHERE;
}

const struct library *timer_library(const struct invocation *invocation,
                                    const struct function *function)
{
    uint64_t library = handle_map_first(&served, invocation->real);
    if (UNLIKELY(!library)) {
        library = find_library(invocation, function->runtime);
        handle_map_create(&served, invocation->real, (struct handle_value){library, 0});
    }
    return library == ELSEWHERE ? atomic_load(&latest[function->runtime->vendor])
                                : (const struct library *)library;
}

DECODER(timer_bind)
{
    timer_library(invocation, function);
}

bool timer_is_loaded(const struct library *library, const struct linker *linker)
{
    uintptr_t record = library->calls[EVENT_RECORD];
    return linker->sibling(record, library->api->names[EVENT_RECORD]) == record;
}
