/* Builds an operator's description. */
#include "hooks/operator.h"

#include "hooks/digits.h"

/* Leaves room for the line that counts what was left out. */
#define ROOM (NAME_MAX_LENGTH - sizeof("\n+18446744073709551615"))

static void put(struct operator_text *text, char letter)
{
    if (text->length < NAME_MAX_LENGTH)
        text->text[text->length++] = letter;
}

static void put_part(struct operator_text *text, const char *part)
{
    for (; part && *part && text->length <= ROOM; part++)
        put(text, (char)(*part == '\t' || *part == '\n' || *part == '\r' ? ' ' : *part));
}

static void put_number(struct operator_text *text, uint64_t number)
{
    char digits[DIGITS_LIMIT + 1];
    digits_put(digits, number, 10, 1);
    for (const char *digit = digits; *digit; digit++)
        put(text, *digit);
}

void operator_text_begin(struct operator_text *text, const char *type)
{
    text->length = 0;
    text->left_out = 0;
    put_part(text, type);
}

void operator_text_add(struct operator_text *text, bool is_output, const char *dtype,
                       const char *format, const int64_t *shape, size_t rank)
{
    size_t length_before = text->length;
    put(text, '\n');
    put_part(text, is_output ? "output" : "input");
    put(text, '\t');
    put_part(text, dtype);
    put(text, '\t');
    put_part(text, format);
    put(text, '\t');
    for (size_t i = 0; i < rank && text->length <= ROOM; i++) {
        if (i)
            put(text, 'x');
        if (shape && shape[i] >= 0)
            put_number(text, (uint64_t)shape[i]);
        else
            put_part(text, "-1");
    }
    /* A tensor's index is its place among the lines, so none may follow one that was left out. */
    if (text->length > ROOM || text->left_out) {
        text->length = length_before;
        text->left_out++;
    }
}

const char *operator_text_finish(struct operator_text *text)
{
    if (text->left_out) {
        put(text, '\n');
        put(text, '+');
        put_number(text, text->left_out);
    }
    text->text[text->length] = '\0';
    return text->text;
}
