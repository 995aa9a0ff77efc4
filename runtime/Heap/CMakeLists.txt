# A link takes the archive whole, and accel run preloads the library.
add_library(accel-heap-code OBJECT Blocks.cpp Cuda.cpp Malloc.cpp)
target_link_libraries(accel-heap-code PRIVATE accel-thunk-flags)
# The compiler must not take these functions for the C library's.
target_compile_options(accel-heap-code PRIVATE -fno-builtin)

add_library(accel-heap-archive STATIC)
target_link_libraries(accel-heap-archive PRIVATE accel-heap-code)
set_target_properties(accel-heap-archive PROPERTIES
  PREFIX ""
  OUTPUT_NAME heap-${ACCEL_ARCH}
  ARCHIVE_OUTPUT_DIRECTORY "${ACCEL_LIB_DIR}/accel")

add_library(accel-heap MODULE)
target_link_libraries(accel-heap PRIVATE accel-heap-code ${CMAKE_DL_LIBS})
target_link_options(accel-heap PRIVATE LINKER:-z,defs,-z,now)
set_target_properties(accel-heap PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${ACCEL_LIB_DIR}${ACCEL_FOREIGN}")

install(TARGETS accel-heap-archive ARCHIVE DESTINATION lib/accel)
install(TARGETS accel-heap LIBRARY DESTINATION lib${ACCEL_FOREIGN})
