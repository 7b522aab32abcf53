/* Learns the entries of return addresses, and names the modules that they lie in. */
#include "preload/stacks/unwind_cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "dump/read/stacks.h"
#include "preload/session/config.h"

#define RULE_LIMIT (1U << 18)
#define RULES_PER_BLOCK 1024

struct handle_map unwind_cache;
static struct unwind_entry *blocks[RULE_LIMIT / RULES_PER_BLOCK];
static uint32_t rule_count;

static struct unwind_entry *rule_numbered(uint32_t number)
{
    return &blocks[number / RULES_PER_BLOCK][number % RULES_PER_BLOCK];
}

static struct unwind_entry *rule_create(void)
{
    if (rule_count == RULE_LIMIT)
        return NULL;
    struct unwind_entry **block = &blocks[rule_count / RULES_PER_BLOCK];
    if (!*block)
        *block = pages_map(RULES_PER_BLOCK * sizeof(**block));
    return *block ? rule_numbered(rule_count++) : NULL;
}

static char *read_maps(struct vector *text)
{
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        file_read_all(fd, text, SIZE_MAX);
        close(fd);
    }
    return vector_append(text, "", 1) == 0 ? text->data : NULL;
}

/* The loader has no path for the program, and a relative one for what was opened by that. */
static const char *path_of(const struct module *module, struct vector *text, bool *is_deleted)
{
    static const char deleted[] = " (deleted)";
    for (char *rest = read_maps(text), *line; (line = strsep(&rest, "\n")) && *line;) {
        uintptr_t start = strtoul(line, &line, 16);
        uintptr_t end = strtoul(line + 1, &line, 16);
        char *path = strchr(line, '/');
        if (module->start < start || module->start >= end || !path)
            continue;
        char *tail = path + strlen(path) - LESSER(strlen(path), strlen(deleted));
        if ((*is_deleted = strcmp(tail, deleted) == 0))
            *tail = '\0';
        return path;
    }
    return module->path;
}

static uint32_t name_module(const struct module *module)
{
    struct vector maps = {0};
    bool is_deleted = false;
    const char *path = path_of(module, &maps, &is_deleted);
    OUT_STRING(text, NAME_MAX_LENGTH + 1);
    for (size_t i = 0; i < module->segment_count && !text.size; i++) {
        const ElfW(Phdr) *notes = &module->segments[i];
        uintptr_t start = module->symbols.base + notes->p_vaddr;
        if (notes->p_type == PT_NOTE &&
            module_has_segment(module, PT_LOAD, PF_R, start, UINTPTR_MAX))
            identity_from_notes(&text, (const char *)start, notes->p_filesz, notes->p_align);
    }
    struct stat status;
    if (!text.size && !is_deleted && stat(path, &status) == 0)
        identity_from_status(&text, &status);
    out_format(&text, " %s", path);
    vector_free(&maps);
    return names_add(NAME_MODULE, CATEGORY_OTHER, out_string(&text));
}

/* Which module has gone only the loader knows, and its lock may never be free in a child. */
bool unwind_cache_catch_up(void)
{
    uint64_t closings = atomic_load(&modules_closings);
    uint64_t under_way = closings % CLOSING_DONE;
    for (uint32_t i = 0; i < rule_count && closings != under_way; i++) {
        struct unwind_entry *entry = rule_numbered(i);
        if (entry->may_be_unloaded)
            atomic_store(&entry->pc, ~atomic_load(&entry->pc));
        entry->may_be_unloaded = false;
    }
    atomic_fetch_sub(&modules_closings, closings - under_way);
    return !under_way;
}

bool unwind_cache_learn(struct modules *modules, uintptr_t pc, bool is_startup_only)
{
    /* A call that never returns can be the last instruction of its function. */
    struct module *module = modules_at(modules, pc - 1);
    bool may_be_unloaded = !module || !module_is_startup(modules, module);
    struct unwind_entry *entry = (struct unwind_entry *)handle_map_first(&unwind_cache, pc);
    if ((may_be_unloaded && is_startup_only) || !(entry || (entry = rule_create())))
        return false;

    if (module && module != modules->self && !module->name)
        module->name = name_module(module);
    entry->frame = module == modules->self  ? 0
                   : module && module->name ? frame_at(module->name, pc - 1 - module->symbols.base)
                                            : frame_at(0, pc - 1);
    entry->step = module && config.options.level == LEVEL_STACKS ? unwinder_step(module, pc)
                                                                 : (struct unwind_step){0};
    entry->may_be_unloaded = may_be_unloaded;
    atomic_store(&entry->caller, entry);
    /* Release: the entry is whole. Pairs with unwind_entry_is_for(). */
    atomic_store(&entry->pc, pc);
    handle_map_create(&unwind_cache, pc, (struct handle_value){.first = (uintptr_t)entry});
    return unwind_cache_find(pc);
}
