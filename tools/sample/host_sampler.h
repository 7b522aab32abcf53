/*
 * Samples the Python of our descendants from outside. It is a thread, because only an ancestor may
 * read them, and it takes no lock that a forked copy of this process could need.
 */
#pragma once

#include "dump/read/trace.h"

/* Call it after the command has been forked. Where it cannot start, there are no samples. */
void host_sampler_start(void);

/* Give each running trace once. A process is sampled from its start, before it has one. */
void host_sampler_follow(const struct trace *trace);

/* Writes the last samples, and waits only a moment for that. */
void host_sampler_stop(void);
