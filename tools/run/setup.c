/* Turns flags into variables, picks the output folder, and adds the library to LD_PRELOAD. */
#include "tools/run/setup.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "buffer/clock.h"
#include "dump/base/files.h"
#include "tools/base/messages.h"

#define LIBRARY "libacceltap.so"

static void set_variable(const char *name, const char *value)
{
    must(setenv(name, value, 1) < 0 ? -errno : 0);
}

static void read_options(struct options *options, const char *const *values)
{
    OUT_STRING(why, MESSAGE_SIZE);
    options_init(options);
    for (size_t i = 0; i < option_count; i++) {
        if (!values[i])
            continue;
        OUT_STRING(flag, 64);
        OUT_STRING(variable, 64);
        out_format(&flag, "--%s", option_rows[i].flag);
        out_format(&variable, OPTION_PREFIX "%s", option_rows[i].variable);
        if (!option_set(options, &option_rows[i], values[i], out_string(&flag), &why))
            die("%s", out_string(&why));
        set_variable(out_string(&variable), values[i]);
    }
    if (!options_read(options, environ, &why))
        die("%s", out_string(&why));
}

static int make_new_folder(struct setup *setup)
{
    char stamp[32];
    (void)strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime(&(time_t){time(NULL)}));
    char *name = setup->options.output;
    int length = snprintf(name, PATH_MAX, "acceltap-run-%s", stamp);
    for (unsigned attempt = 2; mkdir(name, 0777) < 0; attempt++) {
        if (errno != EEXIST)
            return -errno;
        (void)snprintf(name + length, 16, "-%u", attempt);
    }
    setup->made_base = true;
    return 0;
}

/* The ranks agree on it without a word between them. */
static int make_job_folder(struct setup *setup)
{
    (void)snprintf(setup->options.output, PATH_MAX, "acceltap-run-%s", setup->job.id);
    setup->made_base = setup->job.rank == 0;
    return 0;
}

/* The pattern's folders before the first that has a placeholder. */
static void find_base(char *base, const char *pattern)
{
    OUT_STRING(fixed, PATH_MAX);
    OUT_STRING(ignored, 2);
    out_text(&fixed, pattern);
    const char *shorter = out_string(&fixed);
    while (output_pattern_glob(&ignored, shorter))
        shorter = dirname(fixed.data);
    struct out path = {.data = base, .capacity = PATH_MAX - 1, .fd = -1};
    output_pattern_expand(&path, shorter, environ);
    out_string(&path);
}

/* The command gets an absolute path, so that its children agree on it wherever they run. */
static int prepare_output(struct setup *setup)
{
    const char *typed = setup->options.output;
    int error = typed[0] ? 0 : *setup->job.id ? make_job_folder(setup) : make_new_folder(setup);
    OUT_STRING(anchored, PATH_MAX);
    if (!error)
        error = output_pattern_anchor(&anchored, typed, environ);
    find_base(setup->base, typed[0] == '~' && !error ? out_string(&anchored) : typed);
    if (error)
        return error;
    set_variable(OPTION_PREFIX "OUTPUT", out_string(&anchored));
    struct out glob = {.data = setup->glob, .capacity = PATH_MAX - 1, .fd = -1};
    output_pattern_glob(&glob, typed[0] == '~' ? anchored.data : typed);
    out_string(&glob);
    error = folder_make_all(setup->base);
    struct folder folder;
    if (!error)
        error = folder_adopt(&folder, setup->base);
    if (!error && access(setup->base, W_OK | X_OK) < 0)
        error = -errno;
    /* A rank 0 that recorded nothing may just have removed it. The library makes it again. */
    return error == -ENOENT && setup->job.rank ? 0 : error;
}

static void append_to_list(const char *variable, const char *item)
{
    const char *list = getenv(variable);
    char *longer = NULL;
    if (asprintf(&longer, "%s%s%s", list ? list : "", list && *list ? ":" : "", item) < 0)
        must(-ENOMEM);
    set_variable(variable, longer);
    free(longer);
}

/* Ours goes last: some preloads, such as AddressSanitizer, insist on being first. */
static void preload_library(void)
{
    char program[PATH_MAX];
    char library[PATH_MAX];
    OUT_STRING(expected, PATH_MAX);
    if (!realpath("/proc/self/exe", program))
        die("cannot find this program's own folder: %s", error_words(-errno));
    out_format(&expected, "%s/lib/" LIBRARY, dirname(dirname(program)));
    if (!realpath(out_string(&expected), library))
        die("cannot find %s: %s", expected.data, error_words(-errno));
    if (strchr(library, ':'))
        die("cannot preload %s: the loader takes no path that has a colon", library);
    if (!strchr(library, ' ')) {
        append_to_list("LD_PRELOAD", library);
        return;
    }
    /* LD_PRELOAD splits at spaces too, but the search path does not. */
    append_to_list("LD_PRELOAD", LIBRARY);
    append_to_list("LD_LIBRARY_PATH", dirname(library));
}

void setup_prepare(struct setup *setup, const char *const *values)
{
    *setup = (struct setup){.job = launcher_job(environ), .start_unix_ns = clock_unix_ns()};
    uname(&setup->system);
    struct options *options = &setup->options;
    read_options(options, values);
    if (options->keep == KEEP_LAST && !options->max_size && options->log != LOG_QUIET &&
        !setup->job.rank)
        say("--keep last does nothing without --max-size: every call is kept");
    if (options->level != LEVEL_OFF) {
        int error = prepare_output(setup);
        if (error) {
            say("cannot write a trace in %s: %s; the program runs on unrecorded", setup->base,
                error_words(error));
            return;
        }
    }
    if (!options->run_id[0])
        memcpy(options->run_id, setup->job.id, sizeof(setup->job.id));
    if (!options->run_id[0])
        (void)snprintf(options->run_id, sizeof(options->run_id), "run-%lx-%d", setup->start_unix_ns,
                       getpid());
    set_variable(OPTION_PREFIX "RUN_ID", options->run_id);
    OUT_STRING(pid, 16);
    out_format(&pid, "%d", getpid());
    set_variable(OPTION_PREFIX "FINISHER", out_string(&pid));
    preload_library();
    setup->is_recording = true;
}
