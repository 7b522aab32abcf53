/* Reads what a demangler wrote. A name may be cut short, or be any text at all. */
#include "tools/base/symbol_parts.h"

#include <ctype.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)"
#define DEPTH_LIMIT 64

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* As in "cudaLaunchKernel (captured)". */
static bool starts_remark(const char *text)
{
    return starts_with(text, " (") && !starts_with(text + 1, ANONYMOUS);
}

/* Each word of the list has a space on both sides. */
static bool is_among(const char *list, const char *word, size_t length)
{
    for (const char *at = list; length && (at = memmem(at, strlen(at), word, length)); at++)
        if (at > list && at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static size_t word_length(const char *text, bool is_outermost)
{
    if (starts_with(text, ANONYMOUS))
        return strlen(ANONYMOUS);
    if (starts_with(text, "operator()"))
        return strlen("operator()");
    size_t length = 0;
    if (starts_with(text, "operator") && strchr(" <>-,", text[strlen("operator")]))
        length = strcspn(text, "(");
    while (text[length] && !strchr(is_outermost ? "<>(){}, " : "<>(){},", text[length]) &&
           !starts_with(text + length, "::"))
        length++;
    while (length && text[length - 1] == ' ')
        length--;
    return length;
}

/* Numbers, the language's own types, and the containers that carry a kernel's arguments. */
static bool is_detail(const struct symbol_part *word)
{
    static const char common[] = " void bool char short int long float double signed unsigned true "
                                 "false half Half BFloat16 complex array Array tuple pair ";
    size_t length = 0;
    while (length < word->length && (isalnum(word->text[length]) || word->text[length] == '_'))
        length++;
    return !isalpha(word->text[word->text[0] == '&']) || is_among(common, word->text, length);
}

static bool is_named_as_functor(const struct symbol_part *word)
{
    static const char standard[] = " plus minus multiplies divides negate less greater equal_to ";
    const char *end = word->text + word->length;
    return memmem(word->text, word->length, "unctor", strlen("unctor")) ||
           is_among(standard, word->text, word->length) ||
           (word->length > 3 && (starts_with(end - 2, "Op") || starts_with(end - 3, "Ops") ||
                                 starts_with(end - 3, "_op")));
}

/* Wrappers lie around the functor, so it is the innermost that looks like one. */
static void rank_functor(struct symbol_part *parts, size_t count)
{
    struct symbol_part *best = NULL;
    size_t best_depth = 0;
    size_t depth = 0;
    for (struct symbol_part *part = parts; part < parts + count; part++) {
        if (part->rank == PART_PUNCTUATION)
            depth += *part->text == '<' ? 1 : *part->text == '>' && depth ? SIZE_MAX : 0;
        if (part->rank != PART_TYPE && part->rank != PART_FUNCTOR)
            continue;
        bool is_likely = part->rank == PART_FUNCTOR || is_named_as_functor(part);
        part->rank = PART_TYPE;
        if (!best || (is_likely && depth >= best_depth)) {
            best = part;
            best_depth = is_likely ? depth : 0;
        }
    }
    if (best)
        best->rank = PART_FUNCTOR;
}

/* `depth` counts the brackets around the word. */
static enum part_rank rank_of(const struct symbol_part *word, size_t depth)
{
    const char *next = word->text + word->length;
    if (*word->text == '#' ||
        is_among(" lambda & * const const& const* ", word->text, word->length) ||
        (starts_with(word->text, "operator()") && strstr(next, "::{lambda")))
        return PART_HIDDEN;
    if (starts_with(next, "::{lambda"))
        return depth ? PART_FUNCTOR : PART_NAME;
    /* Nothing tells a class from a namespace but the custom of its capital. */
    if (starts_with(next, "::"))
        return !depth && isupper(*word->text) && next[2 + strcspn(next + 2, ":<(")] != ':'
                   ? PART_NAME
                   : PART_HIDDEN;
    if (!depth)
        return PART_NAME;
    return is_detail(word) ? PART_DETAIL : PART_TYPE;
}

size_t symbol_split(const char *symbol, struct symbol_part *parts)
{
    const char *bracket = strpbrk(symbol, "<(");
    if (bracket && bracket > symbol && starts_remark(bracket - 1))
        bracket = NULL;
    size_t count = 0;
    size_t depth = 0;
    struct symbol_part *latest[DEPTH_LIMIT + 1] = {0}; /* the word, at each depth */
    size_t parentheses = 0; /* from the outermost list of parameters inwards */
    for (const char *at = symbol; bracket && *at && depth < DEPTH_LIMIT;) {
        struct symbol_part part = {at, word_length(at, !depth), PART_PUNCTUATION};
        if (!depth && starts_remark(at)) {
            parts[count++] = (struct symbol_part){at, strlen(at), PART_NAME};
            break;
        }
        if (starts_with(at, "::") || strchr(" {}", *at)) {
            if (!depth && *at == ' ' && at > symbol && at[-1] != ')' && strpbrk(at, "<("))
                count = 0;
            at += *at == ':' ? 2 : 1;
            continue;
        }
        if (part.length) {
            part.rank = GREATER(rank_of(&part, depth), parentheses ? PART_PARAMETER : PART_NAME);
            latest[depth] = &parts[count];
        } else if (*at == '(' || *at == '<') {
            parentheses += *at == '(' && (parentheses || at == symbol || at[-1] != '&');
            /* A function in a template's arguments is there for a lambda inside it. */
            if (*at == '(' && latest[depth] && latest[depth]->rank == PART_TYPE)
                latest[depth]->rank = PART_FUNCTOR;
            latest[++depth] = NULL;
        } else if (*at != ',') {
            parentheses -= *at == ')' && parentheses;
            depth -= depth > 0;
        } else {
            latest[depth] = NULL;
        }
        part.length = GREATER(part.length, 1);
        parts[count++] = part;
        at += part.length;
    }
    rank_functor(parts, count);
    for (size_t i = 0; i < count; i++)
        if (parts[i].rank == PART_NAME)
            return count;
    *parts = (struct symbol_part){symbol, strlen(symbol), PART_NAME};
    return *symbol != 0;
}
