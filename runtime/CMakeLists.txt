# The runtime needs no LLVM, and configures on its own: cmake -S runtime.
cmake_minimum_required(VERSION 3.20)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(accel-runtime C CXX ASM)
endif()
include(../utils/cmake/AccelCommon.cmake)
find_package(Threads REQUIRED)

add_subdirectory(Thunk)
add_subdirectory(Small)

add_library(accel-core STATIC
  Core/Arguments.cpp
  Core/Call.cpp
  Core/HostRoutine.cpp
  Core/Message.cpp
  Core/Options.cpp
  Core/Overlap.cpp
  Core/Report.cpp
  Core/ReportFile.cpp
  Core/Sites.cpp
  Core/WidthProbe.cpp
  Device/Device.cpp
  Dispatch/Blocking.cpp
  Dispatch/Caller.cpp
  Dispatch/Engine.cpp
  Dispatch/Offloader.cpp
  Dispatch/Packer.cpp
  Dispatch/Pipeline.cpp
  Dispatch/PlanBatch.cpp
  Dispatch/PlanBuilder.cpp
  Dispatch/PlanGemm.cpp
  Dispatch/PlanRankUpdate.cpp
  Dispatch/PlanSided.cpp
  Dispatch/Policy.cpp
  Dispatch/Runtime.cpp
  Dispatch/Tally.cpp
  Dispatch/TilePlan.cpp
  Dispatch/Timing.cpp
  Dispatch/Verifier.cpp
  Dispatch/Workers.cpp)
target_include_directories(accel-core PUBLIC . "${ACCEL_SOURCE_DIR}/lib")
target_link_libraries(accel-core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

if(ACCEL_CUDA_INCLUDE_DIR)
  message(STATUS "CUDA backend: headers in ${ACCEL_CUDA_INCLUDE_DIR}")
  cmake_path(GET ACCEL_CUDA_INCLUDE_DIR PARENT_PATH cuda_root)
  target_sources(accel-core PRIVATE
    Device/Cublas.cpp Device/CudaDevice.cpp Device/CudaDriver.cpp)
  target_include_directories(accel-core SYSTEM PRIVATE "${ACCEL_CUDA_INCLUDE_DIR}")
  target_compile_definitions(accel-core PRIVATE
    ACCEL_HAVE_CUDA "ACCEL_CUDA_ROOT=\"${cuda_root}\"")
else()
  message(WARNING "CUDA backend: left out, since cublas_v2.h was not found. "
                  "Set CUDA_HOME or ACCEL_CUDA_INCLUDE_DIR.")
endif()

if(ACCEL_OPENCL_INCLUDE_DIR AND ACCEL_CLBLAST_INCLUDE_DIR)
  message(STATUS "OpenCL backend: headers in ${ACCEL_CLBLAST_INCLUDE_DIR}")
  target_sources(accel-core PRIVATE Device/Clblast.cpp Device/OpenClDevice.cpp)
  target_include_directories(accel-core SYSTEM PRIVATE
    "${ACCEL_OPENCL_INCLUDE_DIR}" "${ACCEL_CLBLAST_INCLUDE_DIR}")
  target_compile_definitions(accel-core PRIVATE
    ACCEL_HAVE_OPENCL CL_TARGET_OPENCL_VERSION=120)
else()
  message(STATUS "OpenCL backend: left out, since CL/cl.h or clblast_c.h was "
                 "not found")
endif()

add_library(accel-rt SHARED Dispatch/Entry.cpp)
target_link_libraries(accel-rt PRIVATE accel-core)
set_target_properties(accel-rt PROPERTIES
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${ACCEL_LIB_DIR}"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(accel-rt PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:-z,nodelete,-z,now)
if(ACCEL_SANITIZE)
  set(sanitize -g -fsanitize=${ACCEL_SANITIZE} -fno-sanitize-recover=all)
  target_compile_options(accel-core PUBLIC ${sanitize})
  target_link_options(accel-core PUBLIC ${sanitize})
else()
  # The program may have loaded an older C++ library, or none.
  target_link_options(accel-rt PRIVATE ${ACCEL_STATIC_CXX} LINKER:-z,defs)
endif()
install(TARGETS accel-rt LIBRARY DESTINATION lib NAMELINK_SKIP)
