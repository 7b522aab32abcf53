/* Tells jobs apart that got one id, as under MPICH, or torchrun with its default port. */
#pragma once

#include "dump/read/trace.h"

/* `traces` share a run id and are by start. Returns how many are from jobs before the last. */
size_t jobs_count_earlier_traces(const struct trace *traces, size_t count);
