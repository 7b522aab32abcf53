/* Lists the loaded objects, and searches them in the loader's order. */
#include "preload/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "buffer/names.h"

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

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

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
    module.soname = soname ? module.symbols.strings + soname : file_name(module.path);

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

static struct module *module_named(const struct modules *modules, const char *name)
{
    for (struct module *module = modules->items; module < modules->items + modules->count; module++)
        if (strcmp(module->soname, name) == 0 ||
            strcmp(file_name(module->path), file_name(name)) == 0)
            return module;
    return NULL;
}

/* The next object that `module` needs, going by the cursor `entry`, or null after the last. */
static struct module *next_needed(const struct modules *modules, const struct module *module,
                                  const ElfW(Dyn) * *entry)
{
    while (*entry && (*entry)->d_tag != DT_NULL) {
        const ElfW(Dyn) *at = (*entry)++;
        struct module *needed =
            at->d_tag == DT_NEEDED ? module_named(modules, module->symbols.strings + at->d_un.d_val)
                                   : NULL;
        if (needed)
            return needed;
    }
    return NULL;
}

/* The program and the preloads come first, then all that they need, then what was opened later. */
static size_t count_startup(const struct modules *modules)
{
    const struct module *last = modules->self;
    for (const struct module *module = modules->items; module <= last; module++) {
        const ElfW(Dyn) *entry = module->symbols.dynamic;
        for (const struct module *needed; (needed = next_needed(modules, module, &entry));)
            last = GREATER(last, needed);
    }
    return (size_t)(last - modules->items) + 1;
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
            list.startup_count = count_startup(&list);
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

bool module_has_segment(const struct module *module, uint32_t type, uint32_t flags,
                        uintptr_t address, uintptr_t page_mask)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t start = module->symbols.base + segment->p_vaddr;
        if (segment->p_type == type && (segment->p_flags & flags) == flags &&
            address >= (start & page_mask) && address < ((start + segment->p_memsz) & page_mask))
            return true;
    }
    return false;
}

struct stem module_stem(const struct module *module)
{
    struct stem stem = {{0}};
    const char *name = module->soname;
    for (size_t i = 0; i + 1 < sizeof(stem.text) && name[i]; i++) {
        if (strcmp(name + i, ".so") == 0 || strncmp(name + i, ".so.", 4) == 0)
            break;
        stem.text[i] = (char)(name[i] == ' ' ? '_' : name[i]);
    }
    return stem;
}

/* The loader's last step makes part of the object read-only, where adding 0 to a word fails. */
bool module_is_relocated(const struct module *module)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        if (module->segments[i].p_type != PT_GNU_RELRO)
            continue;
        uintptr_t word = (module->symbols.base + module->segments[i].p_vaddr + 3) & ~(uintptr_t)3;
        return syscall(SYS_futex, &(uint32_t){0}, FUTEX_WAKE_OP_PRIVATE, 0, NULL, word,
                       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) < 0 &&
               errno == EFAULT;
    }
    return false;
}

uintptr_t modules_find_startup(const struct modules *modules, const struct module *after,
                               const struct symbol_query *query)
{
    uintptr_t address = 0;
    for (const struct module *module = after ? after + 1 : modules->items;
         !address && module_is_startup(modules, module); module++)
        address = module == modules->self ? 0 : symbols_find(&module->symbols, query);
    return address;
}

/* Breadth first, starting with the module itself. */
uintptr_t modules_find_needed(const struct modules *modules, struct module *module,
                              const struct symbol_query *query)
{
    static uint32_t search;
    module->queued = ++search;
    module->next_queued = NULL;
    for (struct module *last = module; module; module = module->next_queued) {
        uintptr_t address = module == modules->self ? 0 : symbols_find(&module->symbols, query);
        if (address)
            return address;
        const ElfW(Dyn) *entry = module->symbols.dynamic;
        for (struct module *needed; (needed = next_needed(modules, module, &entry));) {
            if (needed->queued == search)
                continue;
            needed->queued = search;
            needed->next_queued = NULL;
            last = last->next_queued = needed;
        }
    }
    return 0;
}

uintptr_t modules_find_for(const struct modules *modules, struct module *caller,
                           const struct symbol_query *query)
{
    uintptr_t address = modules_find_startup(modules, NULL, query);
    if (address)
        return address;

    uintptr_t first = 0;
    size_t providers = 0;
    for (const struct module *module = modules->items + modules->startup_count;
         module < modules->items + modules->count; module++) {
        address = symbols_find(&module->symbols, query);
        if (address && module->scope == SCOPE_GLOBAL && (!caller || module < caller))
            return address;
        providers += address != 0;
        first = first ? first : address;
    }
    if (providers < 2)
        return first;
    address = caller ? modules_find_needed(modules, caller, query) : 0;
    if (!address)
        names_add(NAME_UNSEEN, CATEGORY_OTHER,
                  "a call could not be traced to one of several loaded copies of its runtime, and "
                  "went to the copy that was loaded first");
    return address ? address : first;
}
