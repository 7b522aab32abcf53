/*
 * A shared AddressSanitizer refuses to start unless it is the first library, which a preload takes
 * from it. So we add an option to the defaults that it asks the program for.
 */
#include "preload/loader/next.h"
#include "preload/loader/slots.h"

#define DEFAULTS "__asan_default_options"
#define ADDED "verify_asan_link_order=0:"

typedef const char *defaults_function(void);

static defaults_function *programs_defaults;

static const char *all_defaults(void)
{
    static char all[16 * KIB];
    const char *own = programs_defaults();
    size_t size = 0;
    for (const char *at = ADDED; *at; at++)
        all[size++] = *at;
    for (const char *at = own; at && *at; at++) {
        if (size + 1 == sizeof(all))
            return own;
        all[size++] = *at;
    }
    all[size] = '\0';
    return all;
}

static void replace_defaults(const struct link_map *sanitizer)
{
    struct module module;
    module_from_link_map(&module, sanitizer);
    programs_defaults = (defaults_function *)link_map_find(link_map_first(), DEFAULTS);
    struct slot_cursor cursor = {.symbols = &module.symbols};
    for (struct slot slot; programs_defaults && slots_next(&cursor, &slot);)
        /* A slot that the loader has yet to relocate holds an offset. */
        if (text_equals(slot_name(&module.symbols, &slot), DEFAULTS) &&
            *slot.address > sanitizer->l_addr)
            slot_write(&module, slot.address, (uintptr_t)all_defaults);
}

static void do_nothing(void)
{
}

/*
 * The sanitizer may start before any constructor. An indirect function's resolver is earlier still:
 * it runs as our library is relocated, which is after all that come later in the list.
 */
__attribute__((used)) static void (*resolve_early(void))(void)
{
    const struct link_map *own = link_map_own();
    const struct link_map *next = own ? own->l_next : NULL;
    if (next) {
        struct symbols symbols;
        struct symbol_query query = symbol_query_for("__asan_init");
        symbols_init(&symbols, next->l_addr, next->l_ld);
        if (symbols_find(&symbols, &query))
            replace_defaults(next);
    }
    return do_nothing;
}

HIDDEN void sanitizer_early(void) __attribute__((ifunc("resolve_early")));

/* Without a use there would be nothing to resolve. */
__attribute__((constructor)) static void use_early(void)
{
    sanitizer_early();
}
