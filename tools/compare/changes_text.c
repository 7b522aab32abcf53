/* A comparison for people: the changes that matter, and then what they come to. */
#include <stdio.h>

#include "tools/base/messages.h"
#include "tools/base/render.h"
#include "tools/base/units.h"
#include "tools/compare/changes.h"

#define NAME_WIDTH 48
#define ROWS_SHOWN 12 /* in each section, besides all that fail */

/* The texts of one row, which a table only points to. */
struct texts {
    struct readable before, after, change, percent, noise;
    char verdict[64];
};

static struct readable readable_in(const struct change *change, const char *sign, uint64_t number)
{
    struct readable result;
    (void)snprintf(
        result.text, sizeof(result.text), "%s%.28s", sign,
        readable_cell(&(struct cell){.number = number}, metric_units[change->metric]).text);
    return result;
}

static void word(struct texts *texts, const struct change *change, bool knows_noise)
{
    static const char *const counts[] = {"", "", "within noise", "less", "more"};
    static const char *const times[] = {"", "", "within noise", "faster", "slower"};
    const char *sign = !change->size ? "" : change_is_growth(change) ? "+" : "-";
    *texts = (struct texts){.before = readable_in(change, "", change->median[SIDE_BEFORE]),
                            .after = readable_in(change, "", change->median[SIDE_AFTER]),
                            .change = readable_in(change, sign, change->size)};
    if (change->median[SIDE_BEFORE])
        (void)snprintf(texts->percent.text, sizeof(texts->percent.text), "%s%.28s", sign,
                       readable_share(change->size, change->median[SIDE_BEFORE]).text);
    if (knows_noise)
        texts->noise = readable_in(change, "", change->noise);
    const char *verdict = (change_section(change) == METRIC_HOST ? times : counts)[change->verdict];
    const char *presence = change_presence(change);
    (void)snprintf(texts->verdict, sizeof(texts->verdict), "%s%s%s", presence ? presence : verdict,
                   presence && change->verdict == VERDICT_NOISE ? ", within noise" : "",
                   change->fails ? ": FAIL" : "");
}

/* Whatever came or went has its calls shown, however few they are. */
static bool is_worth_showing(const struct change *change)
{
    return change->item->kind <= KIND_RUN ||
           (change_section(change) == METRIC_HOST
                ? change->size >= change->floor
                : change->size || (change->metric == METRIC_CALLS && change_presence(change)));
}

static void write_table(struct out *out, const struct comparison *comparison,
                        const struct vector *shown)
{
    static const struct column columns[] = {
        {"kind", UNIT_TEXT},     {"name", UNIT_TEXT},   {"metric", UNIT_TEXT},
        {"before", UNIT_COUNT},  {"after", UNIT_COUNT}, {"change", UNIT_COUNT},
        {"percent", UNIT_COUNT}, {"noise", UNIT_COUNT}, {"", UNIT_TEXT},
    };
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    struct vector storage = {0};
    struct texts *texts =
        must_have(vector_grow(&storage, VECTOR_COUNT(*shown, struct change) * sizeof(*texts)));
    VECTOR_EACH (struct change, change, *shown) {
        word(texts, change, comparison->knows_noise);
        struct cell cells[COUNT_OF(columns)] = {
            cell_text(kind_words[change->item->kind]),
            (change->item->kind <= KIND_RANGE ? cell_text : cell_symbol)(item_name(change->item)),
            cell_text(metric_words[change->metric]),
            cell_text(texts->before.text),
            cell_text(texts->after.text),
            cell_text(texts->change.text),
            cell_text(texts->percent.text),
            cell_text(texts->noise.text),
            cell_text(texts->verdict),
        };
        must(table_add(&table, cells));
        texts++;
    }
    render_text(out, &table, NAME_WIDTH);
    vector_free(&table.cells);
    vector_free(&storage);
}

static void write_gate(struct out *out, const struct comparison *comparison)
{
    size_t failures = comparison->failures;
    out_style(out, failures ? STYLE_ALERT : STYLE_BOLD);
    if (failures)
        out_format(out, "FAIL: %zu figure%s grew by more than both %s and the noise\n", failures,
                   plural(failures), comparison->threshold);
    else
        out_format(out,
                   "pass: nothing grew by more than both %s and the noise, tiny changes aside\n",
                   comparison->threshold);
    out_style(out, STYLE_PLAIN);
    VECTOR_EACH (struct change, change, comparison->changes)
        if (!failures && change->item->kind == KIND_RUN &&
            (double)change->noise > comparison->share * (double)change->median[SIDE_BEFORE])
            out_format(out,
                       "but wall time could have grown by %s unnoticed; more runs, or a quieter "
                       "machine, would show less\n",
                       readable_share(change->noise, change->median[SIDE_BEFORE]).text);
}

/* A kernel's `time` is easily taken for how long it ran. */
static void explain_kernel_times(struct out *out, const struct comparison *comparison,
                                 const struct vector *shown)
{
    bool shows_launches = false;
    VECTOR_EACH (struct change, change, *shown)
        shows_launches |= change->item->kind == KIND_KERNEL && change->metric == METRIC_HOST;
    bool has_device_time = false;
    VECTOR_EACH (struct change, change, comparison->changes)
        has_device_time |= change->metric == METRIC_DEVICE;
    if (shows_launches && !has_device_time)
        out_text(out, "a kernel's time is that of its launch calls; 'acceltap run --device-time' "
                      "adds how long it ran\n");
}

void comparison_write_text(struct out *out, const struct comparison *comparison)
{
    struct vector shown = {0};
    size_t in_section[METRIC_COUNT] = {0};
    size_t left_out = 0;
    size_t beyond = 0;
    VECTOR_EACH (struct change, change, comparison->changes) {
        beyond += change->verdict >= VERDICT_LESS;
        if (is_worth_showing(change) && (in_section[change_section(change)]++ < ROWS_SHOWN ||
                                         change->fails || change->item->kind == KIND_RUN))
            must(vector_append(&shown, change, sizeof(*change)));
        else
            left_out += change->size > 0;
    }
    if (shown.size)
        write_table(out, comparison, &shown);
    else
        out_text(out, "nothing to show\n");
    if (left_out)
        out_format(out, "and %s smaller change%s; --format csv lists all\n",
                   readable_count(left_out).text, plural(left_out));
    explain_kernel_times(out, comparison, &shown);
    vector_free(&shown);
    const size_t *runs = comparison->runs;
    out_format(out, "\n%zu run%s before, %zu after: ", runs[SIDE_BEFORE], plural(runs[SIDE_BEFORE]),
               runs[SIDE_AFTER]);
    if (comparison->knows_noise)
        out_format(out, "%s change%s of the medians beyond the noise\n",
                   readable_count(beyond).text, plural(beyond));
    else
        out_text(out, NOISE_UNKNOWN "\n");
    if (comparison->threshold && !comparison->refusal)
        write_gate(out, comparison);
}
