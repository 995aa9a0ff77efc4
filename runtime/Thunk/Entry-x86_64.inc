// The code that a caught symbol points at, as assembler macros.
//
// An entry multiplies the call's sizes and jumps to the host routine if the
// product is below the thunk's limit. It makes no frame, leaves the stack
// alone, and changes only rax, r10 and r11, in which no argument travels.
// Reading just the low 32 bits of a size is safe at either integer width.

#include "Thunk/Abi.h"

#define ACCEL_FAMILY(Name, Flags, Sizes, ...) \
  .set .Lflags_##Name, Flags; .set .Lsizes_##Name, Sizes
#include "Blas/Families.def"

// Loads the integer that is argument number \index into \to.
.macro LOAD_SIZE interface, index, to
  .ifc \interface, Cblas
    .if \index == 2
      movl %ecx, \to
    .elseif \index == 3
      movl %r8d, \to
    .elseif \index == 4
      movl %r9d, \to
    .else
      movl 8(%rsp), \to
    .endif
  .else
    .if \index == 2
      movl (%rdx), \to
    .elseif \index == 3
      movl (%rcx), \to
    .elseif \index == 4
      movl (%r8), \to
    .else
      movl (%r9), \to
    .endif
  .endif
.endm

// Where a call goes that is too small to offload.
.macro STAY thunk, base, kernel
  .if \kernel
    leaq \thunk(\base), %r11
    jmp __accel_enter_small
  .else
    jmp *\thunk+ACCEL_THUNK_HOST(\base)
  .endif
.endm

// The abi::Thunk is at \thunk(\base). If it is a call site's, it has a \parent.
.macro ENTRY family, interface, thunk, base=%rip, kernel=0, parent
0:
  endbr64
  .ifc \interface, Fortran
    // Nothing is read through the arguments until they are known to be BLAS's.
    cmpl $1, \thunk+ACCEL_THUNK_TRUST(\base)
    jne 3f
  .endif
  LOAD_SIZE \interface, .Lflags_\family, %r10d
  LOAD_SIZE \interface, (.Lflags_\family+1), %r11d
  .if .Lsizes_\family == 3
    LOAD_SIZE \interface, (.Lflags_\family+2), %eax
  .else
    // The third size repeats one of the two, and neither exceeds their "or".
    movl %r10d, %eax
    orl %r11d, %eax
  .endif
  imulq %r11, %r10
  imulq %rax, %r10
  cmpq \thunk+ACCEL_THUNK_LIMIT(\base), %r10
  jae 2f
  STAY \thunk, \base, \kernel
  .ifc \interface, Fortran
1:
    STAY \thunk, \base, 0
3:
    jg 1b
    leaq 0b(%rip), %rax
    movq $-1, %r10
    jmp 4f
  .endif
2:
  xorl %eax, %eax
4:
  .ifnb \parent
    leaq \parent(%rip), %r11
    movq %r11, \thunk+ACCEL_THUNK_PARENT(\base)
  .endif
  leaq \thunk(\base), %r11
  jmp __accel_enter
.endm

// The initial value of an abi::Thunk.
.macro THUNK host, symbol, version, small=0
  .quad 0, \host, \symbol, \version, 0, \small, 0, 0, 0
.endm

// Without these notes one object would cost the whole output its
// non-executable stack and its indirect-branch and shadow-stack marks.
.macro HARDENING_NOTES
  .section .note.GNU-stack, "", @progbits
  .section .note.gnu.property, "a", @note
  .p2align 3
  .long 4, 16, 5        // NT_GNU_PROPERTY_TYPE_0
  .asciz "GNU"
  .long 0xc0000002, 4   // GNU_PROPERTY_X86_FEATURE_1_AND
  .long 3, 0            // IBT | SHSTK
.endm
