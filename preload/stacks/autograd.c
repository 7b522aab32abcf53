/* The host's vector registers are live here. */
#include "preload/stacks/autograd.h"

#include "preload/session/recorder.h"
#include "preload/stacks/stacks.h"

#define ENGINE "_ZN5torch8autograd6Engine"

/* No address has these bits. */
#define ONE_ASKER ((uint64_t)1 << 52)

THREAD_LOCAL uint8_t autograd_part;

/* The sum of their stacks' addresses, plus ONE_ASKER each, for threads that may still be waiting.
 */
static _Atomic uint64_t askers;
static THREAD_LOCAL uint64_t own_share;
static const struct name *_Atomic latest;

/* Only its next call shows that a thread's pass is over. */
static void withdraw(void)
{
    atomic_fetch_sub(&askers, own_share);
    own_share = 0;
    autograd_part = AUTOGRAD_NONE;
}

static void before_pass(struct invocation *invocation, const struct function *function)
{
    if (autograd_part == AUTOGRAD_WORKS)
        return;
    withdraw();
    const struct name *stack = thread_recorder ? stacks_name_script() : NULL;
    atomic_store(&latest, stack);
    own_share = ONE_ASKER + (uintptr_t)stack;
    atomic_fetch_add(&askers, own_share);
    autograd_part = AUTOGRAD_ASKS;
}

static void before_thread(struct invocation *invocation, const struct function *function)
{
    autograd_part = AUTOGRAD_WORKS;
}

const struct name *autograd_note_call(void)
{
    if (autograd_part == AUTOGRAD_ASKS) {
        withdraw();
        return NULL;
    }
    /* A waiting thread runs the CPU's part of its pass, which may make calls. */
    uint64_t sum = atomic_load(&askers);
    const struct name *last = atomic_load(&latest);
    uint64_t count = sum / ONE_ASKER;
    return count == 1                                   ? (const struct name *)(sum % ONE_ASKER)
           : sum % ONE_ASKER == count * (uintptr_t)last ? last
                                                        : NULL;
}

const struct function *autograd_row(const char *name)
{
    static const struct runtime no_runtime;
    static const struct function rows[] = {
        {ENGINE "7executeE", .runtime = &no_runtime, .arguments = ARGUMENTS_UNKNOWN,
         .status = STATUS_NONE, .is_unrecorded = true, .before = before_pass},
        {ENGINE "11thread_initE", .runtime = &no_runtime, .arguments = ARGUMENTS_UNKNOWN,
         .status = STATUS_NONE, .is_unrecorded = true, .before = before_thread},
    };
    if (name[0] != '_' || strncmp(name, ENGINE, strlen(ENGINE)) != 0 || !interpreter_is_present())
        return NULL;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (strncmp(name, rows[i].name, strlen(rows[i].name)) == 0)
            return &rows[i];
    return NULL;
}
