/* A hash table over the catalog, built as the library loads. */
#include "preload/catalog_index.h"

#include "preload/glob.h"
#include "preload/site_layout.h"

#define INDEX_BITS 13
#define RUNTIME_LIMIT 32

static uint16_t by_name[1 << INDEX_BITS]; /* the row plus one */
static uint32_t hashes[SITE_LIMIT];
static const struct runtime *runtimes[RUNTIME_LIMIT + 1];

static bool is_other_version(size_t row)
{
    return row && (catalog[row].name == catalog[row - 1].name ||
                   text_equals(catalog[row].name, catalog[row - 1].name));
}

void catalog_index_init(void)
{
    size_t runtime_count = 0;
    for (size_t row = 0; row < catalog_size; row++) {
        if (runtime_count < RUNTIME_LIMIT &&
            (!row || catalog[row].runtime != catalog[row - 1].runtime))
            runtimes[runtime_count++] = catalog[row].runtime;
        if (is_other_version(row)) {
            hashes[row] = hashes[row - 1];
            continue;
        }
        hashes[row] = text_hash(catalog[row].name);
        size_t slot = slot_of(hashes[row], INDEX_BITS);
        while (by_name[slot])
            slot = (slot + 1) % COUNT_OF(by_name);
        by_name[slot] = (uint16_t)(row + 1);
    }
}

const struct function *catalog_named(const char *name, uint32_t hash)
{
    for (size_t slot = slot_of(hash, INDEX_BITS); by_name[slot];
         slot = (slot + 1) % COUNT_OF(by_name)) {
        size_t row = by_name[slot] - 1U;
        if (hashes[row] == hash && text_equals(catalog[row].name, name))
            return &catalog[row];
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
        .name = function->name, .hash = hashes[function - catalog], .version = function->version};
}

const struct function *catalog_defined_by(const struct symbols *symbols,
                                          const struct runtime *runtime, uintptr_t *address)
{
    for (size_t row = 0; row < catalog_size; row++) {
        if (!symbols_may_define(symbols, hashes[row]) ||
            (runtime && catalog[row].runtime != runtime))
            continue;
        struct symbol_query query = {.name = catalog[row].name, .hash = hashes[row]};
        if ((*address = symbols_find(symbols, &query)))
            return &catalog[row];
    }
    return NULL;
}

const struct runtime *catalog_claimant(const char *name)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        for (const char *const *glob = (*runtime)->patterns; glob && *glob; glob++)
            if (**glob == *name && glob_matches(*glob, name))
                return *runtime;
    return NULL;
}
