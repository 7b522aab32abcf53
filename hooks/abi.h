/* The calling convention, for both C and the trampolines. */
#pragma once

/* The most stack arguments that are forwarded, in 8-byte words. */
#define ABI_STACK_WORDS 64

/* The argument registers first, then those with a special use (rax on x86-64, x8 on aarch64). */
#define ABI_SAVED_REGISTERS 10

#if defined(__x86_64__)
#define ABI_ARGUMENT_REGISTERS 6
#elif defined(__aarch64__)
#define ABI_ARGUMENT_REGISTERS 8
#else
#error "acceltap runs on x86-64 and aarch64"
#endif

/* Offsets in struct invocation. */
#define ABI_REGISTERS_AT (8 * ABI_STACK_WORDS)
#define ABI_RESULT_AT (ABI_REGISTERS_AT + 8 * ABI_SAVED_REGISTERS)
