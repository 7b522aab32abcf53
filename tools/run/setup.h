/* Prepares the folder and the environment in which the command runs. */
#pragma once

#include <sys/utsname.h>

#include "preload/options/options.h"
#include "preload/options/output_pattern.h"

struct setup {
    struct options options;
    struct parallel_job job; /* of which this `run` is one rank */
    struct utsname system;
    uint64_t start_unix_ns;
    char base[PATH_MAX]; /* the folder that holds every trace, as the user would name it */
    char glob[PATH_MAX]; /* matches the folders that hold them directly */
    bool made_base;      /* it is ours to remove, if it stays empty */
    bool is_recording;
};

/* `values` has the flag's value, or null, for each option. Exits on a bad one. */
void setup_prepare(struct setup *setup, const char *const *values);
