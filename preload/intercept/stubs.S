/* One stub for each site: it loads the site and jumps to the trampoline. */
#include "preload/intercept/site_layout.h"

#if defined(__x86_64__)
#include <cet.h>

    .macro stub offset
    endbr64
    leaq sites+\offset(%rip), %r11
    jmp trampoline
    .endm
#elif defined(__aarch64__)
    .macro stub offset
    hint 34 /* bti c */
    adrp x17, sites+\offset
    add x17, x17, :lo12:sites+\offset
    b trampoline
    .endm
#endif

    .text
    .hidden sites, trampoline, site_stubs
    .globl site_stubs
    .balign STUB_SIZE
site_stubs:
    .cfi_startproc
    .set offset, 0
    .rept SITE_LIMIT
    stub offset
    .set offset, offset+SITE_SIZE
    .balign STUB_SIZE
    .endr
    .cfi_endproc

    .section .note.GNU-stack, "", %progbits
