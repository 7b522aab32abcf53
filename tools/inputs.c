/* Finds traces in folders, picks the newest run, and loads it. */
#include "tools/inputs.h"

#include <errno.h>
#include <libgen.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/analysis/ranks.h"
#include "tools/command.h"
#include "tools/progress.h"
#include "tools/units.h"

/* How far below a folder traces are looked for, as after -o 'out/%h/%r'. */
#define SEARCH_DEPTH 3

#define OWN_PREFIX "acceltap-"

static bool is_trace_folder(const char *path)
{
    OUT_STRING(file, PATH_MAX);
    out_format(&file, "%s/" TRACE_FILE, path);
    return access(out_string(&file), F_OK) == 0;
}

struct seen {
    dev_t device;
    ino_t inode;
    char name[NAME_MAX + 1];
};

static struct seen seen_as(const struct folder *folder, const char *name)
{
    struct seen seen = {.device = folder->device, .inode = folder->inode};
    memcpy(seen.name, name, strnlen(name, NAME_MAX));
    return seen;
}

static int by_bytes(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(struct seen));
}

/* Returns whether it is new. */
static bool remember(struct inputs *inputs, struct seen seen)
{
    struct seen **node = must_have(tsearch(&seen, &inputs->seen, by_bytes));
    if (*node != &seen)
        return false;
    *node = memcpy(must_have(malloc(sizeof(seen))), &seen, sizeof(seen));
    return true;
}

static int add(struct inputs *inputs, const char *path, struct out *why)
{
    if ((inputs->count & (inputs->count - 1)) == 0)
        inputs->traces = must_have(
            reallocarray(inputs->traces, GREATER(2 * inputs->count, 1), sizeof(struct trace)));
    struct trace *trace = &inputs->traces[inputs->count];
    int error = trace_peek(trace, path, why);
    char real[PATH_MAX];
    if (!error && trace->name[0] == '.' && realpath(trace->folder.path, real))
        utf8_repair(trace->name, strrchr(real, '/') + 1, strlen(strrchr(real, '/') + 1));
    inputs->count += !error;
    return error;
}

static void drop_repeats(struct inputs *inputs, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < inputs->count; i++)
        if (remember(inputs, seen_as(&inputs->traces[i].folder, inputs->traces[i].file)))
            inputs->traces[kept++] = inputs->traces[i];
    inputs->count = kept;
}

struct search {
    struct inputs *inputs;
    const char *path;
    const char *run; /* these two are for inputs_find_run() */
    const char *host;
    int depth;
    bool is_thorough; /* enters other folders even where it has found traces */
    bool enters_any;  /* not only the folders that acceltap itself makes */
    size_t found;
};

static size_t search_folder(struct search search);

static const char *entry_path(struct out *path, const struct search *search, const char *name)
{
    out_format(path, "%s%s%s", search->path, strrchr(search->path, 0)[-1] == '/' ? "" : "/", name);
    return out_string(path);
}

static int search_entry(void *context, const char *name)
{
    struct search *search = context;
    struct inputs *inputs = search->inputs;
    OUT_STRING(path, PATH_MAX);
    OUT_STRING(why, MESSAGE_SIZE);
    if (!is_trace_folder(entry_path(&path, search, name))) {
        if (search->depth > 1 && name[0] != '.' &&
            (search->enters_any || strncmp(name, OWN_PREFIX, strlen(OWN_PREFIX)) == 0))
            search->found += search_folder((struct search){
                inputs, path.data, .depth = search->depth - 1, .is_thorough = search->is_thorough});
        return 0;
    }
    search->found++;
    if (add(inputs, path.data, &why) != 0) {
        say("skipping %s: %s", path.data, out_string(&why));
        inputs->unreadable++;
    }
    return 0;
}

static size_t search_folder(struct search search)
{
    struct folder folder;
    if (folder_adopt(&folder, search.path) != 0)
        return 0;
    if (!search.is_thorough)
        folder_each(&folder, search_entry, &search);
    search.enters_any = true;
    if (search.is_thorough || (!search.found && search.depth > 1))
        folder_each(&folder, search_entry, &search);
    return search.found;
}

static int by_start(const void *one, const void *other)
{
    const struct process *a = &((const struct trace *)one)->process;
    const struct process *b = &((const struct trace *)other)->process;
    return (a->origin.unix_ns > b->origin.unix_ns) - (a->origin.unix_ns < b->origin.unix_ns);
}

size_t inputs_keep_newest_run(struct inputs *inputs, size_t first)
{
    struct trace *traces = inputs->traces + first;
    size_t count = inputs->count - first;
    if (!count)
        return 0;
    qsort(traces, count, sizeof(*traces), by_start);
    struct process newest = traces[count - 1].process;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(traces[i].process.run, newest.run) == 0)
            traces[kept++] = traces[i];
    size_t earlier = ranks_count_earlier_jobs(traces, kept);
    kept -= earlier;
    memmove(traces, traces + earlier, kept * sizeof(*traces));
    inputs->count = first + kept;
    return count - kept;
}

static const char *hint_for(const char *path)
{
    OUT_STRING(folder, PATH_MAX);
    out_text(&folder, path);
    out_string(&folder);
    bool is_beside_trace = access(path, F_OK) == 0 && !strstr(path, SEGMENT_SUFFIX) &&
                           !is_trace_folder(path) && is_trace_folder(dirname(folder.data));
    return is_beside_trace ? "; name the folder that it is in" : "";
}

void inputs_find(struct inputs *inputs, const char *path, bool all_runs)
{
    struct folder folder;
    OUT_STRING(why, MESSAGE_SIZE);
    size_t first = inputs->count;
    int error = folder_adopt(&folder, path);
    if (error || is_trace_folder(path)) {
        if (add(inputs, path, &why) != 0)
            die("cannot read %s: %s%s", path, out_string(&why), hint_for(path));
        drop_repeats(inputs, first);
        return;
    }
    if (access(path, R_OK | X_OK) < 0)
        die("cannot read %s: %s", path, error_words(-errno));
    size_t unreadable = inputs->unreadable;
    inputs->has_searched = true;
    if (!search_folder(
            (struct search){inputs, path, .depth = SEARCH_DEPTH, .is_thorough = all_runs}))
        die("cannot read %s: it is not a trace, and holds none", path);
    if (inputs->count == first && inputs->unreadable > unreadable)
        exit(EXIT_USAGE);
    size_t others = all_runs ? 0 : inputs_keep_newest_run(inputs, first);
    if (others)
        say("%s holds several runs: reading the newest, and leaving out %zu trace%s; --all merges "
            "them",
            path, others, plural(others));
    drop_repeats(inputs, first);
}

/* Every rank's `run` looks again and again, so each trace is opened only once. */
static int add_if_of_run(void *context, const char *name)
{
    const struct search *search = context;
    struct inputs *inputs = search->inputs;
    OUT_STRING(path, PATH_MAX);
    OUT_STRING(why, MESSAGE_SIZE);
    struct folder folder;
    if ((strstr(name, "-rank") && !strstr(name, search->host)) ||
        folder_adopt(&folder, entry_path(&path, search, name)) != 0)
        return 0;
    struct seen seen = seen_as(&folder, name);
    if (tfind(&seen, &inputs->seen, by_bytes) || add(inputs, path.data, &why) != 0)
        return 0;
    const char *run = inputs->traces[inputs->count - 1].process.run;
    /* One that is just being created has no run yet. */
    if (*run)
        remember(inputs, seen);
    inputs->count -= strcmp(run, search->run) != 0;
    return 0;
}

void inputs_find_run_on(struct inputs *inputs, const char *folder, const char *run,
                        const char *host)
{
    struct folder adopted;
    inputs->has_searched = true;
    if (folder_adopt(&adopted, folder) == 0)
        folder_each(&adopted, add_if_of_run, &(struct search){inputs, folder, run, .host = host});
}

void inputs_find_run(struct inputs *inputs, const char *folder, const char *run)
{
    inputs_find_run_on(inputs, folder, run, "");
}

void trace_warn(const struct trace *trace)
{
    const char *path = trace->folder.path;
    bool is_cut = !trace->has_end && !trace->has_live_files;
    if (trace->damaged_bytes && is_cut)
        say("warning: %s is damaged: %s bytes cannot be read, and its end is missing: only %s "
            "calls "
            "are left",
            path, readable_count(trace->damaged_bytes).text, readable_count(trace->calls).text);
    else if (trace->damaged_bytes)
        say("warning: %s is damaged: %s bytes cannot be read, and the rows of %s calls are missing",
            path, readable_count(trace->damaged_bytes).text,
            readable_count(trace_dropped(trace)).text);
    else if (is_cut && trace->process.live_is_elsewhere)
        say("warning: %s has no end, and its live files are on %s: calls since its last spill are "
            "missing; run 'acceltap recover' there",
            path, trace->process.host);
    else if (is_cut)
        say("warning: %s is cut short: it has no end, so any calls after the first %s are missing",
            path, readable_count(trace->calls).text);
    if (trace->damaged_rings)
        say("warning: %s is damaged: the latest calls of %lu thread%s cannot be read", path,
            trace->damaged_rings, plural(trace->damaged_rings));
}

/* A copied folder, or one that was renamed under its process, holds the same calls again. */
static void drop_copies(struct inputs *inputs)
{
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        const struct trace *last = kept ? &inputs->traces[kept - 1] : NULL;
        if (last && trace->process.id && trace->process.id == last->process.id &&
            strcmp(trace->file, last->file) == 0)
            say("leaving out %s: it is the same process as %s", trace->folder.path,
                last->folder.path);
        else
            inputs->traces[kept++] = *trace;
    }
    inputs->count = kept;
}

/*
 * A merge turns to another trace at every row, and would miss the cache in its names each time.
 * Ranks mostly have the same names, so they borrow them from a recent trace, which has the
 * capacity.
 */
static void share_names(struct trace *trace, const struct trace *first)
{
    enum { LENDERS = 16 };
    static const size_t tables[] = {offsetof(struct trace, functions),
                                    offsetof(struct trace, strings), offsetof(struct trace, text)};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct vector *own = (void *)((char *)trace + tables[i]);
        for (const struct trace *other = trace - LESSER(trace - first, LENDERS);
             other < trace && own->size && own->capacity; other++) {
            const struct vector *lent = (const void *)((const char *)other + tables[i]);
            if (lent->size != own->size || memcmp(lent->data, own->data, own->size) != 0)
                continue;
            vector_free(own);
            *own = (struct vector){lent->data, .size = lent->size};
        }
    }
}

bool inputs_load(struct inputs *inputs)
{
    if (inputs->count)
        qsort(inputs->traces, inputs->count, sizeof(struct trace), by_start);
    drop_copies(inputs);
    for (size_t i = 0; i < inputs->count; i++) {
        struct trace *trace = &inputs->traces[i];
        OUT_STRING(why, MESSAGE_SIZE);
        progress_show("opening traces", i, inputs->count);
        if (trace_load(trace, true, &why) != 0) {
            say("cannot read %s: %s", trace->folder.path, out_string(&why));
            return false;
        }
        trace_warn(trace);
        if (inputs->count > 1)
            trace_compact(trace);
        share_names(trace, inputs->traces);
    }
    progress_show(NULL, 0, 0);
    return true;
}

void inputs_open(struct inputs *inputs, char **paths, bool all_runs)
{
    enum { NAMED = 3 };
    *inputs = (struct inputs){0};
    for (; *paths; paths++)
        inputs_find(inputs, *paths, all_runs);
    if (!inputs_load(inputs))
        exit(EXIT_USAGE);
    if (inputs->count < 2)
        return;
    OUT_STRING(names, 1024);
    for (size_t i = 0; i < LESSER(inputs->count, NAMED); i++)
        out_format(&names, "%s%s", i ? ", " : "", inputs->traces[i].name);
    if (inputs->count > NAMED)
        out_format(&names, " and %zu more", inputs->count - NAMED);
    say("merging %zu traces: %s", inputs->count, out_string(&names));
}

int inputs_read_each(const struct inputs *inputs, trace_reader *read, void *context)
{
    if (inputs->count == 1)
        return read(context, inputs->traces, progress_show);
    int error = 0;
    for (size_t i = 0; i < inputs->count && !error; i++) {
        progress_show("reading traces", i, inputs->count);
        error = read(context, &inputs->traces[i], NULL);
    }
    progress_show(NULL, 0, 0);
    return error;
}

void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        trace_free(&inputs->traces[i]);
    free(inputs->traces);
    tdestroy(inputs->seen, free);
    *inputs = (struct inputs){0};
}
