/* Goes through an object's relocations, and writes to the words that they name. */
#include "preload/loader/slots.h"

#include <errno.h>
#include <sys/mman.h>

#include "preload/base/raw_call.h"

#if defined(__x86_64__)
enum { SLOT_CALL = R_X86_64_JUMP_SLOT, SLOT_ADDRESS = R_X86_64_GLOB_DAT, SLOT_DATA = R_X86_64_64 };
#elif defined(__aarch64__)
enum {
    SLOT_CALL = R_AARCH64_JUMP_SLOT,
    SLOT_ADDRESS = R_AARCH64_GLOB_DAT,
    SLOT_DATA = R_AARCH64_ABS64
};
#endif

static struct slot slot_from(const struct symbols *symbols, const ElfW(Rela) * relocation)
{
    return (struct slot){(uintptr_t *)(symbols->base + relocation->r_offset),
                         ELF64_R_SYM(relocation->r_info),
                         ELF64_R_TYPE(relocation->r_info) == SLOT_CALL};
}

/* The calls' table comes last. The other begins with relocations that name no symbol. */
static bool begin_table(struct slot_cursor *cursor)
{
    const struct symbols *symbols = cursor->symbols;
    bool has_calls = cursor->tables_begun++;
    const ElfW(Rela) *table = symbols_pointer(symbols, has_calls ? DT_JMPREL : DT_RELA);
    if (table) {
        cursor->next = table + (has_calls ? 0 : symbols_value(symbols, DT_RELACOUNT));
        cursor->end =
            table + symbols_value(symbols, has_calls ? DT_PLTRELSZ : DT_RELASZ) / sizeof(*table);
    }
    return cursor->tables_begun <= 2;
}

bool slots_next(struct slot_cursor *cursor, struct slot *slot)
{
    do {
        while (cursor->next != cursor->end) {
            const ElfW(Rela) *relocation = cursor->next++;
            uint64_t type = ELF64_R_TYPE(relocation->r_info);
            if ((type == SLOT_CALL || type == SLOT_ADDRESS || type == SLOT_DATA) &&
                !relocation->r_addend && relocation->r_offset % sizeof(uintptr_t) == 0) {
                *slot = slot_from(cursor->symbols, relocation);
                return true;
            }
        }
    } while (begin_table(cursor));
    return false;
}

struct slot slot_of_call(const struct symbols *symbols, size_t number)
{
    return slot_from(symbols, (const ElfW(Rela) *)symbols_pointer(symbols, DT_JMPREL) + number);
}

struct symbol_query slot_query(const struct symbols *symbols, const struct slot *slot)
{
    struct symbol_query query = symbol_query_for(slot_name(symbols, slot));
    query.version = symbols_version(symbols, slot->symbol);
    return query;
}

/* The kernel refuses an address that is not the start of a page, even for no bytes. */
static size_t page_size(void)
{
    static size_t known;
    for (size_t size = 4 * KIB; !known; size *= 2)
        if (raw_call(SYS_mprotect, size, 0, PROT_NONE, 0) != -EINVAL || size == 64 * KIB)
            known = size;
    return known;
}

bool slot_write(const struct module *module, uintptr_t *address, uintptr_t value)
{
    uintptr_t at = (uintptr_t)address;
    size_t size = page_size();
    bool is_protected = module_has_segment(module, PT_GNU_RELRO, 0, at, -size);
    if (!module_has_segment(module, PT_LOAD, PF_W, at, UINTPTR_MAX) ||
        (is_protected && raw_call(SYS_mprotect, at & -size, size, PROT_READ | PROT_WRITE, 0) < 0))
        return false;
    __atomic_store_n(address, value, __ATOMIC_RELEASE);
    if (is_protected)
        raw_call(SYS_mprotect, at & -size, size, PROT_READ, 0);
    return true;
}

bool slots_replace(const struct module *module, const struct replacement *replacements)
{
    bool is_whole = true;
    struct slot_cursor cursor = {.symbols = &module->symbols};
    for (struct slot slot; slots_next(&cursor, &slot);)
        for (const struct replacement *one = replacements; one->name; one++)
            if (text_equals(slot_name(&module->symbols, &slot), one->name))
                is_whole &= slot_write(module, slot.address, (uintptr_t)one->function);
    return is_whole;
}
