/* Goes backstage. Until the switch the host's vector registers are live, so nothing uses them. */
#include "preload/backstage.h"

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

/* Mostly for the demangler. Only the pages that are touched cost memory. */
#define STACK_SIZE (8 * MIB)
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

/* In assembly. With a null `top` it stays on the caller's stack. */
void backstage_switch(void (*function)(struct job *job), struct job *job, void *top,
                      bool has_xsave);

static struct stage *_Atomic spare[SPARE_STACKS];
static THREAD_LOCAL struct stage *current_stage;

static _Atomic unsigned inside_gate;
static _Atomic uintptr_t forking_thread;

static uintptr_t this_thread(void)
{
    return (uintptr_t)&current_stage;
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
}

static struct stage *stage_take(void)
{
    for (size_t i = 0; i < SPARE_STACKS; i++) {
        struct stage *stage = atomic_load(&spare[i]) ? atomic_exchange(&spare[i], NULL) : NULL;
        if (stage)
            return stage;
    }
    /* pages_map() by hand, with a guard at the bottom: libc's wrappers may be anyone's. */
    long stack = syscall(SYS_mmap, NULL, STACK_SIZE, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1L, 0L);
    if (stack == -1)
        return NULL;
    syscall(SYS_munlock, stack, STACK_SIZE);
    syscall(SYS_madvise, stack, STACK_SIZE, MADV_NOHUGEPAGE);
    if (syscall(SYS_mprotect, stack + PAGES_UNIT, STACK_SIZE - PAGES_UNIT, PROT_READ | PROT_WRITE) <
        0) {
        syscall(SYS_munmap, stack, STACK_SIZE);
        return NULL;
    }
    return (struct stage *)((uintptr_t)stack + STACK_SIZE) - 1;
}

static void stage_return(struct stage *stage)
{
    for (size_t i = 0; i < SPARE_STACKS; i++) {
        struct stage *none = NULL;
        if (atomic_compare_exchange_strong(&spare[i], &none, stage))
            return;
    }
    if (stage->scratch.data)
        syscall(SYS_munmap, stage->scratch.data, stage->scratch.capacity);
    syscall(SYS_munmap, (uintptr_t)(stage + 1) - STACK_SIZE, STACK_SIZE);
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

void backstage_run(void (*work)(void *argument), void *argument)
{
    if (current_stage) {
        work(argument);
        return;
    }
    int saved_errno = errno;
    uint64_t all = UINT64_MAX;
    uint64_t mask = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof(mask));

    /* Without memory for a stack, the host's has to do. */
    struct stage *stage = stage_take();
    struct stage borrowed = {0};
    current_stage = stage ? stage : &borrowed;
    backstage_switch(perform, &(struct job){work, argument}, stage, has_xsave());
    current_stage = NULL;
    if (stage)
        stage_return(stage);
    else if (borrowed.scratch.data)
        syscall(SYS_munmap, borrowed.scratch.data, borrowed.scratch.capacity);

    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
    errno = saved_errno;
}

bool backstage_is_current(void)
{
    return current_stage;
}

struct vector *backstage_scratch(void)
{
    current_stage->scratch.size = 0;
    return &current_stage->scratch;
}
