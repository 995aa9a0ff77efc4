// The instructions of an entry on x86-64; see Entry.inc. It changes only rax,
// r10 and r11. The pass puts a call site's thunk in r13.

#define ACCEL_HARDENING_PROPERTY 0xc0000002  // GNU_PROPERTY_X86_FEATURE_1_AND
#define ACCEL_HARDENING_BITS 3               // IBT | SHSTK

.macro LANDING_PAD
  endbr64
.endm

.macro JUMP function
  jmp \function@PLT
.endm

.macro LOAD_32 from, to
  .ifc \to, rax
    movl \from, %eax
  .else
    movl \from, %\to\()d
  .endif
.endm

.macro LOAD_NTH index, to, operands:vararg
  .set .Lposition, 0
  .irp operand, \operands
    .if .Lposition == \index
      LOAD_32 \operand, \to
    .endif
    .set .Lposition, .Lposition + 1
  .endr
.endm

.macro LOAD_INTEGER how, index, to
  .set .Lslot, 8 + 8 * (\index - 6)
  .ifc \how, ByValue
    .if \index < 6
      LOAD_NTH \index, \to, %edi, %esi, %edx, %ecx, %r8d, %r9d
    .else
      LOAD_32 .Lslot(%rsp), \to
    .endif
  .elseif \index < 6
    LOAD_NTH \index, \to, (%rdi), (%rsi), (%rdx), (%rcx), (%r8), (%r9)
  .else
    movq .Lslot(%rsp), %\to
    LOAD_32 (%\to), \to
  .endif
.endm

.macro EITHER to, x, y
  movq %\x, %\to
  orq %\y, %\to
.endm

.macro LESSER to, x, y
  movq %\x, %\to
  cmpq %\y, %\to
  cmovaq %\y, %\to
.endm

.macro MULTIPLY to, by
  imulq %\by, %\to
.endm

.macro HUGE_UNLESS_ONE to, x, label
  movabsq $1 << 62, %\to
  cmpq $1, %\x
  jne \label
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
.macro MEASURE family, interface, thunk, base, kernel, parent
0:
  LANDING_PAD
  .ifc \interface, Fortran
    // Nothing is read through the arguments until they are known to be BLAS's.
    cmpl $1, \thunk+ACCEL_THUNK_SIGNATURE_STATE(\base)
    jne 3f
  .endif
  LOAD_VOLUME \family, \interface, r10, r11, rax
  cmpq \thunk+ACCEL_THUNK_LIMIT(\base), %r10
  jae 2f
  .if \kernel
    // The sum overflows if the call is too large; see Small/Entry.cpp.
    addl \thunk+ACCEL_THUNK_SMALL_NOTES(\base), %r10d
    jc 1f
  .endif
  STAY \thunk, \base, \kernel
1:
  STAY \thunk, \base, 0
  .ifc \interface, Fortran
3:
    jg 1b
    leaq 0b(%rip), %rax
    movq $.Lunchecked_\family, %r10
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

.macro ENTRY family, interface, thunk, kernel
  MEASURE \family, \interface, \thunk, %rip, \kernel
.endm

.macro HOOK family, interface, parent, kernel
  MEASURE \family, \interface, 0, %r13, \kernel, \parent
.endm

.macro SMALL_HOOK hook, kernel
  LANDING_PAD
  cmpq $ACCEL_DEFAULT_LIMIT, ACCEL_THUNK_LIMIT(%r13)
  jb \hook
  STAY 0, %r13, \kernel
.endm
