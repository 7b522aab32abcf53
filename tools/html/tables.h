/* The page's tables: the views that these traces have something for. */
#pragma once

#include "dump/base/json.h"
#include "tools/views/views.h"

/* How many bytes have been written. */
static inline uint64_t page_position(const struct json *json)
{
    return json->out->flushed + json->out->size;
}

/* A text of over `limit` bytes ends in "...". */
void page_text(struct json *json, const char *key, const char *text, size_t limit);
void page_name(struct json *json, const char *key, const char *name);

void tables_want(const struct view_request *request);

/* The last members of the page's object, which end near `limit`. */
int tables_write(struct json *json, const struct view_request *request, uint64_t limit);
