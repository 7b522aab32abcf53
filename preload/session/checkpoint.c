/* The first thread that calls after the interval writes the checkpoint for all. */
#include "preload/session/checkpoint.h"

#include "dump/results/leftovers.h"
#include "dump/write/checkpoint_file.h"
#include "hooks/hook.h"
#include "preload/session/config.h"
#include "preload/session/control.h"
#include "preload/session/recorder.h"
#include "preload/session/session.h"

/* More names than this are added to the trace once, not packed again for each checkpoint. */
#define NAMES_REPEATED (64 * KIB)

#define SWEEP_NS 5000000

/* A forked child inherits these, and they then predate its origin and are not its id. */
static _Atomic uint64_t last_turn_ns;
static _Atomic uint64_t swept_for_id;

static struct name_list names_not_in_trace(bool is_full)
{
    struct writer *writer = &session->writer;
    struct name_list names = names_list();
    if (names.size > writer->names_written + NAMES_REPEATED && !is_full &&
        !session->has_refused_names)
        session->has_refused_names = writer_add_names(writer, names) != 0;
    return name_list_skip(names, LESSER(writer->names_written, names.size));
}

static int write_checkpoint(struct checkpoint checkpoint)
{
    struct seal seal = {.process = &session->process,
                        .is_full = atomic_load(&session_control()->is_full)};
    int error = checkpoint_begin(&seal, &session->folder, checkpoint);
    if (!error)
        error = recorders_seal(&seal);
    if (!error)
        error = seal_switches(&seal, SWITCHES);
    seal.names = names_not_in_trace(seal.is_full);
    if (!error)
        error = seal_process(&seal, atomic_load(&hook_contexts));
    if (!error)
        error = checkpoint_write(&seal, &session->folder);
    snapshot_free(&seal.snapshot);
    vector_free(&seal.objects);
    return error;
}

/* Under the lock, so that none can appear after the exiting thread has removed the last. */
static void take_turn(struct clock_pair now)
{
    pthread_mutex_lock(&session->lock);
    struct checkpoint checkpoint = {now,
                                    .has_private = atomic_load(&session_control()->has_private)};
    bool is_needed = (session->process.live_is_elsewhere || checkpoint.has_private) &&
                     !session->files_error && !atomic_load(&session->is_closing);
    int error = is_needed ? write_checkpoint(checkpoint) : 0;
    if (error && session_first_warning())
        log_line(LOG_WARN, "cannot keep a checkpoint in %s: %s; a kill may lose the latest calls",
                 session->folder.path, error_words(error));
    pthread_mutex_unlock(&session->lock);
}

/* Those who use /dev/shm clear it up: a little at the first call, and more at each turn. */
static void sweep(bool is_turn)
{
    static _Atomic bool is_done;
    const struct process *process = &session->process;
    if (!process->live_is_elsewhere || atomic_load(&session->is_closing))
        return;
    if (atomic_exchange(&swept_for_id, process->id) != process->id || (is_turn && !is_done))
        is_done = leftovers_sweep(session->folder.device, SWEEP_NS);
}

uint64_t checkpoint_keep(void)
{
    struct clock_pair origin = session->process.origin;
    struct clock_pair now = clock_pair_now();
    uint64_t last_ns = atomic_load(&last_turn_ns);
    uint64_t due_ns = GREATER(last_ns, origin.monotonic_ns) + CHECKPOINT_INTERVAL_NS;
    bool is_turn = false;
    if (now.monotonic_ns >= due_ns) {
        is_turn = atomic_compare_exchange_strong(&last_turn_ns, &last_ns, now.monotonic_ns);
        due_ns = now.monotonic_ns + CHECKPOINT_INTERVAL_NS;
    }
    if (is_turn)
        take_turn(now);
    sweep(is_turn);
    uint128 ticks = (uint128)(due_ns - now.monotonic_ns) * (now.ticks - origin.ticks);
    return now.ticks + (uint64_t)(ticks / GREATER(now.monotonic_ns - origin.monotonic_ns, 1));
}
