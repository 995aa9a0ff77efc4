// The instructions of an entry on AArch64; see Entry.inc. It changes only x9 to
// x12 and x16. The pass puts a call site's thunk in x20.
//
// A linker may send any b through a veneer that overwrites x16 and x17, so they
// carry nothing across one. An indirect jump has to use one of them, since BTI
// lets no other reach the start of a function.
//
// A thunk's Host and Small are set before its Limit and SignatureState, perhaps by
// another thread, and a branch does not keep two loads in order. So Limit is
// read with acquire, and so is SignatureState where it alone leads to Host.

#define ACCEL_HARDENING_PROPERTY 0xc0000000  // GNU_PROPERTY_AARCH64_FEATURE_1_AND
#define ACCEL_HARDENING_BITS 7               // BTI | PAC | GCS

.if ACCEL_THUNK_LIMIT != 0
  .error "ldar takes no offset"
.endif

// Older assemblers know this only by its number.
.macro LANDING_PAD
  hint 34  // bti c
.endm

.macro JUMP function
  b \function
.endm

.macro ADDRESS to, symbol
  adrp \to, \symbol
  add \to, \to, :lo12:\symbol
.endm

// Here and in the arithmetic below, a register is given by its number.
.macro LOAD_INTEGER how, index, to
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    .if \n == \index
      .ifc \how, ByValue
        mov w\to, w\n
      .else
        ldr w\to, [x\n]
      .endif
    .endif
  .endr
  .if \index >= 8
    .ifc \how, ByValue
      ldr w\to, [sp, 8 * (\index - 8)]
    .else
      ldr x\to, [sp, 8 * (\index - 8)]
      ldr w\to, [x\to]
    .endif
  .endif
.endm

.macro EITHER to, first, second
  orr x\to, x\first, x\second
.endm

.macro LESSER to, first, second
  cmp x\first, x\second
  csel x\to, x\first, x\second, lo
.endm

.macro MULTIPLY to, by
  mul x\to, x\to, x\by
.endm

.macro HUGE_UNLESS_ONE to, value, label
  mov x\to, 1 << 62
  cmp x\value, 1
  b.ne \label
.endm

// Where a call goes that is too small to offload.
.macro STAY kernel
  .if \kernel
    b __accel_enter_small
  .else
    ldr x16, [x9, ACCEL_THUNK_HOST]
    br x16
  .endif
.endm

// The entry starts at the label 0, and has put its abi::Thunk in x9. If that is
// a call site's, it has a \parent.
.macro MEASURE family, interface, kernel, parent
  .ifc \interface, Fortran
    // Nothing is read through the arguments until they are known to be BLAS's.
    ldr w10, [x9, ACCEL_THUNK_SIGNATURE_STATE]
    cmp w10, 1
    b.ne 3f
  .endif
  LOAD_VOLUME \family, \interface, 10, 11, 12
  ldar x11, [x9]
  cmp x10, x11
  b.hs 2f
  .if \kernel
    // The sum overflows if the call is too large; see Small/Entry.cpp.
    ldr w11, [x9, ACCEL_THUNK_SMALL_NOTES]
    cmn w10, w11
    b.cs 6f
    STAY 1
6:
  .endif
  STAY 0
  .ifc \interface, Fortran
1:
    dmb ishld
    STAY 0
3:
    b.gt 1b
    adr x11, 0b
    mov x10, .Lunchecked_\family
    b 4f
  .endif
2:
  mov x11, 0
4:
  .ifnb \parent
    ADDRESS x12, \parent
    str x12, [x9, ACCEL_THUNK_PARENT]
  .endif
  b __accel_enter
.endm

.macro ENTRY family, interface, thunk, kernel
0:
  LANDING_PAD
  ADDRESS x9, \thunk
  MEASURE \family, \interface, \kernel
.endm

.macro HOOK family, interface, parent, kernel
0:
  LANDING_PAD
  mov x9, x20
  MEASURE \family, \interface, \kernel, \parent
.endm

.macro SMALL_HOOK hook, kernel
  LANDING_PAD
  mov x9, x20
  ldar x11, [x9]
  cmp x11, ACCEL_DEFAULT_LIMIT
  b.lo 1f  // It reaches only 1 MiB, and gets no veneer.
  STAY \kernel
1:
  b \hook
.endm
