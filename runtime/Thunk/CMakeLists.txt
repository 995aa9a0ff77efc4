set(arch ${CMAKE_SYSTEM_PROCESSOR})
if(NOT EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/Enter-${arch}.S")
  message(FATAL_ERROR "accel has no thunks for ${arch}")
endif()

# This code goes into users' programs. It must be ordinary machine code with no
# dependency beyond libc, whatever flags the builder of accel prefers.
add_library(accel-thunk-flags INTERFACE)
target_include_directories(accel-thunk-flags INTERFACE .. "${ACCEL_SOURCE_DIR}/lib")
target_compile_options(accel-thunk-flags INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-O2;-g0;-fno-lto;-fno-exceptions;-fno-rtti>"
  "$<$<COMPILE_LANGUAGE:CXX>:-fasynchronous-unwind-tables;-fcf-protection=full>"
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-stack-protector;-U_FORTIFY_SOURCE>")

add_library(accel-thunk-common OBJECT
  Enter-${arch}.S Loader.cpp Route.cpp Say.cpp Vet.cpp)
target_link_libraries(accel-thunk-common PUBLIC accel-thunk-flags)

add_library(accel-thunks STATIC Templates-${arch}.S NextHost.cpp)
target_link_libraries(accel-thunks PRIVATE accel-thunk-common)
set_target_properties(accel-thunks PROPERTIES
  PREFIX ""
  OUTPUT_NAME thunks-${arch}
  ARCHIVE_OUTPUT_DIRECTORY "${ACCEL_LIB_DIR}/accel")

add_library(accel-preload MODULE Modules.cpp Preload-${arch}.S PreloadHost.cpp)
target_link_libraries(accel-preload PRIVATE accel-thunk-common ${CMAKE_DL_LIBS})
target_link_options(accel-preload PRIVATE LINKER:-z,defs,-z,now)
set_target_properties(accel-preload PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${ACCEL_LIB_DIR}")

install(TARGETS accel-thunks ARCHIVE DESTINATION lib/accel)
install(TARGETS accel-preload LIBRARY DESTINATION lib)
