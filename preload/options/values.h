/* Reads what people type: words, numbers with units, and lists. */
#pragma once

#include "buffer/base.h"

/* A value without the spaces around it. */
struct value {
    const char *text;
    size_t length;
};

struct value value_trimmed(const char *text, size_t length);

/* Its position among the words, in any letter case, or -1. */
int value_word(struct value value, const char *const *words);

/* False if it does not fit with its NUL. */
bool value_copy(struct value value, char *to, size_t capacity);

/* Takes the next item off a list with commas. False at its end. Empty items are passed over. */
bool value_next_item(struct value *list, struct value *item);

bool value_is_glob(struct value value);

/* Powers of 1024, as in 500M or 1.5 GiB. */
bool value_size(struct value value, uint64_t *bytes);

#define NUMBER_LIST_LIMIT 64

struct number_list {
    size_t count;
    struct {
        uint64_t first;
        uint64_t last;
    } ranges[NUMBER_LIST_LIMIT];
};

bool number_list_has(const struct number_list *list, uint64_t number);

/* The rest return null, or what is wrong with the value. */

/* A length of time such as 30, 1.5s, 200ms or 5m. A bare number is seconds. */
const char *value_duration(struct value value, uint64_t *ns);

#define DURATION_ACCEPTS                                                                           \
    "a time such as 30, 1.5s, 200ms, 50us, 800ns, 5m or 2h (a bare number is seconds)"

/* Such as 0,2-3 or 10-, whose last range has no end. */
const char *value_numbers(struct value value, struct number_list *list);

/* Globs of up to `longest` bytes, each stored with a NUL, and then an empty one. */
const char *value_globs(struct value value, size_t longest, char *to, size_t capacity);
