/* One line for each distinct chain of functions, with its nanoseconds, for flame graphs. */
#include "tools/base/messages.h"
#include "tools/base/set.h"
#include "tools/export/formats.h"
#include "tools/symbols/origins.h"

struct folded_line {
    const char *text;
    uint64_t ns;
};

struct folding {
    struct origins origins;
    struct set texts;
    struct set lines;
    struct vector text;
};

/* The format has no quoting: a semicolon parts frames, and a line that starts with # is ignored. */
static void add_frame(struct vector *text, const char *name, char end)
{
    OUT_STRING(safe, 4 * NAME_MAX_LENGTH + 1);
    out_printable(&safe, *name ? name : "?");
    for (size_t i = 0; i < safe.size; i++)
        if (safe.data[i] == ';' || (i == 0 && safe.data[i] == '#'))
            safe.data[i] = '_';
    safe.data[safe.size] = end;
    must(vector_append(text, safe.data, safe.size + 1));
}

static struct folded_line *line_for(struct folding *folding, const struct row *row)
{
    const struct vector *stack = sources_of_stack(origins_sources(&folding->origins, row),
                                                  call_get(&row->call, FIELD_STACK, 0));
    struct vector *text = &folding->text;
    text->size = 0;
    for (size_t i = VECTOR_COUNT(*stack, struct source); i--;) {
        const struct source *source = VECTOR_ITEMS(*stack, struct source) + i;
        add_frame(text, source->function, ';');
    }
    add_frame(text, trace_text(row->trace, trace_function(row->trace, row->call.function).name), 0);

    const char *kept = set_text(&folding->texts, text->data);
    return set_at(&folding->lines, &kept, sizeof(kept), sizeof(struct folded_line));
}

int folded_write(struct out *out, const struct selection *selection)
{
    struct folding folding = {0};
    origins_init(&folding.origins, selection->traces, selection->count);
    struct rows rows;
    rows_open(&rows, selection->traces, selection->count, selection->progress);
    for (const struct row *row; (row = rows_next(&rows)) && row->start_ns <= selection->to_ns;) {
        if (!selection_admits_row(selection, row) || call_is(&row->call, FLAG_UNFINISHED))
            continue;
        void **memo = origins_memo(&folding.origins, row);
        struct folded_line *line = *memo ? *memo : (*memo = line_for(&folding, row));
        /* A nested call has a line of its own. */
        uint64_t nested = clock_to_ns(row->trace->scale, call_get(&row->call, FIELD_NESTED, 0));
        line->ns += row->duration_ns - LESSER(nested, row->duration_ns);
    }
    int error = rows_close(&rows);
    VECTOR_EACH (struct folded_line *, line, folding.lines.items)
        out_format(out, "%s %lu\n", (*line)->text, (*line)->ns);
    set_free(&folding.texts);
    set_free(&folding.lines);
    vector_free(&folding.text);
    origins_free(&folding.origins);
    return error;
}
