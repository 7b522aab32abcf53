/*
 * A thread's counts of its calls to getters: functions that only return the thread's state.
 *
 * They lie in its ring, so they outlast a kill. Only the owner and its signal handlers add to them,
 * and anyone may read them. The trampolines use this file too.
 */
#pragma once

#define GETTER_SLOTS 128
#define GETTER_SIZE 32
#define GETTER_ROWS_AT 16
#define GETTER_UNWANTED_AT 20

/* So many of a thread's calls of each are recorded like any other, since they may carry start-up.
 */
#define GETTER_ROWS 4

#ifndef __ASSEMBLER__
#include <stdint.h>

struct getter {
    uint64_t calls;    /* that were only counted */
    uint64_t errors;   /* among those */
    uint32_t rows;     /* of the present owner, up to GETTER_ROWS */
    uint8_t unwanted;  /* the owner's calls while none are recorded, modulo 256 */
    uint64_t function; /* set before anything is counted */
};
#endif
