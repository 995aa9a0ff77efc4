add_subdirectory(Simulator)

add_executable(level3-check EXCLUDE_FROM_ALL Programs/Level3Check.cpp)
target_link_libraries(level3-check PRIVATE accel-core)
add_library(plain-blas MODULE EXCLUDE_FROM_ALL Programs/PlainBlas.cpp)
target_include_directories(plain-blas PRIVATE "${ACCEL_SOURCE_DIR}/lib")
target_compile_options(plain-blas PRIVATE -O3 -fcx-limited-range)
