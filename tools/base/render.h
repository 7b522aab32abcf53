/* Any table, for people or as JSON. Its CSV is in dump/base/table.h. */
#pragma once

#include "dump/base/json.h"
#include "dump/base/table.h"
#include "tools/base/symbol.h"

#define STYLE_BOLD "1"
#define STYLE_ALERT "1;31"
#define STYLE_PLAIN "0"

/* Does nothing unless `out` is a terminal that wants colour. */
void out_style(struct out *out, const char *style);

/* A name, made safe and cut to `limit` characters. Returns its width; `out` may be null. */
size_t out_name(struct out *out, const char *name, size_t limit);

/* Texts are shortened to `name_limit` characters, and columns that are empty in every row left out.
 */
void render_text(struct out *out, const struct table *table, size_t name_limit);

/* Cuts names, and then leaves out the last columns, until the lines fit. */
void render_text_within(struct out *out, const struct table *table, size_t width);

/* An array with one object for each row. */
void render_json(struct json *json, const char *key, const struct table *table);
void render_json_cell(struct json *json, const char *key, const struct cell *cell, enum unit unit);

/* A whole file for programs to read: that array, or else CSV. */
void render_data(struct out *out, const struct table *table, bool as_json);
