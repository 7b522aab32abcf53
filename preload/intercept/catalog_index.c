/* A hash table over the catalog, built when the first runtime is loaded. */
#include "preload/intercept/catalog_index.h"

#include "preload/options/glob.h"

#define INDEX_BITS 13

_Static_assert(CATALOG_LIMIT < 1 << INDEX_BITS, "the index needs empty slots");

static atomic_bool is_indexed;

/* For each distinct name. */
static size_t name_count;
static uint32_t name_hashes[CATALOG_LIMIT];
static uint16_t first_rows[CATALOG_LIMIT];

static uint16_t by_name[1 << INDEX_BITS]; /* the name's number plus one */

/* How names and patterns begin. A large program has a million symbols, most of them long. */
enum { NAME_START = 4, PATTERN_START = 2, START_BITS = 14 };
static uint8_t starts[(1 << START_BITS) / 8];

ALWAYS_INLINE size_t start_of(const char *text, size_t length)
{
    uint64_t key = 0;
    for (size_t i = 0; i < length && text[i]; i++)
        key = key << 8 | (unsigned char)text[i];
    return slot_of(key, START_BITS);
}

ALWAYS_INLINE void start_note(const char *text, size_t length)
{
    size_t start = start_of(text, length);
    starts[start / 8] |= (uint8_t)(1U << start % 8);
}

ALWAYS_INLINE bool start_is_noted(const char *text, size_t length)
{
    size_t start = start_of(text, length);
    return starts[start / 8] >> start % 8 & 1;
}

static bool is_other_version(size_t row)
{
    return row && (catalog[row].name == catalog[row - 1].name ||
                   text_equals(catalog[row].name, catalog[row - 1].name));
}

void catalog_index_init(void)
{
    catalog_fill();
    for (size_t row = 0; row < catalog_size; row++) {
        if (row && catalog[row].name == catalog[row - 1].name)
            continue;
        uint32_t hash = text_hash(catalog[row].name);
        if (name_count && hash == name_hashes[name_count - 1] && is_other_version(row))
            continue;
        size_t slot = slot_of(hash, INDEX_BITS);
        while (by_name[slot])
            slot = (slot + 1) % COUNT_OF(by_name);
        name_hashes[name_count] = hash;
        first_rows[name_count] = (uint16_t)row;
        by_name[slot] = (uint16_t)++name_count;
        start_note(catalog[row].name, NAME_START);
    }
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        for (const char *const *glob = (*runtime)->patterns; glob && *glob; glob++)
            start_note(*glob, PATTERN_START);
    /* Release: the index is whole. Pairs with catalog_is_indexed(). */
    atomic_store(&is_indexed, true);
}

bool catalog_is_indexed(void)
{
    return atomic_load(&is_indexed);
}

bool catalog_covers(const char *name)
{
    return (start_is_noted(name, NAME_START) && catalog_named(name, text_hash(name))) ||
           (start_is_noted(name, PATTERN_START) && catalog_runtime_by_pattern(name));
}

const struct function *catalog_named(const char *name, uint32_t hash)
{
    for (size_t slot = slot_of(hash, INDEX_BITS); by_name[slot];
         slot = (slot + 1) % COUNT_OF(by_name)) {
        size_t i = by_name[slot] - 1U;
        if (name_hashes[i] == hash && text_equals(catalog[first_rows[i]].name, name))
            return &catalog[first_rows[i]];
    }
    return NULL;
}

const struct function *catalog_next_version(const struct function *function)
{
    size_t row = (size_t)(function - catalog) + 1;
    return row < catalog_size && is_other_version(row) ? &catalog[row] : NULL;
}

struct symbol_query catalog_query(const struct function *function)
{
    return (struct symbol_query){
        .name = function->name, .hash = text_hash(function->name), .version = function->version};
}

uint32_t catalog_runtime_bit(const struct runtime *runtime)
{
    size_t i = 0;
    while (runtimes[i] && runtimes[i] != runtime)
        i++;
    return runtimes[i] ? 1U << i : 0;
}

static bool is_listed(const char *const *globs, const char *name)
{
    for (; globs && *globs; globs++)
        if (**globs == *name && glob_matches(*globs, name))
            return true;
    return false;
}

static bool has_landmarks(const struct module *module, const struct runtime *runtime)
{
    for (const char *const *name = runtime->landmarks; *name; name++) {
        struct symbol_query query = symbol_query_for(*name);
        if (!symbols_find(&module->symbols, &query))
            return false;
    }
    return runtime->landmarks[0];
}

uint32_t catalog_runtimes_of(struct module *module)
{
    for (size_t i = 0; !module->is_surveyed && runtimes[i]; i++)
        if (runtimes[i]->api && (is_listed(runtimes[i]->libraries, module->soname) ||
                                 has_landmarks(module, runtimes[i])))
            module->runtimes |= 1U << i;
    module->is_surveyed = true;
    return module->runtimes;
}

const struct runtime *catalog_runtime_by_pattern(const char *name)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        if (is_listed((*runtime)->patterns, name))
            return *runtime;
    return NULL;
}
