/* The words that files and messages use for our numbers, and the repair of other people's text. */
#pragma once

#include "buffer/call.h"

/* The numbers are those that ACCELTAP_LEVEL accepts. */
enum level { LEVEL_OFF, LEVEL_TOTALS, LEVEL_CALLS, LEVEL_STACKS, LEVEL_COUNT };
enum keep { KEEP_FIRST, KEEP_LAST, KEEP_COUNT };
enum csv { CSV_OFF, CSV_AUTO, CSV_ON };

#define STEP_MARK_SIZE 1024

/* Each list ends with null. */
extern const char *const level_words[];
extern const char *const keep_words[];
extern const char *const switch_words[]; /* the odd ones mean "on" */
extern const char *const category_words[];
extern const char *const direction_words[];

/* The position of a word in a list, in any letter case, or -1. */
int word_index(const char *const *words, const char *word, size_t length);

/* What a negative errno means. strerror() may take a lock and allocate. */
const char *error_words(int error);

/* Copies `length` bytes and adds a NUL, with '?' for each NUL or byte that is not valid UTF-8. */
void utf8_repair(char *to, const char *from, size_t length);
