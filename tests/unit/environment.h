/* Makes an environment out of string literals. */
#pragma once

#include "tests/unit/support.h"

/* The type is that of `environ`, but nothing under test writes to the strings. */
#define ENVIRONMENT(...) ((char *const *)(uintptr_t)(const char *const[]){__VA_ARGS__, NULL})
