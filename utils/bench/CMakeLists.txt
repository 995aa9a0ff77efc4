add_executable(pipeline-bench EXCLUDE_FROM_ALL PipelineBench.cpp)
target_link_libraries(pipeline-bench PRIVATE accel-core)
target_include_directories(pipeline-bench PRIVATE "${ACCEL_SOURCE_DIR}/test")

add_executable(policy-bench EXCLUDE_FROM_ALL PolicyBench.cpp)
target_link_libraries(policy-bench PRIVATE accel-core)
target_include_directories(policy-bench PRIVATE "${ACCEL_SOURCE_DIR}/test")

if(ACCEL_CUDA_INCLUDE_DIR)
  add_executable(gpu-bench EXCLUDE_FROM_ALL GpuBench.cpp)
  target_link_libraries(gpu-bench PRIVATE accel-core)
  target_include_directories(gpu-bench SYSTEM PRIVATE "${ACCEL_CUDA_INCLUDE_DIR}")
endif()
