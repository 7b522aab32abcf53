/*
 * Demangles with libiberty's cp-demangle.c, whose licence allows linking it into any program.
 * This happens as a name is learnt, so that no reader ever runs it on a trace from elsewhere.
 */
#include "preload/base/demangle.h"

#include <libiberty/demangle.h>

#include "buffer/names.h"
#include "preload/base/slow_path.h"

#define LONGEST_MANGLED (16 * KIB)
#define LARGEST_STACK (8 * MIB)

struct naming {
    const char *name;
    struct out *out;
    bool is_demangled;
    uint32_t id;
};

static void add_piece(const char *piece, size_t length, void *out)
{
    out_bytes(out, piece, LESSER(length, NAME_MAX_LENGTH + 1 - ((struct out *)out)->size));
}

static void demangle(void *argument)
{
    struct naming *naming = argument;
    /* SYCL names a kernel by the symbol of its class's name. The rest of that is the type. */
    const char *type = strncmp(naming->name, "_ZTS", 4) == 0 ? naming->name + 4 : NULL;
    naming->is_demangled = cplus_demangle_v3_callback(
        type ? type : naming->name,
        DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (type ? DMGL_TYPES : 0), add_piece,
        naming->out);
}

/* A constructor or destructor has several symbols, which would all read the same. */
static void demangle_with_variant(void *argument)
{
    struct naming *naming = argument;
    demangle(naming);
    enum gnu_v3_dtor_kinds destructor = is_gnu_v3_mangled_dtor(naming->name);
    if (destructor == gnu_v3_deleting_dtor)
        out_text(naming->out, " (deleting)");
    else if (destructor == gnu_v3_base_object_dtor ||
             is_gnu_v3_mangled_ctor(naming->name) == gnu_v3_base_object_ctor)
        out_text(naming->out, " (base)");
}

/*
 * The demangler needs no heap, but stack: for its recursion, and for a table of the name's
 * templates by its references to them. That is usually about a hundred bytes for each byte.
 */
static size_t stack_for(size_t length)
{
    return LESSER(32 * KIB + 512 * length + length * length, LARGEST_STACK);
}

static bool is_mangled(const char *name)
{
    return strncmp(name, "_Z", 2) == 0 && strnlen(name, LONGEST_MANGLED) < LONGEST_MANGLED;
}

static void add_on_slow_path(void *argument)
{
    struct naming *naming = argument;
    OUT_STRING(readable, NAME_MAX_LENGTH + 1 + LONGEST_MANGLED);
    struct naming deep = {naming->name, .out = &readable};
    slow_path_run_deep(demangle, &deep, stack_for(strlen(naming->name)));
    /* This is cut off again, but tells apart names that begin alike. */
    if (readable.size > NAME_MAX_LENGTH)
        out_text(&readable, naming->name);
    naming->id = names_add(NAME_STRING, CATEGORY_OTHER,
                           deep.is_demangled ? out_string(&readable) : naming->name);
}

uint32_t demangle_and_add(const char *name)
{
    if (!is_mangled(name))
        return names_add(NAME_STRING, CATEGORY_OTHER, name);
    struct naming naming = {.name = name};
    slow_path_run(add_on_slow_path, &naming);
    return naming.id;
}

bool demangle_function(struct out *out, const char *symbol)
{
    struct naming naming = {symbol, .out = out};
    if (is_mangled(symbol))
        slow_path_run_deep(demangle_with_variant, &naming, stack_for(strlen(symbol)));
    return naming.is_demangled;
}
