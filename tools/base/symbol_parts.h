/* A demangled name as a list of words and punctuation, each word ranked by how much it says. */
#pragma once

#include "buffer/base.h"

/* For void at::fill<4, Wrap<FillFunctor<float>>>(int), from the most telling to the least. */
enum part_rank {
    PART_NAME,      /* fill */
    PART_FUNCTOR,   /* FillFunctor */
    PART_TYPE,      /* Wrap */
    PART_DETAIL,    /* 4, float */
    PART_PARAMETER, /* int */
    PART_HIDDEN,    /* at */
    PART_PUNCTUATION,
};

struct symbol_part {
    const char *text;
    size_t length;
    enum part_rank rank;
};

/*
 * `parts` needs room for one for each byte. Returns their count. The result type is left out, and
 * a name that is not C++ is one part.
 */
size_t symbol_split(const char *symbol, struct symbol_part *parts);
