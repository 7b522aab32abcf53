/* Finds a module's files, and makes sure that they are those that ran. A path may lead anywhere. */
#include "dump/read/stacks_elf.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "dump/read/stacks.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define LARGEST_SECTION (1024 * MIB)

/* Not through a mapping, which faults if the file is cut short meanwhile. */
static void read_part(int fd, uint64_t offset, uint64_t size, struct vector *bytes)
{
    bytes->size = 0;
    char *data = size <= LARGEST_SECTION ? vector_grow(bytes, size + 1) : NULL;
    bytes->size = data && file_read(fd, data, size, offset) == (ssize_t)size ? size : 0;
    if (data)
        data[bytes->size] = '\0';
}

static Elf64_Ehdr read_header(int fd)
{
    Elf64_Ehdr header;
    bool is_elf = file_read(fd, &header, sizeof(header), 0) == sizeof(header) &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                  header.e_ident[EI_CLASS] == ELFCLASS64;
    return is_elf ? header : (Elf64_Ehdr){0};
}

void elf_read_sections(int fd, struct vector *sections)
{
    Elf64_Ehdr header = read_header(fd);
    read_part(fd, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), sections);
}

void elf_read_section(int fd, const struct vector *sections, size_t number, struct vector *bytes)
{
    bytes->size = 0;
    if (!number || number >= VECTOR_COUNT(*sections, Elf64_Shdr))
        return;
    const Elf64_Shdr *section = VECTOR_ITEMS(*sections, Elf64_Shdr) + number;
    read_part(fd, section->sh_offset, section->sh_size, bytes);
}

size_t elf_find_section(const struct vector *sections, uint32_t type)
{
    for (size_t i = 1; i < VECTOR_COUNT(*sections, Elf64_Shdr); i++)
        if (VECTOR_ITEMS(*sections, Elf64_Shdr)[i].sh_type == type)
            return i;
    return 0;
}

static bool read_build_id(int fd, struct out *identity)
{
    struct vector sections = {0};
    struct vector notes = {0};
    bool is_found = false;
    elf_read_sections(fd, &sections);
    for (size_t i = 0; i < VECTOR_COUNT(sections, Elf64_Shdr) && !is_found; i++) {
        const Elf64_Shdr *section = VECTOR_ITEMS(sections, Elf64_Shdr) + i;
        if (section->sh_type != SHT_NOTE || section->sh_size > 4 * KIB)
            continue;
        elf_read_section(fd, &sections, i, &notes);
        is_found = identity_from_notes(identity, notes.data, notes.size, section->sh_addralign);
    }
    vector_free(&sections);
    vector_free(&notes);
    return is_found;
}

/* Opening a device can have effects, and files in /proc, whose size is 0, can block. */
static bool may_be_elf(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_size >= (off_t)sizeof(Elf64_Ehdr);
}

static int open_as(const char *module, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return -errno;
    if (!may_be_elf(&status))
        return -ESTALE;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return -errno;
    OUT_STRING(identity, 256);
    if (fstat(fd, &status) == 0 && may_be_elf(&status) && !read_build_id(fd, &identity))
        identity_from_status(&identity, &status);
    out_text(&identity, " ");
    if (identity.size > 1 && strncmp(module, identity.data, identity.size) == 0)
        return fd;
    close(fd);
    return -ESTALE;
}

int module_open(const char *module)
{
    return open_as(module, module_path(module));
}

static void read_debug_link(int fd, struct out *link)
{
    struct vector sections = {0};
    struct vector names = {0};
    elf_read_sections(fd, &sections);
    elf_read_section(fd, &sections, read_header(fd).e_shstrndx, &names);
    for (size_t i = 0; i < VECTOR_COUNT(sections, Elf64_Shdr); i++) {
        size_t name = VECTOR_ITEMS(sections, Elf64_Shdr)[i].sh_name;
        if (name < names.size && strcmp(names.data + name, ".gnu_debuglink") == 0) {
            elf_read_section(fd, &sections, i, &names);
            out_text(link, names.size ? names.data : "");
            break;
        }
    }
    vector_free(&sections);
    vector_free(&names);
}

int module_open_debug(const char *module, int fd)
{
    const char *path = module_path(module);
    size_t digits = strspn(module, "0123456789abcdef");
    if (digits < 4 || module[digits] != ' ' || path[0] != '/')
        return -ENOENT;
    OUT_STRING(folder, PATH_MAX);
    out_bytes(&folder, path, (size_t)(strrchr(path, '/') - path));
    OUT_STRING(by_id, NAME_MAX);
    out_format(&by_id, ".build-id/%c%c/", module[0], module[1]);
    out_bytes(&by_id, module + 2, digits - 2);
    out_text(&by_id, ".debug");
    OUT_STRING(link, NAME_MAX + 1);
    read_debug_link(fd, &link);

    const char *const candidates[][3] = {
        {DEBUG_FOLDER, "", out_string(&by_id)}, {out_string(&folder), "/.debug", by_id.data},
        {folder.data, "", out_string(&link)},   {folder.data, "/.debug", link.data},
        {DEBUG_FOLDER, folder.data, link.data},
    };
    int debug = -ENOENT;
    for (size_t i = 0; i < COUNT_OF(candidates) && debug < 0; i++) {
        OUT_STRING(candidate, PATH_MAX);
        out_format(&candidate, "%s%s/%s", candidates[i][0], candidates[i][1], candidates[i][2]);
        /* A link may have the name of the stripped file itself. */
        if (strcmp(out_string(&candidate), path) != 0)
            debug = open_as(module, candidate.data);
    }
    return debug;
}
