/* The name of a kernel or function as people are shown it. Files keep the whole name. */
#pragma once

#include "dump/base/out.h"
#include "tools/base/symbol_parts.h"

/*
 * Writes a name, made safe, in up to `limit` characters. A C++ name loses its result, namespaces
 * and parameters, and then template arguments until it fits; the functor goes last.
 */
void out_symbol(struct out *out, const char *name, size_t limit);

#define PIN_LIMIT 8

/* The same in steps, for short_names.c. Set `whole` and leave the rest zero. */
struct symbol {
    const char *whole;
    char *safe;
    struct symbol_part *parts;
    size_t count;
    const char *pins[PIN_LIMIT]; /* places in `safe` that are shown whatever their rank */
    size_t pin_count;
    char *text;
};

/* Sets `text`, which ends in `number` unless that is 0. */
void symbol_shorten(struct symbol *symbol, size_t limit, size_t number);
void symbol_free(struct symbol *symbol);
