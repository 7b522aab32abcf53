/*
 * Work that `run` can walk away from, in a process of its own. Nothing else keeps a deadline
 * whatever the work is stuck in.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Between these two, SIGTERM and SIGINT end the workers. workers_end() then lets them end us. */
void workers_begin(void);
void workers_end(void);

/* Zeroed memory that workers started later share with us. */
void *workers_share(size_t size);

/* Where no process can be made, the work is done at once. */
pid_t worker_start(void (*work)(void *context), void *context);

/* Returns whether the worker ended by itself. At the deadline it gets SIGTERM, and a moment more.
 */
bool worker_await(pid_t worker, uint64_t deadline_ns);
