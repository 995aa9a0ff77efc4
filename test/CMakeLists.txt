# Only the simulator is in the default build. utils/check builds test-depends.
add_subdirectory(Simulator)

add_executable(level3-check EXCLUDE_FROM_ALL Programs/Level3Check.cpp)
target_link_libraries(level3-check PRIVATE accel-runtime-flags)
add_library(plain-blas SHARED EXCLUDE_FROM_ALL Programs/PlainBlas.cpp)
target_include_directories(plain-blas PRIVATE "${ACCEL_SOURCE_DIR}/lib")
target_compile_options(plain-blas PRIVATE -O3 -fcx-limited-range)

# The library is for tests that link the program themselves.
add_library(lapack-check-code STATIC EXCLUDE_FROM_ALL
  Programs/LapackCheck.cpp Programs/LapackCase.cpp Programs/LapackMatrices.cpp
  Programs/LapackSystem.cpp Programs/LapackTriangular.cpp Programs/LapackEigen.cpp
  Programs/LapackQr.cpp Programs/LapackSvd.cpp Programs/LapackLeastSquares.cpp)
target_compile_options(lapack-check-code PRIVATE -O1 -g0 -fcx-limited-range)
add_executable(lapack-check EXCLUDE_FROM_ALL $<TARGET_OBJECTS:lapack-check-code>)
target_link_libraries(lapack-check PRIVATE ${CMAKE_DL_LIBS})
target_link_options(lapack-check PRIVATE -rdynamic)
add_library(no-lapack SHARED EXCLUDE_FROM_ALL Programs/NoLapack.cpp)

add_executable(patterns EXCLUDE_FROM_ALL Programs/Patterns.cpp)
target_link_libraries(patterns PRIVATE plain-blas)

# The bundle of utils/gpu-check may have no LAPACK to link with.
add_executable(heap-check EXCLUDE_FROM_ALL Inputs/heap-check.c)
target_compile_definitions(heap-check PRIVATE NO_LAPACK)
target_link_libraries(heap-check PRIVATE plain-blas pthread)

add_custom_target(test-depends)
add_dependencies(test-depends level3-check plain-blas patterns pipeline-bench route-bench)
add_dependencies(test-depends lapack-check lapack-check-code no-lapack)
if(TARGET sim-cublas)
  add_dependencies(test-depends sim-cublas-incomplete gpu-bundle)
endif()
add_subdirectory(Unit)

if(ACCEL_BUILD_TOOLS)
  function(accel_add_suite name source linker)
    configure_file(lit.site.cfg.py.in "suites/${name}/lit.site.cfg.py" @ONLY)
  endfunction()

  accel_add_suite(Unit Unit "")
  foreach(suite Runtime Simulator Driver Inspect Build Pass Small Scan Residency Report Cluster Package Pinning Extended)
    accel_add_suite(${suite} ${suite} "")
  endforeach()
  accel_add_suite(Lapack Lapack "")
  accel_add_suite(Matmul Matmul "")
  accel_add_suite(Advise Advise "")
  foreach(linker bfd gold lld mold)
    accel_add_suite(Link-${linker} Link ${linker})
  endforeach()
endif()
