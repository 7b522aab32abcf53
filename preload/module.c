/* Reads a loaded object's segments and name. */
#include "preload/module.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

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
