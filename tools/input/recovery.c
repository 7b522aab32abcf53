/* Does what the library does at exit. It may itself be killed at any point, and run again. */
#include "tools/input/recovery.h"

#include <errno.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "dump/read/tail.h"
#include "dump/results/results.h"
#include "dump/write/seal.h"
#include "tools/base/messages.h"
#include "tools/base/progress.h"
#include "tools/base/units.h"

static bool is_on_local_disk(const struct folder *folder)
{
    static const uint32_t types[] = {EXT4_SUPER_MAGIC, TMPFS_MAGIC,          BTRFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC, 0x58465342 /* XFS */, 0x2fc12fc1 /* ZFS */,
                                     0x794c7630 /* overlay */};
    struct statfs status;
    if (statfs(folder->path, &status) < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if ((uint32_t)status.f_type == types[i])
            return true;
    return false;
}

/* A container has another name than its host, but shares its locks. A network may not. */
bool recovery_can_reach(const struct trace *peeked)
{
    struct folder live;
    return process_is_on_this_host(&peeked->process) ||
           (live_find(&live, &peeked->folder, &peeked->process) == 0
                ? is_on_local_disk(&live)
                : !peeked->process.live_is_elsewhere);
}

static enum recovery fail(const struct trace *trace, int error, struct out *why)
{
    say("cannot finish %s: %s", trace->folder.path,
        why && why->size ? out_string(why) : error_words(error));
    return RECOVERY_FAILED;
}

/* For as long as a draft exists, these signals only ask results_write() to stop. */
static sigset_t hold_signals(void)
{
    sigset_t held;
    sigset_t former;
    sigemptyset(&held);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGINT);
    sigprocmask(SIG_BLOCK, &held, &former);
    return former;
}

static int seal_into_trace(const struct trace *trace, const struct folder *live,
                           const struct ending *ending, struct out *why)
{
    struct live_view control;
    struct writer writer = {0};
    struct seal seal = {.process = &trace->process, .writer = &writer};
    live_release_reserve(live);
    int error = live_view_control(&control, live, trace->process.id, why);
    if (!error)
        error = writer_resume(&writer, &trace->folder, &trace->process, trace->cut_bytes);
    if (!error)
        error = seal_live_files(&seal, live, &control);
    if (!error)
        error = format_write_end(&seal.objects, ending, (struct clock_pair){0});
    if (!error)
        error = writer_add_essential(&writer, &seal.objects);
    if (!error && seal.chunk_error && seal.chunk_error != -ERANGE)
        say("cannot add to %s: %s; the last rows are dropped, and totals count them",
            trace->folder.path, error_words(seal.chunk_error));
    vector_free(&seal.objects);
    writer_free(&writer);
    live_view_close(&control);
    return error;
}

/* A copy of a trace finds the same files in /dev/shm as the original, which needs them too. */
static bool is_copy(const struct trace *trace, const struct folder *live)
{
    struct live_origin origin;
    struct trace original;
    OUT_STRING(ignored, 2);
    return live_read_origin(live, &origin) == 0 &&
           trace_peek(&original, origin.path, &ignored) == 0 &&
           original.process.id == trace->process.id &&
           (original.folder.device != trace->folder.device ||
            original.folder.inode != trace->folder.inode);
}

/* `live` is null unless its files are ours to seal. */
static enum recovery seal_and_total(struct trace *trace, const struct trace *peeked,
                                    const struct folder *live, const struct ending *ending)
{
    OUT_STRING(why, MESSAGE_SIZE);
    int error = trace_load_totals(trace, &why);
    bool seals = !error && live && trace->has_live_files;
    if (seals && trace->damaged_rings)
        trace_warn(trace);
    if (seals)
        error = seal_into_trace(trace, live, ending, &why);
    if (seals && !error) {
        /* Once the live files are gone, nothing shows that older results are out of date. */
        results_remove(&trace->folder);
        if (!is_copy(trace, live))
            live_remove(live);
        trace_free(trace);
        *trace = *peeked;
        error = trace_load_totals(trace, &why);
    }
    if (error)
        return fail(peeked, error, &why);
    if (trace->has_end && !trace->has_late_calls && results_exist(trace, false))
        return RECOVERY_NOT_NEEDED;
    sigset_t former = hold_signals();
    if (trace->has_end)
        results_write_totals(trace); /* a failure is said when the rest is written */
    sigprocmask(SIG_SETMASK, &former, NULL);
    return RECOVERY_FILES_DUE;
}

enum recovery recovery_seal(const struct trace *peeked, const struct ending *ending)
{
    /* The results of one segment, or of a copy, would replace those of the whole trace. */
    if (strcmp(peeked->file, TRACE_FILE) != 0) {
        say("cannot finish %s/%s: name a trace's folder", peeked->folder.path, peeked->file);
        return RECOVERY_FAILED;
    }
    struct folder live;
    int lock = live_find(&live, &peeked->folder, &peeked->process);
    bool has_live = lock == 0;
    if (has_live && live_is_running(&live))
        return RECOVERY_STILL_RUNNING;
    if (has_live)
        lock = recovery_can_reach(peeked) ? live_take(&live) : -ENOENT;
    if (lock == -EBUSY)
        return RECOVERY_STILL_RUNNING;
    if (lock < 0 && lock != -ENOENT && lock != -ESTALE)
        return fail(peeked, lock, NULL);
    struct trace trace = *peeked;
    enum recovery result = seal_and_total(&trace, peeked, lock >= 0 ? &live : NULL, ending);
    /* A kill between the control block's removal and the folder's leaves that empty. */
    if (has_live && lock < 0 && trace.has_end)
        rmdir(live.path);
    if (result != RECOVERY_FAILED)
        trace_drop_checkpoint(&trace);
    trace_free(&trace);
    if (lock >= 0)
        close(lock);
    return result;
}

/* Returns `result` if the trace has an end and all its calls, and otherwise says what it lacks. */
static enum recovery if_complete(const struct trace *trace, enum recovery result)
{
    if (trace->has_end && trace_knows_calls(trace))
        return result;
    OUT_STRING(advice, MESSAGE_SIZE);
    if (!trace->has_end && !process_is_on_this_host(&trace->process) &&
        (trace->process.live_is_elsewhere || trace->has_live_files))
        out_format(&advice, "; it may still be running on %s: run 'acceltap recover' there",
                   trace->process.host);
    say("cannot finish %s: its process made at least %s call%s, and an unknown number after those "
        "%s%s",
        trace->folder.path, readable_count(trace->calls).text, plural(trace->calls),
        advice.size ? "cannot be read from here" : "are lost", out_string(&advice));
    return RECOVERY_FAILED;
}

static enum recovery write_files(const struct trace *trace, uint64_t deadline_ns, bool is_quiet)
{
    OUT_STRING(why, MESSAGE_SIZE);
    sigset_t former = hold_signals();
    int error = results_write_until(trace, progress_show, deadline_ns, &why);
    bool is_cut_short = error == -ETIME || error == -EINTR;
    if (error == -E2BIG ? !is_quiet : error && !(is_cut_short && deadline_ns != NO_DEADLINE))
        say("%s", out_string(&why));
    sigprocmask(SIG_SETMASK, &former, NULL);
    if (is_cut_short)
        return RECOVERY_FILES_DUE;
    return if_complete(trace, error && error != -E2BIG ? RECOVERY_FAILED : RECOVERY_DONE);
}

enum recovery recovery_write(const struct trace *peeked, uint64_t deadline_ns, bool is_quiet)
{
    OUT_STRING(why, MESSAGE_SIZE);
    struct trace trace = *peeked;
    int error = trace_load(&trace, true, &why);
    enum recovery result =
        error ? fail(peeked, error, &why) : write_files(&trace, deadline_ns, is_quiet);
    trace_free(&trace);
    return result;
}

static enum recovery finish(const struct trace *peeked, bool forces_csv)
{
    enum recovery result = recovery_seal(peeked, &ENDING_UNKNOWN);
    if (result != RECOVERY_FILES_DUE && result != RECOVERY_NOT_NEEDED)
        return result;
    OUT_STRING(why, MESSAGE_SIZE);
    struct trace trace = *peeked;
    if (forces_csv)
        trace.process.csv = CSV_ON;
    int error = trace_load(&trace, true, &why);
    if (error) {
        result = fail(peeked, error, &why);
    } else if (result == RECOVERY_FILES_DUE || !results_exist(&trace, true)) {
        if (trace.damaged_bytes)
            trace_warn(&trace);
        result = write_files(&trace, NO_DEADLINE, false);
    } else {
        if (results_are_left_out(&trace, &why))
            say("%s", out_string(&why));
        result = if_complete(&trace, result);
    }
    trace_free(&trace);
    return result;
}

int recovery_finish_all(const struct inputs *inputs, bool forces_csv)
{
    const char *const outcomes[RECOVERY_FAILED + 1] = {
        [RECOVERY_DONE] = forces_csv ? "written" : "recovered",
        [RECOVERY_NOT_NEEDED] = "already finished",
        [RECOVERY_STILL_RUNNING] = "still running, so left as it is",
    };
    (void)signal(SIGXFSZ, SIG_IGN);
    struct out out;
    must(out_open(&out, STDOUT_FILENO));
    bool has_failed = inputs->unreadable;
    for (size_t i = 0; i < inputs->count; i++) {
        enum recovery result = finish(&inputs->traces[i], forces_csv);
        has_failed |= !outcomes[result] || (forces_csv && result == RECOVERY_STILL_RUNNING);
        if (!outcomes[result])
            continue;
        out_printable(&out, inputs->traces[i].folder.path);
        out_format(&out, ": %s\n", outcomes[result]);
        out_flush(&out);
    }
    out_close(&out);
    return has_failed ? EXIT_USAGE : EXIT_SUCCESS;
}
