/* Reads another process's Python without stopping it. Whatever it reads may be half written. */
#pragma once

#include <sys/types.h>

#include "preload/python/directory.h"
#include "tools/base/containers.h"

#define PLACE_TEXT_SIZE 512

struct remote_place {
    uint32_t line;
    char file[PLACE_TEXT_SIZE];
    char function[PLACE_TEXT_SIZE];
    char callee[PLACE_TEXT_SIZE];
};

/* What a thread's ring says of its calls. */
struct remote_calls {
    uint64_t state;
    uint64_t last_start; /* in ticks */
};

/* The address of the process's directory, or 0 if it has not loaded our library or is shut to us.
 */
uintptr_t remote_find_directory(pid_t pid);

/* False if it has gone, as after an exec. Only the first `count` threads are set. */
bool remote_read_directory(pid_t pid, uintptr_t address, struct python_directory *directory);

/* One for each thread of the directory. */
bool remote_read_calls(pid_t pid, const struct python_directory *directory,
                       struct remote_calls *calls);

/* `owners` remembers whose each file is. False if the thread has no frame, or has just moved. */
bool remote_read_place(pid_t pid, const struct python_layout *layout,
                       const struct python_thread *thread, struct map *owners,
                       struct remote_place *place);

/* As in /proc, or 0 if it has ended. */
char remote_read_state(pid_t pid, uint64_t tid);
