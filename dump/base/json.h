/* Writes JSON as it goes. A value's `key` is null in an array, and at the top. */
#pragma once

#include "dump/base/out.h"

/* How the members of an object or an array are set apart. */
enum json_layout {
    JSON_TIGHT,  /* {"a":1,"b":2} */
    JSON_SPACED, /* {"a": 1, "b": 2} */
    JSON_LINES,  /* each on a line of its own */
};

#define JSON_DEPTH_LIMIT 8

/* Set `out`, and perhaps `is_in_script`. */
struct json {
    struct out *out;
    bool is_in_script; /* so no '<' may end its element */
    size_t depth;
    struct json_level {
        enum json_layout layout;
        char closing;
        bool has_members;
    } levels[JSON_DEPTH_LIMIT];
};

void json_object(struct json *json, const char *key, enum json_layout layout);
void json_array(struct json *json, const char *key, enum json_layout layout);
void json_end(struct json *json);

/* The text is valid UTF-8. */
void json_text(struct json *json, const char *key, const char *text);
void json_bool(struct json *json, const char *key, bool value);
void json_signed(struct json *json, const char *key, int64_t number);

/* Null for UINT64_MAX, which stands for a number that is not known. */
void json_number(struct json *json, const char *key, uint64_t number);
void json_numbers(struct json *json, const char *key, const uint64_t *numbers, size_t count);

/* Begins a value that the caller writes to the result. */
struct out *json_value(struct json *json, const char *key);
