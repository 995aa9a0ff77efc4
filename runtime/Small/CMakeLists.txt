# Each type has one archive member for its entries and one for each instruction
# set, so a program carries only the types that it uses.
function(accel_add_small name source type)
  add_library(${name} OBJECT ${source})
  target_link_libraries(${name} PRIVATE accel-thunk-flags)
  target_compile_definitions(${name} PRIVATE ACCEL_SMALL_TYPE=${type})
  # The kernels choose their own vectors, keep infinities and NaNs, and need
  # fused multiply-adds.
  target_compile_options(${name} PRIVATE
    -fno-tree-vectorize -fno-fast-math -ffp-contract=fast ${ARGN})
  foreach(user accel-thunks accel-preload-small)
    target_sources(${user} PRIVATE $<TARGET_OBJECTS:${name}>)
  endforeach()
endfunction()

set(isas_x86_64 Avx2 Avx512)
set(isas_aarch64 Neon)
set(baseline_x86_64 -mno-avx)
set(flags_Avx2 -mavx2 -mfma -mno-avx512f)
set(flags_Avx512 -mavx2 -mfma -mavx512f -mavx512vl -mavx512dq)

accel_add_small(accel-small-cpu Cpu.cpp "" ${baseline_${ACCEL_ARCH}})
foreach(type S D C Z)
  string(TOLOWER ${type}gemm routine)
  accel_add_small(accel-${routine} Entry.cpp ${type} ${baseline_${ACCEL_ARCH}}
    -DACCEL_SMALL_FORTRAN=__accel_small_${routine}_Fortran
    -DACCEL_SMALL_CBLAS=__accel_small_${routine}_Cblas)
  foreach(isa ${isas_${ACCEL_ARCH}})
    set(source Kernels.cpp)
    if(isa STREQUAL Avx512 AND type MATCHES "[SD]")
      set(source Avx512/Real.cpp)
    endif()
    accel_add_small(accel-${routine}-${isa} ${source} ${type}
      -DACCEL_SMALL_ISA=${isa} ${flags_${isa}} -falign-loops=32)
  endforeach()
endforeach()
