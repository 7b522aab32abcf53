/* acceltap check */
#include <stdlib.h>
#include <unistd.h>

#include "tools/base/render.h"
#include "tools/base/units.h"
#include "tools/cli/destination.h"
#include "tools/cli/lists.h"
#include "tools/compare/budget.h"
#include "tools/compare/gaps.h"
#include "tools/stream/window.h"

#define NAME_WIDTH 120

enum check_format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

/* In the order of the exit statuses. */
enum budget_verdict { VERDICT_PASS, VERDICT_FAIL, VERDICT_ERROR };

static enum budget_verdict verdict_of(const struct budget *budget)
{
    return budget->problem                    ? VERDICT_ERROR
           : budget->measured > budget->limit ? VERDICT_FAIL
                                              : VERDICT_PASS;
}

static void write_line(struct out *out, const struct budget *budget, size_t width)
{
    static const char *const words[] = {"pass   ", "FAIL   ", "ERROR  "};
    enum budget_verdict verdict = verdict_of(budget);
    out_style(out, verdict == VERDICT_PASS ? STYLE_PLAIN : STYLE_ALERT);
    out_text(out, words[verdict]);
    out_style(out, STYLE_PLAIN);
    for (size_t at = out_name(out, budget->name, NAME_WIDTH); at < width + 2; at++)
        out_text(out, " ");
    if (verdict == VERDICT_ERROR) {
        out_text(out, "cannot be judged\n");
        return;
    }
    enum unit unit = metric_units[budget->metric];
    struct readable measured = readable_cell(&(struct cell){.number = budget->measured}, unit);
    struct readable limit = readable_cell(&(struct cell){.number = budget->limit}, unit);
    out_format(out, "%s %s %s", measured.text, verdict == VERDICT_PASS ? "<=" : ">", limit.text);
    struct cell excess = cell_number(budget->measured - budget->limit);
    if (verdict == VERDICT_FAIL && budget->limit)
        out_format(out, ", over by %s", readable_cell(&excess, unit).text);
    out_text(out, budget->was_called ? "\n" : " (never called)\n");
}

static void write_lines(struct out *out, const struct vector *budgets)
{
    size_t width = 0;
    VECTOR_EACH (struct budget, budget, *budgets)
        width = GREATER(width, out_name(NULL, budget->name, NAME_WIDTH));
    VECTOR_EACH (struct budget, budget, *budgets)
        write_line(out, budget, width);
}

static void write_data(struct out *out, const struct vector *budgets, enum check_format format)
{
    static const char *const words[] = {"pass", "fail", "error"};
    static const struct column columns[] = {
        {"budget", UNIT_TEXT},  {"selector", UNIT_TEXT},  {"metric", UNIT_TEXT},
        {"range", UNIT_TEXT},   {"measured", UNIT_COUNT}, {"limit", UNIT_COUNT},
        {"verdict", UNIT_TEXT}, {"problem", UNIT_TEXT},
    };
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    VECTOR_EACH (struct budget, budget, *budgets) {
        struct cell cells[COUNT_OF(columns)] = {
            cell_text(budget->name),
            cell_text(budget->selector),
            cell_text(budget->is_peak ? "peak" : metric_words[budget->metric]),
            {.text = budget->range},
            cell_if(!budget->problem, budget->measured),
            cell_number(budget->limit),
            cell_text(words[verdict_of(budget)]),
            {.text = budget->problem},
        };
        must(table_add(&table, cells));
    }
    render_data(out, &table, format == FORMAT_JSON);
    vector_free(&table.cells);
}

/* PATH may also come last, after the budgets. */
static void sort_words(const struct vector *words, struct vector *budgets, struct vector *paths)
{
    VECTOR_EACH (char *, word, *words) {
        if (access(*word, F_OK) == 0)
            must(vector_append(paths, word, sizeof(*word)));
        else
            budget_parse(must_have(vector_grow(budgets, sizeof(struct budget))), *word);
    }
}

static int check_main(const struct command *command, int count, char **arguments)
{
    static const char *const formats[] = {"table", "csv", "json", NULL};
    const char *max = NULL;
    const char *partial = "off";
    const char *format_name = NULL;
    const char *output = NULL;
    const char *all = "off";
    struct window_flags window = {0};
    const struct flag flags[] = {
        {"max", 0, "BUDGET...",
         "SELECTOR.METRIC[@RANGE]=LIMIT, as in 'sync.calls@decode=0' or 'memcpy.bytes=2G'. A "
         "selector is a function glob or a category: launch, memcpy, memset, memory, sync, "
         "collective, build or other. A metric is calls, bytes, errors, time or device_time. "
         "'wall=2s' limits the whole run's time, and 'memory.peak=8G' each device's memory.",
         &max},
        {"partial", 0, NULL,
         "Judges what was recorded, although the run was paused, filtered or killed, or had "
         "unseen calls, or other threads worked during a range.",
         &partial},
        WINDOW_FLAGS(window),
        {"format", 0, "FORMAT", "table (the default), csv or json.", &format_name},
        {"output", 'o', "FILE", "Writes to FILE instead of standard output.", &output},
        {"all", 0, NULL, "Merges all runs in a folder, not only the newest.", &all},
    };
    struct vector lists[2] = {{0}};
    struct vector *paths = &lists[1];
    struct vector budgets = {0};
    command_parse_lists(command, flags, COUNT_OF(flags), lists, 1, count, arguments);
    enum check_format format = (enum check_format)command_format(format_name, output, formats);
    window_flags_parse(&window);
    sort_words(&lists[0], &budgets, paths);
    if (!budgets.size || !paths->size)
        die("usage: acceltap %s %s", command->name, command->usage);
    must(vector_append(paths, &(char *){NULL}, sizeof(char *)));

    struct inputs inputs;
    inputs_open(&inputs, VECTOR_ITEMS(*paths, char *), command_switch("all", all));
    window_apply(&inputs, &window);
    int error =
        budgets_judge(VECTOR_ITEMS(budgets, struct budget), VECTOR_COUNT(budgets, struct budget),
                      &inputs, command_switch("partial", partial));
    struct destination destination;
    destination_open(&destination, output);
    if (!error && format == FORMAT_TABLE)
        write_lines(&destination.out, &budgets);
    else if (!error)
        write_data(&destination.out, &budgets, format);
    destination_close(&destination, *VECTOR_ITEMS(*paths, char *), error);

    /* No error, since some programs give their answer by their status. */
    if (gaps_find(&inputs) & GAP_FAILED)
        say("warning: the run exited with a status other than 0, and may have done less than "
            "usual");
    enum budget_verdict worst = VERDICT_PASS;
    VECTOR_EACH (struct budget, budget, budgets) {
        worst = GREATER(worst, verdict_of(budget));
        if (budget->problem)
            say("%s: %s", budget->name, budget->problem);
        budget_free(budget);
    }
    inputs_free(&inputs);
    return (int)worst;
}

const struct command command_check = {
    "check", "[options] PATH --max 'SELECTOR.METRIC[@RANGE]=LIMIT'...",
    "Holds a run to budgets on calls, bytes, errors and time.\nExits with 1 if one is exceeded, "
    "and with 2 if one cannot be judged from the trace.",
    check_main};
