/* C++ names as programmers wrote them. */
#pragma once

#include "dump/base/out.h"

/* For a kernel: the number of the string that holds its name, demangled if it is C++; or 0. */
uint32_t demangle_and_add(const char *name);

/* On the slow path: writes a function's name into an empty string, or returns false if the symbol
 * is not C++. */
bool demangle_function(struct out *out, const char *symbol);
