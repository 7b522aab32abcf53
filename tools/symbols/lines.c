/* Finds the line at an address, and the functions that were inlined there. */
#include "tools/symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/base/containers.h"
#include "tools/base/messages.h"
#include "tools/symbols/sources.h"

#define INLINING_LIMIT 256

/* Our own index: clang writes none, and libdw's search by address misses code in namespaces. */
struct range {
    Dwarf_Addr start;
    Dwarf_Addr end;
    struct dwarf_scope *scope;
};

/* A module, whose parts are its units; a unit, whose parts are its functions; or a function. */
struct dwarf_scope {
    const char *module;
    Dwarf_Die die;
    bool is_indexed;
    struct range *parts;
    size_t count;
};

static int add_part(Dwarf_Die *die, void *parent)
{
    struct dwarf_scope *scope = parent;
    struct range range = {0};
    Dwarf_Addr base = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;) {
        /* The linker leaves the code that it discarded at 0. */
        if (!range.start || range.start >= range.end)
            continue;
        if (!range.scope) {
            range.scope = must_have(calloc(1, sizeof(*scope)));
            range.scope->die = *die;
        }
        *(struct range *)array_grow(&scope->parts, &scope->count, sizeof(range)) = range;
    }
    return DWARF_CB_OK;
}

static int by_start(const void *one, const void *other)
{
    const struct range *a = one;
    const struct range *b = other;
    return (a->start > b->start) - (a->start < b->start);
}

static int against_range(const void *address, const void *part)
{
    const struct range *range = part;
    return *(const uint64_t *)address < range->start ? -1
                                                     : *(const uint64_t *)address >= range->end;
}

static struct dwarf_scope *part_at(struct dwarf_scope *scope, uint64_t address)
{
    if (!scope->is_indexed && scope->count)
        qsort(scope->parts, scope->count, sizeof(*scope->parts), by_start);
    scope->is_indexed = true;
    const struct range *range =
        scope->count ? bsearch(&address, scope->parts, scope->count, sizeof(*range), against_range)
                     : NULL;
    return range ? range->scope : NULL;
}

/* The file is mapped, so it needs no descriptor afterwards. */
static void add_units(struct dwarf_scope *module, int fd)
{
    Dwarf *dwarf = fd < 0 || module->count ? NULL : dwarf_begin(fd, DWARF_C_READ);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_part(&die, module);
    if (!module->count)
        dwarf_end(dwarf);
    else if (dwarf)
        elf_cntl(dwarf_getelf(dwarf), ELF_C_FDDONE);
    if (fd >= 0)
        close(fd);
}

static void read_module(struct dwarf_scope *module)
{
    const char *path = module_path(module->module);
    int fd = module_open(module->module);
    int debug = module_open_debug(module->module, fd);
    if (fd < 0 && debug < 0 && path[0] == '/')
        say("warning: no names or lines for %s: %s", path,
            fd == -ESTALE   ? "it has changed since the run"
            : fd == -ENOENT ? "it is missing"
                            : error_words(fd));
    add_units(module, fd);
    add_units(module, debug);
}

/* Each is read once. */
static struct dwarf_scope *module_for(const char *module)
{
    static struct set modules;
    struct dwarf_scope *scope = set_at(&modules, &module, sizeof(module), sizeof(*scope));
    if (!scope->is_indexed)
        read_module(scope);
    return scope;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static struct source source_at(Dwarf_Die *unit, const char *file, uint64_t line)
{
    const char *folder = file && file[0] != '/' ? text_of(unit, DW_AT_comp_dir) : NULL;
    OUT_STRING(path, PATH_MAX);
    if (folder && folder[0] == '/')
        out_format(&path, "%s/", folder);
    out_text(&path, file ? file : "");
    return (struct source){.file = text_keep(out_string(&path)), .line = file ? (uint32_t)line : 0};
}

/* GCC gives a local C++ function only its bare name, so there the symbol table knows better. */
static const char *name_of(Dwarf_Die *die, Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    bool is_c = language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
    const char *name = text_of(die, DW_AT_linkage_name);
    if (!name && (is_c || dwarf_tag(die) == DW_TAG_inlined_subroutine))
        name = text_of(die, DW_AT_name);
    char readable[NAME_MAX_LENGTH + 1];
    symbol_make_readable(readable, name ? name : "");
    return name ? text_keep(readable) : NULL;
}

/* The function at the address and those inlined into it, outermost first. */
static size_t find_functions(struct dwarf_scope *unit, uint64_t address, Dwarf_Die *functions)
{
    Dwarf_Die die = {0};
    if (!unit->is_indexed) {
        /* With -gsplit-dwarf they are in a file of their own. */
        dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &die, NULL, NULL, NULL);
        dwarf_getfuncs(die.addr ? &die : &unit->die, add_part, unit, 0);
    }
    const struct dwarf_scope *function = part_at(unit, address);
    if (!function)
        return 0;
    size_t count = 0;
    functions[count++] = die = function->die;
    for (int status = dwarf_child(&die, &die); status == 0 && count < INLINING_LIMIT;) {
        bool is_inside = dwarf_haspc(&die, address) > 0;
        if (is_inside && dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            functions[count++] = die;
        status = is_inside ? dwarf_child(&die, &die) : dwarf_siblingof(&die, &die);
    }
    return count;
}

void lines_find(const char *module, uint64_t offset, struct vector *sources)
{
    struct dwarf_scope *unit = part_at(module_for(module), offset);
    if (!unit)
        return;
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, offset);
    int number = 0;
    dwarf_lineno(line, &number);
    struct source source = source_at(&unit->die, dwarf_linesrc(line, NULL, NULL), (uint64_t)number);
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(&unit->die, &files, NULL);

    Dwarf_Die functions[INLINING_LIMIT];
    size_t count = find_functions(unit, offset, functions);
    for (size_t i = count; i-- > 1;) {
        source.function = name_of(&functions[i], &unit->die);
        must(vector_append(sources, &source, sizeof(source)));
        Dwarf_Word file = number_of(&functions[i], DW_AT_call_file);
        source = source_at(&unit->die, dwarf_filesrc(files, file, NULL, NULL),
                           number_of(&functions[i], DW_AT_call_line));
    }
    source.function = count ? name_of(functions, &unit->die) : NULL;
    must(vector_append(sources, &source, sizeof(source)));
}
