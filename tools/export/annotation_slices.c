/* Texts that are made here stay valid until the next slice. */
#include "tools/export/annotation_slices.h"

#include "dump/read/operators.h"
#include "tools/export/slices.h"

#define STEP_TEXTS (1U << 30)

const char *const annotation_category_words[] = {"range", "mark",     "step",
                                                 "model", "operator", "paused"};

static void start_slice(struct slice *slice, unsigned category, struct text name)
{
    slice->name = name;
    slice->category = category;
    slice->arrow = ARROW_NONE;
    slice->argument_count = 0;
}

/* Ids that a damaged trace does not list must not stand for other texts. */
static struct text label_text(const struct trace *trace, uint32_t label)
{
    return (struct text){TEXT_LABELS + LESSER(label, LABEL_LIMIT), label_name(trace, label)};
}

static void add_text(struct slice *slice, enum key key, struct text text)
{
    if (*text.text)
        slice_add(slice, key, FORM_TEXT)->text = text;
}

static void add_word(struct out *list, const char *word)
{
    if (*word)
        out_format(list, "%s%s", list->size && list->data[list->size - 1] != ' ' ? " " : "", word);
}

/* Each list is as in "float16 NCHW 1x3x224x224; int32 ND 4". */
static void add_tensors(struct slice *slice, const struct annotation *annotation)
{
    static struct description description;
    static char texts[2][2 * NAME_MAX_LENGTH];
    struct out lists[2] = {{.data = texts[0], .capacity = sizeof(texts[0]) - 1, .fd = -1},
                           {.data = texts[1], .capacity = sizeof(texts[1]) - 1, .fd = -1}};
    description_open(&description, trace_label(annotation->trace, annotation->detail));
    uint64_t omitted = 0;
    for (struct tensor tensor; description_next(&description, &tensor);) {
        if (strcmp(tensor.role, "omitted") == 0) {
            omitted = tensor.index;
            continue;
        }
        struct out *list = &lists[strcmp(tensor.role, "output") == 0];
        out_text(list, tensor.index ? "; " : "");
        add_word(list, tensor.dtype);
        add_word(list, tensor.format);
        add_word(list, tensor.shape);
    }
    uint64_t id = TEXT_DESCRIPTIONS + 3 * (uint64_t)LESSER(annotation->detail, LABEL_LIMIT);
    add_text(slice, KEY_TYPE, (struct text){id, description.type});
    add_text(slice, KEY_INPUTS, (struct text){id + 1, out_string(&lists[0])});
    add_text(slice, KEY_OUTPUTS, (struct text){id + 2, out_string(&lists[1])});
    if (omitted)
        slice_add(slice, KEY_OMITTED, FORM_UNSIGNED)->number = omitted;
}

bool slice_describe_annotation(struct slice *slice, const struct annotation *annotation)
{
    const struct trace *trace = annotation->trace;
    struct text name = label_text(trace, annotation->label);
    if (annotation_is_model(annotation)) {
        start_slice(slice, SLICE_MODEL, string_text(trace, annotation->model));
        add_text(slice, KEY_PHASE,
                 annotation->kind == ANNOTATION_MODEL_LOAD
                     ? (struct text){TEXT_LOAD, "load"}
                     : (struct text){TEXT_EXECUTE, "execute"});
    } else if (annotation->kind == ANNOTATION_OPERATOR) {
        start_slice(slice, SLICE_OPERATOR, name);
        add_tensors(slice, annotation);
        add_text(slice, KEY_MODEL, string_text(trace, annotation->model));
        if (annotation->step)
            slice_add(slice, KEY_STEP, FORM_UNSIGNED)->number = annotation->step;
    } else if (annotation_is_range(annotation) || annotation->kind == ANNOTATION_MARK) {
        start_slice(slice, annotation->kind == ANNOTATION_MARK ? SLICE_MARK : SLICE_RANGE, name);
        if (annotation->detail)
            add_text(slice, KEY_DOMAIN, label_text(trace, annotation->detail));
    } else {
        return false;
    }
    if (annotation->is_unclosed)
        add_text(slice, KEY_NOTE, (struct text){TEXT_UNCLOSED, "never closed"});
    return true;
}

void slice_describe_step(struct slice *slice, const struct step *step)
{
    static char name[sizeof("step ") + NUMBER_ROOM];
    *put_number(stpcpy(name, "step "), step->number) = '\0';
    start_slice(slice, SLICE_STEP, (struct text){TEXT_STEPS + step->number % STEP_TEXTS, name});
    slice_add(slice, KEY_STEP, FORM_UNSIGNED)->number = step->number;
    slice_add(slice, KEY_CALLS, FORM_UNSIGNED)->number = step->effort.calls;
    slice_add(slice, KEY_BYTES, FORM_UNSIGNED)->number = step->effort.bytes;
}

void slice_describe_pause(struct slice *slice, bool is_partial)
{
    start_slice(slice, SLICE_PAUSED,
                is_partial ? (struct text){TEXT_PARTLY_PAUSED, "paused at times"}
                           : (struct text){TEXT_PAUSED, "paused"});
}
