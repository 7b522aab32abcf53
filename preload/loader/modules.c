/* Keeps the list of loaded objects, and the locks under which it is visited. */
#include "preload/loader/modules.h"

#include <dlfcn.h>
#include <pthread.h>

#include "preload/base/stack_bounds.h"
#include "preload/loader/next.h"
#include "preload/loader/search.h"

static struct vector storage;
static struct modules list;
static pthread_mutex_t list_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* Enough of the loader's list to tell that it has changed. */
struct outline {
    size_t count;
    const struct link_map *last;
};

static _Atomic bool is_inherited;
static struct outline at_fork;

/* As of the list's last update. */
static const struct link_map *_Atomic last_map;
static _Atomic uint64_t last_loads;

/* In the last object to have run its destructors, until the list has lost it. */
static _Atomic uintptr_t leaving;

_Atomic uint64_t modules_closings;

struct module_visit {
    void (*work)(struct modules *modules, void *argument);
    void *argument;
};

/* The new list overwrites the old in place. Objects keep their order, and new ones come last. */
struct update {
    size_t count;
    size_t next_old;
    size_t old_count;
    bool has_unloads;
};

static const struct module *find_old(struct update *update, const struct dl_phdr_info *info)
{
    for (size_t i = update->next_old; i < update->old_count; i++) {
        if (list.items[i].segments == info->dlpi_phdr && list.items[i].path == info->dlpi_name) {
            update->next_old = i + 1;
            return &list.items[i];
        }
        if (!update->has_unloads)
            break;
    }
    update->next_old = update->old_count;
    return NULL;
}

static int add_module(struct dl_phdr_info *info, size_t size, void *context)
{
    struct update *update = context;
    const struct module *old = find_old(update, info);
    if (!old && update->count == VECTOR_COUNT(storage, struct module)) {
        if (!vector_grow(&storage, sizeof(struct module)))
            return 1;
        list.items = VECTOR_ITEMS(storage, struct module);
    }
    struct module *module = &list.items[update->count++];
    if (!old)
        module_init(module, info);
    else if (old != module)
        *module = *old;
    return 0;
}

/* One of the last may have taken the place of an object that was closed behind our back. */
static int renew_module(struct dl_phdr_info *info, size_t size, void *context)
{
    struct update *update = context;
    if (update->count++ < update->next_old)
        return 0;
    struct module *module = &list.items[update->count - 1];
    struct module old = *module;
    module_init(module, info);
    module->order = old.order;
    module->kept = old.kept;
    return update->count == list.count;
}

static struct outline outline_now(void)
{
    struct outline outline = {0};
    for (const struct link_map *map = link_map_first(); map; map = map->l_next)
        outline = (struct outline){outline.count + 1, map};
    return outline;
}

static void update_list(const struct dl_phdr_info *info)
{
    uint64_t added = info->dlpi_adds - list.loads;
    struct update update = {.old_count = list.count,
                            .has_unloads = info->dlpi_subs != list.unloads};
    bool is_whole = !dl_iterate_phdr(add_module, &update);
    list.count = update.count;
    list.self = modules_at(&list, (uintptr_t)&list);
    if (!list.startup_count && list.self)
        list.startup_count = modules_count_startup(&list);
    if (update.has_unloads) {
        size_t first = list.count - LESSER(added, list.count - list.startup_count);
        if (first < list.count)
            dl_iterate_phdr(renew_module, &(struct update){.next_old = first});
        atomic_fetch_add(&modules_closings, CLOSING_DONE);
        leaving = modules_at(&list, leaving) ? leaving : 0;
    }
    list.loads = is_whole ? info->dlpi_adds : list.loads;
    list.unloads = info->dlpi_subs;
    last_loads = list.loads;
    last_map = outline_now().last;
}

static int visit_locked(struct dl_phdr_info *info, size_t size, void *context)
{
    const struct module_visit *visit = context;
    pthread_mutex_lock(&list_lock);
    if (!list.self || info->dlpi_adds != list.loads || info->dlpi_subs != list.unloads)
        update_list(info);
    if (list.self)
        visit->work(&list, visit->argument);
    pthread_mutex_unlock(&list_lock);
    return 1;
}

void modules_await_loader(void)
{
    /* This takes the loader's lock, and finds no object whose symbols it would search. */
    Dl_info info;
    dladdr(&(char){0}, &info);
}

/* The fork may have come while another thread was closing objects, and had unmapped some. */
static void drop_closed(void)
{
    const struct link_map *next = link_map_first();
    size_t kept = 0;
    for (struct module *module = list.items; module < list.items + list.count; module++) {
        const struct link_map *map = next;
        while (map && map->l_ld != module->symbols.dynamic)
            map = map->l_next;
        next = map ? map->l_next : next;
        if (!module_is_startup(&list, module) &&
            (!map || (link_map_is_changing() && !address_is_readable((uintptr_t)map->l_ld))))
            continue;
        if (module != &list.items[kept++])
            list.items[kept - 1] = *module;
    }
    if (kept < list.count)
        atomic_fetch_add(&modules_closings, CLOSING_DONE);
    list.count = kept;
}

void modules_inherit(void)
{
    list_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    is_inherited = list.self;
    at_fork = outline_now();
    drop_closed();
}

void modules_trust_loader(void)
{
    if (!is_inherited)
        return;
    pthread_mutex_lock(&list_lock);
    is_inherited = false;
    pthread_mutex_unlock(&list_lock);
}

static bool visit_inherited(void (*work)(struct modules *modules, void *argument), void *argument)
{
    if (!is_inherited)
        return false;
    pthread_mutex_lock(&list_lock);
    struct outline now = is_inherited ? outline_now() : (struct outline){0};
    bool holds = now.count == at_fork.count && now.last == at_fork.last;
    is_inherited = holds;
    if (holds)
        work(&list, argument);
    pthread_mutex_unlock(&list_lock);
    return holds;
}

void modules_visit(void (*work)(struct modules *modules, void *argument), void *argument)
{
    if (!visit_inherited(work, argument))
        dl_iterate_phdr(visit_locked, &(struct module_visit){work, argument});
}

void modules_note_leaving(uintptr_t address)
{
    pthread_mutex_lock(&list_lock);
    leaving = address ? address : leaving;
    pthread_mutex_unlock(&list_lock);
}

/* An object that has yet to be patched may belong to a dlopen() that is about to fail. */
static bool is_steady(void)
{
    if (!list.self || leaving || modules_closings % CLOSING_DONE)
        return false;
    const struct link_map *map = link_map_first();
    for (size_t i = 0; i < list.count; i++, map = SHARED_LOAD(map->l_next)) {
        const struct module *module = &list.items[i];
        if (!module->is_patched || !map || map->l_ld != module->symbols.dynamic)
            return false;
    }
    return !map;
}

void modules_visit_gently(void (*work)(struct modules *modules, void *argument), void *argument)
{
    pthread_mutex_lock(&list_lock);
    bool holds = is_steady();
    if (holds)
        work(&list, argument);
    pthread_mutex_unlock(&list_lock);
    if (!holds)
        modules_visit(work, argument);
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

/* New objects come last. The entry may just have been freed, with its object. */
uint64_t modules_loads_gently(void)
{
    const struct link_map *last = last_map;
    return last && address_is_readable((uintptr_t)&last->l_next) && !SHARED_LOAD(last->l_next)
               ? last_loads
               : modules_loads();
}

uint64_t modules_loads_for_lookup(void)
{
    return leaving ? modules_loads() : modules_loads_gently();
}

/* The list must lose the object before another takes its addresses. */
void modules_note_closed(void)
{
    modules_visit(copy_loads, &(uint64_t){0});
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
