/* tight SCENARIO COUNT [killed]: makes calls with many threads or little address space. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/acceltap.h"
#include "tests/mocks/opencl.h"

enum { CALLS = 40000, MOST_THREADS = 256 };

static struct scene scene;
static long count;
static pthread_barrier_t barrier;

/* In KiB, as VmSize is. It takes no memory itself. */
static long address_space(void)
{
    char text[64] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    if (read(fd, text, sizeof(text) - 1) < 0)
        abort();
    close(fd);
    return atol(text) * (sysconf(_SC_PAGESIZE) / 1024);
}

static void set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    setrlimit(resource, &limit);
}

static void leave_no_room(void)
{
    set_limit(RLIMIT_AS, (rlim_t)address_space() * 1024);
}

/* Calls before, and again between, the times at which main() looks or limits. */
static void *call_in_step(void *unused)
{
    clFlush(scene.queue);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < CALLS; i++)
        clFlush(scene.queue);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

/* The threads make their first calls in turn, so that acceltap needs only one stack for those. */
static void run_threads(int is_limited)
{
    pthread_t threads[MOST_THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)sysconf(_SC_THREAD_STACK_MIN) + 16384);
    pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++) {
        if (pthread_create(&threads[i], &small, call_in_step, NULL) != 0)
            exit(1);
        usleep(is_limited ? 20000 : 0);
    }
    pthread_barrier_wait(&barrier);
    if (is_limited)
        leave_no_room();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    printf("%ld\n", address_space());
    pthread_barrier_wait(&barrier);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* Each range that has a name of its own takes cells of its own. */
static void run_ranges(void (*between)(void))
{
    for (int round = 0; round < 3; round++) {
        for (long i = 0; i < count; i++) {
            char name[32];
            snprintf(name, sizeof(name), "range %ld", i);
            if (round == 0)
                acceltap_mark(name);
            for (int j = 0; j < 20 && round; j++) {
                acceltap_range_push(name);
                acceltap_range_pop();
            }
            if (round == 1 && i == count / 2 && between)
                between();
        }
    }
}

static void leave_no_descriptor(void)
{
    set_limit(RLIMIT_NOFILE, 0);
}

static void launch(const char *name)
{
    cl_kernel kernel = clCreateKernel(NULL, name, NULL);
    clEnqueueNDRangeKernel(scene.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    clReleaseKernel(kernel);
}

static void launch_many(void)
{
    for (long i = 0; i < count; i++) {
        char name[256];
        snprintf(name, sizeof(name), "%0200ld", i);
        launch(name);
    }
}

/* f(int ****...), for which the demangler recurses once for each star. */
static void launch_deep(void)
{
    static char name[16384] = "_Z1f";
    memset(name + 4, 'P', (size_t)count);
    name[4 + count] = 'i';
    launch(name);
}

/* Each has a call before and after all the others' first, so that their rows overlap. */
static void run_processes(void)
{
    int started[2];
    int go[2];
    if (pipe(started) != 0 || pipe(go) != 0)
        exit(1);
    for (long i = 0; i < count; i++) {
        if (fork() == 0) {
            close(go[1]);
            clFlush(NULL);
            if (write(started[1], "", 1) != 1 || read(go[0], &(char){0}, 1) != 0)
                _exit(1);
            clFlush(NULL);
            raise(SIGKILL);
        }
        if (read(started[0], &(char){0}, 1) != 1)
            exit(1);
    }
    close(go[1]);
    while (wait(NULL) > 0)
        continue;
}

int main(int words, char **arguments)
{
    const char *scenario = arguments[1];
    count = atol(arguments[2]);
    if (strcmp(scenario, "processes") == 0) {
        run_processes();
        return 0;
    }
    /* From here on neither the heap nor the stack has to grow. */
    static char output[BUFSIZ];
    setvbuf(stdout, output, _IOLBF, sizeof(output));
    free(malloc(65536));
    if (strcmp(scenario, "no_room_at_all") == 0)
        leave_no_room();
    scene = scene_create();
    launch("first");
    if (strstr(scenario, "_without_room") && !strstr(scenario, "threads") &&
        !strstr(scenario, "ranges"))
        leave_no_room();

    if (strstr(scenario, "threads"))
        run_threads(strstr(scenario, "_without_room") != NULL);
    if (strstr(scenario, "ranges"))
        run_ranges(strstr(scenario, "_without_room")          ? leave_no_room
                   : strstr(scenario, "_without_descriptors") ? leave_no_descriptor
                                                              : NULL);
    if (strstr(scenario, "names"))
        launch_many();
    if (strstr(scenario, "deep"))
        launch_deep();
    set_limit(RLIMIT_AS, RLIM_INFINITY);
    set_limit(RLIMIT_NOFILE, 1024);
    return words > 3 ? raise(SIGKILL) : 0;
}
