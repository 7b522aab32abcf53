/* Reads a budget from both ends, since a range may have any character in its name. */
#include "tools/compare/budget.h"

#include <stdlib.h>

#include "tools/base/messages.h"

/* Such as 1000, 1,000, 10k or 1.5M. */
static bool parse_count(struct value value, uint64_t *count)
{
    static const char *const units[] = {"", "k", "m", "g", NULL};
    OUT_STRING(digits, 32);
    size_t at = 0;
    for (; at < value.length && strchr("0123456789.,_", value.text[at]); at++)
        if (!at || !strchr(",_", value.text[at]) || strspn(value.text + at + 1, "0123456789") != 3)
            out_bytes(&digits, value.text + at, 1);
    int unit = value_word(value_trimmed(value.text + at, value.length - at), units);
    char *end = NULL;
    (void)strtod(out_string(&digits), &end);
    if (unit < 0 || end == digits.data || *end || digits.size > 19)
        return false;
    out_format(&digits, "e%d", 3 * unit);
    long double number = strtold(out_string(&digits), NULL);
    *count = (uint64_t)LESSER(number, INT64_MAX);
    return number == *count;
}

static void parse_limit(struct budget *budget, const char *limit, const char *text)
{
    struct value value = value_trimmed(limit, strlen(limit));
    enum unit unit = metric_units[budget->metric];
    if (unit == UNIT_NS && value_duration(value, &budget->limit))
        die("%.200s: the limit must be " DURATION_ACCEPTS, text);
    if (unit == UNIT_BYTES && !value_size(value, &budget->limit))
        die("%.200s: the limit must be a size such as 4096, 500M or 2G (powers of 1024)", text);
    if (unit == UNIT_COUNT && !parse_count(value, &budget->limit))
        die("%.200s: the limit must be a whole number such as 0, 1,500 or 20k", text);
}

static char *copy_trimmed(const char *text, size_t length)
{
    struct value value = value_trimmed(text, length);
    char *copy = must_have(malloc(value.length + 1));
    utf8_repair(copy, value.text, value.length);
    return copy;
}

static void parse_selection(struct budget *budget, const char *text)
{
    const char *name = budget->name;
    const char *at = strchrnul(name, '@');
    const char *dot = memrchr(name, '.', (size_t)(at - name));
    if (!dot || dot == name || (*at && !at[1]) || memchr(name, '<', (size_t)(at - name)))
        die("'%.200s' is no budget: write SELECTOR.METRIC=LIMIT or SELECTOR.METRIC@RANGE=LIMIT, "
            "as in 'sync.calls@decode=0', or wall=LIMIT; = means at most",
            text);
    budget->selector = copy_trimmed(name, (size_t)(dot - name));
    budget->metric = metric_parse(value_trimmed(dot + 1, (size_t)(at - dot - 1)), text);
    budget->range = *at ? at + 1 : NULL;
    struct value selector = {budget->selector, strlen(budget->selector)};
    if (!value_is_glob(selector))
        die("%.200s: in the selector, a [ has no ], or there is a control character", text);
    budget->category = value_word(selector, category_words);
}

static void parse_peak(struct budget *budget, const char *dot, const char *text)
{
    budget->selector = copy_trimmed(budget->name, (size_t)(dot - budget->name));
    budget->category = word_index(category_words, budget->selector, strlen(budget->selector));
    budget->metric = METRIC_BYTES;
    if (budget->category != CATEGORY_MEMORY || strchr(dot, '@'))
        die("%.200s: write memory.peak=LIMIT, which is about whole devices; --from, --to and "
            "--steps narrow it",
            text);
}

void budget_parse(struct budget *budget, const char *text)
{
    static const char *const wall_words[] = {"wall", "wall.time", "run.wall", NULL};
    static const char *const peak_words[] = {"peak", "peak_bytes", NULL};
    const char *equals = strrchr(text, '=');
    *budget = (struct budget){.name = copy_trimmed(text, equals ? (size_t)(equals - text) : 0)};
    budget->is_wall = word_index(wall_words, budget->name, strlen(budget->name)) >= 0;
    const char *dot = strchrnul(budget->name, '.');
    budget->is_peak =
        *dot && value_word(value_trimmed(dot + 1, strcspn(dot + 1, "@")), peak_words) >= 0;
    if (budget->is_wall)
        budget->selector = must_have(strdup(wall_words[0]));
    else if (budget->is_peak)
        parse_peak(budget, dot, text);
    else
        parse_selection(budget, text);
    parse_limit(budget, strrchr(text, '=') + 1, text);
}

void budget_free(struct budget *budget)
{
    free(budget->name);
    free(budget->selector);
    free(budget->problem);
}

void budget_refuse(struct budget *budget, struct out *problem)
{
    if (problem->size)
        budget->problem = copy_trimmed(problem->data, problem->size);
}

bool budget_selects(const struct budget *budget, const char *function, const char *symbol,
                    enum category category)
{
    if (budget->category >= 0)
        return (int)category == budget->category;
    return (!budget->copies_only || category == CATEGORY_MEMCPY) &&
           glob_names_function(budget->selector, function, symbol);
}
