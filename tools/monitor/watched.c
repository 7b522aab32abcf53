/* Decides where a process's figures come from: its rings, its spills, or its finished trace. */
#include "tools/monitor/watched.h"

#include <errno.h>
#include <stdlib.h>

#include "tools/input/inputs.h"
#include "tools/monitor/pids.h"

/* How long a process may take from its trace's first bytes to its lock, and from there to exit. */
#define DOUBT_NS 500000000

struct watched *watched_open(struct watching *watching, const struct trace *peeked)
{
    struct watched *watched = must_have(calloc(1, sizeof(*watched)));
    watched->process = peeked->process;
    watched->folder = peeked->folder;
    watched->ledger = (struct ledger){&watching->board, .process = &watched->process};
    return watched;
}

bool watched_runs_here(const struct watched *watched)
{
    struct folder live;
    return live_find(&live, &watched->folder, &watched->process) == 0 && live_is_running(&live);
}

static bool is_in_doubt(struct watched *watched, const struct watching *watching)
{
    uint64_t now_ns = clock_monotonic_ns();
    if (!watched->doubted_ns)
        watched->doubted_ns = now_ns;
    return !watching->is_over && now_ns - watched->doubted_ns < DOUBT_NS;
}

static void close_sources(struct watched *watched, bool withdraws)
{
    rings_close(&watched->rings, &watched->ledger, withdraws);
    spills_close(&watched->spills, &watched->ledger, withdraws);
}

/* A trace that is damaged, or could not take its totals, may hold less than we have seen. */
static void enter_trace(struct watched *watched, struct trace *trace)
{
    uint64_t seen = spills_count_calls(&watched->spills);
    for (size_t i = 0; i < watched->rings.count; i++) {
        const struct ledger_entry *entry = &watched->rings.rings[i].entry;
        seen += entry->record_kind == RECORD_KIND_CALL ? entry->records : 0;
    }
    if (trace->calls < seen)
        return;
    struct ledger *ledger = &watched->ledger;
    ledger_note_clock(ledger, trace->last_clock);
    close_sources(watched, true);
    ledger_take_names_of(ledger, trace);
    struct tally *totals[] = {&trace->totals, &trace->span_totals, &trace->annotation_totals};
    for (enum record_kind record_kind = 0; record_kind < RECORD_KIND_COUNT; record_kind++) {
        struct ledger_entry entry = {0};
        ledger_enter(ledger, &entry, record_kind, totals[record_kind], false);
        ledger_drop(ledger, &entry, false);
    }
}

static void finish(struct watched *watched, struct watching *watching)
{
    struct trace trace;
    OUT_STRING(why, MESSAGE_SIZE);
    bool is_there = trace_peek(&trace, watched->folder.path, &why) == 0 &&
                    trace.process.id == watched->process.id;
    int error = is_there ? trace_load(&trace, true, &why) : -ENOENT;
    bool is_starting = !error && !trace.has_end && !watched->has_run &&
                       (trace.is_running || !trace.has_live_files) &&
                       is_in_doubt(watched, watching);
    if (!error && !is_starting)
        enter_trace(watched, &trace);
    if (!error && !is_starting && !watching->is_quiet)
        trace_warn(&trace);
    if (error && is_there && !watching->is_quiet)
        say("cannot read %s: %s", watched->folder.path, out_string(&why));
    watching->unreadable += error && is_there;
    /* Without a trace, the rings that were read after the process's end are whole. */
    bool is_whole = error ? watched->rings.control.memory != NULL : trace_knows_calls(&trace);
    watching->board.incomplete += !is_starting && !is_whole;
    uint64_t end_ns = error ? clock_unix_ns() : trace.process.origin.unix_ns + trace.wall_ns;
    watching->board.last_unix_ns = GREATER(watching->board.last_unix_ns, end_ns);
    trace_free(&trace);
    if (is_starting)
        return;
    close_sources(watched, false);
    watched->state = STATE_ENDED;
}

/* Without its control file a process is about to exit, or its folder was removed under it. */
static bool outlives_its_lock(struct watched *watched, const struct watching *watching)
{
    return folder_file_size(&watched->rings.live, LIVE_CONTROL) < 0 &&
           process_lives(&watched->process) &&
           (folder_file_size(&watched->folder, TRACE_FILE) < 0 || is_in_doubt(watched, watching));
}

static void look_at_rings(struct watched *watched, struct watching *watching)
{
    struct rings *rings = &watched->rings;
    rings_read(rings, &watched->ledger, &watching->snapshot);
    watched->state = STATE_RECORDING;
    if (live_is_running(&rings->live)) {
        watched->has_run = true;
        watching->heard_ns = clock_monotonic_ns();
        if (!watched->is_sampled)
            watched->is_sampled =
                sampler_follow(&watching->sampler, &(struct trace){.folder = watched->folder});
    } else if (!outlives_its_lock(watched, watching)) {
        /* If its trace is gone, the rings are all there is. */
        rings_read(rings, &watched->ledger, &watching->snapshot);
        finish(watched, watching);
    }
}

static void announce(struct watched *watched, struct watching *watching)
{
    const struct process *process = &watched->process;
    /* One that is just starting here has no live files yet. */
    if (watched->is_announced ||
        (process_is_on_this_host(process) && is_in_doubt(watched, watching)))
        return;
    watched->is_announced = true;
    if (!watching->spilling++ && !watching->is_quiet)
        say("the live files of process %lu on %s are out of reach: the figures of such a process "
            "are as of its last spill or checkpoint",
            process->pid, process->host);
}

static void look_at_spills(struct watched *watched, struct watching *watching)
{
    bool may_run = process_is_on_this_host(&watched->process)
                       ? process_lives(&watched->process)
                       : folder_file_size(&watched->folder, TRACE_FILE) >= 0;
    bool has_changed = may_run && spills_read(&watched->spills, &watched->folder, &watched->ledger,
                                              &watching->scratch);
    if (has_changed || (may_run && process_is_on_this_host(&watched->process))) {
        watching->heard_ns = clock_monotonic_ns();
        watching->gives_up = false;
    }
    bool has_ended = !may_run || watched->spills.has_end;
    if (has_ended || watching->gives_up) {
        finish(watched, watching);
        watching->given_up += !has_ended && watched->state == STATE_ENDED;
        return;
    }
    watched->state = STATE_SPILLED;
    watched->has_run = true;
    announce(watched, watching);
}

void watched_look(struct watched *watched, struct watching *watching)
{
    OUT_STRING(why, MESSAGE_SIZE);
    if (watched->state == STATE_ENDED)
        return;
    if (!watched->rings.control.memory &&
        rings_open(&watched->rings, &watched->folder, &watched->process, &why) == 0) {
        spills_close(&watched->spills, &watched->ledger, true);
        watched->doubted_ns = 0;
    }
    if (watched->rings.control.memory)
        look_at_rings(watched, watching);
    else
        look_at_spills(watched, watching);
}

uint64_t watched_spill_unix_ns(const struct watched *watched)
{
    return GREATER(watched->ledger.clock.unix_ns, watched->process.origin.unix_ns);
}

static void note_sample(void *ledger, const struct sample *sample)
{
    struct ledger_device *device = ledger_device(ledger, sample->device);
    if (!device || strcmp(device->described.api, sample->api) != 0)
        return;
    device->has_value[sample->metric][sample->die % DIE_LIMIT] = true;
    device->values[sample->metric][sample->die % DIE_LIMIT] = sample->value;
}

/* Of a device's dies, the highest value is shown. */
static void show_samples(struct board *board, const char *host, const struct ledger_device *device)
{
    struct board_device *row = NULL;
    for (size_t metric = 0; metric < SAMPLE_METRIC_COUNT; metric++) {
        for (size_t die = 0; die < DIE_LIMIT; die++) {
            if (!device->has_value[metric][die])
                continue;
            if (!row)
                row = board_device(board, host, (int)device->described.ordinal, &device->described);
            if (!row->has_value[metric] || device->values[metric][die] > row->values[metric])
                row->values[metric] = device->values[metric][die];
            row->has_value[metric] = true;
        }
    }
}

void watched_show(struct watched *watched, struct board *board)
{
    struct ledger *ledger = &watched->ledger;
    bool is_paused = watched->state == STATE_RECORDING && watched->rings.control.memory &&
                     rings_are_paused(&watched->rings, watched->process.id);
    if (!board->first_unix_ns || watched->process.origin.unix_ns < board->first_unix_ns)
        board->first_unix_ns = watched->process.origin.unix_ns;
    board->processes[is_paused ? STATE_PAUSED : watched->state]++;
    if (watched->state == STATE_ENDED)
        return;
    if (watched->state == STATE_SPILLED)
        board->oldest_spill_unix_ns =
            LESSER(board->oldest_spill_unix_ns, watched_spill_unix_ns(watched));
    rings_list_long_calls(&watched->rings, ledger);
    if (ledger->device_count)
        samples_since(&watched->folder, &watched->samples_read, note_sample, ledger);
    for (size_t i = 0; i < ledger->device_count; i++)
        show_samples(board, watched->process.host, &ledger->devices[i]);
}

void watched_close(struct watched *watched)
{
    close_sources(watched, false);
    ledger_free(&watched->ledger);
    free(watched);
}
