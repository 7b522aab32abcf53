/* Finds and rewrites the slots through which a module reaches the catalog's functions. */
#include "preload/imports.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "buffer/names.h"
#include "preload/catalog_index.h"
#include "preload/config.h"
#include "preload/search.h"
#include "preload/targets.h"

#if defined(__x86_64__)
enum { SLOT_CALL = R_X86_64_JUMP_SLOT, SLOT_ADDRESS = R_X86_64_GLOB_DAT, SLOT_DATA = R_X86_64_64 };
#elif defined(__aarch64__)
enum {
    SLOT_CALL = R_AARCH64_JUMP_SLOT,
    SLOT_ADDRESS = R_AARCH64_GLOB_DAT,
    SLOT_DATA = R_AARCH64_ABS64
};
#endif

struct import {
    struct module *module;
    enum patching patching;
    const ElfW(Sym) * symbol;
    struct symbol_query query;
    bool is_call;
    uintptr_t value;
};

static bool write_slot(const struct module *module, uintptr_t slot, uintptr_t value)
{
    size_t page_size = getauxval(AT_PAGESZ);
    void *page = (void *)(slot & -page_size);
    bool is_protected = module_has_segment(module, PT_GNU_RELRO, 0, slot, -page_size);
    if (!module_has_segment(module, PT_LOAD, PF_W, slot, UINTPTR_MAX) ||
        (is_protected && mprotect(page, page_size, PROT_READ | PROT_WRITE) < 0))
        return false;
    __atomic_store_n((uintptr_t *)slot, value, __ATOMIC_RELEASE);
    if (is_protected)
        mprotect(page, page_size, PROT_READ);
    return true;
}

static void note_unseen(const struct module *module, const char *which)
{
    OUT_STRING(note, 512);
    out_format(&note, "calls that %s %s", *module->soname ? module->soname : config.program, which);
    names_add(NAME_UNSEEN, CATEGORY_OTHER, out_string(&note));
}

/*
 * A slot that leads straight to the runtime has been usable since the module was opened. It was
 * certainly used if the loader binds lazily, and may have been if the module has constructors.
 */
static void note_early_calls(const struct import *import)
{
    const struct symbols *symbols = &import->module->symbols;
    const uintptr_t *table = symbols_pointer(symbols, DT_PLTGOT);
    if (import->is_call && table && table[2])
        note_unseen(import->module, import->patching == PATCH_IN_USE
                                        ? "made before it was noticed"
                                        : "made while it was being loaded");
    else if (import->patching == PATCH_IN_USE)
        note_unseen(import->module, "may have made before it was noticed");
    else if (symbols_value(symbols, DT_INIT_ARRAYSZ) > sizeof(uintptr_t))
        note_unseen(import->module, "may have made in its constructors");
}

static uintptr_t wrap(struct modules *modules, const struct import *import, uintptr_t real)
{
    return targets_wrap(modules, import->module, ASKER_IMPORT, import->query.name, real);
}

/* The loader keeps a library loaded for whoever it binds to it. When we bind, that falls to us. */
static bool is_outside_needs(struct modules *modules, const struct import *import, uintptr_t real)
{
    const struct module *provider = modules_at(modules, real);
    return provider && !module_is_startup(modules, provider) &&
           modules_find_needed(modules, import->module, &import->query) != real;
}

static uintptr_t bind_to(struct modules *modules, const struct import *import, uintptr_t real)
{
    uintptr_t stub = wrap(modules, import, real);
    if (stub != real && is_outside_needs(modules, import, real))
        modules_at(modules, real)->is_to_be_kept = true;
    return stub;
}

/* The slot holds one of our exports. */
static uintptr_t from_export(struct modules *modules, const struct import *import)
{
    /* Loaders such as cuew keep a function's address in a variable of the same name. */
    struct symbol_query query = import->query;
    query.is_variable = ELF64_ST_TYPE(import->symbol->st_info) == STT_OBJECT;
    uintptr_t real = modules_find_for(modules, import->module, &query);
    if (real && query.is_variable)
        return real;
    /* Without us, a weak reference is null unless the module can see a library that provides it. */
    if (ELF64_ST_BIND(import->symbol->st_info) == STB_WEAK &&
        (!real || (is_outside_needs(modules, import, real) &&
                   modules_at(modules, real)->scope == SCOPE_LOCAL)))
        return 0;
    return real ? bind_to(modules, import, real) : import->value;
}

/* Only of runtimes do we find out whether they were opened with RTLD_GLOBAL. */
static bool may_be_overridden(const struct modules *modules, const struct import *import,
                              uintptr_t real)
{
    const struct module *provider = modules_at(modules, real);
    if (!provider || module_is_startup(modules, provider))
        return false;
    for (const struct module *other = modules->items + modules->startup_count;
         other < import->module; other++)
        if (other != provider && other->is_no_runtime &&
            symbols_find(&other->symbols, &import->query))
            return true;
    return false;
}

/* The loader will bind the slot at its first use, perhaps to one of our exports. */
static uintptr_t from_unbound(struct modules *modules, const struct import *import)
{
    uintptr_t real = modules_find_for(modules, import->module, &import->query);
    uintptr_t wanted = real ? bind_to(modules, import, real) : 0;
    if (!real || (wanted == real && !catalog_named(import->query.name, import->query.hash)))
        return import->value;
    if (may_be_overridden(modules, import, real)) {
        note_unseen(import->module, "makes to one of several loaded copies of a library");
        return import->value;
    }
    /* RTLD_DEEPBIND would prefer the module's own copy, and we cannot see that flag. */
    uintptr_t own = module_is_startup(modules, import->module)
                        ? 0
                        : modules_find_needed(modules, import->module, &import->query);
    if (!own || own == real)
        return wanted;
    const struct function *row = catalog_named(import->query.name, import->query.hash);
    if (modules_at(modules, own) != import->module)
        note_unseen(import->module,
                    row && row->is_exported && !row->version == !import->query.version
                        ? "makes to its own copy of a runtime, if opened with RTLD_DEEPBIND"
                        : "makes to one of several loaded copies of a library");
    return import->value;
}

static bool is_lookup(const char *name)
{
    if (*name == 'g')
        return text_equals(name, "getenv");
    return *name == 'd' && (text_equals(name, "dlsym") || text_equals(name, "dlvsym") ||
                            (config.options.level == LEVEL_STACKS && text_equals(name, "dlclose")));
}

/* RTLD_DEEPBIND binds these to libc's. Where anyone else defines one too, the slot is left. */
static uintptr_t for_lookup(struct modules *modules, const struct import *import)
{
    const struct module *owner = modules_at(modules, import->value);
    if (owner == modules->self || config.options.level == LEVEL_OFF)
        return import->value;
    uintptr_t real = modules_find_startup(modules, NULL, &import->query);
    bool leads_there = import->value == real || (import->is_call && owner == import->module);
    struct symbol_query ours = {.name = import->query.name, .hash = import->query.hash};
    return leads_there && real == modules_find_needed(modules, import->module, &import->query)
               ? symbols_find(&modules->self->symbols, &ours)
               : import->value;
}

static uintptr_t wanted_value(struct modules *modules, const struct import *import)
{
    const struct site *site = site_of_stub(import->value);
    if (site)
        return site_is_export(site) ? from_export(modules, import) : import->value;
    if (config.options.level == LEVEL_OFF)
        return import->value;
    const struct module *owner = modules_at(modules, import->value);
    if (!owner || symbols_find(&owner->symbols, &import->query) != import->value)
        return owner == import->module && import->is_call ? from_unbound(modules, import)
                                                          : import->value;
    uintptr_t stub = wrap(modules, import, import->value);
    if (stub != import->value && import->patching != PATCH_UNUSED &&
        (owner != import->module || import->patching == PATCH_IN_USE))
        note_early_calls(import);
    return stub;
}

static void patch_table(struct modules *modules, struct module *module, enum patching patching,
                        const ElfW(Rela) * table, size_t from, size_t size)
{
    const struct symbols *symbols = &module->symbols;
    for (size_t i = from; table && i < size / sizeof(*table); i++) {
        uint64_t type = ELF64_R_TYPE(table[i].r_info);
        size_t index = ELF64_R_SYM(table[i].r_info);
        uintptr_t slot = symbols->base + table[i].r_offset;
        if ((type != SLOT_CALL && type != SLOT_ADDRESS && type != SLOT_DATA) || table[i].r_addend ||
            slot % sizeof(uintptr_t))
            continue;
        struct import import = {.module = module,
                                .patching = patching,
                                .symbol = &symbols->table[index],
                                .is_call = type == SLOT_CALL,
                                .value =
                                    __atomic_load_n((const uintptr_t *)slot, __ATOMIC_RELAXED)};
        /* C++ has many tables and types, and each name that is read is a cache miss. */
        if (ELF64_ST_TYPE(import.symbol->st_info) == STT_OBJECT && !site_of_stub(import.value))
            continue;
        const char *name = symbols->strings + import.symbol->st_name;
        bool is_late_lookup = !module_is_startup(modules, module) && is_lookup(name);
        if (!is_late_lookup && !site_of_stub(import.value) &&
            (patching == PATCH_PROBES || !targets_may_include(name)))
            continue;
        import.query = (struct symbol_query){
            .name = name, .hash = text_hash(name), .version = symbols_version(symbols, index)};
        uintptr_t wanted =
            is_late_lookup ? for_lookup(modules, &import) : wanted_value(modules, &import);
        if (wanted != import.value && !write_slot(module, slot, wanted) &&
            !site_of_stub(import.value))
            note_unseen(module, "makes through import slots that cannot be written");
    }
}

void imports_patch(struct modules *modules, struct module *module, enum patching patching)
{
    if (module == modules->self)
        return;
    const struct symbols *symbols = &module->symbols;
    patch_table(modules, module, patching, symbols_pointer(symbols, DT_RELA),
                symbols_value(symbols, DT_RELACOUNT), symbols_value(symbols, DT_RELASZ));
    if (patching == PATCH_PROBES && module_is_startup(modules, module))
        return;
    patch_table(modules, module, patching, symbols_pointer(symbols, DT_JMPREL), 0,
                symbols_value(symbols, DT_PLTRELSZ));
    if (patching != PATCH_PROBES)
        module->patched_at = modules->loads;
}

static bool replace_in(const struct module *module, int64_t table_tag, int64_t size_tag,
                       const struct replacement *replacements)
{
    const struct symbols *symbols = &module->symbols;
    const ElfW(Rela) *table = symbols_pointer(symbols, table_tag);
    bool is_whole = true;
    for (size_t i = 0; i < symbols_value(symbols, size_tag) / sizeof(*table); i++) {
        const char *name = symbols->strings + symbols->table[ELF64_R_SYM(table[i].r_info)].st_name;
        for (const struct replacement *one = replacements; one->name; one++)
            if (text_equals(name, one->name))
                is_whole &=
                    write_slot(module, symbols->base + table[i].r_offset, (uintptr_t)one->function);
    }
    return is_whole;
}

bool imports_replace(const struct module *module, const struct replacement *replacements)
{
    return replace_in(module, DT_RELA, DT_RELASZ, replacements) &&
           replace_in(module, DT_JMPREL, DT_PLTRELSZ, replacements);
}
