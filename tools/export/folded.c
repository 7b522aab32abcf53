/* One line for each distinct chain of functions, with its nanoseconds, for flame graphs. */
#include "tools/export/formats.h"
#include "tools/symbols/sources.h"

struct folded_line {
    const char *text;
    uint64_t ns;
};

struct folding {
    struct vector sources; /* by process */
    struct map known;      /* the lines, by function and stack */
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

static COLD struct folded_line *line_for(struct folding *folding, const struct operation *call)
{
    struct sources *sources =
        VECTOR_AT(folding->sources, struct sources, call->thread->process->number);
    sources->trace = operation_trace(call);
    const struct vector *stack = sources_of_stack(sources, call->stack);
    struct vector *text = &folding->text;
    text->size = 0;
    bool has_script = false;
    VECTOR_EACH (const struct source, source, *stack)
        has_script |= source->is_script;
    for (size_t i = VECTOR_COUNT(*stack, struct source); i--;) {
        const struct source *source = VECTOR_ITEMS(*stack, struct source) + i;
        OUT_STRING(name, NAME_MAX_LENGTH + 1);
        out_text(&name, source->function);
        if (source->is_script)
            out_format(&name, " (%s:%u)", basename(source->file), source->line);
        /* The script's frames stand for those of the interpreter that runs them. */
        if (!has_script || !source_is_interpreter(source))
            add_frame(text, out_string(&name), ';');
    }
    add_frame(text, call->function->name, 0);

    const char *kept = set_text(&folding->texts, text->data);
    return set_at(&folding->lines, &kept, sizeof(kept), sizeof(struct folded_line));
}

struct folded_options {
    struct out *out;
    const struct selection *selection;
};

static bool see(const struct task *task, const struct batch *batch)
{
    struct folding *folding = task->state;
    const struct selection *selection = ((const struct folded_options *)task->options)->selection;
    BATCH_EACH (call, batch) {
        if (call->start_ns > selection->to_ns)
            return false;
        if (!selection_admits_call(selection, call) || call->flags & FLAG_UNFINISHED)
            continue;
        uint64_t *line = map_at(&folding->known, (uintptr_t)call->function, call->stack);
        if (!*line)
            *line = (uintptr_t)line_for(folding, call);
        /* A nested call has a line of its own. */
        ((struct folded_line *)*line)->ns += operation_self_ns(call);
    }
    return true;
}

static void write_lines(const struct task *task, void *unused)
{
    struct folding *folding = task->state;
    must(folding->known.error);
    SET_EACH (struct folded_line, line, folding->lines)
        out_format(((const struct folded_options *)task->options)->out, "%s %lu\n", line->text,
                   line->ns);
    VECTOR_EACH (struct sources, sources, folding->sources)
        sources_free(sources);
    vector_free(&folding->sources);
    map_free(&folding->known);
    set_free(&folding->texts);
    set_free(&folding->lines);
    vector_free(&folding->text);
}

int folded_write(struct out *out, const struct selection *selection)
{
    static const struct analyzer analyzer = {0, GROUP_ALL, sizeof(struct folding), .see = see,
                                             .merge = write_lines};
    return export_run(selection, &analyzer, &(struct folded_options){out, selection});
}
