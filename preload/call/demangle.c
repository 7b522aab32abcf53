/*
 * Demangles with libiberty's cp-demangle.c, whose licence allows linking it into any program.
 * This happens as a name is learnt, so that no reader ever runs it on a trace from elsewhere.
 */
#include "preload/call/demangle.h"

#include <libiberty/demangle.h>

#include "buffer/names.h"
#include "dump/base/out.h"
#include "preload/base/slow_path.h"

#define LONGEST_MANGLED (16 * KIB)
#define LARGEST_STACK (8 * MIB)

struct naming {
    const char *name;
    uint32_t id;
};

static void add_piece(const char *piece, size_t length, void *out)
{
    out_bytes(out, piece, LESSER(length, NAME_MAX_LENGTH + 1 - ((struct out *)out)->size));
}

static void demangle(void *argument)
{
    struct naming *naming = argument;
    OUT_STRING(readable, NAME_MAX_LENGTH + 1 + LONGEST_MANGLED);
    /* SYCL names a kernel by the symbol of its class's name. The rest of that is the type. */
    const char *type = strncmp(naming->name, "_ZTS", 4) == 0 ? naming->name + 4 : NULL;
    bool is_demangled = cplus_demangle_v3_callback(type ? type : naming->name,
                                                   DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT |
                                                       (type ? DMGL_TYPES : 0),
                                                   add_piece, &readable);
    /* This is cut off again, but tells apart names that begin alike. */
    if (readable.size > NAME_MAX_LENGTH)
        out_text(&readable, naming->name);
    naming->id =
        names_add(NAME_STRING, CATEGORY_OTHER, is_demangled ? out_string(&readable) : naming->name);
}

/*
 * The demangler needs no heap, but stack: for its recursion, and for a table of the name's
 * templates by its references to them. That is usually about a hundred bytes for each byte.
 */
static size_t stack_for(size_t length)
{
    return LESSER(32 * KIB + 512 * length + length * length, LARGEST_STACK);
}

static void demangle_on_slow_path(void *argument)
{
    struct naming *naming = argument;
    if (!slow_path_run_deep(demangle, naming, stack_for(strlen(naming->name))))
        naming->id = names_add(NAME_STRING, CATEGORY_OTHER, naming->name);
}

uint32_t demangle_and_add(const char *name)
{
    if (strncmp(name, "_Z", 2) != 0 || strnlen(name, LONGEST_MANGLED) == LONGEST_MANGLED)
        return names_add(NAME_STRING, CATEGORY_OTHER, name);
    struct naming naming = {name, 0};
    slow_path_run(demangle_on_slow_path, &naming);
    return naming.id;
}
