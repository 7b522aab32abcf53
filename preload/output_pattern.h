/* Turns the OUTPUT option into a folder. */
#pragma once

#include "dump/out.h"

bool output_pattern_is_valid(const char *pattern);

/* Makes a pattern absolute: `~/` is HOME, and anything else relative is in the working directory.
 */
int output_pattern_anchor(struct out *anchored, const char *pattern, char *const *environment);

/* The folder for this process. */
void output_pattern_expand(struct out *path, const char *pattern, char *const *environment);

/* A glob that matches the folder of any process. Returns whether there can be several. */
bool output_pattern_glob(struct out *glob, const char *pattern);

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
