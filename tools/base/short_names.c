/* Where names look alike, the most telling word in which they differ is pinned, until none do. */
#include "tools/base/short_names.h"

#include <stdlib.h>

#include "tools/base/symbol.h"

/* The word with this number among those up to a rank, or null. */
static const struct symbol_part *word_at(const struct symbol *symbol, enum part_rank rank,
                                         size_t number)
{
    for (size_t i = 0; i < symbol->count; i++)
        if (symbol->parts[i].rank <= rank && !number--)
            return &symbol->parts[i];
    return NULL;
}

static size_t common_length(const struct symbol_part *one, const struct symbol_part *other)
{
    size_t length = 0;
    while (one && other && length < LESSER(one->length, other->length) &&
           one->text[length] == other->text[length])
        length++;
    return length;
}

/* Returns whether they differ in a word up to this rank. */
static bool pin_difference(struct symbol **alike, size_t count, enum part_rank rank)
{
    for (size_t number = 0;; number++) {
        const struct symbol_part *first = word_at(alike[0], rank, number);
        size_t common = SIZE_MAX;
        size_t longest = 0;
        for (size_t i = 0; i < count; i++) {
            const struct symbol_part *word = word_at(alike[i], rank, number);
            common = LESSER(common, common_length(first, word));
            longest = GREATER(longest, word ? word->length : 0);
        }
        for (size_t i = 0; i < count && common < longest; i++) {
            const struct symbol_part *word = word_at(alike[i], rank, number);
            if (word)
                alike[i]->pins[alike[i]->pin_count++] =
                    word->text + LESSER(common, word->length - 1);
        }
        if (common < longest || !longest)
            return longest;
    }
}

static int by_text(const void *one, const void *other)
{
    const struct symbol *a = *(struct symbol *const *)one;
    const struct symbol *b = *(struct symbol *const *)other;
    int order = strcmp(a->text, b->text);
    return order ? order : strcmp(a->whole, b->whole);
}

/* With `numbered`, those that look alike are numbered instead. Returns whether any did. */
static bool tell_apart(struct set *names, size_t limit, size_t *numbered)
{
    struct symbol **all = VECTOR_ITEMS(names->items, struct symbol *);
    size_t total = set_count(names);
    bool has_alike = false;
    qsort(all, total, sizeof(void *), by_text);
    for (size_t start = 0, end = 0; start < total; start = end) {
        while (end < total && strcmp(all[start]->text, all[end]->text) == 0)
            end++;
        if (end - start == 1)
            continue;
        has_alike = true;
        for (enum part_rank rank = PART_FUNCTOR; !numbered && rank <= PART_HIDDEN; rank++)
            if (pin_difference(all + start, end - start, rank))
                break;
        for (size_t i = start; i < end; i++)
            symbol_shorten(all[i], limit, numbered ? ++*numbered : 0);
    }
    return has_alike;
}

static bool has_any_to_shorten(const struct table *table, size_t limit)
{
    for (size_t r = 0; r < table_row_count(table); r++) {
        const struct cell *cells = table_row(table, r);
        for (size_t c = 0; c < table->column_count; c++)
            if (cells[c].is_symbol && cells[c].text[LESSER(strcspn(cells[c].text, "<("), limit)])
                return true;
    }
    return false;
}

struct set short_names_of(const struct table *table, size_t limit)
{
    struct set names = {0};
    if (!has_any_to_shorten(table, limit))
        return names;
    for (size_t r = 0; r < table_row_count(table); r++) {
        const struct cell *cells = table_row(table, r);
        for (size_t c = 0; c < table->column_count; c++)
            if (cells[c].is_symbol)
                set_named(&names, cells[c].text, 0, sizeof(struct symbol));
    }
    SET_EACH (struct symbol, symbol, names)
        symbol_shorten(symbol, limit, 0);
    size_t numbered = 0;
    for (size_t round = 0;
         set_count(&names) > 1 && tell_apart(&names, limit, round < PIN_LIMIT ? NULL : &numbered);)
        round++;
    return names;
}

void short_names_free(struct set *names)
{
    SET_EACH (struct symbol, symbol, *names)
        symbol_free(symbol);
    set_free(names);
}

const char *short_name_in(struct set *names, const struct cell *cell)
{
    if (!cell->is_symbol || !set_count(names))
        return cell->text;
    const struct symbol *symbol = set_named(names, cell->text, 0, sizeof(*symbol));
    return symbol->text;
}
