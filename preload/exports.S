/*
 * One stub for each site; those of the catalog's functions are exported.
 *
 * Where the vendor versions its symbols, an export has that version, and never as the default. So
 * it catches programs that were linked against the runtime, while probes do not find it. Probes do
 * find a plain export: lookup.c and imports.c look past it for them.
 */
#include "preload/site_layout.h"

#if defined(__x86_64__)
#include <cet.h>

    .macro stub_code offset
    endbr64
    leaq sites+\offset(%rip), %r11
    jmp trampoline
    .endm
#elif defined(__aarch64__)
    .macro stub_code offset
    hint 34 /* bti c */
    adrp x17, sites+\offset
    add x17, x17, :lo12:sites+\offset
    b trampoline
    .endm
#endif

    .set offset, 0

    .macro stub
    stub_code offset
    .set offset, offset+SITE_SIZE
    .balign STUB_SIZE
    .endm

    /* With no size, nothing is copied into a program's variable of the same name. */
    .macro define symbol
    .globl \symbol
    .type \symbol, %function
    .size \symbol, 0
\symbol:
    stub
    .endm

    .macro define_versioned function, version
    .symver acceltap_export_\@, \function@\version
    define acceltap_export_\@
    .endm

#define RESOLVED(...) stub;
#define PLAIN(function, ...) define function;
#define EXPORTED(function, version, ...) define_versioned function, version;

    .text
    .hidden sites, trampoline, site_stubs
    .globl site_stubs
    .balign STUB_SIZE
site_stubs:
    .cfi_startproc
#include "hooks/runtimes.def"
acceltap_stubs: /* so that debuggers do not name these after the last export */
    .rept SITE_LIMIT - offset / SITE_SIZE
    stub
    .endr
    .cfi_endproc

    .section .note.GNU-stack, "", %progbits
