/* The calls of acceltap.h: in its table, and by name for languages that cannot include it. */
#define ACCELTAP_TYPES_ONLY
#include "preload/acceltap.h"

#include "hooks/operator.h"
#include "preload/annotate/annotations.h"

#define PUBLIC(name, ...)                                                                          \
    EXPORT void acceltap_##name(__VA_ARGS__);                                                      \
    void acceltap_##name(__VA_ARGS__)

PUBLIC(start, void)
{
    annotator.turn(true);
}

PUBLIC(stop, void)
{
    annotator.turn(false);
}

PUBLIC(range_push, const char *name)
{
    annotation_push_text(name, NULL);
}

PUBLIC(range_pop, void)
{
    annotation_pop(NULL);
}

PUBLIC(mark, const char *name)
{
    annotator.mark(annotation_label(name), NULL);
}

PUBLIC(step, void)
{
    annotator.step();
}

PUBLIC(model_load_begin, const char *name)
{
    annotator.model_enter(name, true);
}

PUBLIC(model_execute_begin, const char *name)
{
    annotator.model_enter(name, false);
}

PUBLIC(model_end, void)
{
    annotator.model_leave();
}

PUBLIC(model_subscribe, const char *pattern)
{
    annotator.subscribe(pattern, true);
}

PUBLIC(model_unsubscribe, const char *pattern)
{
    annotator.subscribe(pattern, false);
}

static void add_tensors(struct operator_text *text, bool is_output,
                        const struct acceltap_tensor *tensors, size_t count)
{
    for (size_t i = 0; tensors && i < count; i++)
        operator_text_add(text, is_output, tensors[i].dtype, tensors[i].format, tensors[i].shape,
                          tensors[i].rank);
}

PUBLIC(operator_begin, const char *name, const char *type, const struct acceltap_tensor *inputs,
       size_t input_count, const struct acceltap_tensor *outputs, size_t output_count)
{
    struct operator_text text;
    operator_text_begin(&text, type);
    add_tensors(&text, false, inputs, input_count);
    add_tensors(&text, true, outputs, output_count);
    annotator.operator_enter(annotation_label(name), annotation_label(operator_text_finish(&text)));
}

PUBLIC(operator_end, void)
{
    annotator.operator_leave();
}

extern EXPORT const struct acceltap_calls_1 acceltap_table_1;

const struct acceltap_calls_1 acceltap_table_1 = {
    .start = acceltap_start,
    .stop = acceltap_stop,
    .range_push = acceltap_range_push,
    .range_pop = acceltap_range_pop,
    .mark = acceltap_mark,
    .step = acceltap_step,
    .model_load_begin = acceltap_model_load_begin,
    .model_execute_begin = acceltap_model_execute_begin,
    .model_end = acceltap_model_end,
    .model_subscribe = acceltap_model_subscribe,
    .model_unsubscribe = acceltap_model_unsubscribe,
    .operator_begin = acceltap_operator_begin,
    .operator_end = acceltap_operator_end,
};
