/* No locale and no strtol(), because this runs in the host before libc has started. */
#include "preload/options/values.h"

#include <string.h>

#include "dump/base/words.h"

#define SPACES " \t\r\n"

struct value value_trimmed(const char *text, size_t length)
{
    for (; length && strchr(SPACES, *text); length--)
        text++;
    while (length && strchr(SPACES, text[length - 1]))
        length--;
    return (struct value){text, length};
}

int value_word(struct value value, const char *const *words)
{
    return word_index(words, value.text, value.length);
}

bool value_copy(struct value value, char *to, size_t capacity)
{
    if (value.length >= capacity)
        return false;
    memcpy(to, value.text, value.length);
    to[value.length] = '\0';
    return true;
}

bool value_next_item(struct value *list, struct value *item)
{
    for (item->length = 0; list->length && !item->length;) {
        const char *comma = memchr(list->text, ',', list->length);
        size_t length = comma ? (size_t)(comma - list->text) : list->length;
        *item = value_trimmed(list->text, length);
        *list = (struct value){list->text + length + (comma != NULL),
                               list->length - length - (comma != NULL)};
    }
    return item->length;
}

bool value_is_glob(struct value value)
{
    bool is_in_set = false;
    for (size_t i = 0; i < value.length; i++) {
        if ((unsigned char)value.text[i] < ' ')
            return false;
        is_in_set = value.text[i] == '[' || (is_in_set && value.text[i] != ']');
    }
    return value.length && !is_in_set;
}

const char *value_globs(struct value value, size_t longest, char *to, size_t capacity)
{
    size_t size = 0;
    for (struct value glob; value_next_item(&value, &glob); size += glob.length + 1) {
        if (!value_is_glob(glob))
            return "a [ has no ], or there is a control character";
        if (glob.length > longest || !value_copy(glob, to + size, capacity - size - 1))
            return "it is too long";
    }
    to[size] = '\0';
    return NULL;
}

/* Takes a number such as 12 or 1.5 off the value, as a fraction. */
static bool take_decimal(struct value *value, uint128 *numerator, uint64_t *denominator)
{
    size_t digits = 0;
    bool past_point = false;
    *numerator = 0;
    *denominator = 1;
    for (; value->length; value->length--, value->text++) {
        char c = *value->text;
        if (c == '.' && !past_point) {
            past_point = true;
            continue;
        }
        if (c < '0' || c > '9')
            break;
        if (++digits > 19)
            return false;
        *numerator = *numerator * 10 + (unsigned)(c - '0');
        *denominator *= past_point ? 10 : 1;
    }
    *value = value_trimmed(value->text, value->length);
    return digits > 0;
}

bool value_size(struct value value, uint64_t *bytes)
{
    static const char *const units[] = {"",    "b", "bytes", "k",   "kb", "kib", "m",   "mb",
                                        "mib", "g", "gb",    "gib", "t",  "tb",  "tib", NULL};
    uint128 size = 0;
    uint64_t denominator = 1;
    int unit = take_decimal(&value, &size, &denominator) ? value_word(value, units) : -1;
    if (unit < 0 || (size = (size << 10 * (unit / 3)) / denominator) > INT64_MAX)
        return false;
    *bytes = (uint64_t)size;
    return true;
}

const char *value_duration(struct value value, uint64_t *ns)
{
    static const char *const units[] = {"ns",   "nsec",   "nanoseconds",  "us", "usec", "\xc2\xb5s",
                                        "ms",   "msec",   "milliseconds", "",   "s",    "sec",
                                        "secs", "second", "seconds",      "m",  "min",  "minutes",
                                        "h",    "hour",   "hours",        NULL};
    static const uint64_t unit_ns[] = {1,          1000,        1000000,      1000000000,
                                       1000000000, 60000000000, 3600000000000};
    uint128 length = 0;
    uint64_t denominator = 1;
    if (value.length && *value.text == '-')
        return "it is negative";
    if (!take_decimal(&value, &length, &denominator))
        return "it does not start with a number of up to 19 digits";
    int unit = value_word(value, units);
    if (unit < 0)
        return "what follows the number is no unit of time";
    if ((length = length * unit_ns[unit / 3] / denominator) > INT64_MAX)
        return "it is too long";
    *ns = (uint64_t)length;
    return NULL;
}

static bool take_whole(struct value *value, uint64_t *number)
{
    uint128 numerator = 0;
    uint64_t denominator = 1;
    bool is_whole = take_decimal(value, &numerator, &denominator) && denominator == 1;
    *number = (uint64_t)numerator;
    return is_whole;
}

const char *value_numbers(struct value value, struct number_list *list)
{
    list->count = 0;
    for (struct value item; value_next_item(&value, &item); list->count++) {
        if (list->count == NUMBER_LIST_LIMIT)
            return "it has more than 64 items";
        uint64_t *first = &list->ranges[list->count].first;
        uint64_t *last = &list->ranges[list->count].last;
        if (!take_whole(&item, first))
            return item.length && *item.text == '-' ? "a number is negative or missing"
                                                    : "an item is not a whole number";
        *last = *first;
        if (item.length && *item.text == '-') {
            item = value_trimmed(item.text + 1, item.length - 1);
            *last = UINT64_MAX;
            if (item.length && !take_whole(&item, last))
                return "a range does not end in a whole number";
        }
        if (item.length)
            return "a number is followed by something other than a comma or a dash";
        if (*last < *first)
            return "a range runs backwards";
    }
    return list->count ? NULL : "it has no number";
}

bool number_list_has(const struct number_list *list, uint64_t number)
{
    for (size_t i = 0; i < list->count; i++)
        if (number >= list->ranges[i].first && number <= list->ranges[i].last)
            return true;
    return false;
}
