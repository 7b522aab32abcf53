/* All that aarch64 needs in assembly: the trampoline, the loader's entries and the stack switch. */
#include "buffer/getters.h"
#include "hooks/abi.h"
#include "preload/intercept/site_layout.h"

/* Beyond the reach of a pair's offset from sp, so they go by x9. */
#define SAVED(n) [x9, 8 * (n)]
#define RESULT [x9, ABI_RESULT_AT - ABI_REGISTERS_AT]
#define FIND_SAVED add x9, sp, ABI_REGISTERS_AT

    .macro function name
    .globl \name
    .type \name, %function
    .balign 16
\name:
    .cfi_startproc
    .endm

    .macro end name
    .cfi_endproc
    .size \name, . - \name
    .endm

    .macro enter_frame
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    .endm

    .macro leave_frame
    mov sp, x29
    .cfi_def_cfa_register sp
    ldp x29, x30, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    .endm

    .text
    .hidden trampoline, count_getter, lazy_entry, lazy_loader, slow_path_switch

/*
 * x17 is the site. The real function is called in the ordinary way, on a copy of the stack
 * arguments. Vector registers pass through: the C on both sides does not touch them.
 */
function trampoline
    .cfi_personality 0x1b, call_unwound
    adrp x16, switches_page
    ldrh w16, [x16]
    ldrh w9, [x17]
    tst w16, w9
    b.eq 1f
    eor x9, x9, x9 /* orders the next load after that of `skip` */
    add x17, x17, x9
    ldr x16, [x17, SITE_REAL_AT]
    br x16
1:  ldrb w10, [x17, SITE_GETTER_AT]
    cbnz w10, count_getter
record_call:
    enter_frame
    sub sp, sp, FRAME_SIZE
    FIND_SAVED
    stp x0, x1, SAVED(0)
    stp x2, x3, SAVED(2)
    stp x4, x5, SAVED(4)
    stp x6, x7, SAVED(6)
    str x8, SAVED(8)
    mov x0, sp
    mov x1, x17
    add x2, x29, 16
    bl call_enter
    mov x16, x0
    FIND_SAVED
    ldp x0, x1, SAVED(0)
    ldp x2, x3, SAVED(2)
    ldp x4, x5, SAVED(4)
    ldp x6, x7, SAVED(6)
    ldr x8, SAVED(8)
    blr x16
    FIND_SAVED
    stp x0, x1, RESULT
    mov x0, sp
    bl call_leave
    FIND_SAVED
    ldp x0, x1, RESULT
    leave_frame
    ret
end trampoline

/*
 * w10 is the site's slot. A thread's first calls take the general way, and so does every 256th,
 * which looks at the clock. The exclusive store fails if a signal handler comes between.
 * While none is recorded, as few of them still go that way, since they tell the thread's device.
 */
function count_getter
    adrp x9, :gottprel:thread_recorder
    ldr x9, [x9, :gottprel_lo12:thread_recorder]
    mrs x16, tpidr_el0
    ldr x9, [x16, x9]
    cbz x9, record_call
    ldr x9, [x9, RECORDER_GETTERS_AT]
    cbz x9, record_call
    mov w11, GETTER_SIZE
    umaddl x9, w10, w11, x9
    adrp x16, switches_page
    ldrh w10, [x16, SWITCHES_ATTENTION_AT]
    ldrh w11, [x17, SITE_ATTENTION_AT]
    tst w10, w11
    b.ne 3f
    ldr w10, [x9, GETTER_ROWS_AT]
    cmp w10, GETTER_ROWS
    b.lo record_call
1:  ldxr x10, [x9]
    add x10, x10, 1
    tst x10, 255
    b.eq record_call
    stxr w11, x10, [x9]
    cbnz w11, 1b
    enter_frame
    str x17, [sp, -16]!
    ldr x16, [x17, SITE_REAL_AT]
    blr x16
    cbz w0, 2f
    str x0, [sp, 8]
    mov w1, w0
    ldr x0, [sp]
    bl getters_count_status
    ldr x0, [sp, 8]
2:  leave_frame
    ret
3:  ldrh w10, [x16]
    tst w10, SKIP_OTHER
    b.eq record_call
    ldrb w10, [x9, GETTER_UNWANTED_AT]
    add w11, w10, 1
    strb w11, [x9, GETTER_UNWANTED_AT]
    cmp w10, GETTER_ROWS
    b.lo record_call
    ldr x16, [x17, SITE_REAL_AT]
    br x16
end count_getter

function dlsym
    hint 34 /* bti c */
    mov x2, 0
    b 1f
end dlsym

function dlvsym
    hint 34
1:  enter_frame
    stp x0, x1, [sp, -32]!
    str x2, [sp, 16]
    mov x3, x30
    bl lookup_symbol
    mov x16, x1
    cbz x16, 2f
    ldp x0, x1, [sp]
    ldr x2, [sp, 16]
2:  leave_frame
    cbz x16, 3f
    br x16
3:  ret
end dlvsym

/* x16 points at the table's word that led here. On the stack are the slot's address and x30. */
function lazy_entry
    .cfi_def_cfa_offset 16
    .cfi_offset x30, -8
    hint 34
    stp x0, x1, [sp, -80]!
    .cfi_adjust_cfa_offset 80
    stp x2, x3, [sp, 16]
    stp x4, x5, [sp, 32]
    stp x6, x7, [sp, 48]
    stp x8, x16, [sp, 64]
    ldr x0, [x16, -8]
    ldr x1, [sp, 80]
    sub x1, x1, x16
    lsr x1, x1, 3
    sub x1, x1, 1
    bl lazy_bind
    mov x17, x0
    ldr x30, [sp, 88]
    ldp x8, x16, [sp, 64]
    ldp x6, x7, [sp, 48]
    ldp x4, x5, [sp, 32]
    ldp x2, x3, [sp, 16]
    ldp x0, x1, [sp], 80
    .cfi_adjust_cfa_offset -80
    cbnz x17, 1f
    adrp x17, lazy_loader
    ldr x17, [x17, :lo12:lazy_loader]
    br x17
1:  add sp, sp, 16
    .cfi_def_cfa_offset 0
    .cfi_restore x30
    br x17
end lazy_entry

/* x0 is the function, x1 its argument, x2 the new stack. q0 to q7 hold arguments or results. */
function slow_path_switch
    enter_frame
    sub x9, x2, 144
    and sp, x9, -16
    stp q0, q1, [sp]
    stp q2, q3, [sp, 32]
    stp q4, q5, [sp, 64]
    stp q6, q7, [sp, 96]
    mrs x9, fpsr
    mrs x10, fpcr
    stp x9, x10, [sp, 128]
    msr fpcr, xzr
    mov x16, x0
    mov x0, x1
    blr x16
    ldp x9, x10, [sp, 128]
    msr fpsr, x9
    msr fpcr, x10
    ldp q0, q1, [sp]
    ldp q2, q3, [sp, 32]
    ldp q4, q5, [sp, 64]
    ldp q6, q7, [sp, 96]
    leave_frame
    ret
end slow_path_switch

    .section .note.GNU-stack, "", %progbits
