/* This process's trace: its folder, its live files and its writer. Call all of this on the slow
 * path. */
#pragma once

#include <pthread.h>

#include "dump/write/live.h"
#include "dump/write/writer.h"

struct recorder;

/* In memory that a fork wipes, so that a child begins with nothing of its parent's. */
struct session {
    pid_t pid; /* 0 until session_begin() */
    char output[PATH_MAX];
    int output_error;
    size_t working_size; /* of the start of `output` that was the working folder, or 0 */
    struct stat working;
    _Atomic bool is_closing;     /* sealing has begun: each further call goes to the file at once */
    _Atomic size_t names_sealed; /* the bytes of names that the trace's end holds */
    _Atomic bool has_warned;
    _Atomic uint64_t lost_annotations;
    _Atomic uint64_t lost_calls; /* forwarded without a record */
    _Atomic uint64_t lost_stacks;

    pthread_mutex_t finish_lock;
    bool is_finished;

    pthread_mutex_t lock; /* for the rest */
    _Atomic bool is_open; /* a call has been intercepted */
    struct process process;
    struct area control;
    struct area more_names; /* the same file, once the names have outgrown `control` */
    int files_error;        /* 0 while `folder` and `writer` are usable */
    struct folder folder;
    struct writer writer;
    bool has_refused_names;
    bool has_live;
    struct folder live;
    struct recorder *recorders;
    struct recorder *next_to_probe;
    uint32_t recorder_count;
};

extern struct session *session;

/* Fixes the origin of time and the output folder: at load, and in a forked child. */
void session_begin(void);

/* Makes the trace, at the first call. Needs the lock. False if there is no memory. */
bool session_open(void);

/* Makes a new folder and first file, without live files. Needs the lock. */
int session_reopen(void);

static inline struct control *session_control(void)
{
    return (struct control *)(void *)session->control.memory;
}

/* Makes the first `size` bytes of an area outlast a kill, if it can. Needs the lock. */
void session_share(struct area *area, size_t size);

/* Copies new names and counts into the control block. The check is safe anywhere. */
bool session_is_behind(void);
void session_catch_up(void);

/* Adds a ring's records to the trace, as far as the level, the bound and the disk allow. */
void session_store(struct chunk chunk, struct records records);

/* Says why rows are being dropped. */
void session_note_dropped(int error);

/* Only the first trouble is worth a line: what follows is usually its consequence. */
bool session_first_warning(void);
