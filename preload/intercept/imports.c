/* Decides what each import slot of a module should hold. */
#include "preload/intercept/imports.h"

#include "buffer/names.h"
#include "preload/intercept/catalog_index.h"
#include "preload/intercept/lazy.h"
#include "preload/intercept/targets.h"
#include "preload/loader/libc.h"
#include "preload/loader/search.h"
#include "preload/loader/slots.h"
#include "preload/session/config.h"
#include "preload/stacks/autograd.h"
#include "preload/stacks/interpreter.h"

struct import {
    struct module *module;
    enum patching patching;
    struct slot slot;
    struct symbol_query query;
    uintptr_t value;
};

_Atomic bool imports_have_unseen;

void imports_note_unseen(const struct module *module, const char *which)
{
    atomic_store(&imports_have_unseen, true);
    OUT_STRING(note, 512);
    out_format(&note, "calls that %s %s", *module->soname ? module->soname : config.program, which);
    names_add(NAME_UNSEEN, CATEGORY_OTHER, out_string(&note));
}

/* The C start files bring both an _init and one constructor, which calls nothing of a runtime. */
static bool has_constructors(const struct symbols *symbols)
{
    size_t count = symbols_value(symbols, DT_INIT_ARRAYSZ) / sizeof(uintptr_t);
    return count + (symbols_value(symbols, DT_INIT) != 0) >
           (symbols_imports(symbols, "__gmon_start__") ? 2 : 0);
}

/*
 * A slot that leads straight to the runtime has been usable since the module was opened. It was
 * certainly used if the loader binds lazily, and may have been if the module has constructors.
 */
static void note_early_calls(const struct import *import)
{
    const struct module *module = import->module;
    if (import->slot.is_call && lazy_is_used_by(module))
        imports_note_unseen(module, "made before it was noticed");
    else if (import->patching == PATCH_IN_USE)
        imports_note_unseen(module, "may have made before it was noticed");
    else if (has_constructors(&module->symbols))
        imports_note_unseen(module, "may have made in its constructors");
}

/* What the objects loaded with the program define is all that is sure to stand at the first use. */
static uintptr_t for_unbound(struct modules *modules, const struct import *import)
{
    uintptr_t real = import->module->order == GLOBAL_FIRST
                         ? modules_find_startup(modules, NULL, &import->query)
                         : 0;
    if (!real && !lazy_take_over(import->module))
        imports_note_unseen(import->module, "makes through import slots that cannot be written");
    uintptr_t stub = targets_wrap(modules, import->module, ASKER_IMPORT, import->query.name, real);
    return stub == real ? import->value : stub;
}

static uintptr_t for_target(struct modules *modules, const struct import *import)
{
    const struct module *owner = modules_at(modules, import->value);
    if (!owner)
        return import->value;
    if (symbols_find(&owner->symbols, &import->query) != import->value)
        return owner == import->module && import->slot.is_call ? for_unbound(modules, import)
                                                               : import->value;
    uintptr_t stub =
        targets_wrap(modules, import->module, ASKER_IMPORT, import->query.name, import->value);
    if (stub != import->value && import->patching != PATCH_UNUSED &&
        !autograd_row(import->query.name) &&
        (owner != import->module || import->patching == PATCH_IN_USE))
        note_early_calls(import);
    return stub;
}

/* RTLD_DEEPBIND binds past our exports. A slot that leads to anyone but libc is left. */
static uintptr_t for_export(struct modules *modules, const struct import *import, uintptr_t ours)
{
    uintptr_t real = libc_definition(import->query.name);
    bool is_unbound = import->slot.is_call && modules_at(modules, import->value) == import->module;
    bool leads_to_libc =
        is_unbound ? modules_find_local(modules, import->module, false, &import->query) == real
                   : import->value == real;
    /* Ours would hand the call on to another preload, which the module does not see. */
    return real && leads_to_libc && modules_find_startup(modules, NULL, &import->query) == real
               ? ours
               : import->value;
}

static bool may_be_export(const char *name)
{
    return (name[0] == 'd' && name[1] == 'l') || (name[0] == 'g' && name[1] == 'e') ||
           (name[0] == '_' && name[1] != 'Z');
}

/* Two slots that the C start files bring, and that are never bound lazily, tell how it came in. */
static enum patching learn_from_start_files(struct modules *modules, struct module *module,
                                            enum patching patching)
{
    bool is_order_known = false;
    struct slot_cursor cursor = {.symbols = &module->symbols};
    for (struct slot slot; slots_next(&cursor, &slot) && !slot.is_call;) {
        const ElfW(Sym) *symbol = &module->symbols.table[slot.symbol];
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
            continue;
        const char *name = slot_name(&module->symbols, &slot);
        if (text_equals(name, "__gmon_start__") &&
            modules_at(modules, *slot.address) == modules->self)
            patching = PATCH_UNUSED;
        if (!text_equals(name, "__cxa_finalize"))
            continue;
        is_order_known = true;
        if (*slot.address == libc_definition(name))
            module->order = OWN_FIRST;
    }
    if (!is_order_known)
        module->order = ORDER_NOT_KNOWN;
    return patching;
}

void imports_patch(struct modules *modules, struct module *module, enum patching patching)
{
    module->is_patched = true;
    if (module == modules->self)
        return;
    interpreter_look_in(module);
    if (!module_is_startup(modules, module))
        patching = learn_from_start_files(modules, module, patching);
    if (!catalog_is_indexed() && module->order == GLOBAL_FIRST)
        return;
    const struct symbols *symbols = &module->symbols;
    struct slot_cursor cursor = {.symbols = symbols};
    for (struct import import = {module, .patching = patching};
         slots_next(&cursor, &import.slot);) {
        /* C++ has many tables and types, and each name that is read is a cache miss. */
        if (ELF64_ST_TYPE(symbols->table[import.slot.symbol].st_info) == STT_OBJECT)
            continue;
        const char *name = slot_name(symbols, &import.slot);
        bool is_target = targets_may_include(name);
        bool may_miss_us = module->order != GLOBAL_FIRST && may_be_export(name);
        if (!is_target && !may_miss_us)
            continue;
        import.query = slot_query(symbols, &import.slot);
        import.value = SHARED_LOAD(*import.slot.address);
        uintptr_t ours = may_miss_us ? symbols_find(&modules->self->symbols, &import.query) : 0;
        uintptr_t wanted = ours        ? for_export(modules, &import, ours)
                           : is_target ? for_target(modules, &import)
                                       : import.value;
        if (wanted != import.value && !slot_write(module, import.slot.address, wanted))
            imports_note_unseen(module, "makes through import slots that cannot be written");
    }
}
