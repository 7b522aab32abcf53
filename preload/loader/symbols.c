/* ELF's hash tables and symbol versions. */
#include "preload/loader/symbols.h"

#include <sys/auxv.h>

#define VERSION_HIDDEN 0x8000

bool text_equals(const char *one, const char *other)
{
    for (; *one == *other; one++, other++)
        if (!*one)
            return true;
    return false;
}

uintptr_t symbols_value(const struct symbols *symbols, int64_t tag)
{
    for (const ElfW(Dyn) *entry = symbols->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has added the base to some of these entries and not to others. */
const void *symbols_pointer(const struct symbols *symbols, int64_t tag)
{
    uintptr_t value = symbols_value(symbols, tag);
    return (const void *)(value && value < symbols->base ? symbols->base + value : value);
}

void symbols_init(struct symbols *symbols, uintptr_t base, const ElfW(Dyn) * dynamic)
{
    symbols->base = base;
    symbols->dynamic = dynamic;
    symbols->table = symbols_pointer(symbols, DT_SYMTAB);
    symbols->strings = symbols_pointer(symbols, DT_STRTAB);
    symbols->gnu_hash = symbols_pointer(symbols, DT_GNU_HASH);
    symbols->sysv_hash = symbols_pointer(symbols, DT_HASH);
    symbols->versions = symbols_pointer(symbols, DT_VERSYM);
    symbols->definitions = symbols_pointer(symbols, DT_VERDEF);
    symbols->requirements = symbols_pointer(symbols, DT_VERNEED);
}

static const char *required_version(const struct symbols *symbols, unsigned number)
{
    for (const char *at = symbols->requirements; at;) {
        const ElfW(Verneed) *file = (const void *)at;
        const char *next = at + file->vn_aux;
        for (unsigned i = 0; i < file->vn_cnt; i++) {
            const ElfW(Vernaux) *version = (const void *)next;
            if ((version->vna_other & ~VERSION_HIDDEN) == (int)number)
                return symbols->strings + version->vna_name;
            next += version->vna_next;
        }
        at = file->vn_next ? at + file->vn_next : NULL;
    }
    return NULL;
}

const char *symbols_version(const struct symbols *symbols, size_t index)
{
    unsigned number = symbols->versions ? symbols->versions[index] & (VERSION_HIDDEN - 1) : 0;
    if (number <= VER_NDX_GLOBAL)
        return NULL;
    for (const char *at = symbols->definitions; at;) {
        const ElfW(Verdef) *version = (const void *)at;
        if (version->vd_ndx == number)
            return symbols->strings +
                   ((const ElfW(Verdaux) *)(const void *)(at + version->vd_aux))->vda_name;
        at = version->vd_next ? at + version->vd_next : NULL;
    }
    return required_version(symbols, number);
}

/* As in the loader, a definition without a version satisfies a request for any. */
static uintptr_t match(const struct symbols *symbols, size_t index,
                       const struct symbol_query *query)
{
    const ElfW(Sym) *symbol = &symbols->table[index];
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
    if (symbol->st_shndx == SHN_UNDEF || (query->is_variable ? type != STT_OBJECT : !is_function) ||
        !text_equals(symbols->strings + symbol->st_name, query->name))
        return 0;
    const char *version = symbols_version(symbols, index);
    if (!version && query->is_exact && symbols->versions)
        return 0;
    if (version && (query->version ? !text_equals(version, query->version)
                                   : symbols->versions[index] & VERSION_HIDDEN))
        return 0;
    if (query->size)
        *query->size = symbol->st_size;
    uintptr_t address = symbols->base + symbol->st_value;
    return type == STT_GNU_IFUNC ? ((uintptr_t(*)(uint64_t))address)(getauxval(AT_HWCAP)) : address;
}

static uintptr_t find_gnu(const struct symbols *symbols, const struct symbol_query *query)
{
    const uint32_t *header = symbols->gnu_hash; /* buckets, first symbol, filter words, shift */
    const uint64_t *filter = (const void *)(header + 4);
    uint64_t word = filter[query->hash / 64 & (header[2] - 1)];
    if (!(word >> query->hash % 64 & word >> (query->hash >> header[3]) % 64 & 1) || !header[0])
        return 0;
    const uint32_t *buckets = (const void *)(filter + header[2]);
    const uint32_t *chain = buckets + header[0];
    for (uint32_t index = buckets[query->hash % header[0]]; index; index++) {
        uint32_t hash = chain[index - header[1]];
        uintptr_t address = (hash ^ query->hash) >> 1 ? 0 : match(symbols, index, query);
        if (address || hash & 1)
            return address;
    }
    return 0;
}

static uintptr_t find_sysv(const struct symbols *symbols, const struct symbol_query *query)
{
    uint32_t hash = 0;
    for (const char *at = query->name; *at; at++) {
        hash = (hash << 4) + (unsigned char)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t bucket_count = symbols->sysv_hash[0];
    const uint32_t *buckets = symbols->sysv_hash + 2;
    uintptr_t address = 0;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index && !address;
         index = buckets[bucket_count + index])
        address = match(symbols, index, query);
    return address;
}

uintptr_t symbols_find(const struct symbols *symbols, const struct symbol_query *query)
{
    if (symbols->gnu_hash)
        return find_gnu(symbols, query);
    return symbols->sysv_hash ? find_sysv(symbols, query) : 0;
}

/* The symbols that the table leaves out come first, and those are the undefined ones. */
bool symbols_imports(const struct symbols *symbols, const char *name)
{
    for (size_t i = 1; symbols->gnu_hash && i < symbols->gnu_hash[1]; i++)
        if (text_equals(symbols->strings + symbols->table[i].st_name, name))
            return true;
    return false;
}
