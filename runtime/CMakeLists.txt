# The runtime needs no LLVM, and configures on its own: cmake -S runtime.
cmake_minimum_required(VERSION 3.20)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(accel-runtime C CXX ASM)
endif()
include(../utils/cmake/AccelCommon.cmake)
find_package(Threads REQUIRED)

add_subdirectory(Thunk)
add_subdirectory(Small)
add_subdirectory(Heap)

add_library(accel-runtime-flags INTERFACE)
target_include_directories(accel-runtime-flags INTERFACE . "${ACCEL_SOURCE_DIR}/lib")
target_link_libraries(accel-runtime-flags INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

# Each folder is a library of its source files, and uses only the folders before it.
# utils/check_layers.py reads the order from here.
set(below accel-runtime-flags)
foreach(layer Support Model Device Plan Routines Policy Transfer Residency Report Execution Entry
              Matmul)
  string(TOLOWER accel-rt-${layer} target)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(Entry|QuickCount)\\.cpp$")
  add_library(${target} STATIC ${sources})
  target_link_libraries(${target} PUBLIC ${below})
  set(below ${target})
endforeach()

if(ACCEL_ARCH STREQUAL aarch64 AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12.2 gives temporaries one stack slot, and then schedules a load from one
  # before the store to it. The device got garbage for dtrsm's flags.
  target_compile_options(accel-runtime-flags INTERFACE -fstack-reuse=none)
endif()

if(ACCEL_XXHASH_INCLUDE_DIR)
  # Only the header is used. A copy of it keeps a system's other headers out of a
  # build against another sysroot.
  configure_file("${ACCEL_XXHASH_INCLUDE_DIR}/xxhash.h" xxhash/xxhash.h COPYONLY)
  add_library(accel-xxhash INTERFACE)
  target_include_directories(accel-xxhash SYSTEM INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/xxhash")
  target_compile_definitions(accel-xxhash INTERFACE ACCEL_HAVE_XXHASH)
  target_link_libraries(accel-rt-residency PUBLIC accel-xxhash)
  if(ACCEL_ARCH STREQUAL x86_64)
    add_library(accel-fingerprint-avx2 OBJECT Residency/Fingerprint.cpp)
    target_include_directories(accel-fingerprint-avx2 PRIVATE .)
    target_compile_options(accel-fingerprint-avx2 PRIVATE -O3 -mavx2 -DACCEL_FOR_AVX2)
    target_link_libraries(accel-fingerprint-avx2 PRIVATE accel-xxhash)
    target_sources(accel-rt-residency PRIVATE $<TARGET_OBJECTS:accel-fingerprint-avx2>)
  endif()
else()
  message(WARNING "Residency: left out, since xxhash.h was not found. "
                  "Set ACCEL_XXHASH_INCLUDE_DIR.")
endif()

add_subdirectory(Device/Cuda)
add_subdirectory(Device/OpenCl)

# Entry/Entry.cpp says why these have no exceptions.
add_library(accel-exports OBJECT Entry/Entry.cpp Entry/QuickCount.cpp Matmul/Entry.cpp)
target_compile_options(accel-exports PRIVATE -fno-exceptions -fasynchronous-unwind-tables)
target_link_libraries(accel-exports PUBLIC accel-rt-matmul)

add_library(accel-rt SHARED)
target_link_libraries(accel-rt PRIVATE accel-exports)
set_target_properties(accel-rt PROPERTIES
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${ACCEL_LIB_DIR}${ACCEL_FOREIGN}"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
# Thunks never close it, so it needs no -z nodelete. With that, glibc 2.17 keeps a
# library that is too new to load, and gives it unrelocated to the next dlopen.
target_link_options(accel-rt PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:-z,now)
if(ACCEL_SANITIZE)
  set(sanitize -g -fsanitize=${ACCEL_SANITIZE} -fno-sanitize-recover=all)
  target_compile_options(accel-runtime-flags INTERFACE ${sanitize})
  target_link_options(accel-runtime-flags INTERFACE ${sanitize})
else()
  # The program may have loaded an older C++ library, or none.
  target_link_options(accel-rt PRIVATE ${ACCEL_STATIC_CXX} LINKER:-z,defs)
endif()
install(TARGETS accel-rt LIBRARY DESTINATION lib${ACCEL_FOREIGN} NAMELINK_SKIP)

file(GLOB sources CONFIGURE_DEPENDS Machine/*.cpp)
add_executable(accel-machine ${sources})
target_link_libraries(accel-machine PRIVATE accel-exports)
if(NOT ACCEL_SANITIZE)
  target_link_options(accel-machine PRIVATE ${ACCEL_STATIC_CXX})
endif()
set_target_properties(accel-machine PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/libexec${ACCEL_FOREIGN}")
install(TARGETS accel-machine RUNTIME DESTINATION libexec${ACCEL_FOREIGN})
