/* Starts and stops CUPTI, which serves one profiler at a time. The host's own comes first. */
#include <string.h>

#include "buffer/lock.h"
#include "buffer/names.h"
#include "hooks/cupti/cupti.h"
#include "hooks/digits.h"

/* The driver has some 800 functions. */
#define CALLBACK_LIMIT 2048

/* About 5 s. CUPTI itself may need the loader's lock to start, and the host's thread may hold it.
 */
#define HOSTS_PATIENCE 50000

#define GAVE_WAY "the program's own profiler took CUPTI"

static const char *const libraries[] = {"libcupti[-.]*", NULL};

const struct runtime cupti_runtime = {
    .api = "cupti",
    .libraries = libraries,
    .landmarks = {"cuptiSubscribe", "cuptiActivityEnable", "cuptiActivityGetNextRecord"}};

_Atomic enum cupti_state cupti_state;
struct cupti_api cupti;
THREAD_LOCAL bool cupti_is_calling;

static struct lock lock; /* for all changes of state, and for flushing */
static uint64_t subscriber;
static atomic_bool host_has_profiler;
static atomic_bool was_allowed;

static bool enter(uint32_t patience)
{
    bool has_lock = lock_try(&lock, patience);
    cupti_is_calling |= has_lock;
    return has_lock;
}

static void depart(void)
{
    cupti_is_calling = false;
    lock_give(&lock);
}

static void explain(const char *why)
{
    names_add(NAME_TIMING, CATEGORY_OTHER, why);
}

static void explain_number(const char *why, uint32_t number)
{
    char text[128];
    digits_put(stpcpy(text, why), number, 10, 1);
    explain(text);
}

void cupti_allow(void)
{
    if (!atomic_exchange(&was_allowed, true))
        atomic_store(&cupti_state, CUPTI_UNTRIED);
}

static bool find_functions(const struct invocation *invocation)
{
    static const char *const names[sizeof(cupti) / sizeof(uintptr_t)] = {
        "cuptiGetVersion",
        "cuptiGetTimestamp",
        "cuptiSubscribe",
        "cuptiUnsubscribe",
        "cuptiGetCallbackName",
        "cuptiEnableCallback",
        "cuptiActivityRegisterCallbacks",
        "cuptiActivityEnable",
        "cuptiActivityDisable",
        "cuptiActivityFlushAll",
        "cuptiActivityGetNextRecord"};
    int32_t release = 0;
    gpu_ask(invocation, "cuDriverGetVersion", &release, 0, 0);
    uintptr_t library = invocation->linker->open_cupti((unsigned)release / 1000);
    uintptr_t found[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!library || !(found[i] = invocation->linker->sibling(library, names[i])))
            return false;
    memcpy(&cupti, found, sizeof(cupti));
    return true;
}

/* Returns the first error. */
static int turn(bool is_on)
{
    static const uint32_t kinds[] = {CUPTI_KIND_KERNEL, CUPTI_KIND_COPY, CUPTI_KIND_PEER_COPY,
                                     CUPTI_KIND_FILL};
    int error = 0;
    for (size_t i = 0; i < COUNT_OF(kinds) && !(is_on && error); i++)
        error = (is_on ? cupti.enable : cupti.disable)(kinds[i]);
    for (uint32_t id = 1; id < CALLBACK_LIMIT && !(is_on && error); id++) {
        const char *name = NULL;
        if (!cupti.get_callback_name(CUPTI_DOMAIN_DRIVER, id, &name) && name && cupti_traces(name))
            error = cupti.enable_callback(is_on, subscriber, CUPTI_DOMAIN_DRIVER, id);
    }
    return error;
}

/* No buffer of ours may stay behind, to be returned to the host's profiler. */
static void unsubscribe(void)
{
    atomic_store(&cupti_state, CUPTI_UNWANTED);
    turn(false);
    cupti.flush(CUPTI_FORCED);
    cupti.unsubscribe(subscriber);
    subscriber = 0;
}

static bool is_known(uint32_t version)
{
    return (version >= CUPTI_FIRST_12 && version < CUPTI_PAST_12) ||
           (version >= CUPTI_FIRST_13 && version < CUPTI_PAST_13);
}

static bool open_library(const struct invocation *invocation)
{
    uint32_t version = 0;
    if (atomic_load(&host_has_profiler))
        explain(GAVE_WAY);
    else if (!cupti_calls_prepare())
        explain("there was no memory for CUPTI's records");
    else if (!find_functions(invocation))
        explain("CUPTI was not found");
    else if (cupti.get_version(&version) || !is_known(version))
        explain_number("CUPTI has the unknown version ", version);
    else
        return true;
    return false;
}

/* Subscribing comes first, since it tells whether another tool is at work. */
static void start(const struct invocation *invocation)
{
    bool is_first = !subscriber;
    int error = 0;
    if (is_first && !atomic_load(&host_has_profiler) &&
        (error = cupti.subscribe(&subscriber, cupti_on_call, NULL)))
        subscriber = 0;
    if (subscriber && is_first && !atomic_load(&host_has_profiler))
        error = cupti.register_buffers(cupti_on_request, cupti_on_return);
    if (!error && !atomic_load(&host_has_profiler) && !(error = turn(true))) {
        if (is_first)
            invocation->linker->drain_first();
        explain(SPAN_TRACER);
        atomic_store(&cupti_state, CUPTI_TRACING);
        return;
    }
    if (error && error != CUPTI_HAS_SUBSCRIBER)
        explain_number("CUPTI refused with error ", (uint32_t)error);
    else
        explain(error ? "another tool has CUPTI" : GAVE_WAY);
    atomic_store(&cupti_state, CUPTI_UNWANTED);
    if (subscriber)
        unsubscribe();
}

/* It is loaded without the lock, which a constructor that starts a profiler may be waiting for. */
void cupti_start(const struct invocation *invocation)
{
    static atomic_bool is_opening;
    bool is_first = atomic_load(&cupti_state) == CUPTI_UNTRIED;
    if (is_first && atomic_exchange(&is_opening, true))
        return;
    cupti_is_calling = true;
    if (is_first && !open_library(invocation))
        atomic_store(&cupti_state, CUPTI_UNWANTED);
    cupti_is_calling = false;
    if (!enter(is_first ? PATIENCE_AT_WAITS : 0))
        return;
    if (atomic_load(&cupti_state) == (is_first ? CUPTI_UNTRIED : CUPTI_PAUSED))
        start(invocation);
    depart();
}

void cupti_pause(void)
{
    if (!enter(0))
        return;
    if (atomic_load(&cupti_state) == CUPTI_TRACING) {
        atomic_store(&cupti_state, CUPTI_PAUSED);
        turn(false);
        cupti.flush(0);
    }
    depart();
}

void cupti_flush(void)
{
    if (!enter(0))
        return;
    if (subscriber && atomic_load(&cupti_state) != CUPTI_UNWANTED)
        cupti.flush(0);
    depart();
}

/* It is never finalized, which crashes with graphs in some releases. */
void cupti_end(void)
{
    if (!enter(PATIENCE_AT_WAITS))
        return;
    if (atomic_exchange(&cupti_state, CUPTI_UNWANTED) != CUPTI_UNWANTED && subscriber)
        cupti.flush(CUPTI_FORCED);
    depart();
}

void cupti_forget(void)
{
    lock = (struct lock){0};
    if (subscriber)
        atomic_store(&cupti_state, CUPTI_UNWANTED);
    subscriber = 0;
    atomic_store(&cupti_returned, NULL);
}

DECODER(cupti_give_way)
{
    atomic_store(&host_has_profiler, true);
    if (!enter(HOSTS_PATIENCE))
        return;
    if (subscriber) {
        explain(GAVE_WAY);
        unsubscribe();
    }
    depart();
}
