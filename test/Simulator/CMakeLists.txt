# The simulator is chosen only by LD_LIBRARY_PATH, and is never installed.
find_library(ACCEL_SIMULATOR_BLAS libopenblas.a PATH_SUFFIXES openblas-serial
             DOC "The static BLAS with which the simulator computes")
if(NOT ACCEL_CUDA_INCLUDE_DIR OR NOT ACCEL_SIMULATOR_BLAS)
  message(STATUS "CUDA simulator: left out, since it needs the CUDA headers "
                 "and a static OpenBLAS")
  return()
endif()

add_library(sim-cuda SHARED Driver.cpp HostMemory.cpp Machine.cpp Registration.cpp)
target_include_directories(sim-cuda PUBLIC .. "${ACCEL_SOURCE_DIR}/lib")
target_include_directories(sim-cuda SYSTEM PUBLIC "${ACCEL_CUDA_INCLUDE_DIR}")
target_link_libraries(sim-cuda PRIVATE pthread)
find_library(ACCEL_SIMULATOR_URING uring DOC "With it, registered memory is really pinned")
if(ACCEL_SIMULATOR_URING)
  target_link_libraries(sim-cuda PRIVATE "${ACCEL_SIMULATOR_URING}")
  target_compile_definitions(sim-cuda PRIVATE ACCEL_HAVE_LIBURING)
endif()
set_target_properties(sim-cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1
  CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/cuda-sim")

add_library(sim-numa SHARED Numa.cpp)
target_link_libraries(sim-numa PRIVATE sim-cuda)
set_target_properties(sim-numa PROPERTIES
  OUTPUT_NAME numa SOVERSION 1
  CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/cuda-sim/numa")

add_library(sim-cublas-code OBJECT Cublas.cpp)
target_link_libraries(sim-cublas-code PUBLIC sim-cuda)
set_target_properties(sim-cublas-code PROPERTIES CXX_VISIBILITY_PRESET default)

function(accel_add_simulated_cublas target directory)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE
    sim-cublas-code "${ACCEL_SIMULATOR_BLAS}" m pthread ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL,-z,defs)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME cublas SOVERSION 13
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/${directory}")
endfunction()

accel_add_simulated_cublas(sim-cublas cuda-sim)
accel_add_simulated_cublas(sim-cublas-incomplete cuda-sim-incomplete EXCLUDE_FROM_ALL)
target_link_options(sim-cublas-incomplete PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/incomplete.map")

add_custom_target(simulator)
add_dependencies(simulator sim-cublas sim-numa)

if(EXISTS "${ACCEL_CUDA_INCLUDE_DIR}/cusolverDn.h")
  add_library(sim-cusolver SHARED
    Cusolver.cpp CusolverEigen.cpp CusolverQr.cpp CusolverSvd.cpp CusolverSystems.cpp)
  target_link_libraries(sim-cusolver PRIVATE
    sim-cuda "${ACCEL_SIMULATOR_BLAS}" m pthread ${CMAKE_DL_LIBS})
  target_link_options(sim-cusolver PRIVATE LINKER:--exclude-libs,ALL,-z,defs)
  set_target_properties(sim-cusolver PROPERTIES
    OUTPUT_NAME cusolver SOVERSION 12
    CXX_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/cuda-sim")
  add_dependencies(simulator sim-cusolver)
endif()
