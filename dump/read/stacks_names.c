/* Names frames from symbol tables, in one pass over each. */
#include <libiberty/demangle.h>
#include <unistd.h>

#include "dump/base/sort.h"
#include "dump/read/stacks.h"
#include "dump/read/stacks_elf.h"

static void add_piece(const char *piece, size_t length, void *out)
{
    out_bytes(out, piece, length);
}

/* The demangler needs no heap, and by default refuses a name that would take much stack. */
void symbol_make_readable(char readable[NAME_MAX_LENGTH + 1], const char *symbol)
{
    OUT_STRING(demangled, NAME_MAX_LENGTH + 1);
    if (cplus_demangle_v3_callback(symbol, DMGL_ANSI, add_piece, &demangled))
        symbol = out_string(&demangled);
    /* A symbol's version follows an @. */
    utf8_repair(readable, symbol, LESSER(strcspn(symbol, "@"), NAME_MAX_LENGTH));
}

/* The first frame that is not below this one. */
static size_t first_from(const struct frame_names *names, uint64_t frame)
{
    size_t low = 0;
    for (size_t high = VECTOR_COUNT(names->frames, struct pair); low < high;) {
        size_t middle = (low + high) / 2;
        if (VECTOR_ITEMS(names->frames, struct pair)[middle].key < frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *frame_name(const struct frame_names *names, uint64_t frame)
{
    size_t at = first_from(names, frame);
    const struct pair *frames = VECTOR_ITEMS(names->frames, struct pair);
    bool is_listed = at < VECTOR_COUNT(names->frames, struct pair) && frames[at].key == frame;
    return is_listed ? names->text.data + frames[at].value : "";
}

static int name_frames(struct frame_names *names, uint64_t first, uint64_t size, const char *symbol)
{
    struct pair *frames = VECTOR_ITEMS(names->frames, struct pair);
    size_t count = VECTOR_COUNT(names->frames, struct pair);
    size_t text = names->text.size;
    bool is_used = false;
    for (size_t i = first_from(names, first); i < count && frames[i].key - first < size; i++) {
        is_used |= !frames[i].value;
        frames[i].value = frames[i].value ? frames[i].value : text;
    }
    if (!is_used)
        return 0;
    char readable[NAME_MAX_LENGTH + 1];
    symbol_make_readable(readable, symbol);
    return vector_append(&names->text, readable, strlen(readable) + 1);
}

static int read_table(struct frame_names *names, uint64_t module, int fd, uint32_t type)
{
    struct vector sections = {0};
    struct vector symbols = {0};
    struct vector strings = {0};
    elf_read_sections(fd, &sections);
    size_t table = elf_find_section(&sections, type);
    elf_read_section(fd, &sections, table, &symbols);
    if (table)
        elf_read_section(fd, &sections, VECTOR_ITEMS(sections, Elf64_Shdr)[table].sh_link,
                         &strings);
    int error = 0;
    /* From the end, where the global names are: they are better known than their local aliases. */
    for (size_t i = VECTOR_COUNT(symbols, Elf64_Sym); i-- && !error;) {
        const Elf64_Sym *symbol = VECTOR_ITEMS(symbols, Elf64_Sym) + i;
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_name < strings.size)
            error = name_frames(names, frame_at(module, symbol->st_value),
                                LESSER(symbol->st_size, frame_offset(~symbol->st_value)),
                                strings.data + symbol->st_name);
    }
    vector_free(&sections);
    vector_free(&symbols);
    vector_free(&strings);
    return error;
}

static int read_module(struct frame_names *names, const struct trace *trace, uint64_t frame)
{
    int fds[2] = {module_open(module_of(trace, frame))};
    fds[1] = module_open_debug(module_of(trace, frame), fds[0]);
    int error = 0;
    for (const int *fd = fds; fd < fds + COUNT_OF(fds); fd++) {
        if (*fd < 0)
            continue;
        error = error ? error : read_table(names, frame_module(frame), *fd, SHT_DYNSYM);
        error = error ? error : read_table(names, frame_module(frame), *fd, SHT_SYMTAB);
        close(*fd);
    }
    return error;
}

int frames_list(struct vector *list, const struct trace *trace)
{
    int error = 0;
    for (size_t stack = 1; stack < VECTOR_COUNT(trace->stacks, uint32_t) && !error; stack++) {
        uint64_t frames[STACK_DEPTH];
        for (size_t i = stack_read(trace, stack, frames); i-- && !error;)
            error = pairs_add(list, frames[i], 0);
    }
    error = error ? error : pairs_sort_vector(list);
    struct pair *kept = VECTOR_ITEMS(*list, struct pair);
    size_t count = 0;
    VECTOR_EACH (struct pair, frame, *list)
        if (!count || kept[count - 1].key != frame->key)
            kept[count++] = *frame;
    list->size = count * sizeof(*kept);
    return error;
}

int frame_names_load(struct frame_names *names, const struct trace *trace)
{
    *names = (struct frame_names){0};
    int error = vector_append(&names->text, "", 1);
    error = error ? error : frames_list(&names->frames, trace);
    uint64_t module = 0;
    VECTOR_EACH (struct pair, frame, names->frames) {
        if (!error && frame_module(frame->key) != module &&
            module_frame_kind(module_of(trace, frame->key)) == FRAME_NATIVE)
            error = read_module(names, trace, frame->key);
        module = frame_module(frame->key);
    }
    return error;
}

void frame_names_free(struct frame_names *names)
{
    vector_free(&names->frames);
    vector_free(&names->text);
}
