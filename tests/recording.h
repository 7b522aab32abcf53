/* Records made-up calls through real rings, live files and a writer, without the preload. */
#pragma once

#include "dump/write/seal.h"

#define RECORDING_RINGS 3
#define RECORDING_ID 0x1234
#define RECORDING_ORIGIN 1000000

/* Three ticks make a nanosecond. */
#define RECORDING_TICKS_PER_NS 3

enum { CALL_PLAIN = 1, CALL_LAUNCH, CALL_COPY, CALL_WAIT, CALL_END };

/* The kernels' names have the ids from 1 to this. */
#define RECORDING_KERNELS 2

struct recording_ring {
    struct ring_writer writer;
    struct recording *recording;
    struct area area;
};

struct recording {
    struct folder folder;
    struct folder live;
    struct process process;
    struct writer writer;
    struct area control;
    struct recording_ring rings[RECORDING_RINGS];
};

/* Ends the process if the set-up of a test has failed. */
void require(bool condition, const char *what);

/* Makes a new folder under TMPDIR, and removes one with all that is in it. */
void scratch_create(struct folder *folder);
void scratch_remove(const struct folder *folder);

/* Ring n belongs to thread n + 1. */
void recording_start(struct recording *recording, enum level level);

/* Appends what the rings hold, as a process does at exit. */
void recording_seal(struct recording *recording);

void recording_free(struct recording *recording);
