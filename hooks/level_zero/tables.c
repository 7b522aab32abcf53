/* Puts stubs into the address tables and extension pointers that a program asks for. */
#include <string.h>

#include "hooks/level_zero/decoders.h"

#define VERSION_1(minor) (1U << 16 | (minor))

static const struct table_field {
    const char *getter;
    const char *name;
    uint32_t version;
} fields[] = {
#define FIELD(table, name, minor) {"zeGet" #table "ProcAddrTable", #name, VERSION_1(minor)},
#include "hooks/level_zero/tables.def"
#undef FIELD
};

/* Loaders 1.18.0 to 1.18.3, which went with this version, had this table in another order. */
static bool is_ambiguous(const char *getter, uint32_t version)
{
    return version == VERSION_1(11) && strcmp(getter, "zeGetCommandListExpProcAddrTable") == 0;
}

/*
 * The table's size is not passed. It ends where the requested version does, or sooner in a release
 * from before a field was added to that version: such a loader does not export the function.
 */
DECODER(level_zero_table_filled)
{
    const struct linker *linker = invocation->linker;
    uint32_t version = (uint32_t)argument(invocation, 1);
    uintptr_t *slot = (uintptr_t *)argument(invocation, 2);
    if (!slot || version >> 16 != 1 || is_ambiguous(function->name, version))
        return;
    for (const struct table_field *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (strcmp(field->getter, function->name) != 0)
            continue;
        if (field->version > version || !linker->sibling(invocation->real, field->name))
            return;
        if (*slot)
            *slot = linker->wrap(&level_zero_runtime, field->name, *slot);
        slot++;
    }
}

DECODER(level_zero_extension_found)
{
    const char *name = argument_pointer(invocation, 2);
    uintptr_t *found = (uintptr_t *)argument(invocation, 3);
    if (name && found && *found)
        *found = invocation->linker->wrap(&level_zero_runtime, name, *found);
}
