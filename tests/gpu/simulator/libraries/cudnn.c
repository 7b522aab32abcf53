/* A stand-in for cuDNN, which XLA starts even where it needs none of it. */
/* lint: -I$CUDA/include */
#include <library_types.h>
#include <stddef.h>

#include "tests/gpu/simulator/simulator.h"

/* Newer than any that a framework was built with. */
enum { MAJOR = 9, MINOR = 99 };

size_t cudnnGetVersion(void)
{
    return MAJOR * 10000 + MINOR * 100;
}

int cudnnGetProperty(libraryPropertyType part, int *value)
{
    *value = part == MAJOR_VERSION ? MAJOR : part == MINOR_VERSION ? MINOR : 0;
    return 0;
}

int cudnnCreate(void **handle)
{
    static char nothing;
    *handle = &nothing;
    return 0;
}

SUCCEEDS(cudnnDestroy)
SUCCEEDS(cudnnSetStream)
