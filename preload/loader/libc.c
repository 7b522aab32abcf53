/* Looks functions up in the libraries that ours lists as needed, which are all glibc's. */
#include "preload/loader/libc.h"

#include "preload/loader/next.h"
#include "preload/loader/slots.h"

/* Before 2.34, libdl and libpthread are apart from libc. */
#define PART_LIMIT 4

static struct symbols parts[PART_LIMIT];
static size_t part_count;

static bool is_needed(const struct symbols *own, const char *soname)
{
    for (const ElfW(Dyn) *entry = own->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && text_equals(own->strings + entry->d_un.d_val, soname))
            return true;
    return false;
}

static void find_parts(const struct symbols *own)
{
    for (const struct link_map *map = link_map_first(); map && part_count < PART_LIMIT;
         map = map->l_next) {
        struct symbols *part = &parts[part_count];
        symbols_init(part, map->l_addr, map->l_ld);
        part_count += is_needed(own, part->strings + symbols_value(part, DT_SONAME));
    }
}

static uintptr_t find(struct symbol_query query)
{
    uintptr_t address = 0;
    for (size_t i = 0; i < part_count && !address; i++)
        address = symbols_find(&parts[i], &query);
    return address;
}

uintptr_t libc_definition(const char *name)
{
    return find(symbol_query_for(name));
}

/* Code lies before the dynamic section. */
static bool is_in_libc(uintptr_t address)
{
    for (size_t i = 0; i < part_count; i++)
        if (address >= parts[i].base && address < (uintptr_t)parts[i].dynamic)
            return true;
    return false;
}

/* A variable stays where it is, since the program may hold the copy that libc itself uses. */
static void bind_slots(const struct module *own, const char *only)
{
    struct slot_cursor cursor = {.symbols = &own->symbols};
    for (struct slot slot; slots_next(&cursor, &slot);) {
        if (is_in_libc(*slot.address) ||
            (only && !text_equals(slot_name(&own->symbols, &slot), only)))
            continue;
        uintptr_t function = find(slot_query(&own->symbols, &slot));
        if (function)
            slot_write(own, slot.address, function);
    }
}

void libc_bind_directly(void)
{
    const struct link_map *map = link_map_own();
    if (!map)
        return;
    struct module own;
    module_from_link_map(&own, map);
    find_parts(&own.symbols);
    /* Finding an indirect function calls this one. */
    bind_slots(&own, "getauxval");
    bind_slots(&own, NULL);
}
