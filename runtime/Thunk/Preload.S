// An entry for every routine in every spelling, for the preloaded library.

#include "Thunk/Entry.inc"

// With ACCEL_SMALL_GEMM, a small GEMM goes to the kernel of its \routine.
.macro EXPORT symbol, family, interface, routine
#ifdef ACCEL_SMALL_GEMM
  .ifc \family, Gemm
    DEFINE \symbol, \family, \interface, 1, __accel_small_\routine\()_\interface
    .exitm
  .endif
#endif
  DEFINE \symbol, \family, \interface, 0, 0
.endm

.macro DEFINE symbol, family, interface, has_kernel, kernel
  .section .rodata.str1.1, "aMS", @progbits, 1
.Lname_\symbol:
  .asciz "\symbol"
  .data
  .p2align 3
.Lthunk_\symbol:
  THUNK 0, .Lname_\symbol, 0, \kernel
  FUNCTION \symbol, 6
  ENTRY \family, \interface, .Lthunk_\symbol, \has_kernel
  END_FUNCTION \symbol
  LIST_ENTRY \symbol, .Lthunk_\symbol
.endm

// \wanted is the interfaces that the routine has.
.macro SPELL prefix, case, suffix, interface, lower, upper, family, wanted:vararg
  .irp each, \wanted
    .ifc \each, \interface
      .ifc \case, Upper
        EXPORT \prefix\upper\suffix, \family, \interface, \lower
      .else
        EXPORT \prefix\lower\suffix, \family, \interface, \lower
      .endif
    .endif
  .endr
.endm

.macro ALL_SPELLINGS lower, upper, family, wanted:vararg
#define ACCEL_SPELLING(Prefix, Case, Suffix, Interface, Bits) \
  SPELL Prefix, Case, Suffix, Interface, \lower, \upper, \family, \wanted
#include "Blas/Spellings.def"
.endm

.set .Lfloats_S, 2; .set .Lfloats_D, 2; .set .Lfloats_C, 0; .set .Lfloats_Z, 0

#define ACCEL_ROUTINE(Lower, Upper, Vendor, Family, Type) \
  .set .Lfloats, .Lfloats_##Type; ALL_SPELLINGS Lower, Upper, Family, Fortran, Cblas
#define ACCEL_EXTENSION ACCEL_ROUTINE
#define ACCEL_LAPACK(Lower, Upper, Vendor, Family, Type) \
  ALL_SPELLINGS Lower, Upper, Family, Fortran, Lapacke, LapackeWork
#include "Blas/Routines.def"

HARDENING_NOTES
