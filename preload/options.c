/* The option table, and the parsers for what people type into it. */
#include "preload/options.h"

#include "dump/files.h"
#include "preload/output_pattern.h"

#define SPACES " \t\r\n"
#define SMALLEST_MAX_SIZE (64 * KIB)

static int keyword(const char *const *words, struct value value)
{
    return word_index(words, value.text, value.length);
}

struct value value_trimmed(const char *text, size_t length)
{
    for (; length && strchr(SPACES, *text); length--)
        text++;
    while (length && strchr(SPACES, text[length - 1]))
        length--;
    return (struct value){text, length};
}

static bool parse_level(struct options *options, struct value value)
{
    static const char *const numbers[] = {"0", "1", "2", "3", NULL};
    int level = GREATER(keyword(level_words, value), keyword(numbers, value));
    if (level >= 0)
        options->level = (enum level)level;
    return level >= 0;
}

static bool parse_log(struct options *options, struct value value)
{
    static const char *const words[] = {"quiet", "warn", "info", "debug", NULL};
    int level = keyword(words, value);
    if (level >= 0)
        options->log = (enum log_level)level;
    return level >= 0;
}

static bool parse_keep(struct options *options, struct value value)
{
    int keep = keyword(keep_words, value);
    if (keep >= 0)
        options->keep = (enum keep)keep;
    return keep >= 0;
}

static bool parse_switch(bool *option, struct value value)
{
    int index = keyword(switch_words, value);
    if (index >= 0)
        *option = index % 2;
    return index >= 0;
}

static bool parse_csv(struct options *options, struct value value)
{
    return parse_switch(&options->csv, value);
}

static bool parse_device_time(struct options *options, struct value value)
{
    return parse_switch(&options->device_time, value);
}

static bool copy_value(char *to, size_t capacity, struct value value)
{
    if (value.length >= capacity)
        return false;
    memcpy(to, value.text, value.length);
    to[value.length] = '\0';
    return true;
}

static bool parse_output(struct options *options, struct value value)
{
    char pattern[sizeof(options->output)];
    return copy_value(pattern, sizeof(pattern), value) && output_pattern_is_valid(pattern) &&
           copy_value(options->output, sizeof(options->output), value);
}

static bool parse_run_id(struct options *options, struct value value)
{
    return copy_value(options->run_id, sizeof(options->run_id), value);
}

static bool parse_finisher(struct options *options, struct value value)
{
    char digits[16];
    int64_t pid = copy_value(digits, sizeof(digits), value) ? name_number(digits, "", "") : -1;
    if (pid >= 0)
        options->finisher = pid;
    return pid >= 0;
}

static bool is_glob(struct value glob)
{
    bool is_in_set = false;
    for (size_t i = 0; i < glob.length; i++) {
        if (glob.text[i] == ':' || (unsigned char)glob.text[i] < ' ')
            return false;
        is_in_set = glob.text[i] == '[' || (is_in_set && glob.text[i] != ']');
    }
    return glob.length && !is_in_set;
}

static bool parse_hook(struct options *options, struct value value)
{
    struct options parsed = {0};
    struct out text = {.data = parsed.hook_text, .capacity = sizeof(parsed.hook_text), .fd = -1};
    for (const char *at = value.text, *end = at + value.length, *comma; at < end; at = comma + 1) {
        comma = memchr(at, ',', (size_t)(end - at));
        comma = comma ? comma : end;
        if (!value_trimmed(at, (size_t)(comma - at)).length)
            continue;
        const char *colon = memchr(at, ':', (size_t)(comma - at));
        if (!colon || parsed.hook_count == HOOK_LIMIT)
            return false;
        struct value globs[] = {value_trimmed(at, (size_t)(colon - at)),
                                value_trimmed(colon + 1, (size_t)(comma - colon - 1))};
        if (!is_glob(globs[0]) || !is_glob(globs[1]))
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

/* Takes a number such as 12 or 1.5 off the value, as a fraction. */
static bool take_decimal(struct value *value, uint128 *numerator, uint64_t *denominator)
{
    size_t digits = 0;
    bool past_point = false;
    *numerator = 0;
    *denominator = 1;
    for (; value->length; value->length--, value->text++) {
        char c = *value->text;
        if (c == '.' && !past_point) {
            past_point = true;
            continue;
        }
        if (c < '0' || c > '9')
            break;
        if (++digits > 19)
            return false;
        *numerator = *numerator * 10 + (unsigned)(c - '0');
        *denominator *= past_point ? 10 : 1;
    }
    *value = value_trimmed(value->text, value->length);
    return digits > 0;
}

static bool parse_max_size(struct options *options, struct value value)
{
    static const char *const unlimited[] = {"unlimited", "none", "off", NULL};
    static const char *const units[] = {"",    "b", "bytes", "k",   "kb", "kib", "m",   "mb",
                                        "mib", "g", "gb",    "gib", "t",  "tb",  "tib", NULL};
    if (keyword(unlimited, value) >= 0) {
        options->max_size = 0;
        return true;
    }
    uint128 size = 0;
    uint64_t denominator = 1;
    int unit = take_decimal(&value, &size, &denominator) ? keyword(units, value) : -1;
    if (unit < 0)
        return false;
    size = (size << 10 * (unit / 3)) / denominator;
    if (size < SMALLEST_MAX_SIZE || size > INT64_MAX)
        return false;
    options->max_size = (uint64_t)size;
    return true;
}

bool value_duration(struct value value, uint64_t *ns)
{
    static const char *const units[] = {"ns",   "nsec",   "nanoseconds",  "us", "usec", "\xc2\xb5s",
                                        "ms",   "msec",   "milliseconds", "",   "s",    "sec",
                                        "secs", "second", "seconds",      "m",  "min",  "minutes",
                                        "h",    "hour",   "hours",        NULL};
    static const uint64_t unit_ns[] = {1,          1000,        1000000,      1000000000,
                                       1000000000, 60000000000, 3600000000000};
    uint128 length = 0;
    uint64_t denominator = 1;
    int unit = take_decimal(&value, &length, &denominator) ? keyword(units, value) : -1;
    if (unit < 0 || (length = length * unit_ns[unit / 3] / denominator) > INT64_MAX)
        return false;
    *ns = (uint64_t)length;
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
    {"CSV", "csv", 0, NULL, "on or off (also 1/0, yes/no, true/false)",
     "Whether calls.csv and the other per-record files are written at exit (the default) or left "
     "for 'acceltap export'.",
     parse_csv},
    {"MAX_SIZE", "max-size", 0, "SIZE", "unlimited, or a size of at least 64K, such as 500M or 2G",
     "Bounds each trace, as in 500M or 2G. Totals still count every call.", parse_max_size},
    {"KEEP", "keep", 0, "END", "first or last",
     "Which calls a bounded trace keeps: the first (the default) or the last.", parse_keep},
    {"HOOK", "hook", 0, "PATTERNS",
     "up to 64 LIBRARY:FUNCTION globs, 4,000 bytes in all, such as libblas*:cblas_*,libmpi*:MPI_*",
     "Also times these functions of any library, as in 'libblas*:cblas_*,libmpi*:MPI_*'.",
     parse_hook},
    {"DEVICE_TIME", "device-time", 0, NULL, "on or off (also 1/0, yes/no, true/false)",
     "Also times kernels, copies and fills on the device, by runtime calls of its own.",
     parse_device_time},
    {"RUN_ID", "run-id", 0, "NAME", "a name of up to 127 bytes",
     "Traces with the same run id are read together. By default each run gets its own.",
     parse_run_id},
    {"FINISHER", NULL, 0, NULL, "a pid", NULL, parse_finisher},
};

const size_t option_count = COUNT_OF(option_rows);

void options_init(struct options *options)
{
    *options = (struct options){.level = LEVEL_CALLS, .log = LOG_WARN, .csv = true};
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
    if (!value.length || row->parse(options, value))
        return true;
    out_format(why, "%s%s cannot be '", why->size ? "; " : "", label);
    out_excerpt(why, value.text, value.length);
    out_format(why, "': it accepts %s", row->accepts);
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
