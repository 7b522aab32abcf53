/* Calls from 16 frames deep, and what unw_backtrace() alone takes there. Link it with -lunwind. */
#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include "tests/bench/shapes.h"
#include "tests/mocks/opencl.h"

/* With first_fork(), repeat(), a shape, worker(), two frames in libc and the one that calls. */
#define FORKS 9
#define DEPTH 16

static struct scene scene;
static volatile int frames_seen;

struct job {
    void (*last)(void);
    uint32_t path; /* each bit picks a frame, which makes 512 stacks in a varied shape */
};

/* Keeps a call from becoming a jump, and two functions from becoming one. */
#define STAY(name) __asm__ volatile("" : : "r"(#name) : "memory")

static NEVER_INLINE void call(void)
{
    cl_uint arguments = 0;
    clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, sizeof(arguments), &arguments, NULL);
}

static NEVER_INLINE void unwind_and_call(void)
{
    void *frames[128];
    cl_uint arguments = 0;
    int count = unw_backtrace(frames, COUNT_OF(frames));
    clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, sizeof(arguments), &arguments, NULL);
    if (count != frames_seen)
        frames_seen = count;
}

#define FRAME(name, statement)                                                                     \
    static NEVER_INLINE void name(const struct job *job)                                           \
    {                                                                                              \
        statement;                                                                                 \
        STAY(name);                                                                                \
    }

#define FORK(n, inner)                                                                             \
    FRAME(left_##n, inner[job->path >> n & 1](job))                                                \
    FRAME(right_##n, inner[job->path >> n & 1](job))                                               \
    static void (*const forks_##n[])(const struct job *job) = {left_##n, right_##n};

FRAME(left_end, job->last())
FRAME(right_end, job->last())
static void (*const ends[])(const struct job *job) = {left_end, right_end};
FORK(0, ends)
FORK(1, forks_0)
FORK(2, forks_1)
FORK(3, forks_2)
FORK(4, forks_3)
FORK(5, forks_4)
FORK(6, forks_5)
FORK(7, forks_6)
FRAME(first_fork, forks_7[job->path >> (FORKS - 1) & 1](job))

static NEVER_INLINE void repeat(void (*last)(void))
{
    uint32_t state = 1;
    for (long i = 0; i < calls; i++)
        first_fork(&(struct job){last, next_random(&state) >> 12});
}

static void deep(void)
{
    repeat(call);
    STAY(deep);
}

static void deep_unwind(void)
{
    repeat(unwind_and_call);
    if (frames_seen != DEPTH)
        exit(3);
}

int main(int count, char **arguments)
{
    static const struct shape shapes[] = {
        {"deep", deep, false},
        {"deep unwind", deep_unwind, false},
        {"varied deep", deep, true},
        {"varied deep unwind", deep_unwind, true},
        {0},
    };
    scene = scene_create();
    return time_shape(shapes, count, arguments);
}
