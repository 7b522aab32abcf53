/* A library whose builds have the same addresses, but other names, lines and frame sizes. */
#include <dlfcn.h>

#include "tests/mocks/opencl.h"

#ifndef NAME
#define NAME plugin_work
#define ROOM 200
#endif

static __attribute__((noinline)) void NAME(void)
{
    char room[ROOM];
    __asm__ volatile("" : : "r"(room) : "memory");
#if ROOM == 200
    clFlush(NULL); /* line: small */
#else
    clFlush(NULL); /* line: large */
#endif
    __asm__ volatile("");
}

void plugin_run(void);
void plugin_close(void *library);

void plugin_run(void)
{
    NAME();
    __asm__ volatile("");
}

void plugin_close(void *library)
{
    dlclose(library);
}
