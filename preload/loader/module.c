/* Reads a loaded object's segments and name. */
#include "preload/loader/module.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void module_init(struct module *module, const struct dl_phdr_info *info)
{
    *module = (struct module){.path = info->dlpi_name,
                              .segments = info->dlpi_phdr,
                              .segment_count = info->dlpi_phnum,
                              .start = UINTPTR_MAX};
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            symbols_init(&module->symbols, info->dlpi_addr, (const void *)start);
        if (segment->p_type == PT_LOAD) {
            module->start = LESSER(module->start, start);
            module->end = GREATER(module->end, start + segment->p_memsz);
        }
    }
    uintptr_t soname = symbols_value(&module->symbols, DT_SONAME);
    module->soname = soname ? module->symbols.strings + soname : file_name_of(module->path);
}

void module_from_link_map(struct module *module, const struct link_map *map)
{
    const ElfW(Ehdr) *header = (const void *)map->l_addr;
    module->segments = (const void *)(map->l_addr + header->e_phoff);
    module->segment_count = header->e_phnum;
    symbols_init(&module->symbols, map->l_addr, map->l_ld);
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

const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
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
bool module_is_relocated(const struct module *module, bool otherwise)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        if (module->segments[i].p_type != PT_GNU_RELRO)
            continue;
        uintptr_t word = (module->symbols.base + module->segments[i].p_vaddr + 3) & ~(uintptr_t)3;
        return syscall(SYS_futex, &(uint32_t){0}, FUTEX_WAKE_OP_PRIVATE, 0, NULL, word,
                       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) < 0 &&
               errno == EFAULT;
    }
    return otherwise;
}
