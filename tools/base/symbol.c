/* Chooses the words of a name that fit. */
#include "tools/base/symbol.h"

#include <stdio.h>
#include <stdlib.h>

#include "buffer/names.h"
#include "tools/base/messages.h"

#define ELLIPSIS "..."
#define LONGEST_SHORT 160
#define SHORT_SIZE (4 * LONGEST_SHORT + 1)
#define PIN_WIDTH 12
#define LEAST_NAME 13 /* what the name keeps before the other words are cut too */
#define LEAST_WORD 6
#define TAIL 8 /* of a plain name, whose end often numbers it */

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

static size_t width_of(const char *text, size_t size)
{
    size_t width = 0;
    for (size_t i = 0; i < size; i++)
        width += starts_character(text[i]);
    return width;
}

static bool is_pinned(const struct symbol *symbol, const char *from, const char *to)
{
    for (size_t i = 0; i < symbol->pin_count; i++)
        if (symbol->pins[i] >= from && symbol->pins[i] < to)
            return true;
    return false;
}

/* A pin holds the piece between two underscores, or the nearest part of a long piece. */
static bool is_near_pin(const struct symbol *symbol, const struct symbol_part *word, size_t at)
{
    size_t from = at;
    size_t to = at + 1;
    while (from && word->text[from] != '_' && at - from < PIN_WIDTH / 2)
        from--;
    while (to < word->length && word->text[to] != '_' && to - at < PIN_WIDTH)
        to++;
    return word->text[at] != '_' && is_pinned(symbol, word->text + from, word->text + to + 1);
}

/* Keeps the start, what is pinned, and the end of a plain name. */
static void write_word(struct out *out, const struct symbol *symbol, const struct symbol_part *word,
                       size_t limit)
{
    if (width_of(word->text, word->length) <= limit) {
        out_bytes(out, word->text, word->length);
        return;
    }
    size_t tail = symbol->count > 1            ? 0
                  : strstr(symbol->safe, "::") ? limit * 3 / 4
                                               : LESSER(TAIL, limit / 4);
    OUT_STRING(cut, SHORT_SIZE);
    for (size_t front = limit, excess = 1; excess; front -= excess) {
        cut.size = 0;
        bool is_kept = true;
        for (size_t at = 0, seen = 0; at < word->length; at++) {
            bool was_kept = is_kept;
            if (starts_character(word->text[at]))
                is_kept = seen++ < front || at + tail >= word->length ||
                          (symbol->pin_count && is_near_pin(symbol, word, at));
            if (is_kept || was_kept)
                out_bytes(&cut, is_kept ? word->text + at : ELLIPSIS,
                          is_kept ? 1 : strlen(ELLIPSIS));
        }
        excess = LESSER(GREATER(width_of(cut.data, cut.size), limit) - limit, front - 1);
    }
    out_bytes(out, cut.data, cut.size);
}

struct choice {
    enum part_rank rank; /* the last that is shown */
    size_t name_limit;
    size_t word_limit;
};

/*
 * Writes the parts up to the end of their list, and returns where that is. A word that is not
 * shown leaves its place to its arguments. `separator` is owed before the next word.
 */
static size_t write_list(struct out *out, const struct symbol *symbol, const struct choice *choice,
                         size_t at, const char *separator)
{
    size_t start = out->size;
    for (bool follows_word = false; at < symbol->count; at++) {
        const struct symbol_part *part = &symbol->parts[at];
        size_t before = out->size;
        char first = *part->text;
        if (part->rank != PART_PUNCTUATION) {
            follows_word = part->rank <= choice->rank ||
                           is_pinned(symbol, part->text, part->text + part->length);
            if (!follows_word)
                continue;
            out_text(out, *separator == ':' && strchr("#*& ", first) ? "" : separator);
            write_word(out, symbol, part,
                       part->rank == PART_NAME ? choice->name_limit : choice->word_limit);
            separator = "::";
        } else if (first == '<' || first == '(') {
            bool has_brackets = follows_word;
            at = write_list(out, symbol, choice, at + 1,
                            has_brackets        ? (first == '<' ? "<" : "(")
                            : *separator == ':' ? ", "
                                                : separator);
            if (out->size > before && has_brackets)
                out_text(out, first == '<' ? ">" : ")");
            separator = out->size == before ? separator : has_brackets ? "::" : ", ";
        } else if (first == ',') {
            separator = out->size > start ? ", " : separator;
            follows_word = false;
        } else {
            break;
        }
    }
    return at;
}

/* Returns by how much it is too wide. */
static size_t try_choice(struct out *out, const struct symbol *symbol, struct choice choice,
                         size_t limit)
{
    out->size = 0;
    for (size_t at = 0; at < symbol->count; at++)
        at = write_list(out, symbol, &choice, at, out->size ? " " : "");
    return GREATER(width_of(out->data, out->size), limit) - limit;
}

/* A limit that takes `by` off the longest word of this rank. */
static size_t narrower(const struct symbol *symbol, enum part_rank rank, size_t limit, size_t by,
                       size_t least)
{
    size_t longest = 0;
    for (const struct symbol_part *part = symbol->parts; part < symbol->parts + symbol->count;
         part++)
        if (part->rank == rank ||
            (rank != PART_NAME && is_pinned(symbol, part->text, part->text + part->length)))
            longest = GREATER(longest, part->length);
    return GREATER(LESSER(longest, limit), least + by) - by;
}

static void split(struct symbol *symbol)
{
    OUT_STRING(safe, 4 * NAME_MAX_LENGTH + 1);
    out_printable(&safe, symbol->whole);
    symbol->safe = must_have(strdup(out_string(&safe)));
    symbol->parts = must_have(malloc((safe.size + 1) * sizeof(*symbol->parts)));
    symbol->count = symbol_split(symbol->safe, symbol->parts);
    symbol->parts = must_have(realloc(symbol->parts, (symbol->count + 1) * sizeof(*symbol->parts)));
}

void symbol_shorten(struct symbol *symbol, size_t limit, size_t number)
{
    if (!symbol->safe)
        split(symbol);
    OUT_STRING(suffix, 32);
    if (number) {
        out_format(&suffix, " (%zu)", number);
        symbol->pin_count = 0;
    }
    limit = GREATER(LESSER(limit, LONGEST_SHORT), suffix.size + LEAST_WORD) - suffix.size;
    OUT_STRING(text, SHORT_SIZE);
    struct choice choice = {PART_DETAIL, symbol->count == 1 ? limit : SIZE_MAX, SIZE_MAX};
    size_t excess = 0;
    while ((excess = try_choice(&text, symbol, choice, limit))) {
        if (choice.rank > PART_FUNCTOR)
            choice.rank--;
        else if (choice.name_limit > LEAST_NAME)
            choice.name_limit = narrower(symbol, PART_NAME, choice.name_limit, excess, LEAST_NAME);
        else if (choice.word_limit > LEAST_WORD)
            choice.word_limit =
                narrower(symbol, PART_FUNCTOR, choice.word_limit, (excess + 1) / 2, LEAST_WORD);
        else
            break;
    }
    while (excess && width_of(text.data, text.size) > limit - strlen(ELLIPSIS))
        while (!starts_character(text.data[--text.size]))
            continue;
    free(symbol->text);
    if (asprintf(&symbol->text, "%s%s%s", out_string(&text), excess ? ELLIPSIS : "",
                 out_string(&suffix)) < 0)
        must(-ENOMEM);
}

void symbol_free(struct symbol *symbol)
{
    free(symbol->safe);
    free(symbol->parts);
    free(symbol->text);
}

void out_symbol(struct out *out, const char *name, size_t limit)
{
    struct symbol symbol = {.whole = name};
    symbol_shorten(&symbol, limit, 0);
    out_text(out, symbol.text);
    symbol_free(&symbol);
}
