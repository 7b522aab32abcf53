/* Keeps the sites, and finds the catalog's functions by name. */
#include "preload/sites.h"

#include "buffer/names.h"
#include "hooks/decode.h"
#include "preload/config.h"

#define INDEX_BITS 13

/* In exports.S. */
extern const char site_stubs[];

_Static_assert(sizeof(struct site) == SITE_SIZE, "the stubs step through the sites by this size");

struct site sites[SITE_LIMIT];
static size_t extra_sites;

static uint16_t by_name[1 << INDEX_BITS]; /* the row plus one */
static uint32_t hashes[SITE_LIMIT];

/* Stands for every function that is not in the catalog. Their sites are named as they are made. */
static const struct function unknown_function = {.arguments = ARGUMENTS_UNKNOWN,
                                                 .status = STATUS_NONE};

void sites_init(void)
{
    for (size_t row = 0; row < catalog_size; row++) {
        hashes[row] = text_hash(catalog[row].name);
        size_t slot = slot_of(hashes[row], INDEX_BITS);
        while (by_name[slot])
            slot = (slot + 1) % COUNT_OF(by_name);
        by_name[slot] = (uint16_t)(row + 1);
    }
}

const struct function *sites_function_named(const char *name)
{
    uint32_t hash = text_hash(name);
    for (size_t slot = slot_of(hash, INDEX_BITS); by_name[slot];
         slot = (slot + 1) % COUNT_OF(by_name)) {
        size_t row = by_name[slot] - 1U;
        if (hashes[row] == hash && text_equals(catalog[row].name, name))
            return &catalog[row];
    }
    return NULL;
}

struct symbol_query sites_query(const struct function *function)
{
    return (struct symbol_query){
        .name = function->name, .hash = hashes[function - catalog], .version = function->version};
}

static uintptr_t stub_of(const struct site *site)
{
    return (uintptr_t)site_stubs + (size_t)(site - sites) * STUB_SIZE;
}

struct site *site_of_stub(uintptr_t address)
{
    uintptr_t offset = address - (uintptr_t)site_stubs;
    return offset < (size_t)SITE_LIMIT * STUB_SIZE ? &sites[offset / STUB_SIZE] : NULL;
}

static void site_bind(struct site *site, const struct function *function, uintptr_t real)
{
    site->real = real;
    site->function = function;
    site->is_status_only = function->status == STATUS_RETURNED && !function->after;
    site->stack_words = function->arguments == ARGUMENTS_UNKNOWN
                            ? ABI_STACK_WORDS
                            : (uint8_t)GREATER(function->arguments - ABI_ARGUMENT_REGISTERS, 0);
    site->is_decoded = site->stack_words || decode_is_needed_before(function);
}

bool sites_bind_startup(const struct modules *modules)
{
    bool is_provided = false;
    for (size_t row = 0; row < catalog_size; row++) {
        struct symbol_query query = sites_query(&catalog[row]);
        uintptr_t real = modules_find_startup(modules, modules->self, &query);
        if (real)
            site_bind(&sites[row], &catalog[row], real);
        is_provided |= real != 0;
    }
    return is_provided;
}

const struct function *sites_defined_by(const struct module *module, uintptr_t *address)
{
    for (size_t row = 0; row < catalog_size; row++) {
        struct symbol_query query = {.name = catalog[row].name, .hash = hashes[row]};
        if ((*address = symbols_find(&module->symbols, &query)))
            return &catalog[row];
    }
    return NULL;
}

static uintptr_t extra_stub(const struct function *function, uint16_t id, uintptr_t real)
{
    struct site *site = &sites[catalog_size];
    for (; site < &sites[catalog_size + extra_sites]; site++)
        if (site->real == real && site->function == function && (!id || site->id == id))
            return stub_of(site);
    if (site == &sites[SITE_LIMIT]) {
        names_add(NAME_UNSEEN, CATEGORY_OTHER,
                  "calls to some functions: there were more than 4096 functions to wrap");
        return real;
    }
    site_bind(site, function, real);
    site->id = id;
    extra_sites++;
    return stub_of(site);
}

static bool is_to_be_wrapped(uintptr_t real)
{
    return real && !site_of_stub(real) && config.options.level != LEVEL_OFF;
}

/* A definition in the program itself forwards to a library's, and that is where we count it. */
uintptr_t sites_wrap(const struct modules *modules, const struct function *function, uintptr_t real)
{
    const struct site *export = &sites[function - catalog];
    if (real && export->real == real)
        return stub_of(export);
    if (!is_to_be_wrapped(real) || modules_at(modules, real) == modules->items)
        return real;
    return extra_stub(function, 0, real);
}

static uint16_t function_id(const struct runtime *runtime, const char *name, enum category category)
{
    OUT_STRING(text, NAME_MAX_LENGTH);
    out_format(&text, "%s %s", runtime->api, name);
    return (uint16_t)names_add(NAME_FUNCTION, category, out_string(&text));
}

uintptr_t sites_wrap_unknown(const struct runtime *runtime, const char *name, uintptr_t real)
{
    if (!is_to_be_wrapped(real))
        return real;
    uint16_t id = function_id(runtime, name, CATEGORY_OTHER);
    if (!id)
        names_add(NAME_UNSEEN, CATEGORY_OTHER,
                  "calls to some functions: there were more than 4095 distinct names");
    return id ? extra_stub(&unknown_function, id, real) : real;
}

/* A site outlives its library, so the module must really define the function there. */
bool sites_are_in(const struct module *module, const struct runtime *runtime)
{
    for (const struct site *site = sites; site < &sites[catalog_size + extra_sites]; site++) {
        if (site->real < module->start || site->real >= module->end ||
            site->function->runtime != runtime)
            continue;
        struct symbol_query query = sites_query(site->function);
        if (symbols_find(&module->symbols, &query) == site->real)
            return true;
    }
    return false;
}

uint16_t site_name(struct site *site)
{
    const struct function *function = site->function;
    uint16_t id = atomic_load(&site->id);
    if (id)
        return id;
    log_line(LOG_DEBUG, "first call of %s, at 0x%lx", function->name, site->real);
    return function_id(function->runtime, function->name, function->category);
}
