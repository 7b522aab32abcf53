/* acceltap diff */
#include <stdio.h>
#include <stdlib.h>

#include "tools/base/units.h"
#include "tools/cli/destination.h"
#include "tools/cli/lists.h"
#include "tools/compare/changes.h"
#include "tools/input/inputs.h"

enum diff_format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

/* A bare 0.05 could mean either 5% or 0.05%, so it needs its sign. */
static double parse_percent(const char *text)
{
    char *end = NULL;
    double percent = strtod(text, &end);
    struct value unit = value_trimmed(end, strlen(end));
    bool is_clear =
        unit.length ? unit.length == 1 && *unit.text == '%' : percent == 0 || percent >= 1;
    if (end == text || !is_clear || !(percent >= 0 && percent < 1e9))
        die("--fail-over cannot be '%.60s': it accepts a percentage such as 5%% or 0.5%%", text);
    return percent;
}

static unsigned parse_metrics(const char *text)
{
    unsigned metrics = 0;
    for (struct value list = {text, strlen(text)}, item; value_next_item(&list, &item);)
        metrics |= 1U << metric_parse(item, "--only");
    return metrics ? metrics : (1U << METRIC_COUNT) - 1;
}

/* As for any diff, two paths without flags are the one before and the one after. */
static void take_bare_pair(struct vector paths[SIDE_COUNT + 1])
{
    struct vector *bare = &paths[SIDE_COUNT];
    if (paths[SIDE_BEFORE].size || paths[SIDE_AFTER].size ||
        VECTOR_COUNT(*bare, char *) != SIDE_COUNT)
        return;
    for (int side = 0; side < SIDE_COUNT; side++)
        must(vector_append(&paths[side], VECTOR_ITEMS(*bare, char *) + side, sizeof(char *)));
    vector_free(bare);
}

static int diff_main(const struct command *command, int count, char **arguments)
{
    static const char *const formats[] = {"table", "csv", "json", NULL};
    const char *list = NULL;
    const char *fail_over = NULL;
    const char *only = "";
    const char *format_name = NULL;
    const char *output = NULL;
    const char *all = "off";
    struct window_flags window = {0};
    const struct flag flags[] = {
        {"before", 0, "PATH...", "The runs before the change. Five a side are a good start.",
         &list},
        {"after", 0, "PATH...", "The runs after it.", &list},
        {"fail-over", 0, "5%",
         "Exits with 1 if a figure grew by more than both this and the noise, and is not tiny; "
         "with 2 if the runs cannot tell.",
         &fail_over},
        {"only", 0, "METRICS", "Compares only these of time, device_time, calls, bytes and errors.",
         &only},
        WINDOW_FLAGS(window),
        {"format", 0, "FORMAT", "table (the default), csv or json.", &format_name},
        {"output", 'o', "FILE", "Writes to FILE instead of standard output.", &output},
        {"all", 0, NULL, "Merges all runs in a folder into one, instead of reading the newest.",
         &all},
    };
    struct vector paths[SIDE_COUNT + 1] = {{0}};
    command_parse_lists(command, flags, COUNT_OF(flags), paths, SIDE_COUNT, count, arguments);
    take_bare_pair(paths);
    if (!paths[SIDE_BEFORE].size || !paths[SIDE_AFTER].size || paths[SIDE_COUNT].size)
        die("usage: acceltap %s %s", command->name, command->usage);
    enum diff_format format = (enum diff_format)command_format(format_name, output, formats);
    window_flags_parse(&window);
    struct comparison comparison = {.metrics = parse_metrics(only)};
    char threshold[32];
    if (fail_over) {
        comparison.share = parse_percent(fail_over) / 100;
        (void)snprintf(threshold, sizeof(threshold), "%g%%", 100 * comparison.share);
        comparison.threshold = threshold;
    }

    inputs_several_runs_advice = "to compare them all, name each, as in FOLDER/*";
    struct runs runs;
    runs_read(&runs, paths, command_switch("all", all), &window);
    comparison_make(&comparison, &runs);
    struct destination destination;
    destination_open(&destination, output);
    if (format == FORMAT_TABLE)
        comparison_write_text(&destination.out, &comparison);
    else
        comparison_write_data(&destination.out, &comparison, format == FORMAT_JSON);
    destination_close(&destination, NULL, 0);
    vector_free(&comparison.changes);
    runs_free(&runs);

    bool has_told = format == FORMAT_TABLE && !destination.path;
    if (comparison.refusal)
        die("--fail-over cannot pass or fail: %s", comparison.refusal);
    if (!comparison.knows_noise && !has_told)
        say(NOISE_UNKNOWN);
    if (comparison.failures && !has_told)
        say("%zu figure%s grew by more than both %s and the noise", comparison.failures,
            plural(comparison.failures), threshold);
    return comparison.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command command_diff = {
    "diff", "[options] --before PATH... --after PATH... [--fail-over 5%]",
    "Compares runs, and says which changes exceed the noise.\nEach PATH is one run: a trace, or a "
    "folder with the traces of its processes.\nWith one run a side, the two flags can be left out.",
    diff_main};
