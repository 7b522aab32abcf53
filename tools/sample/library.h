/* A vendor's library, which the build does not need. */
#pragma once

#include <dlfcn.h>
#include <string.h>

#include "buffer/base.h"

/* Fills a struct of function pointers, in the order of `names`, which ends with null. */
static inline bool library_load(const char *file, const char *const *names, void *functions)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; library && names[i]; i++) {
        void *function = dlsym(library, names[i]);
        if (!function)
            return false;
        memcpy((char *)functions + i * sizeof(function), &function, sizeof(function));
    }
    return library;
}
