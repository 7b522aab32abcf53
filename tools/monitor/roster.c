/* Each process joins once, and leaves once its last figures are written. */
#include "tools/monitor/roster.h"

#include <stdlib.h>

#include "tools/base/units.h"
#include "tools/monitor/pids.h"
#include "tools/monitor/runs.h"

struct process_identity {
    uint64_t id;
    uint64_t pid;
    uint64_t origin_ns;
};

static struct process_identity identity_of(const struct process *process)
{
    return (struct process_identity){process->id, process->pid, process->origin.unix_ns};
}

/* A process is met again if its folder is copied or renamed, or removed and made anew at exit. */
static void note_found(void *context, const struct trace *peeked)
{
    struct monitor *monitor = context;
    if (monitor->accepts && !monitor->accepts(&peeked->process))
        return;
    struct process_identity identity = identity_of(&peeked->process);
    if (!set_find(&monitor->ids, &identity, sizeof(identity))) {
        set_at(&monitor->ids, &identity, sizeof(identity), sizeof(identity));
        *monitor->last = watched_open(&monitor->watching, peeked);
        monitor->last = &(*monitor->last)->next;
        monitor->active_ns = clock_monotonic_ns(); /* it may have run between two looks */
        return;
    }
    for (struct watched *watched = monitor->watched; watched; watched = watched->next) {
        struct process_identity known = identity_of(&watched->process);
        if (memcmp(&known, &identity, sizeof(identity)) == 0 &&
            folder_file_size(&watched->folder, TRACE_FILE) < 0)
            watched->folder = peeked->folder;
    }
}

void roster_begin(struct monitor *monitor)
{
    monitor->last = &monitor->watched;
    monitor->search.found = note_found;
    monitor->search.context = monitor;
}

/* Takes out the processes for which `leaves` holds, and returns their number. */
static uint64_t drop_if(struct monitor *monitor, bool (*leaves)(const struct watched *, void *),
                        void *context)
{
    uint64_t count = 0;
    for (monitor->last = &monitor->watched; *monitor->last;) {
        struct watched *watched = *monitor->last;
        if (!leaves(watched, context)) {
            monitor->last = &watched->next;
            continue;
        }
        *monitor->last = watched->next;
        watched_close(watched);
        count++;
    }
    return count;
}

static bool is_of_other_run(const struct watched *watched, void *runs)
{
    return !runs_include(runs, &watched->process);
}

void roster_drop_old_runs(struct monitor *monitor)
{
    struct vector runs = runs_choose(monitor->watched);
    uint64_t count = drop_if(monitor, is_of_other_run, &runs);
    if (count)
        say("%s holds several runs: watching the newest, and leaving out %lu older trace%s; --all "
            "merges them",
            monitor->search.path, count, plural(count));
    vector_free(&runs);
}

/* After exec() a process lives on, and may yet begin another trace. */
static bool has_left(const struct watched *watched, void *monitor)
{
    return watched->state == STATE_ENDED &&
           (((struct monitor *)monitor)->search.is_one_trace || !process_lives(&watched->process));
}

bool roster_has_left(struct monitor *monitor)
{
    for (struct watched *watched = monitor->watched; watched; watched = watched->next)
        if (!has_left(watched, monitor))
            return false;
    return true;
}

void roster_drop_left(struct monitor *monitor)
{
    monitor->gone += drop_if(monitor, has_left, monitor);
}

static bool always(const struct watched *watched, void *unused)
{
    return true;
}

void roster_free(struct monitor *monitor)
{
    drop_if(monitor, always, NULL);
    set_free(&monitor->ids);
}
