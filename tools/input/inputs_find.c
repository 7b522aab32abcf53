/* Finds traces in folders, and picks the newest run. */
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/base/messages.h"
#include "tools/input/inputs.h"
#include "tools/input/jobs.h"

/* How far below a folder traces are looked for, as after -o 'out/%h/%r'. */
#define SEARCH_DEPTH 3

#define OWN_PREFIX "acceltap-"

const char *inputs_several_runs_advice = "name another, or --all merges them";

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

/* Returns whether it is new. */
static bool remember(struct inputs *inputs, struct seen seen)
{
    size_t count = set_count(&inputs->seen);
    set_at(&inputs->seen, &seen, sizeof(seen), sizeof(seen));
    return set_count(&inputs->seen) > count;
}

static int add(struct inputs *inputs, const char *path, struct out *why)
{
    struct trace *trace = array_grow(&inputs->traces, &inputs->count, sizeof(*trace));
    int error = trace_peek(trace, path, why);
    char real[PATH_MAX];
    if (!error && trace->name[0] == '.' && realpath(trace->folder.path, real))
        utf8_repair(trace->name, strrchr(real, '/') + 1, strlen(strrchr(real, '/') + 1));
    inputs->count -= error != 0;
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

struct folder_search {
    struct inputs *inputs;
    const char *path;
    const char *run; /* these two are for inputs_find_run() */
    const char *host;
    int depth;
    bool is_thorough;   /* enters other folders even where it has found traces */
    bool enters_others; /* the second pass, into the folders that acceltap did not name */
    bool holds_traces;  /* directly, so it is an output folder and what lies below is another's */
    size_t found;
};

static size_t search_folder(struct folder_search search);

static const char *entry_path(struct out *path, const struct folder_search *search,
                              const char *name)
{
    out_format(path, "%s%s%s", search->path, strrchr(search->path, 0)[-1] == '/' ? "" : "/", name);
    return out_string(path);
}

static int search_entry(void *context, const char *name)
{
    struct folder_search *search = context;
    struct inputs *inputs = search->inputs;
    OUT_STRING(path, PATH_MAX);
    OUT_STRING(why, MESSAGE_SIZE);
    bool is_own = strncmp(name, OWN_PREFIX, strlen(OWN_PREFIX)) == 0;
    /* Most names are that deep, as in a data set beside the runs. */
    if (search->depth == 1 && !is_own && !search->is_thorough)
        return 0;
    if (!is_trace_folder(entry_path(&path, search, name))) {
        if (search->depth > 1 && name[0] != '.' && is_own != search->enters_others)
            search->found += search_folder((struct folder_search){
                inputs, path.data, .depth = search->depth - 1, .is_thorough = search->is_thorough});
        return 0;
    }
    if (search->enters_others)
        return 0;
    search->holds_traces = true;
    search->found++;
    if (add(inputs, path.data, &why) != 0) {
        say("skipping %s: %s", path.data, out_string(&why));
        inputs->unreadable++;
    }
    return 0;
}

static size_t search_folder(struct folder_search search)
{
    struct folder folder;
    if (folder_adopt(&folder, search.path) != 0)
        return 0;
    folder_each(&folder, search_entry, &search);
    search.enters_others = true;
    if (search.depth > 1 && (search.is_thorough || !search.holds_traces))
        folder_each(&folder, search_entry, &search);
    return search.found;
}

size_t inputs_keep_newest_run(struct inputs *inputs, size_t first)
{
    size_t count = inputs->count - first;
    if (!count)
        return 0;
    struct trace *traces = inputs->traces + first;
    traces_sort_by_start(traces, count);
    struct process newest = traces[count - 1].process;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(traces[i].process.run, newest.run) == 0)
            traces[kept++] = traces[i];
    size_t earlier = jobs_count_earlier_traces(traces, kept);
    kept -= earlier;
    memmove(traces, traces + earlier, kept * sizeof(*traces));
    inputs->count = first + kept;
    return count - kept;
}

static bool ends_in(const char *path, const char *ending)
{
    return strlen(path) >= strlen(ending) && strcmp(strchr(path, 0) - strlen(ending), ending) == 0;
}

/* A result file stands for the trace that it was made from. */
static const char *trace_meant(const char *path, struct out *storage)
{
    if (access(path, F_OK) < 0 || !(ends_in(path, ".csv") || ends_in(path, ".json")) ||
        is_trace_folder(path))
        return path;
    out_text(storage, path);
    out_string(storage);
    const char *folder = dirname(storage->data);
    return is_trace_folder(folder) ? folder : path;
}

static void say_which_run(const char *path, const struct trace *kept, size_t count)
{
    OUT_STRING(more, 64);
    if (count > 1)
        out_format(&more, " and %zu more of its run", count - 1);
    say("%s holds several runs: reading %s%s; %s", path, kept->folder.path, out_string(&more),
        inputs_several_runs_advice);
}

void inputs_find(struct inputs *inputs, const char *path, bool all_runs)
{
    struct folder folder;
    OUT_STRING(why, MESSAGE_SIZE);
    size_t first = inputs->count;
    int error = folder_adopt(&folder, path);
    if (error || is_trace_folder(path)) {
        OUT_STRING(storage, PATH_MAX);
        if (add(inputs, trace_meant(path, &storage), &why) != 0)
            die("cannot read %s: %s", path, out_string(&why));
        drop_repeats(inputs, first);
        return;
    }
    if (access(path, R_OK | X_OK) < 0)
        die("cannot read %s: %s", path, error_words(-errno));
    size_t unreadable = inputs->unreadable;
    inputs->has_searched = true;
    if (!search_folder(
            (struct folder_search){inputs, path, .depth = SEARCH_DEPTH, .is_thorough = all_runs}))
        die("cannot read %s: it is not a trace, and holds none", path);
    if (inputs->count == first && inputs->unreadable > unreadable)
        exit(EXIT_USAGE);
    if (!all_runs && inputs_keep_newest_run(inputs, first))
        say_which_run(path, &inputs->traces[first], inputs->count - first);
    drop_repeats(inputs, first);
}

/* A folder that was renamed is met again under its new name. */
static bool is_last_known(const struct inputs *inputs)
{
    const struct trace *last = &inputs->traces[inputs->count - 1];
    for (const struct trace *trace = inputs->traces; trace < last; trace++)
        if (trace->process.id == last->process.id && trace->folder.inode == last->folder.inode &&
            folder_file_size(&trace->folder, TRACE_FILE) >= 0)
            return true;
    return false;
}

/* Every rank's `run` looks again and again, so each trace is opened only once. */
static int add_if_of_run(void *context, const char *name)
{
    const struct folder_search *search = context;
    struct inputs *inputs = search->inputs;
    OUT_STRING(path, PATH_MAX);
    OUT_STRING(why, MESSAGE_SIZE);
    struct folder folder;
    if ((strstr(name, "-rank") && !strstr(name, search->host)) ||
        folder_adopt(&folder, entry_path(&path, search, name)) != 0)
        return 0;
    struct seen seen = seen_as(&folder, name);
    if (set_find(&inputs->seen, &seen, sizeof(seen)) || add(inputs, path.data, &why) != 0)
        return 0;
    const char *run = inputs->traces[inputs->count - 1].process.run;
    /* One that is just being created has no run yet. */
    if (*run)
        remember(inputs, seen);
    inputs->count -= strcmp(run, search->run) != 0 || is_last_known(inputs);
    return 0;
}

void inputs_find_run_on(struct inputs *inputs, const char *folder, const char *run,
                        const char *host)
{
    struct folder adopted;
    inputs->has_searched = true;
    if (folder_adopt(&adopted, folder) == 0)
        folder_each(&adopted, add_if_of_run,
                    &(struct folder_search){inputs, folder, run, .host = host});
}

void inputs_find_run(struct inputs *inputs, const char *folder, const char *run)
{
    inputs_find_run_on(inputs, folder, run, "");
}
