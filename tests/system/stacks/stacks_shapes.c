/* stacks_shapes SCENARIO: calls from frames of every shape. Tests find the marked lines. */
#include <alloca.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "tests/system/support/ledger.h"

#define OWN_FRAME static __attribute__((noinline))

/* Keeps a call from becoming a jump, and two functions from becoming one. */
#define STAY(thing) __asm__ volatile("" : : "r"(thing) : "memory")

OWN_FRAME void finish(void)
{
    clFinish(scene.queue); /* line: finish */
    STAY(1);
}

static inline __attribute__((always_inline)) void inlined_copy(void)
{
    clEnqueueWriteBuffer(scene.queue, scene.buffer, 1, 0, 8, payload, 0, 0, 0); /* line: copy */
}

OWN_FRAME void copy_twice(void)
{
    for (int i = 0; i < 2; i++) {
        inlined_copy();
        STAY(2);
    }
}

OWN_FRAME void plain(void)
{
    for (volatile int i = 0; i < 3; i++)
        finish();
    finish();
    copy_twice();
    STAY(3);
}

OWN_FRAME void growing(size_t size)
{
    STAY(alloca(size));
    finish();
    STAY(4);
}

OWN_FRAME void aligned(size_t size)
{
    _Alignas(128) char block[128];
    STAY(block);
    STAY(alloca(size));
    growing(size);
    STAY(5);
}

OWN_FRAME void large(size_t size)
{
    char block[100000];
    STAY(block);
    aligned(size);
    STAY(6);
}

OWN_FRAME void *frames_in_thread(void *unused)
{
    for (volatile size_t size = 1; size < 50000; size *= 3)
        large(size);
    return NULL;
}

static void odd_frames(void)
{
    pthread_t threads[4];
    for (volatile int i = 0; i < 4; i++)
        threads[i] = thread_start(frames_in_thread, 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

/* Each path is a stack of its own. */
OWN_FRAME void descend(unsigned depth, unsigned path)
{
    if (!depth) {
        finish();
        STAY(7);
    } else if (path % 2) {
        descend(depth - 1, path / 2);
        __asm__ volatile("nop");
    } else {
        descend(depth - 1, path / 2);
        __asm__ volatile("nop; nop");
    }
}

static void too_deep(void)
{
    descend(200, 0);
}

static void too_many(void)
{
    for (volatile unsigned path = 0; path <= 140000; path++)
        descend(18, path % 140000);
}

OWN_FRAME void callback(const char *function)
{
    if (strcmp(function, "clFinish") == 0)
        clFlush(scene.queue); /* line: callback */
    usleep(1000);
}

static void nested(void)
{
    mock_on_call(callback);
    finish();
    STAY(8);
}

OWN_FRAME void die(const char *function)
{
    raise(SIGKILL);
}

static void killed(void)
{
    mock_on_call(die);
    finish();
}

static _Atomic int handled;

OWN_FRAME void handler(int number)
{
    finish();
    handled++;
}

static int ignore_object(struct dl_phdr_info *info, size_t size, void *unused)
{
    return 0;
}

/* The signals land in our own code, in the heap's and in the loader's. */
static void signals(void)
{
    sigaltstack(&(stack_t){.ss_sp = payload, .ss_size = sizeof(payload)}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGALRM);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (unsigned path = 0; handled < 200; path++) {
        descend(10, path);
        free(strdup("heap"));
        dl_iterate_phdr(ignore_object, NULL);
    }
    signal(SIGALRM, SIG_IGN);
}

/* Its unwind information puts its caller a page too far up, which on a fenced stack is a fault. */
void misdescribed(void (*work)(void));
__asm__(".text; .type misdescribed, %function; misdescribed: .cfi_startproc\n"
#if defined(__x86_64__)
        "push %rax; .cfi_def_cfa_offset 4096; call *%rdi; pop %rax; ret\n"
#else
        "str x30, [sp, -16]!; .cfi_def_cfa_offset 4096; .cfi_offset x30, -8\n"
        "blr x0; ldr x30, [sp], 16; ret\n"
#endif
        ".cfi_endproc; .size misdescribed, . - misdescribed");

OWN_FRAME void coroutine(void)
{
    large(5000);
    misdescribed(finish);
    STAY(9);
}

static void coroutines(void)
{
    enum { SIZE = 256 << 10, FENCE = 64 << 10 };
    static ucontext_t scheduler, context;
    for (int round = 0; round < 2; round++) {
        char *stack = mmap(NULL, SIZE + FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(mprotect(stack, round ? SIZE : SIZE + FENCE, PROT_READ | PROT_WRITE) == 0);
        getcontext(&context);
        context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SIZE};
        context.uc_link = &scheduler;
        makecontext(&context, coroutine, 0);
        swapcontext(&scheduler, &context);
        munmap(stack, SIZE + FENCE);
    }
}

/* Every descriptor number is then one of two files, whose offsets show any read or write. */
static void reopened(void)
{
    enum { NUMBERS = 1024 };
    finish();
    for (int fd = 3; fd < 65536; fd++)
        close(fd);
    int data = open("data", O_RDWR);
    CHECK(data == 3);
    for (int fd = 4; fd < NUMBERS; fd++)
        CHECK(dup2(data, fd) == fd);
    coroutines();
    plain();
    for (int fd = 3; fd < NUMBERS; fd++)
        CHECK(lseek(fd, 0, SEEK_CUR) == 0 && close(fd) == 0);
}

enum { LOCK_FREE, LOCK_HELD, LOCK_KEPT, LOCK_GIVEN_UP };
static _Atomic int loader_lock;

static bool change_held_to(int state)
{
    return atomic_compare_exchange_strong(&loader_lock, &(int){LOCK_HELD}, state);
}

static int hold_loader(struct dl_phdr_info *info, size_t size, void *unused)
{
    loader_lock = LOCK_HELD;
    sleep(1);
    while (!change_held_to(LOCK_GIVEN_UP))
        pause();
    return 1;
}

static void *iterate(void *unused)
{
    dl_iterate_phdr(hold_loader, NULL);
    return NULL;
}

/* Another thread has the loader's lock, and a child inherits it taken. */
static void forked(void)
{
    finish();
    /* Each time that the process's age doubles, one call needs the lock for other reasons. */
    unsigned attempt = 0;
    do {
        CHECK(attempt < 8 && dlclose(dlopen("libc.so.6", RTLD_NOW)) == 0);
        loader_lock = LOCK_FREE;
        thread_start(iterate, 0);
        while (loader_lock == LOCK_FREE)
            usleep(100);
        descend(3, attempt++);
    } while (!change_held_to(LOCK_KEPT));
    if (fork() == 0) {
        plain();
        _exit(0);
    }
    int status = 0;
    CHECK(wait(&status) > 0 && status == 0);
    raise(SIGKILL);
}

static int print_object(struct dl_phdr_info *info, size_t size, void *unused)
{
    if (!strstr(info->dlpi_name, "libacceltap"))
        puts(info->dlpi_name);
    return 0;
}

static void surroundings(void)
{
    plain();
    dl_iterate_phdr(print_object, NULL);
    printf("%s %d %d\n", program_invocation_short_name, !dlsym(RTLD_DEFAULT, "unw_backtrace"),
           !dlopen("libunwind.so.8", RTLD_NOW | RTLD_NOLOAD));
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"plain", plain},
        {"odd_frames", odd_frames},
        {"too_deep", too_deep},
        {"too_many", too_many},
        {"nested", nested},
        {"killed", killed},
        {"signals", signals},
        {"coroutines", coroutines},
        {"reopened", reopened},
        {"forked", forked},
        {"surroundings", surroundings},
        {NULL, NULL},
    };
    CHECK(count == 2 && !dlerror());
    ledger_create();
    scenario_play(scenarios, arguments[1]);
    STAY(10);
    return 0;
}
