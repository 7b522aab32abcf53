/* Ranks names by how few letters have to change, whatever their case. */
#include "tools/input/near_names.h"

#include "preload/options/glob.h"
#include "tools/base/messages.h"
#include "tools/base/render.h"
#include "tools/base/spelling.h"

#define SUGGESTIONS 3
#define COMPARED 64
#define LOST "<>(),.* "

struct nearest {
    const char *wanted;
    size_t length;
    size_t count;
    struct {
        size_t distance;
        const char *name;
    } found[SUGGESTIONS + 1];
};

/* A kernel is compared without its arguments. A text of several lines describes an operator. */
static void consider(struct nearest *nearest, const char *name)
{
    size_t length = LESSER(strcspn(name, "(<"), COMPARED);
    size_t limit = 1 + nearest->length / 3;
    size_t distance = length + limit < nearest->length || length > nearest->length + limit
                          ? SIZE_MAX
                          : edits_between(name, length, nearest->wanted, nearest->length);
    if (distance > limit && strcasestr(name, nearest->wanted))
        distance = limit;
    if (distance > limit || !*name || strchr(name, '\n'))
        return;
    for (size_t i = 0; i < nearest->count; i++)
        if (strcmp(nearest->found[i].name, name) == 0)
            return;
    size_t at = nearest->count;
    for (; at && nearest->found[at - 1].distance > distance; at--)
        nearest->found[at] = nearest->found[at - 1];
    nearest->found[at].distance = distance;
    nearest->found[at].name = name;
    nearest->count = LESSER(nearest->count + 1, SUGGESTIONS);
}

/* A name that was copied from a table has lost parts, wherever it has punctuation. */
static bool write_glob(struct out *out, const struct inputs *inputs, const char *wanted)
{
    if (!strchr(wanted, '<') && !strstr(wanted, "..."))
        return false;
    OUT_STRING(glob, MESSAGE_SIZE);
    for (const char *word = wanted; *(word += strspn(word, LOST));) {
        size_t length = strcspn(word, LOST);
        out_text(&glob, "*");
        out_bytes(&glob, word, length);
        word += length;
    }
    out_text(&glob, "*");
    const char *pattern = out_string(&glob);
    for (size_t i = 0; i < inputs->count && pattern[1]; i++)
        VECTOR_EACH (uint32_t, offset, inputs->traces[i].strings)
            if (glob_matches(pattern, trace_text(&inputs->traces[i], *offset))) {
                out_format(out, "; tables shorten names: did you mean '%s'?", pattern);
                return true;
            }
    return false;
}

void near_names_write(struct out *out, const struct inputs *inputs, const char *wanted)
{
    if (write_glob(out, inputs, wanted))
        return;
    struct nearest nearest = {.wanted = wanted, .length = strnlen(wanted, COMPARED)};
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++) {
        VECTOR_EACH (uint32_t, offset, trace->labels)
            consider(&nearest, trace_text(trace, *offset));
        VECTOR_EACH (uint32_t, offset, trace->strings)
            consider(&nearest, trace_text(trace, *offset));
        for (size_t id = 0; id < VECTOR_COUNT(trace->functions, struct trace_function); id++)
            if (tally_row(&trace->totals, id)[0])
                consider(&nearest, trace_text(trace, trace_function(trace, id).name));
    }
    for (size_t i = 0; i < nearest.count; i++) {
        out_text(out, !i ? "; did you mean '" : i + 1 < nearest.count ? ", '" : " or '");
        out_name(out, nearest.found[i].name, COMPARED);
        out_text(out, i + 1 < nearest.count ? "'" : "'?");
    }
}

void near_names_refuse(struct out *out, const struct inputs *inputs, const char *flag,
                       const char *wanted)
{
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++)
        VECTOR_EACH (const struct trace_list, list, trace->lists)
            if (list->item.kernel && glob_names(wanted, trace_string(trace, list->item.kernel))) {
                out_format(out,
                           "--%s '%s' runs only inside a graph or a command list; name the graph, "
                           "as 'acceltap report --by model' lists it",
                           flag, wanted);
                return;
            }
    out_format(out, "--%s '%s' matches no recorded range, operator, kernel or function", flag,
               wanted);
    near_names_write(out, inputs, wanted);
}
