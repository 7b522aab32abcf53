/* The host's other threads, at its exit. */
#pragma once

/*
 * Stops them for good, wherever they are, as the end of the process would have. They may hold any
 * lock except those that are only taken on the slow path. The caller must have every signal
 * blocked, by the system call, until the process ends.
 */
void threads_stop_others(void);

/* gdb loses the status of a process that ends while it is passing a signal on to a thread. */
void threads_await_tracer(void);
