/* The option table, and the parsers for what people type into it. */
#include "preload/options/options.h"

#include "dump/base/files.h"
#include "preload/options/options_control.h"
#include "preload/options/output_pattern.h"

#define FUNCTIONS_ACCEPT "globs for functions, 2,000 bytes in all, such as cuMemcpy*,cuLaunchKernel"
#define SMALLEST_MAX_SIZE (64 * KIB)

static bool parse_level(struct options *options, struct value value)
{
    static const char *const numbers[] = {"0", "1", "2", "3", NULL};
    int level = GREATER(value_word(value, level_words), value_word(value, numbers));
    if (level >= 0)
        options->level = (enum level)level;
    return level >= 0;
}

static bool parse_log(struct options *options, struct value value)
{
    static const char *const words[] = {"quiet", "warn", "info", "debug", NULL};
    int level = value_word(value, words);
    if (level >= 0)
        options->log = (enum log_level)level;
    return level >= 0;
}

static bool parse_keep(struct options *options, struct value value)
{
    int keep = value_word(value, keep_words);
    if (keep >= 0)
        options->keep = (enum keep)keep;
    return keep >= 0;
}

static bool parse_switch(bool *option, struct value value)
{
    int index = value_word(value, switch_words);
    if (index >= 0)
        *option = index % 2;
    return index >= 0;
}

static bool parse_csv(struct options *options, struct value value)
{
    static const char *const automatic[] = {"auto", NULL};
    bool is_on = false;
    if (value_word(value, automatic) >= 0)
        options->csv = CSV_AUTO;
    else if (parse_switch(&is_on, value))
        options->csv = is_on ? CSV_ON : CSV_OFF;
    else
        return false;
    return true;
}

static bool parse_device_time(struct options *options, struct value value)
{
    static const char *const events[] = {"events", NULL};
    options->times_by_events = value_word(value, events) >= 0;
    options->device_time |= options->times_by_events;
    return options->times_by_events || parse_switch(&options->device_time, value);
}

static bool parse_python(struct options *options, struct value value)
{
    return parse_switch(&options->python, value);
}

static bool parse_getters(struct options *options, struct value value)
{
    static const char *const words[] = {"count", "record", NULL};
    int word = value_word(value, words);
    if (word >= 0)
        options->records_getters = word;
    return word >= 0;
}

static bool parse_output(struct options *options, struct value value)
{
    char pattern[sizeof(options->output)];
    return value_copy(value, pattern, sizeof(pattern)) && output_pattern_is_valid(pattern) &&
           value_copy(value, options->output, sizeof(options->output));
}

static bool parse_run_id(struct options *options, struct value value)
{
    return value_copy(value, options->run_id, sizeof(options->run_id));
}

static bool parse_finisher(struct options *options, struct value value)
{
    char digits[16];
    int64_t pid = value_copy(value, digits, sizeof(digits)) ? name_number(digits, "", "") : -1;
    if (pid >= 0)
        options->finisher = pid;
    return pid >= 0;
}

static bool parse_hook(struct options *options, struct value value)
{
    struct options parsed = {0};
    struct out text = {.data = parsed.hook_text, .capacity = sizeof(parsed.hook_text), .fd = -1};
    for (struct value item; value_next_item(&value, &item);) {
        const char *colon = memchr(item.text, ':', item.length);
        if (!colon || colon != memrchr(item.text, ':', item.length) ||
            parsed.hook_count == HOOK_LIMIT)
            return false;
        size_t before = (size_t)(colon - item.text);
        struct value globs[] = {value_trimmed(item.text, before),
                                value_trimmed(colon + 1, item.length - before - 1)};
        if (!value_is_glob(globs[0]) || !value_is_glob(globs[1]))
            return false;
        parsed.hooks[parsed.hook_count++] =
            (struct hook_pattern){(uint16_t)text.size, (uint16_t)(text.size + globs[0].length + 1)};
        for (size_t i = 0; i < COUNT_OF(globs); i++) {
            out_bytes(&text, globs[i].text, globs[i].length);
            out_bytes(&text, "", 1);
        }
    }
    if (text.error)
        return false;
    options->hook_count = parsed.hook_count;
    memcpy(options->hooks, parsed.hooks, sizeof(parsed.hooks));
    memcpy(options->hook_text, parsed.hook_text, sizeof(parsed.hook_text));
    return true;
}

static bool parse_max_size(struct options *options, struct value value)
{
    static const char *const unlimited[] = {"unlimited", "none", "off", NULL};
    uint64_t size = 0;
    if (value_word(value, unlimited) < 0 && (!value_size(value, &size) || size < SMALLEST_MAX_SIZE))
        return false;
    options->max_size = size;
    return true;
}

const struct option_row option_rows[] = {
    {"LEVEL", "level", 0, "LEVEL", "calls, stacks, totals or off (also 2, 3, 1 or 0)",
     "What is recorded: every call (calls, the default), also where each was made (stacks), "
     "counters only (totals), or nothing (off).",
     parse_level},
    {"OUTPUT", "output", 'o', "DIR",
     "a folder, in which % may begin only %p, %h, %r, %q{VAR} or %%",
     "Where traces go; created if missing. %p is the pid, %h the host, %r the rank, %q{VAR} a "
     "variable and %% a percent sign.",
     parse_output},
    {"LOG", "log", 0, "LEVEL", "warn, quiet, info or debug",
     "acceltap's own messages on standard error: quiet, warn (the default), info or debug.",
     parse_log},
    {"CSV", "csv", 0, NULL, "auto, on or off (also 1/0, yes/no, true/false)",
     "Whether calls.csv and the other per-record files are written at exit, or left for 'acceltap "
     "export'. The default, auto, writes them up to 10 million rows.",
     parse_csv},
    {"GETTERS", "getters", 0, "HOW", "count or record",
     "Whether calls that only return the thread's state, such as cudaGetDevice, are counted (the "
     "default) or also recorded with their times.",
     parse_getters},
    {"MAX_SIZE", "max-size", 0, "SIZE", "unlimited, or a size of at least 64K, such as 500M or 2G",
     "Bounds each trace, as in 500M or 2G. Totals still count every call.", parse_max_size},
    {"KEEP", "keep", 0, "END", "first or last",
     "Which calls a bounded trace keeps: the first (the default) or the last.", parse_keep},
    {"HOOK", "hook", 0, "PATTERNS",
     "up to 64 LIBRARY:FUNCTION globs, 4,000 bytes in all, such as libblas*:cblas_*,libmpi*:MPI_*",
     "Also times these functions of any library, as in 'libblas*:cblas_*,libmpi*:MPI_*'.",
     parse_hook},
    {"DEVICE_TIME", "device-time", 0, NULL, "on, off (also 1/0, yes/no, true/false) or events",
     "Also times kernels, copies and fills on the device. On CUDA that takes CUPTI where it can; "
     "the value events keeps to pairs of events.",
     parse_device_time},
    {"PYTHON", "python", 0, NULL, "on or off (also 1/0, yes/no, true/false)",
     "Whether launches, copies, waits, allocations and builds get their lines of Python. It is on "
     "by default.",
     parse_python},
    {"START", "start", 0, "WHEN", "now or paused",
     "Whether recording begins now (the default), or is paused until the program or 'acceltap "
     "start' starts it.",
     option_parse_start},
    {"DELAY", "delay", 0, "TIME", DURATION_ACCEPTS,
     "Starts recording this long after the process began, as in 30, 1.5s or 5m.",
     option_parse_delay},
    {"DURATION", "duration", 0, "TIME", DURATION_ACCEPTS,
     "Stops recording this long after each start.", option_parse_duration},
    {"INCLUDE", "include", 0, "GLOBS", FUNCTIONS_ACCEPT,
     "Records only these functions, as in 'cuMemcpy*,cuLaunch*'.", option_parse_include},
    {"EXCLUDE", "exclude", 0, "GLOBS", FUNCTIONS_ACCEPT, "Leaves these functions out.",
     option_parse_exclude},
    {"CATEGORIES", "categories", 0, "LIST",
     "all, or some of launch, memcpy, memset, memory, sync, collective, build and other",
     "Records only these categories, as in launch,memcpy.", option_parse_categories},
    {"DEVICES", "devices", 0, "LIST", "all, or devices from 0 to 254, as in 0,2-3",
     "Records only these devices, as in 0,2-3.", option_parse_devices},
    {"MODELS", "models", 0, "LIST",
     "all, or models by name, number or glob, each of up to 127 bytes and 1,000 in all",
     "Records only the calls of these models, by name, number or glob.", option_parse_models},
    {"STEP_MARK", "step-mark", 0, "NAME", "a name or glob of up to 1,023 bytes",
     "Each start of this range, kernel or function begins a step.", option_parse_step_mark},
    {"STEPS", "steps", 0, "LIST", "steps counted from 1, as in 10-19, 5- or 1,10-19",
     "Records only these steps, as in 10-19.", option_parse_steps},
    {"RUN_ID", "run-id", 0, "NAME", "a name of up to 127 bytes",
     "Traces with the same run id are read together. By default each run gets its own.",
     parse_run_id},
    {"FINISHER", NULL, 0, NULL, "a pid", NULL, parse_finisher},
};

const size_t option_count = COUNT_OF(option_rows);

const struct option_row *option_named(const char *variable)
{
    const struct option_row *row = option_rows;
    while (strcmp(row->variable, variable) != 0)
        row++;
    return row;
}

void options_init(struct options *options)
{
    *options =
        (struct options){.level = LEVEL_CALLS, .log = LOG_WARN, .csv = CSV_AUTO, .python = true};
}

/* Enough of what was typed to recognise it, and safe on a terminal. */
static void out_excerpt(struct out *why, const char *text, size_t length)
{
    char excerpt[61];
    utf8_repair(excerpt, text, LESSER(length, sizeof(excerpt) - 1));
    out_printable(why, excerpt);
    out_text(why, length >= sizeof(excerpt) ? "..." : "");
}

bool option_set(struct options *options, const struct option_row *row, const char *text,
                const char *label, struct out *why)
{
    struct value value = value_trimmed(text, strlen(text));
    options->cause = NULL;
    if (!value.length || row->parse(options, value))
        return true;
    out_format(why, "%s%s cannot be '", why->size ? "; " : "", label);
    out_excerpt(why, value.text, value.length);
    out_format(why, "': %s%sit accepts %s", options->cause ? options->cause : "",
               options->cause ? "; " : "", row->accepts);
    return false;
}

static bool read_variable(struct options *options, const char *entry, struct out *why)
{
    size_t length = strcspn(entry, "=");
    const char *text = entry + length + (entry[length] == '=');
    for (size_t i = 0; i < option_count; i++) {
        OUT_STRING(name, 64);
        out_format(&name, OPTION_PREFIX "%s", option_rows[i].variable);
        if (name.size == length && memcmp(name.data, entry, length) == 0)
            return option_set(options, &option_rows[i], text, out_string(&name), why);
    }
    if (!value_trimmed(text, strlen(text)).length)
        return true;
    out_text(why, why->size ? "; " : "");
    out_excerpt(why, entry, length);
    out_text(why, " is not an option: they are");
    for (size_t i = 0; i < option_count && option_rows[i].flag; i++)
        out_format(why, "%s " OPTION_PREFIX "%s", i ? "," : "", option_rows[i].variable);
    return false;
}

bool options_read(struct options *options, char *const *environment, struct out *why)
{
    bool is_good = true;
    for (; environment && *environment; environment++)
        if (strncmp(*environment, OPTION_PREFIX, strlen(OPTION_PREFIX)) == 0)
            is_good &= read_variable(options, *environment, why);
    return is_good;
}

const char *environment_get(char *const *environment, const char *name, size_t length)
{
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}
