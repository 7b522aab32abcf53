/* Has CPython's functions and the version that the argument gives, but none of its structures. */
#include <pthread.h>

#include "tests/mocks/opencl.h"

static const char *version;
static uintptr_t state[64];

const char *Py_GetVersion(void)
{
    return version;
}

void *PyGILState_GetThisThreadState(void)
{
    return state;
}

int Py_IsFinalizing(void)
{
    return 0;
}

void PyObject_GetArenaAllocator(void *allocator)
{
}

void PyObject_SetArenaAllocator(void *allocator)
{
}

int main(int count, char **arguments)
{
    version = arguments[1];
    for (size_t i = 0; i < sizeof(state) / sizeof(*state); i++)
        state[i] = 0xdead0000U + 8 * i;
    state[19] = (uintptr_t)pthread_self(); /* where 3.11 has it */
    state[7] = (uintptr_t)state;
    for (int i = 0; i < 3; i++)
        clFinish(NULL);
    return 0;
}
