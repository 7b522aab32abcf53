/* Lets something else happen just as acceltap is about to change or copy its switches. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/acceltap.h"

static void (*volatile detour)(void);
static int stopped[2];

/* acceltap calls pthread_setcancelstate() before any slow work. */
static int take_detour(int state, int *old_state)
{
    void (*taken)(void) = detour;
    detour = NULL;
    if (taken)
        taken();
    return pthread_setcancelstate(state, old_state);
}

/* It calls libc directly, so the only way in is its own slot for that function. */
static int divert(struct dl_phdr_info *object, size_t size, void *function)
{
    for (size_t i = 0; i < object->dlpi_phnum && strstr(object->dlpi_name, "libacceltap"); i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t *slots = (uintptr_t *)(object->dlpi_addr + segment->p_vaddr);
        size_t count = segment->p_type == PT_GNU_RELRO ? segment->p_memsz / sizeof(*slots) : 0;
        for (uintptr_t *slot = slots; slot < slots + count; slot++) {
            void *page = (void *)((uintptr_t)slot & -(uintptr_t)getpagesize());
            if (*slot == (uintptr_t)function && mprotect(page, 1, PROT_READ | PROT_WRITE) == 0) {
                *slot = (uintptr_t)take_detour;
                return 1;
            }
        }
    }
    return 0;
}

static void *step(void *unused)
{
    acceltap_step();
    return NULL;
}

static void step_in_another_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, step, NULL);
    pthread_join(thread, NULL);
}

static int steps(void)
{
    acceltap_step();
    detour = step_in_another_thread;
    acceltap_step();
    acceltap_mark("in step 3");
    acceltap_step();
    acceltap_mark("in step 4");
    return detour != NULL;
}

static void wait_for_the_stop(void)
{
    close(stopped[1]);
    if (read(stopped[0], &(char){0}, 1) != 0)
        _exit(1);
}

static int stop_after_fork(void)
{
    int status = 0;
    acceltap_start();
    detour = wait_for_the_stop;
    if (pipe(stopped) == 0 && fork() == 0) {
        acceltap_mark("in the child");
        return 0;
    }
    detour = NULL;
    acceltap_stop();
    close(stopped[1]);
    wait(&status);
    return status != 0;
}

int main(int count, char **arguments)
{
    if (!dl_iterate_phdr(divert, dlsym(RTLD_DEFAULT, "pthread_setcancelstate")))
        return 2;
    return strcmp(arguments[1], "steps") == 0 ? steps() : stop_after_fork();
}
