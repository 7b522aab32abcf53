/* Puts in the commas, the brackets and the white space. */
#include "dump/base/json.h"

static void begin_line(struct json *json, size_t depth)
{
    static const char line[] = "\n                ";
    _Static_assert(sizeof(line) > 2 * JSON_DEPTH_LIMIT, "two spaces for each level");
    out_bytes(json->out, line, 1 + 2 * depth);
}

struct out *json_value(struct json *json, const char *key)
{
    if (!json->depth)
        return json->out;
    struct json_level *level = &json->levels[json->depth - 1];
    if (level->has_members)
        out_bytes(json->out, ", ", 1 + (level->layout == JSON_SPACED));
    if (level->layout == JSON_LINES)
        begin_line(json, json->depth);
    level->has_members = true;
    if (key) {
        out_bytes(json->out, "\"", 1);
        out_text(json->out, key);
        out_bytes(json->out, "\": ", 2 + (level->layout != JSON_TIGHT));
    }
    return json->out;
}

static void begin(struct json *json, const char *key, const char *brackets, enum json_layout layout)
{
    out_bytes(json_value(json, key), brackets, 1);
    json->levels[json->depth++] = (struct json_level){layout, brackets[1], false};
}

void json_object(struct json *json, const char *key, enum json_layout layout)
{
    begin(json, key, "{}", layout);
}

void json_array(struct json *json, const char *key, enum json_layout layout)
{
    begin(json, key, "[]", layout);
}

void json_end(struct json *json)
{
    const struct json_level *level = &json->levels[--json->depth];
    if (level->layout == JSON_LINES && (level->has_members || !json->depth))
        begin_line(json, json->depth);
    out_bytes(json->out, &level->closing, 1);
}

void json_text(struct json *json, const char *key, const char *text)
{
    (json->is_in_script ? out_json_in_script : out_json)(json_value(json, key), text);
}

void json_bool(struct json *json, const char *key, bool value)
{
    out_text(json_value(json, key), value ? "true" : "false");
}

void json_signed(struct json *json, const char *key, int64_t number)
{
    out_format(json_value(json, key), "%ld", number);
}

void json_number(struct json *json, const char *key, uint64_t number)
{
    out_format(json_value(json, key), number == UINT64_MAX ? "null" : "%lu", number);
}

void json_numbers(struct json *json, const char *key, const uint64_t *numbers, size_t count)
{
    json_array(json, key, JSON_TIGHT);
    for (size_t i = 0; i < count; i++)
        json_number(json, NULL, numbers[i]);
    json_end(json);
}
