/* Takes an operator's description apart. See docs/trace-format.md. */
#pragma once

#include "buffer/names.h"

struct description {
    const char *type;
    char *rest;
    uint64_t counts[2]; /* the inputs and outputs so far */
    char text[NAME_MAX_LENGTH + 1];
};

struct tensor {
    const char *role; /* "input", "output", or "omitted" */
    uint64_t index;   /* among those of its role, from 0; or how many were omitted */
    const char *dtype;
    const char *format;
    const char *shape;
};

void description_open(struct description *description, const char *text);

/* The tensor's texts lie in the description. Returns false at the end. */
bool description_next(struct description *description, struct tensor *tensor);
