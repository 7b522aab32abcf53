/*
 * NVTX asks getenv() for its tool. Where none is set we name this library, and leave `environ` as
 * it is. Allocators and sanitizers come here before anything has started, so nothing is allocated.
 */
#include <stdlib.h>

#include "hooks/nvtx/abi.h"
#include "preload/annotations.h"
#include "preload/modules.h"
#include "preload/next.h"

typedef char *getter(const char *name);

static getter *_Atomic next_getenv;

/* An indirect function's resolver may ask while the loader has yet to relocate this library. */
static getter *_Atomic *volatile relocated = &next_getenv;

/* dlsym() would clear a pending dlerror(), and may allocate. */
static COLD getter *find_next(void)
{
    uintptr_t address = next_definition("getenv");
    next_getenv = (getter *)address;
    return (getter *)address;
}

/* The search takes the loader's lock, which a first call in a signal handler must not. */
__attribute__((constructor)) static void find_next_early(void)
{
    find_next();
}

/*
 * dlopen() knows a loaded library by the name that it was loaded under, and then opens no file: it
 * does not matter if that name is relative, or the file is gone.
 */
static COLD char *name_of_tool(char *configured)
{
    return configured || annotation_is_off() ? configured : modules_own_link_map()->l_name;
}

EXPORT char *getenv(const char *name)
{
    /* libc has no environment yet either. */
    if (relocated != &next_getenv)
        return NULL;
    getter *next = next_getenv ? next_getenv : find_next();
    return text_equals(name, NVTX_VARIABLE) ? name_of_tool(next(name)) : next(name);
}
