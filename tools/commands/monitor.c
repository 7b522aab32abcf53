/* acceltap monitor */
#include "tools/monitor/monitor.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/destination.h"

#define REMOTE_TIMEOUT_NS (600 * (uint64_t)SECOND_NS)

/* The path need not exist yet. */
static void check_path(const char *path)
{
    struct folder folder;
    int error = folder_adopt(&folder, path);
    if (!error && access(path, R_OK | X_OK) < 0)
        error = -errno;
    if (error == -ENOTDIR)
        die("cannot watch %s: name a trace's folder, or a folder of traces", path);
    if (error && (error != -ENOENT || !*path))
        die("cannot watch %s: %s", path, error_words(error));
}

/* -1 for a file that is replaced each time. */
static int open_output(const char *output, enum monitor_format format)
{
    struct stat status;
    if (!output)
        return STDOUT_FILENO;
    if (format != FORMAT_PROMETHEUS || (lstat(output, &status) == 0 && !S_ISREG(status.st_mode)))
        return monitor_open_output(output, true);
    destination_spare_trace(output);
    return -1;
}

static int monitor_main(const struct command *command, int count, char **arguments)
{
    static const char *const formats[] = {"jsonl", "top", "prometheus", NULL};
    const char *format = NULL;
    const char *output = NULL;
    const char *interval = NULL;
    const char *sample_interval = NULL;
    const char *remote_timeout = NULL;
    const char *all = "off";
    const struct flag flags[] = {
        {"format", 0, "FORMAT",
         "top (the default on a terminal), jsonl (the default elsewhere), or prometheus (the "
         "default for a file that ends in .prom).",
         &format},
        {"output", 'o', "FILE",
         "Writes there instead of standard output. For prometheus, the file is replaced whole at "
         "each interval.",
         &output},
        monitor_interval_flag(&interval),
        sampler_flag(&sample_interval),
        {"remote-timeout", 0, "TIME",
         "Ends when only processes on other nodes are left, and none has shown a sign of life for "
         "this long, as after a kill. The default is 10m; 0 waits for ever.",
         &remote_timeout},
        {"all", 0, NULL, "Also counts the older runs in the folder, which have ended.", &all},
    };
    char **paths = command_parse(command, flags, COUNT_OF(flags), false, count, arguments);
    if (paths[1])
        die("usage: acceltap %s %s", command->name, command->usage);
    check_path(paths[0]);
    if (output && (!*output || strcmp(output, "-") == 0))
        output = NULL;
    if ((!format || !*format) && !output && isatty(STDOUT_FILENO))
        format = formats[FORMAT_TOP];
    struct monitor monitor = {
        (enum monitor_format)command_format(format, output, formats),
        monitor_interval(interval),
        output,
        .stop_fd = -1,
        .all_runs = command_switch("all", all),
        .remote_timeout_ns = command_duration("remote-timeout", remote_timeout, REMOTE_TIMEOUT_NS),
        .search = {.path = paths[0]},
        .watching = {.sampler = sampler_make(sample_interval)},
    };
    monitor.fd = open_output(output, monitor.format);
    int status = monitor_run(&monitor);
    if (status < 0)
        (void)raise(-status);
    return status < 0 ? 128 - status : status;
}

const struct command command_monitor = {
    "monitor", "[options] [PATH]",
    "Shows the live figures of running processes, until they have ended.\nPATH is a trace or a "
    "folder of traces, and need not exist yet. The default is\nthe newest run in this folder.",
    monitor_main};
