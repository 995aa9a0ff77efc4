// The pieces from which accel-ld builds a thunk object, so that it needs no
// assembler and knows no machine code. It copies a section once for each
// caught symbol and binds the section's placeholders. This object defines no
// global symbol, so no linker ever takes it from the archive.

#include "Thunk/Entry-x86_64.inc"

.macro TEMPLATES family
  .irp interface, Fortran, Cblas
    .section .text.entry.\family\().\interface, "ax", @progbits
    .p2align 6
    ENTRY \family, \interface, placeholder.thunk
  .endr
.endm

#define ACCEL_FAMILY(Name, ...) TEMPLATES Name
#include "Blas/Families.def"

// Reaches the host through the PLT. Taking the host's address instead would
// bind it at load time, which breaks a library that is bound lazily and
// leaves BLAS to whoever loads it.
.section .text.stub, "ax", @progbits
.p2align 4
  endbr64
  jmp placeholder.host@PLT

.section .data.thunk, "aw", @progbits
.p2align 3
  THUNK placeholder.host, placeholder.symbol, placeholder.version

HARDENING_NOTES
