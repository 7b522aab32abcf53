/* The runtimes' names for their error codes. */
#pragma once

#include <stdint.h>

/* Null for a code that the table lacks. */
const char *error_name(const char *api, const char *function, int64_t code);
