/* What a parallel launcher tells a process about its job. */
#pragma once

#include <stdint.h>

/* The rank that a parallel launcher gave this process, or UINT64_MAX. */
uint64_t launcher_rank(char *const *environment);

#define JOB_ID_PREFIX "job-"

/* Zeroed for a process that is not one of several ranks. */
struct parallel_job {
    char id[24]; /* all ranks agree on it; a later job has another, if its launcher marks it */
    uint64_t rank;
    uint64_t ranks; /* 0 if the launcher does not say */
};

struct parallel_job launcher_job(char *const *environment);
