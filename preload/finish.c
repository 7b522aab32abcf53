/* Ends the process's trace: seals the rings, writes the result files, removes the live ones. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "buffer/lock.h"
#include "dump/read/tail.h"
#include "dump/results/results.h"
#include "dump/write/checkpoint_file.h"
#include "dump/write/seal.h"
#include "hooks/hook.h"
#include "preload/base/lifecycle.h"
#include "preload/base/threads.h"
#include "preload/exit.h"
#include "preload/session/config.h"
#include "preload/session/control.h"
#include "preload/session/job.h"
#include "preload/session/recorder.h"
#include "preload/session/session.h"

/* The most descriptors that finishing holds at once. */
#define DESCRIPTORS_NEEDED 4

#define HELPER_STACK_SIZE (512 * KIB)

static THREAD_LOCAL bool is_finisher;

static void note_lost(uint64_t lost, const char *what)
{
    OUT_STRING(note, 256);
    out_format(&note, "%lu %s", lost, what);
    if (lost)
        names_add(NAME_UNSEEN, CATEGORY_OTHER, out_string(&note));
}

/* The totals are all in memory, so they deserve a new folder if the first is gone. */
static int ensure_files(void)
{
    int fd = session->files_error ? -1 : folder_open_file(&session->folder, TRACE_FILE, O_WRONLY);
    if (fd >= 0) {
        close(fd);
        return 0;
    }
    if (!session->files_error)
        session_note_dropped(-ESTALE);
    return session_reopen();
}

/*
 * Other threads may still be calling. With `due` at 0 each spills after every call, so a call is
 * either in the snapshot or in a later chunk. A record that was published just as its thread read
 * the old `due` is in memory long before the system calls that precede the snapshot have returned.
 */
static int seal_rings(struct seal *seal, const struct ending *ending)
{
    for (struct recorder *recorder = session->recorders; recorder; recorder = recorder->next)
        atomic_store(&recorder->due, 0);
    int error = ensure_files();
    if (error)
        return error;
    seal->names = names_list();
    seal->is_full = atomic_load(&session_control()->is_full);
    error = recorders_seal(seal);
    session_note_dropped(seal->chunk_error);
    if (!error)
        error = seal_switches(seal, SWITCHES);
    seal->names = names_list();
    if (!error)
        error = seal_process(seal, atomic_load(&hook_contexts));
    return error ? error : format_write_end(&seal->objects, ending, clock_pair_now());
}

/* `unsaved` are the objects that the trace could not take. */
static void write_results(const struct vector *unsaved)
{
    struct trace trace;
    OUT_STRING(why, MESSAGE_SIZE);
    int error = trace_peek(&trace, session->folder.path, &why);
    if (!error && unsaved)
        error = vector_append(&trace.in_memory, unsaved->data, unsaved->size);
    if (!error)
        error = trace_load_at_exit(&trace, &why);
    if (error)
        log_line(LOG_WARN, "cannot read %s: %s", session->folder.path, out_string(&why));
    else if (results_write(&trace, NULL, &why) != 0)
        log_line(LOG_WARN, "%s", out_string(&why));
    else
        log_line(LOG_INFO, "wrote %lu calls to %s", trace.calls, session->folder.path);
    trace_free(&trace);
}

static void remove_trace(void)
{
    log_line(LOG_INFO, "nothing was recorded, so %s is removed", session->folder.path);
    if (session->has_live)
        live_remove(&session->live);
    checkpoint_remove(&session->folder);
    folder_remove_file(&session->folder, TRACE_FILE);
    folder_remove_file(&session->folder, SAMPLES_FILE);
    rmdir(session->folder.path);
    session->files_error = -ESTALE;
}

/* The others' traces would pass for all the work, if this one's left no sign. */
static bool must_show_pause(void)
{
    return SWITCHES->has_missed_work && !SWITCHES->window_count && job_has_others();
}

static void finish(const struct ending *ending)
{
    struct seal seal = {.process = &session->process, .writer = &session->writer};
    pthread_mutex_lock(&session->lock);
    int error = seal_rings(&seal, ending);
    if (!error && !seal.has_records && !atomic_load(&session->lost_calls) && !must_show_pause()) {
        remove_trace();
        pthread_mutex_unlock(&session->lock);
        vector_free(&seal.objects);
        return;
    }
    if (session->has_live)
        live_release_reserve(&session->live);
    int append_error = error ? error : writer_add_essential(&session->writer, &seal.objects);
    if (!append_error) {
        checkpoint_remove(&session->folder);
        atomic_store(&session->names_sealed, seal.names.size);
        vector_free(&seal.objects);
    }
    pthread_mutex_unlock(&session->lock);

    if (append_error && session_first_warning())
        log_line(LOG_WARN, "cannot finish the trace in %s: %s", session->output,
                 error_words(append_error));
    /* As after setuid(): the rings are still good, though this process can no longer write. */
    if (session->files_error == -EACCES && session->control.shared)
        log_line(LOG_WARN, "run 'acceltap recover' on %s as the user who started the program",
                 session->output);
    /* The sooner the host is gone, the sooner its memory and devices are free. */
    bool is_left_to_run =
        !append_error && config.options.finisher && getppid() == config.options.finisher;
    if (!error && !is_left_to_run)
        write_results(append_error ? &seal.objects : NULL);
    /* Unless they were sealed, the live files are all that 'acceltap recover' has. */
    if (session->has_live &&
        (!append_error || (session->files_error && session->files_error != -EACCES)))
        live_remove(&session->live);
    vector_free(&seal.objects);
}

static bool has_descriptors_to_spare(void)
{
    int opened[DESCRIPTORS_NEEDED];
    int count = 0;
    while (count < DESCRIPTORS_NEEDED && (opened[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    bool has_enough = count == DESCRIPTORS_NEEDED || errno != EMFILE;
    while (count)
        close(opened[--count]);
    return has_enough;
}

/* Runs with a copy of the host's descriptors, so closing some takes nothing from the host. */
static int finish_in_helper(void *ending)
{
    for (int fd = STDERR_FILENO + 1; fd <= STDERR_FILENO + DESCRIPTORS_NEEDED; fd++)
        close(fd);
    finish(ending);
    return 0;
}

static bool finish_without_descriptors(struct ending ending)
{
    char *stack = pages_map(HELPER_STACK_SIZE);
    int flags = CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK;
    return stack && clone(finish_in_helper, stack + HELPER_STACK_SIZE, flags, &ending) > 0;
}

void session_finish(const struct ending *ending, bool stops_threads)
{
    /* A second thread that exits meanwhile waits here, or it would cut the files short. */
    pthread_mutex_lock(&session->finish_lock);
    if (!session->is_finished) {
        session->is_finished = is_finisher = true;
        atomic_store(&session->is_closing, true);
        note_lost(atomic_load(&session->lost_calls),
                  "calls for which there was no memory, no ring or no function number");
        note_lost(atomic_load(&session->lost_stacks),
                  "stacks of calls from signal handlers that had interrupted acceltap");
        note_lost(atomic_load(&session->lost_annotations),
                  "ranges nested more than 256 deep, or annotations for which there was no memory");
        /* They would run on over what the destructors have freed. */
        if (stops_threads)
            threads_stop_others();
        if (has_descriptors_to_spare() || !finish_without_descriptors(*ending))
            finish(ending);
    }
    pthread_mutex_unlock(&session->finish_lock);
}

/* Afterwards each call adds a chunk, so the thread sleeps a little and lets the exit go on. */
void session_await_finish(void)
{
    pthread_mutex_lock(&session->finish_lock);
    bool is_overdue = session->is_finished && !is_finisher;
    pthread_mutex_unlock(&session->finish_lock);
    if (is_overdue)
        wait_briefly(UINT_MAX);
}
