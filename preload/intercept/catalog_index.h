/* Finds the catalog's rows by name. */
#pragma once

#include "hooks/hook.h"
#include "preload/loader/module.h"

/* Until this is done, only the two functions about a library's runtimes may be used. */
void catalog_index_init(void);
bool catalog_is_indexed(void);

/* Whether it has a row or matches a runtime's pattern. Most names are turned away by their first
 * letters. */
bool catalog_covers(const char *name);

/* The first row of this name, or null. Rows for other symbol versions follow it directly. */
const struct function *catalog_named(const char *name, uint32_t hash);
const struct function *catalog_next_version(const struct function *function);

/* How the row's function is looked up in a library. */
struct symbol_query catalog_query(const struct function *function);

/* A bit for each runtime that the object is a library of: by its soname, or by what it defines. */
uint32_t catalog_runtimes_of(struct module *module);
uint32_t catalog_runtime_bit(const struct runtime *runtime);

/* The first runtime whose patterns cover a name that has no row, or null. */
const struct runtime *catalog_runtime_by_pattern(const char *name);
