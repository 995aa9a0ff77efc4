// The slow path that all entries share. It saves the argument registers in an
// abi::Frame and asks the loader. Then it either returns to the caller or jumps
// to the host with registers and stack as the caller left them.
//
// On entry r11 holds the abi::Thunk, and r10 and rax the frame's Size and Retry.

#include "Thunk/Entry-x86_64.inc"

.text
.p2align 4
.globl __accel_enter
.hidden __accel_enter
.type __accel_enter, @function
__accel_enter:
  .cfi_startproc
  pushq %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  subq $ACCEL_FRAME_BYTES, %rsp
  andq $-16, %rsp

  .set .Loffset, 0
  .irp register, rdi, rsi, rdx, rcx, r8, r9
    movq %\register, .Loffset(%rsp)
    .set .Loffset, .Loffset + 8
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movaps %xmm\n, ACCEL_FRAME_FLOATS + 16 * \n(%rsp)
  .endr
  movq %rax, ACCEL_FRAME_RETRY(%rsp)
  leaq 16(%rbp), %rax
  movq %rax, ACCEL_FRAME_STACK(%rsp)
  movq 8(%rbp), %rax
  movq %rax, ACCEL_FRAME_CALLER(%rsp)
  movq %r10, ACCEL_FRAME_SIZE(%rsp)

  movq %r11, %rdi
  movq %rsp, %rsi
  call __accel_route
  testq %rax, %rax
  jz 1f

  movq %rax, %r11
  .set .Loffset, 0
  .irp register, rdi, rsi, rdx, rcx, r8, r9
    movq .Loffset(%rsp), %\register
    .set .Loffset, .Loffset + 8
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movaps ACCEL_FRAME_FLOATS + 16 * \n(%rsp), %xmm\n
  .endr
  movl $8, %eax  // Should the host be variadic: all of those may be in use.
  .cfi_remember_state
  leave
  .cfi_def_cfa %rsp, 8
  jmp *%r11

1:
  .cfi_restore_state
  // rax is zero, which is what a BLAS translated by f2c returns.
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
.size __accel_enter, . - __accel_enter

HARDENING_NOTES
