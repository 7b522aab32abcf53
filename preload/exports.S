/*
 * One stub for each site; those of the catalog's functions are exported.
 *
 * Each export has the vendor's symbol version, and never as the default. So it catches programs
 * that were linked against the runtime, while dlsym() and weak probes do not find it.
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

    .macro export function, version
    .globl acceltap_export_\function
    .type acceltap_export_\function, %function
    .size acceltap_export_\function, STUB_SIZE
    .symver acceltap_export_\function, \function@\version
acceltap_export_\function:
    stub
    .endm

#define RESOLVED(...) stub
#define EXPORTED(function, version, ...) export function, version

    .text
    .hidden sites, trampoline, site_stubs
    .globl site_stubs
    .balign STUB_SIZE
site_stubs:
    .cfi_startproc
#include "hooks/runtimes.def"
    .rept SITE_LIMIT - offset / SITE_SIZE
    stub
    .endr
    .cfi_endproc

    .section .note.GNU-stack, "", %progbits
