/* Keeps the list of loaded objects, and the locks under which it is visited. */
#include "preload/modules.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "preload/search.h"

static struct vector storage;
static struct modules list;
static pthread_mutex_t list_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Atomic bool is_inherited;
_Atomic bool modules_lock_is_doubtful;

_Atomic uint64_t modules_closings;

struct visit {
    void (*work)(struct modules *modules, void *argument);
    void *argument;
};

static int add_module(struct dl_phdr_info *info, size_t size, void *context)
{
    struct module module = {.path = info->dlpi_name,
                            .segments = info->dlpi_phdr,
                            .segment_count = info->dlpi_phnum,
                            .start = UINTPTR_MAX};
    for (size_t i = 0; i < module.segment_count; i++) {
        const ElfW(Phdr) *segment = &module.segments[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            symbols_init(&module.symbols, info->dlpi_addr, (const void *)start);
        if (segment->p_type == PT_LOAD) {
            module.start = LESSER(module.start, start);
            module.end = GREATER(module.end, start + segment->p_memsz);
        }
    }
    uintptr_t soname = symbols_value(&module.symbols, DT_SONAME);
    module.soname = soname ? module.symbols.strings + soname : file_name_of(module.path);

    /* The new list overwrites the old one in place. An object that kept its place keeps its marks.
     */
    const struct module *old = list.items + VECTOR_COUNT(storage, struct module);
    if (*(const bool *)context && old < list.items + list.count && old->start == module.start) {
        module.patched_at = old->patched_at;
        module.is_no_runtime = old->is_no_runtime;
        module.name = old->name;
        module.scope = old->scope;
        module.is_to_be_kept = old->is_to_be_kept;
    }
    struct module *slot = vector_grow(&storage, sizeof(module));
    list.items = VECTOR_ITEMS(storage, struct module);
    if (slot)
        *slot = module;
    return !slot;
}

static int visit_locked(struct dl_phdr_info *info, size_t size, void *context)
{
    bool none_unloaded = info->dlpi_subs == list.unloads;
    if (!list.self || info->dlpi_adds != list.loads || !none_unloaded) {
        storage.size = 0;
        list.self = NULL;
        if (dl_iterate_phdr(add_module, &none_unloaded))
            return 1;
        list.count = VECTOR_COUNT(storage, struct module);
        list.loads = info->dlpi_adds;
        list.unloads = info->dlpi_subs;
        if (!none_unloaded)
            atomic_fetch_add(&modules_closings, CLOSING_DONE);
        list.self = modules_at(&list, (uintptr_t)&list);
        if (!list.self)
            return 1;
        if (!list.startup_count)
            list.startup_count = modules_count_startup(&list);
    }
    const struct visit *visit = context;
    visit->work(&list, visit->argument);
    return 1;
}

static int visit_alone(struct dl_phdr_info *info, size_t size, void *context)
{
    pthread_mutex_lock(&list_lock);
    is_inherited = modules_lock_is_doubtful = false;
    visit_locked(info, size, context);
    pthread_mutex_unlock(&list_lock);
    return 1;
}

const struct link_map *modules_own_link_map(void)
{
    static const struct link_map *_Atomic own;
    Dl_info info;
    void *map = NULL;
    if (!own && dladdr1(&list, &info, &map, RTLD_DL_LINKMAP))
        own = map;
    return own;
}

const struct link_map *modules_first_link_map(void)
{
    const struct link_map *map = modules_own_link_map();
    while (map && map->l_prev)
        map = map->l_prev;
    return map;
}

void modules_await_loader(void)
{
    /* This takes the loader's lock, and finds no object whose symbols it would search. */
    Dl_info info;
    dladdr(&(char){0}, &info);
}

static bool is_list_unchanged(void)
{
    const struct link_map *map = modules_first_link_map();
    size_t i = 0;
    for (; map && i < list.count && map->l_ld == list.items[i].symbols.dynamic; map = map->l_next)
        i++;
    return !map && i == list.count;
}

void modules_inherit(void)
{
    list_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    is_inherited = list.self;
    modules_lock_is_doubtful = is_inherited && !is_list_unchanged();
}

/* A child may inherit the loader's lock taken for good. Only a load or unload shows it is free. */
static bool visit_inherited(void (*work)(struct modules *modules, void *argument), void *argument)
{
    if (!is_inherited)
        return false;
    pthread_mutex_lock(&list_lock);
    bool holds = is_inherited && is_list_unchanged();
    is_inherited = holds;
    if (holds)
        work(&list, argument);
    pthread_mutex_unlock(&list_lock);
    return holds;
}

void modules_visit(void (*work)(struct modules *modules, void *argument), void *argument)
{
    if (!visit_inherited(work, argument))
        dl_iterate_phdr(visit_alone, &(struct visit){work, argument});
}

void modules_visit_for(uintptr_t address, void (*work)(struct modules *modules, void *argument),
                       void *argument)
{
    pthread_mutex_lock(&list_lock);
    struct modules startup = list;
    startup.count = list.self ? list.startup_count : 0;
    bool is_startup = modules_at(&startup, address);
    if (is_startup)
        work(&startup, argument);
    pthread_mutex_unlock(&list_lock);
    if (!is_startup)
        modules_visit(work, argument);
}

static void copy_loads(struct modules *modules, void *loads)
{
    *(uint64_t *)loads = modules->loads;
}

static int read_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
    *(uint64_t *)loads = info->dlpi_adds;
    return 1;
}

uint64_t modules_loads(void)
{
    uint64_t loads = 0;
    if (!visit_inherited(copy_loads, &loads))
        dl_iterate_phdr(read_loads, &loads);
    return loads;
}

void modules_note_closed(void)
{
    /* A child must see that its list has changed before another object fills the gap. */
    if (is_inherited)
        modules_loads();
    atomic_fetch_add(&modules_closings, CLOSING_DONE - 1);
}

struct module *modules_at(const struct modules *modules, uintptr_t address)
{
    for (struct module *module = modules->items; module < modules->items + modules->count; module++)
        /* The kernel leaves the gaps between the program's and the loader's segments to others. */
        if (address >= module->start && address < module->end &&
            module_has_segment(module, PT_LOAD, 0, address, UINTPTR_MAX))
            return module;
    return NULL;
}
