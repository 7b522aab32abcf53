/*
 * A result file on its way to its name. Any number of hosts may write the same one at once, and no
 * lock is needed: each has a draft of its own, and only whole traces give regular files that name.
 *
 * What is made from a trace without an end is stored as "incomplete-NAME", and NAME is a symbolic
 * link to that. Making a link replaces nothing, and a link shows that a better file is still due.
 */
#pragma once

#include "dump/base/files.h"

struct draft {
    const struct folder *folder;
    const char *name;
    char partial[NAME_MAX + 1];
    int fd;
};

int draft_open(struct draft *draft, const struct folder *folder, const char *name);

/* Gives the file its name, or after an `error` removes it. Returns the first error. */
int draft_close(struct draft *draft, int error, bool is_complete);

/* Whether the folder has this file, made from the whole trace. */
bool draft_is_final(const struct folder *folder, const char *name);

/* Removes the incomplete file of this name, and its link. */
void draft_remove_incomplete(const struct folder *folder, const char *name);

/* Removes the drafts of this name, such as a kill leaves. */
void draft_remove_partials(const struct folder *folder, const char *name);
