/* Enters the slow path. Until the switch the host's vector registers are live, so nothing uses
 * them. */
#include "preload/base/slow_path.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "buffer/lock.h"

/* Folding and finishing take under half. Work that needs more uses slow_path_run_deep(). */
#define STACK_SIZE (256 * KIB)
#define GUARD_SIZE PAGES_UNIT
#define SPARE_STACKS 64

/* About a fifth of a second. Both sides of the fork gate give up rather than risk a deadlock. */
#define GATE_PATIENCE 2000

/* At the top of its stack. */
struct stage {
    struct vector scratch;
};

struct job {
    void (*work)(void *argument);
    void *argument;
};

/* In assembly. */
void slow_path_switch(void (*function)(struct job *job), struct job *job, void *top,
                      bool has_xsave);

static struct stage *_Atomic spare[SPARE_STACKS];
static THREAD_LOCAL struct stage *current_stage;

/* For when no stack can be mapped, to be used in turn. It holds a whole unit of pages besides. */
static struct {
    char stack[STACK_SIZE];
    struct stage stage;
    char pages[2 * PAGES_UNIT];
} last_resort;
static atomic_bool last_resort_was_needed;

static _Atomic unsigned inside_gate;
static _Atomic uintptr_t forking_thread;

static uintptr_t this_thread(void)
{
    return (uintptr_t)&current_stage;
}

/* In pages that a fork wipes, since the thread that has it does not exist in the child. */
static atomic_bool *last_resort_is_taken(void)
{
    return (atomic_bool *)pages_round((uintptr_t)last_resort.pages);
}

void fork_gate_enter(void)
{
    for (unsigned attempt = 0;; attempt++) {
        atomic_fetch_add(&inside_gate, 1);
        uintptr_t forking = atomic_load(&forking_thread);
        if (!forking || forking == this_thread() || attempt == GATE_PATIENCE)
            return;
        atomic_fetch_sub(&inside_gate, 1);
        wait_briefly(attempt);
    }
}

void fork_gate_leave(void)
{
    atomic_fetch_sub(&inside_gate, 1);
}

void fork_gate_close(void)
{
    atomic_store(&forking_thread, this_thread());
    for (unsigned attempt = 0; attempt < GATE_PATIENCE && (int)atomic_load(&inside_gate) > 0;
         attempt++)
        wait_briefly(attempt);
}

void fork_gate_open(void)
{
    uintptr_t self = this_thread();
    atomic_compare_exchange_strong(&forking_thread, &self, 0);
}

void fork_gate_reset(void)
{
    atomic_store(&inside_gate, 0);
    atomic_store(&forking_thread, 0);
    /* Not every kernel wipes. */
    if (last_resort_was_needed && current_stage != &last_resort.stage)
        atomic_store(last_resort_is_taken(), false);
}

/* Returns its top, or null. This is pages_map() by hand: libc's wrappers may be anyone's. */
static void *stack_map(size_t size)
{
    long guard = syscall(SYS_mmap, NULL, GUARD_SIZE + size, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1L, 0L);
    if (guard == -1)
        return NULL;
    syscall(SYS_munlock, guard, GUARD_SIZE + size);
    syscall(SYS_madvise, guard, GUARD_SIZE + size, MADV_NOHUGEPAGE);
    if (syscall(SYS_mprotect, guard + GUARD_SIZE, size, PROT_READ | PROT_WRITE) == 0)
        return (void *)(guard + GUARD_SIZE + size);
    syscall(SYS_munmap, guard, GUARD_SIZE + size);
    return NULL;
}

static void stack_unmap(void *top, size_t size)
{
    syscall(SYS_munmap, (uintptr_t)top - size - GUARD_SIZE, GUARD_SIZE + size);
}

static struct stage *stage_try(void)
{
    for (size_t i = 0; i < SPARE_STACKS; i++) {
        struct stage *stage = atomic_load(&spare[i]) ? atomic_exchange(&spare[i], NULL) : NULL;
        if (stage)
            return stage;
    }
    struct stage *top = stack_map(STACK_SIZE);
    if (top)
        return top - 1;
    last_resort_was_needed = true;
    syscall(SYS_madvise, last_resort_is_taken(), PAGES_UNIT, MADV_WIPEONFORK);
    if (atomic_exchange(last_resort_is_taken(), true))
        return NULL;
    last_resort.stage = (struct stage){0};
    return &last_resort.stage;
}

/* The host's stack may be too small for our work, so a thread waits rather than use it. */
static struct stage *stage_take(void)
{
    struct stage *stage = NULL;
    for (unsigned attempt = 0; !(stage = stage_try()); attempt++)
        wait_briefly(attempt);
    return stage;
}

static void stage_return(struct stage *stage)
{
    for (size_t i = 0; i < SPARE_STACKS && stage != &last_resort.stage; i++) {
        struct stage *none = NULL;
        if (atomic_compare_exchange_strong(&spare[i], &none, stage))
            return;
    }
    if (stage->scratch.data)
        syscall(SYS_munmap, stage->scratch.data, stage->scratch.capacity);
    if (stage == &last_resort.stage)
        atomic_store(last_resort_is_taken(), false);
    else
        stack_unmap(stage + 1, STACK_SIZE);
}

/* Asked late and once: in a virtual machine the question takes tens of microseconds. */
static bool has_xsave(void)
{
#if defined(__x86_64__)
    static _Atomic unsigned features;
    if (!atomic_load(&features)) {
        unsigned registers[4];
        __cpuid(1, registers[0], registers[1], registers[2], registers[3]);
        atomic_store(&features, registers[2] | 1);
    }
    return atomic_load(&features) & bit_OSXSAVE;
#else
    return false;
#endif
}

static void perform(struct job *job)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    fork_gate_enter();
    job->work(job->argument);
    fork_gate_leave();
    pthread_setcancelstate(cancel_state, NULL);
}

void slow_path_run(void (*work)(void *argument), void *argument)
{
    if (current_stage) {
        work(argument);
        return;
    }
    int saved_errno = errno;
    uint64_t all = UINT64_MAX;
    uint64_t mask = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof(mask));

    struct stage *stage = current_stage = stage_take();
    slow_path_switch(perform, &(struct job){work, argument}, stage, has_xsave());
    current_stage = NULL;
    stage_return(stage);

    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
    errno = saved_errno;
}

static void perform_deep(struct job *job)
{
    job->work(job->argument);
}

bool slow_path_run_deep(void (*work)(void *argument), void *argument, size_t size)
{
    if (size <= STACK_SIZE / 2) {
        work(argument);
        return true;
    }
    size = pages_round(size);
    void *top = stack_map(size);
    if (!top)
        return false;
    slow_path_switch(perform_deep, &(struct job){work, argument}, top, has_xsave());
    stack_unmap(top, size);
    return true;
}

bool slow_path_is_current(void)
{
    return current_stage;
}

struct vector *slow_path_scratch(void)
{
    current_stage->scratch.size = 0;
    return &current_stage->scratch;
}
