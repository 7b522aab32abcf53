/* Does what the library does at exit. It may itself be killed at any point, and run again. */
#include "tools/recovery.h"

#include <errno.h>
#include <unistd.h>

#include "dump/results.h"
#include "dump/seal.h"
#include "tools/command.h"
#include "tools/inputs.h"
#include "tools/progress.h"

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

static int reload(struct trace *trace, const struct trace *peeked, bool with_live_files,
                  struct out *why)
{
    trace_free(trace);
    *trace = *peeked;
    return trace_load(trace, with_live_files, why);
}

static enum recovery finish(struct trace *trace, const struct trace *peeked,
                            const struct folder *live, const struct ending *ending, bool insist)
{
    OUT_STRING(why, MESSAGE_SIZE);
    int error = reload(trace, peeked, true, &why);
    bool seals = !error && live && trace->has_live_files;
    if (!error && !seals && trace->has_end && !trace->has_late_calls &&
        results_exist(trace, insist))
        return RECOVERY_NOT_NEEDED;
    if (!error && insist)
        trace_warn(trace);
    if (seals)
        error = seal_into_trace(trace, live, ending, &why);
    if (seals && !error)
        error = reload(trace, peeked, false, &why);
    if (error) {
        say("cannot finish %s: %s", peeked->folder.path,
            why.size ? out_string(&why) : error_words(error));
        return RECOVERY_FAILED;
    }
    error = results_write(trace, progress_show, &why);
    if (error)
        say("%s", out_string(&why));
    if (seals)
        live_remove(live);
    return error ? RECOVERY_FAILED : RECOVERY_DONE;
}

enum recovery trace_recover(const struct trace *peeked, const struct ending *ending, bool insist)
{
    /* The results of one segment, or of a copy, would replace those of the whole trace. */
    if (strcmp(peeked->file, TRACE_FILE) != 0) {
        say("cannot finish %s/%s: name a trace's folder", peeked->folder.path, peeked->file);
        return RECOVERY_FAILED;
    }
    struct folder live;
    int claim = live_find(&live, &peeked->folder, &peeked->process);
    bool has_live = claim == 0;
    if (has_live)
        claim = live_is_running(&live) ? -EBUSY : live_claim(&live);
    if (claim == -EBUSY)
        return RECOVERY_STILL_RUNNING;
    if (claim < 0 && claim != -ENOENT && claim != -ESTALE) {
        say("cannot finish %s: %s", peeked->folder.path, error_words(claim));
        return RECOVERY_FAILED;
    }
    struct trace trace = {0};
    enum recovery result = finish(&trace, peeked, claim >= 0 ? &live : NULL, ending, insist);
    /* A kill between the control block's removal and the folder's leaves that empty. */
    if (has_live && claim < 0 && trace.has_end)
        rmdir(live.path);
    if (result != RECOVERY_FAILED)
        trace_drop_checkpoint(&trace);
    trace_free(&trace);
    if (claim >= 0)
        close(claim);
    return result;
}
