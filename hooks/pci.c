/* Reads PCI addresses, from text and from sysfs. */
#include "hooks/pci.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Reads hexadecimal digits, and then `end`. */
static bool read_part(const char **text, uint32_t *value, char end)
{
    const char *at = *text;
    for (;; at++) {
        uint32_t letter = (uint32_t)(*at | 0x20) - 'a';
        uint32_t digit = letter < 6 ? letter + 10 : (uint32_t)(*at - '0');
        if (letter >= 6 && digit >= 10)
            break;
        *value = *value * 16 + digit;
    }
    bool is_whole = at > *text && *at == end;
    *text = at + 1;
    return is_whole;
}

bool pci_read_address(const char *text, struct device_facts *facts)
{
    return read_part(&text, &facts->domain, ':') && read_part(&text, &facts->bus, ':') &&
           read_part(&text, &facts->slot, '.') && read_part(&text, &facts->function, '\0');
}

/* By system calls, since opendir() would use the host's allocator. */
bool pci_find_domain(const char *folder, struct device_facts *facts)
{
    long fd = syscall(SYS_openat, AT_FDCWD, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return true;
    _Alignas(struct dirent64) char entries[1024];
    size_t matches = 0;
    for (long size; (size = syscall(SYS_getdents64, fd, entries, sizeof(entries))) > 0;) {
        for (const char *at = entries; at < entries + size;) {
            const struct dirent64 *entry = (const void *)at;
            struct device_facts listed = {0};
            if (pci_read_address(entry->d_name, &listed) && listed.bus == facts->bus &&
                listed.slot == facts->slot && listed.function == facts->function && !matches++)
                facts->domain = listed.domain;
            at += entry->d_reclen;
        }
    }
    syscall(SYS_close, fd);
    return matches < 2;
}
