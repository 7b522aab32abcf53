/* Keeps the sites, and names them. */
#include "preload/intercept/sites.h"

#include "buffer/names.h"
#include "hooks/decode.h"
#include "preload/base/demangle.h"
#include "preload/intercept/catalog_index.h"
#include "preload/session/config.h"

#define INDEX_BITS 15
#define LABELS_SIZE (4 * MIB)

/* In stubs.S. */
extern const char site_stubs[];

_Static_assert(sizeof(struct site) == SITE_SIZE, "the stubs step through the sites by this size");
_Static_assert(offsetof(struct site, real) == SITE_REAL_AT, "see site_layout.h");

struct site sites[SITE_LIMIT];
static size_t site_count = 1; /* the first is unused, so that 0 can mean none */
static uint16_t by_real[1 << INDEX_BITS];

/* "api function", for a site that its row does not name. */
static const char *labels[SITE_LIMIT];

/* Stands for every function that has no row. */
static const struct runtime no_runtime;
static const struct function unknown_function = {
    .runtime = &no_runtime, .arguments = ARGUMENTS_UNKNOWN, .status = STATUS_NONE};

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
    bool needs_after = function->after && !function->after_is_rare;
    site->quickness = needs_after                           ? QUICK_NEVER
                      : function->status == STATUS_RETURNED ? QUICK_IF_ZERO
                      : function->status == STATUS_NONE     ? QUICK_ALWAYS
                                                            : QUICK_NEVER;
    site->stack_words = function->arguments == ARGUMENTS_UNKNOWN
                            ? ABI_STACK_WORDS
                            : (uint8_t)GREATER(function->arguments - ABI_ARGUMENT_REGISTERS, 0);
    site->lines = function_role(function) == ROLE_ALLOCATE                      ? LINES_AND_CALLER
                  : function->category != CATEGORY_OTHER || function->adds_node ? LINES_SCRIPT
                                                                                : LINES_NONE;
    site->has_work = decode_is_needed_before(function);
}

static const char *keep_label(const char *label)
{
    static char *storage;
    static size_t used;
    size_t size = strlen(label) + 1;
    if (!storage)
        storage = pages_map(LABELS_SIZE);
    if (!storage || used + size > LABELS_SIZE)
        return NULL;
    used += size;
    return memcpy(storage + used - size, label, size);
}

uintptr_t sites_wrap(const struct function *function, const char *label, uintptr_t real)
{
    if (!real || site_of_stub(real))
        return real;
    function = function ? function : &unknown_function;
    size_t slot = slot_of(real, INDEX_BITS);
    for (; by_real[slot]; slot = (slot + 1) % COUNT_OF(by_real)) {
        const struct site *site = &sites[by_real[slot]];
        const char *known = labels[by_real[slot]];
        if (site->real == real && site->function == function &&
            (label && known ? strcmp(label, known) == 0 : label == known))
            return stub_of(site);
    }
    size_t number = site_count;
    if (number == SITE_LIMIT || (label && !(labels[number] = keep_label(label)))) {
        names_add(NAME_UNSEEN, CATEGORY_OTHER,
                  "calls to some functions: there were more than 16,000 functions to wrap");
        return real;
    }
    site_bind(&sites[number], function, real);
    by_real[slot] = (uint16_t)number;
    site_count++;
    return stub_of(&sites[number]);
}

/* A site outlives its library, so the module must really define the function there. */
bool sites_are_in(const struct module *module, const struct runtime *runtime)
{
    for (size_t i = 1; i < site_count; i++) {
        const struct site *site = &sites[i];
        if (site->real < module->start || site->real >= module->end ||
            site->function->runtime != runtime)
            continue;
        struct symbol_query query = site->function->name
                                        ? catalog_query(site->function)
                                        : symbol_query_for(site_function_name(site));
        if (symbols_find(&module->symbols, &query) == site->real)
            return true;
    }
    return false;
}

const char *site_function_name(const struct site *site)
{
    const char *label = labels[site - sites];
    return label                   ? strchr(label, ' ') + 1
           : site->function->label ? site->function->label
                                   : site->function->name;
}

uint16_t site_name(const struct site *site, bool is_deferred)
{
    const struct function *function = site->function;
    OUT_STRING(text, NAME_MAX_LENGTH);
    const char *label = labels[site - sites];
    const char *symbol = site_function_name(site);
    if (label)
        out_bytes(&text, label, (size_t)(symbol - label));
    else
        out_format(&text, "%s ", function->runtime->api);
    OUT_STRING(readable, NAME_MAX_LENGTH);
    if (demangle_function(&readable, symbol) &&
        text.size + readable.size + strlen(symbol) < text.capacity)
        out_format(&text, "%s\n", out_string(&readable));
    out_text(&text, symbol);
    if (is_deferred)
        out_format(&text, " (%s)", function->runtime->deferred_word);
    log_line(LOG_DEBUG, "first call of %s, at 0x%lx", out_string(&text), site->real);
    unsigned category = is_deferred ? CATEGORY_OTHER : function->category;
    if (function->status < 0)
        category |= NAME_WITHOUT_STATUS;
    if (is_deferred)
        category |= NAME_FACTS(ROLE_OTHER, 0);
    else if (function != &unknown_function)
        category |= NAME_FACTS(function_role(function), function_traits(function));
    uint16_t id = (uint16_t)names_add(NAME_FUNCTION, category, text.data);
    const struct operator_rows *operators = function->runtime->operators;
    if (operators && function == &operators->launch)
        operators->named(id, names_add(NAME_STRING, CATEGORY_OTHER, symbol));
    return id;
}
