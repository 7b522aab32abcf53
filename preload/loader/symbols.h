/* Reads a loaded object's dynamic symbols. Unlike dlsym(), this leaves dlerror() alone. */
#pragma once

#include <link.h>

#include "buffer/base.h"

struct symbols {
    uintptr_t base;
    const ElfW(Dyn) * dynamic;
    const ElfW(Sym) * table;
    const char *strings;
    const uint32_t *gnu_hash;
    const uint32_t *sysv_hash;
    const uint16_t *versions;
    const char *definitions;  /* of versions */
    const char *requirements; /* of versions */
};

struct symbol_query {
    const char *name;
    uint32_t hash;       /* text_hash(name) */
    const char *version; /* null for the default one */
    bool is_exact;       /* as for dlvsym(): a definition without a version does not do */
    bool is_variable;    /* in place of a function */
    size_t *size;        /* gets that of the definition, or is null */
};

static inline struct symbol_query symbol_query_for(const char *name)
{
    return (struct symbol_query){.name = name, .hash = text_hash(name)};
}

/* These call nothing in libc: a sanitizer may ask for dlsym() before its interceptors work. */
void symbols_init(struct symbols *symbols, uintptr_t base, const ElfW(Dyn) * dynamic);
bool text_equals(const char *one, const char *other);

/* Whether the object, which must have a GNU hash table, needs this symbol from another. */
bool symbols_imports(const struct symbols *symbols, const char *name);

/* The address of the object's own definition, or 0. */
uintptr_t symbols_find(const struct symbols *symbols, const struct symbol_query *query);

/* A value of the dynamic section, or 0. */
uintptr_t symbols_value(const struct symbols *symbols, int64_t tag);
const void *symbols_pointer(const struct symbols *symbols, int64_t tag);

/* The version that the symbol at this index defines or asks for, or null. */
const char *symbols_version(const struct symbols *symbols, size_t index);
