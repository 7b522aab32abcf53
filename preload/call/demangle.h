/* Kernel names as programmers wrote them. */
#pragma once

#include "buffer/base.h"

/* The number of the string that holds the name, demangled if it is C++; or 0. */
uint32_t demangle_and_add(const char *name);
