/* Prometheus's text format. No label names a process, a thread or a kernel, so series stay few. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/monitor/monitor.h"

static void out_family(struct out *out, const char *name, const char *type, const char *help)
{
    out_format(out, "# HELP acceltap_%s %s\n# TYPE acceltap_%s %s\n", name, help, name, type);
}

/* `before` is the brace or a comma. */
static void out_label(struct out *out, char before, const char *name, const char *value)
{
    char valid[NAME_MAX_LENGTH + 1];
    utf8_repair(valid, value, strnlen(value, NAME_MAX_LENGTH));
    out_format(out, "%c%s=\"", before, name);
    for (const char *at = valid; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            out_format(out, "\\\\x%s%lx", *at < 16 ? "0" : "", (uint64_t)*at);
        else if (*at == '"' || *at == '\\')
            out_format(out, "\\%c", *at);
        else
            out_bytes(out, at, 1);
    }
    out_text(out, "\"");
}

static void out_value(struct out *out, uint64_t value, bool is_ns)
{
    char text[NUMBER_ROOM];
    (void)snprintf(text, sizeof(text), "%lu.%09lu", value / SECOND_NS, value % SECOND_NS);
    if (is_ns)
        out_format(out, " %s\n", text);
    else
        out_format(out, " %lu\n", value);
}

static void out_function(struct out *out, const char *name, const struct board_function *row,
                         const char *bound, uint64_t value, bool is_ns)
{
    out_format(out, "acceltap_%s", name);
    out_label(out, '{', "api", row->api);
    out_label(out, ',', "function", row->name);
    out_label(out, ',', "category", category_words[row->category]);
    if (bound)
        out_label(out, ',', "le", bound);
    out_text(out, "}");
    out_value(out, value, is_ns);
}

static void write_histogram(struct out *out, const struct board_function *row)
{
    static const char *const bounds[] = {"1e-07", "1e-06", "1e-05", "0.0001", "0.001",
                                         "0.01",  "0.1",   "1",     "10"};
    const struct function_sums *sums = &row->sums;
    uint64_t calls = 0;
    uint32_t bucket = 0;
    for (uint64_t i = 0, bound_ns = 100; i < COUNT_OF(bounds); i++, bound_ns *= 10) {
        for (; histogram_middle(bucket) <= bound_ns; bucket++)
            calls += sums->histogram[bucket];
        out_function(out, "call_duration_seconds_bucket", row, bounds[i], calls, false);
    }
    out_function(out, "call_duration_seconds_bucket", row, "+Inf", sums->timed, false);
    out_function(out, "call_duration_seconds_sum", row, NULL, sums->ns, true);
    out_function(out, "call_duration_seconds_count", row, NULL, sums->timed, false);
}

static void write_functions(struct out *out, const struct board *board)
{
    out_family(out, "calls_total", "counter", "Calls of a runtime's function.");
    for (struct board_function *row = board->functions; row; row = row->next)
        out_function(out, "calls_total", row, NULL, row->sums.calls, false);
    out_family(out, "call_errors_total", "counter", "Calls that failed.");
    for (struct board_function *row = board->functions; row; row = row->next)
        out_function(out, "call_errors_total", row, NULL, row->sums.errors, false);
    out_family(out, "call_duration_seconds", "histogram", "Host time of the calls that returned.");
    for (struct board_function *row = board->functions; row; row = row->next)
        write_histogram(out, row);
}

static void out_device(struct out *out, const char *name, const struct board_device *row)
{
    out_format(out, "acceltap_%s{device=\"%d\"", name, row->ordinal);
    out_label(out, ',', "host", row->host);
    out_label(out, ',', "bus", row->described.bus);
}

static void write_work(struct out *out, const struct board *board, enum figure figure)
{
    static const char *const families[FIGURE_COUNT][2] = {
        {"operations_total", "Copies, fills, memory calls, launches, collectives and markers."},
        {"operation_host_seconds_total", "Host time in the calls of those operations."},
        {"operation_bytes_total", "Bytes of those operations."},
        {"timed_operations_total", "Operations whose time on the device was collected."},
        {"operation_device_seconds_total", "Their time on the device, summed over streams."},
    };
    out_family(out, families[figure][0], "counter", families[figure][1]);
    for (struct board_device *row = board->devices; row; row = row->next) {
        for (size_t i = 0; i < (size_t)KIND_API * DIRECTION_COUNT; i++) {
            size_t direction = i % DIRECTION_COUNT;
            const struct figures *sums = &row->sums[i / DIRECTION_COUNT][direction];
            if (figure >= SPANS ? !sums->of[SPANS] : figures_are_idle(sums))
                continue;
            out_device(out, families[figure][0], row);
            out_label(out, ',', "kind", kind_labels[i / DIRECTION_COUNT]);
            out_label(out, ',', "direction", direction ? direction_words[direction] : "");
            out_text(out, "}");
            out_value(out, sums->of[figure], figure == TIME || figure == SPAN_TIME);
        }
    }
}

static void write_samples(struct out *out, const struct board *board, enum sample_metric metric)
{
    static const char *const families[SAMPLE_METRIC_COUNT][2] = {
        {"device_frequency_hertz", "The device's clock."},
        {"device_power_watts", "The power that the device draws."},
        {"device_temperature_celsius", "The device's temperature."},
    };
    out_family(out, families[metric][0], "gauge", families[metric][1]);
    for (struct board_device *row = board->devices; row; row = row->next) {
        if (!row->has_value[metric])
            continue;
        char value[NUMBER_ROOM];
        (void)snprintf(value, sizeof(value), "%.10g",
                       row->values[metric] * (metric == METRIC_FREQUENCY ? 1e6 : 1));
        out_device(out, families[metric][0], row);
        out_format(out, "} %s\n", value);
    }
}

static void write_gauge(struct out *out, const char *name, const char *help, uint64_t value,
                        bool is_ns)
{
    out_family(out, name, "gauge", help);
    out_format(out, "acceltap_%s", name);
    out_value(out, value, is_ns);
}

static void write_processes(struct out *out, const struct board *board, uint64_t unix_ns)
{
    out_family(out, "processes", "gauge",
               "Processes by state. The figures of a remote one are as of its last spill.");
    for (size_t i = 0; i < STATE_COUNT; i++)
        out_format(out, "acceltap_processes{state=\"%s\"} %lu\n", state_names[i],
                   board->processes[i]);
    write_gauge(out, "incomplete_processes",
                "Ended processes whose last calls are unknown. With any, counters are too low.",
                board->incomplete, false);
    uint64_t longest_ns = 0;
    VECTOR_EACH (struct long_call, call, board->long_calls)
        longest_ns = GREATER(longest_ns, call->ns);
    write_gauge(out, "long_calls", "Threads that have been inside one call for a second or more.",
                VECTOR_COUNT(board->long_calls, struct long_call), false);
    write_gauge(out, "longest_call_seconds", "The age of the oldest of those calls, or 0.",
                longest_ns, true);
    write_gauge(out, "spill_age_seconds",
                "The age of the oldest figures of a remote process, or 0.",
                unix_ns - LESSER(unix_ns, board->oldest_spill_unix_ns), true);
}

static void write_all(struct out *out, const struct board *board, uint64_t unix_ns)
{
    write_processes(out, board, unix_ns);
    write_functions(out, board);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        write_work(out, board, figure);
    for (enum sample_metric metric = 0; metric < SAMPLE_METRIC_COUNT; metric++)
        write_samples(out, board, metric);
}

/* The collector reads only names that end in .prom, so it never sees the unfinished file. */
int prometheus_write(struct monitor *monitor, uint64_t unix_ns)
{
    struct out *out = &monitor->out;
    if (monitor->fd >= 0) {
        out_text(out, monitor->frames ? "\n" : "");
        write_all(out, &monitor->watching.board, unix_ns);
        return 0;
    }
    OUT_STRING(partial, PATH_MAX + NUMBER_ROOM);
    out_format(&partial, "%s.%d.partial", monitor->output, getpid());
    unlink(out_string(&partial));
    out->fd = open(partial.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (out->fd < 0)
        return -errno;
    write_all(out, &monitor->watching.board, unix_ns);
    /* On ext4, a file that replaces another is first written out, unless it has its blocks. */
    (void)fallocate(out->fd, FALLOC_FL_KEEP_SIZE, 0,
                    lseek(out->fd, 0, SEEK_CUR) + (off_t)out->size);
    out_flush(out);
    int error = close(out->fd) < 0 ? -errno : out->error;
    out->fd = -1;
    if (!error && rename(partial.data, monitor->output) < 0)
        error = -errno;
    if (error)
        unlink(partial.data);
    return error;
}
