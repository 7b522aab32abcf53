/*
 * An object's import slots: the words in which the loader puts other objects' addresses.
 *
 * Nothing here calls libc, so it works before our own slots can be trusted.
 */
#pragma once

#include "preload/loader/module.h"

struct slot {
    uintptr_t *address;
    size_t symbol; /* its index */
    bool is_call;  /* of the kind that the loader may leave unbound until its first use */
};

/* Start with only `symbols` set. */
struct slot_cursor {
    const struct symbols *symbols;
    int tables_begun;
    const ElfW(Rela) * next;
    const ElfW(Rela) * end;
};

bool slots_next(struct slot_cursor *cursor, struct slot *slot);

/* The slot that the loader's lazy binding knows by this number. */
struct slot slot_of_call(const struct symbols *symbols, size_t number);

static inline const char *slot_name(const struct symbols *symbols, const struct slot *slot)
{
    return symbols->strings + symbols->table[slot->symbol].st_name;
}

/* What the slot asks the loader for. */
struct symbol_query slot_query(const struct symbols *symbols, const struct slot *slot);

/* Also where the loader has made the word read-only. Fails in code and constants. */
bool slot_write(const struct module *module, uintptr_t *address, uintptr_t value);

struct replacement {
    const char *name; /* null at the end of a list */
    void (*function)(void);
};

/* For a library that only we use. Fails if a slot cannot be written. */
bool slots_replace(const struct module *module, const struct replacement *replacements);
