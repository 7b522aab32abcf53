/* Each parses into a copy, and says what is wrong through `cause`. */
#include "preload/options/options_control.h"

static bool is_all(struct value value)
{
    static const char *const words[] = {"all", NULL};
    return value_word(value, words) >= 0;
}

bool option_parse_start(struct options *options, struct value value)
{
    static const char *const words[] = {"now", "paused", NULL};
    int index = value_word(value, words);
    if (index >= 0)
        options->starts_paused = index;
    return index >= 0;
}

bool option_parse_delay(struct options *options, struct value value)
{
    return !(options->cause = value_duration(value, &options->delay_ns));
}

bool option_parse_duration(struct options *options, struct value value)
{
    uint64_t ns = 0;
    if (!(options->cause = value_duration(value, &ns)) && !ns)
        options->cause = "that would record nothing";
    options->duration_ns = ns ? ns : options->duration_ns;
    return ns;
}

static bool parse_globs(struct options *options, struct value value, size_t longest, char *to,
                        size_t capacity)
{
    char globs[sizeof(options->include)] = "";
    if (!(options->cause = value_globs(value, longest, globs, capacity)))
        memcpy(to, globs, capacity);
    return !options->cause;
}

bool option_parse_include(struct options *options, struct value value)
{
    return parse_globs(options, value, SIZE_MAX, options->include, sizeof(options->include));
}

bool option_parse_exclude(struct options *options, struct value value)
{
    return parse_globs(options, value, SIZE_MAX, options->exclude, sizeof(options->exclude));
}

bool option_parse_models(struct options *options, struct value value)
{
    char *models = options->interest.models;
    value.length = is_all(value) ? 0 : value.length;
    return parse_globs(options, value, MODEL_PATTERN_SIZE - 1, models,
                       sizeof(options->interest.models));
}

bool option_parse_categories(struct options *options, struct value value)
{
    uint32_t categories = 0;
    for (struct value item; value_next_item(&value, &item);) {
        int category = value_word(item, category_words);
        if (category < 0 && !is_all(item)) {
            options->cause = "an item is no category";
            return false;
        }
        categories |= category < 0 ? ALL_CATEGORIES : 1U << category;
    }
    options->interest.categories = categories ? categories : options->interest.categories;
    return categories;
}

bool option_parse_devices(struct options *options, struct value value)
{
    struct number_list list = {1, {{0, UINT64_MAX}}};
    options->cause = is_all(value) ? NULL : value_numbers(value, &list);
    for (size_t i = 0; !options->cause && i < list.count; i++) {
        uint64_t highest =
            list.ranges[i].last == UINT64_MAX ? list.ranges[i].first : list.ranges[i].last;
        options->cause = highest >= SWITCH_DEVICES - 1 ? "a number is too large" : NULL;
    }
    if (options->cause)
        return false;
    options->interest.devices = (struct device_set){{0}};
    for (uint64_t device = 0; device < SWITCH_DEVICES; device++)
        options->interest.devices.bits[device / 64] |= (uint64_t)number_list_has(&list, device)
                                                       << device % 64;
    return true;
}

bool option_parse_step_mark(struct options *options, struct value value)
{
    return value_copy(value, options->step_mark, sizeof(options->step_mark));
}

bool option_parse_steps(struct options *options, struct value value)
{
    struct number_list list = {0};
    if (!is_all(value) && !(options->cause = value_numbers(value, &list)) &&
        number_list_has(&list, 0))
        options->cause = "there is no step 0";
    if (!options->cause)
        options->steps = list;
    return !options->cause;
}
