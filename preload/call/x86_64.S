/* All that x86-64 needs in assembly: the trampoline, the loader's entries and the stack switch. */
#include <cet.h>

#include "buffer/getters.h"
#include "hooks/abi.h"
#include "preload/intercept/site_layout.h"

#define SAVED(n) (ABI_REGISTERS_AT + 8 * (n))(%rsp)
#define RESULT(n) (ABI_RESULT_AT + 8 * (n))(%rsp)

    .macro function name
    .globl \name
    .type \name, %function
    .balign 32
\name:
    .cfi_startproc
    .endm

    .macro end name
    .cfi_endproc
    .size \name, . - \name
    .endm

    .macro enter_frame
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .endm

    .macro leave_frame
    leave
    .cfi_def_cfa %rsp, 8
    .endm

    .text
    .hidden trampoline, count_getter, lazy_entry, lazy_loader, slow_path_switch

/*
 * r11 is the site. The real function is called in the ordinary way, on a copy of the stack
 * arguments. Vector and x87 registers pass through: the C on both sides does not touch them.
 */
function trampoline
    .cfi_personality 0x1b, call_unwound
    movzwl switches_page(%rip), %r10d
    test %r10w, (%r11)
    jz 1f
    jmp *SITE_REAL_AT(%r11)
1:  cmpb $0, SITE_GETTER_AT(%r11)
    jnz count_getter
record_call:
    enter_frame
    sub $FRAME_SIZE, %rsp
    and $-64, %rsp
    mov %rdi, SAVED(0)
    mov %rsi, SAVED(1)
    mov %rdx, SAVED(2)
    mov %rcx, SAVED(3)
    mov %r8, SAVED(4)
    mov %r9, SAVED(5)
    mov %rax, SAVED(6)
    mov %rsp, %rdi
    mov %r11, %rsi
    lea 16(%rbp), %rdx
    call call_enter
    mov %rax, %r11
    mov SAVED(0), %rdi
    mov SAVED(1), %rsi
    mov SAVED(2), %rdx
    mov SAVED(3), %rcx
    mov SAVED(4), %r8
    mov SAVED(5), %r9
    mov SAVED(6), %rax
    call *%r11
    mov %rax, RESULT(0)
    mov %rdx, RESULT(1)
    mov %rsp, %rdi
    call call_leave
    mov RESULT(0), %rax
    mov RESULT(1), %rdx
    leave_frame
    ret
end trampoline

/*
 * A getter is not variadic, so rax is free. A thread's first calls take the general way, and so does
 * every 256th, which looks at the clock. One instruction adds, so no signal handler comes between.
 * While none is recorded, as few of them still go that way, since they tell the thread's device.
 */
function count_getter
    mov thread_recorder@gottpoff(%rip), %rax
    mov %fs:(%rax), %rax
    test %rax, %rax
    jz record_call
    mov RECORDER_GETTERS_AT(%rax), %r10
    test %r10, %r10
    jz record_call
    movzbl SITE_GETTER_AT(%r11), %eax
    imul $GETTER_SIZE, %eax
    add %rax, %r10
    movzwl switches_page + SWITCHES_ATTENTION_AT(%rip), %eax
    test %ax, SITE_ATTENTION_AT(%r11)
    jnz 2f
    cmpl $GETTER_ROWS, GETTER_ROWS_AT(%r10)
    jb record_call
    cmpb $255, (%r10)
    je record_call
    incq (%r10)
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %r11, 8(%rsp)
    mov 32(%rsp), %rax /* a seventh argument, if there is one */
    mov %rax, (%rsp)
    call *SITE_REAL_AT(%r11)
    test %eax, %eax
    jz 1f
    mov 8(%rsp), %rdi
    mov %eax, %esi
    mov %rax, (%rsp)
    call getters_count_status
    mov (%rsp), %rax
1:  add $24, %rsp
    .cfi_adjust_cfa_offset -24
    ret
2:  testb $SKIP_OTHER, switches_page(%rip)
    jz record_call
    incb GETTER_UNWANTED_AT(%r10)
    cmpb $GETTER_ROWS, GETTER_UNWANTED_AT(%r10)
    jbe record_call
    jmp *SITE_REAL_AT(%r11)
end count_getter

function dlsym
    endbr64
    xor %edx, %edx
    jmp 1f
end dlsym

function dlvsym
    endbr64
1:  mov (%rsp), %rcx
    enter_frame
    push %rdi
    push %rsi
    push %rdx
    push %rdx
    call lookup_symbol
    mov %rdx, %r11
    mov -8(%rbp), %rdi
    mov -16(%rbp), %rsi
    mov -24(%rbp), %rdx
    leave_frame
    test %r11, %r11
    jz 2f
    jmp *%r11
2:  ret
end dlvsym

/* On the stack are the module's link map, the number of the slot, and the return address. */
function lazy_entry
    .cfi_def_cfa_offset 24
    endbr64
    .irp register, rax, rdi, rsi, rdx, rcx, r8, r9, r10, rbx
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    .cfi_rel_offset %rbx, 0
    mov %rsp, %rbx
    .cfi_def_cfa_register %rbx
    and $-16, %rsp
    mov 72(%rbx), %rdi
    mov 80(%rbx), %rsi
    call lazy_bind
    mov %rax, %r11
    mov %rbx, %rsp
    .cfi_def_cfa_register %rsp
    .irp register, rbx, r10, r9, r8, rcx, rdx, rsi, rdi, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
    .cfi_restore %rbx
    .endr
    test %r11, %r11
    jnz 1f
    jmp *lazy_loader(%rip)
1:  add $16, %rsp
    .cfi_adjust_cfa_offset -16
    jmp *%r11
end lazy_entry

/* x87, SSE, AVX and AVX-512: all that libc may touch. Their state is well within the area. */
#define XSAVE_PARTS 0xe7
#define XSAVE_AREA 4096
#define DEFAULT_MXCSR 0x1f80

/* rdi is the function, rsi its argument, rdx the new stack, cl whether XSAVE exists. */
function slow_path_switch
    enter_frame
    push %rcx
    mov %rdx, %rsp
    sub $XSAVE_AREA, %rsp
    and $-64, %rsp
    test %cl, %cl
    jz 1f
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    movq $0, 512 + 8 * \word(%rsp)
    .endr
    mov $XSAVE_PARTS, %eax
    xor %edx, %edx
    xsave64 (%rsp)
    jmp 2f
1:  fxsave64 (%rsp)
2:  fninit
    movl $DEFAULT_MXCSR, XSAVE_AREA - 4(%rsp)
    ldmxcsr XSAVE_AREA - 4(%rsp)
    mov %rdi, %rax
    mov %rsi, %rdi
    call *%rax
    cmpb $0, -8(%rbp)
    jz 3f
    mov $XSAVE_PARTS, %eax
    xor %edx, %edx
    xrstor64 (%rsp)
    jmp 4f
3:  fxrstor64 (%rsp)
4:  leave_frame
    ret
end slow_path_switch

    .section .note.GNU-stack, "", %progbits
