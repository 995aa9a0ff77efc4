if(NOT ACCEL_CUDA_INCLUDE_DIR)
  message(WARNING "CUDA backend: left out, since cublas_v2.h was not found. "
                  "Set CUDA_HOME or ACCEL_CUDA_INCLUDE_DIR.")
  return()
endif()

message(STATUS "CUDA backend: headers in ${ACCEL_CUDA_INCLUDE_DIR}")
set(cuda_root /usr/local/cuda)
if(ACCEL_RECORD_PATHS)
  cmake_path(GET ACCEL_CUDA_INCLUDE_DIR PARENT_PATH cuda_root)
endif()
target_sources(accel-rt-device PRIVATE
  Attributes.cpp Cublas.cpp Device.cpp Doctor.cpp Driver.cpp Registrar.cpp Toolkit.cpp)
target_include_directories(accel-rt-device SYSTEM PRIVATE "${ACCEL_CUDA_INCLUDE_DIR}")
target_compile_definitions(accel-rt-device
  PUBLIC ACCEL_HAVE_CUDA PRIVATE "ACCEL_CUDA_ROOT=\"${cuda_root}\"")
if(EXISTS "${ACCEL_CUDA_INCLUDE_DIR}/cusolverDn.h")
  target_sources(accel-rt-device PRIVATE Cusolver.cpp)
  target_compile_definitions(accel-rt-device PUBLIC ACCEL_HAVE_CUSOLVER)
else()
  message(WARNING "LAPACK offload: left out, since cusolverDn.h is not beside cublas_v2.h")
endif()
