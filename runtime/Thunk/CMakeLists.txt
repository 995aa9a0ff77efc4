set(flags_x86_64 -fcf-protection=full)
# Outlined atomics would bring a constructor from libgcc.
set(flags_aarch64 -mbranch-protection=standard -mno-outline-atomics)

# This code goes into users' programs. It must be ordinary machine code with no
# dependency beyond libc, whatever flags the builder of accel prefers.
add_library(accel-thunk-flags INTERFACE)
target_include_directories(accel-thunk-flags INTERFACE .. "${ACCEL_SOURCE_DIR}/lib")
target_compile_options(accel-thunk-flags INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-O2;-g0;-fno-lto;-fno-exceptions;-fno-rtti>"
  "$<$<COMPILE_LANGUAGE:CXX>:-fasynchronous-unwind-tables;${flags_${ACCEL_ARCH}}>"
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-stack-protector;-U_FORTIFY_SOURCE>")

add_library(accel-thunk-common OBJECT
  Enter-${ACCEL_ARCH}.S Loader.cpp Route.cpp Say.cpp SignatureCheck.cpp)
target_link_libraries(accel-thunk-common PUBLIC accel-thunk-flags)

add_library(accel-thunks STATIC Templates.S LinkedPanel.cpp NextHost.cpp Matmul/MatmulTemplates.S)
target_link_libraries(accel-thunks PRIVATE accel-thunk-common)
set_target_properties(accel-thunks PROPERTIES
  PREFIX ""
  OUTPUT_NAME thunks-${ACCEL_ARCH}
  ARCHIVE_OUTPUT_DIRECTORY "${ACCEL_LIB_DIR}/accel")

# A library with a thunk for every routine. Further arguments are its own sources.
function(accel_add_preloaded name version_script)
  add_library(${name} MODULE ${ARGN} Preload.S Matmul/MatmulPreload.S)
  target_link_libraries(${name} PRIVATE accel-thunk-common ${CMAKE_DL_LIBS})
  set(versions "${CMAKE_CURRENT_SOURCE_DIR}/${version_script}")
  target_link_options(${name} PRIVATE
    LINKER:-z,defs,-z,now "LINKER:--version-script=${versions}")
  set_target_properties(${name} PROPERTIES
    LINK_DEPENDS "${versions}"
    LIBRARY_OUTPUT_DIRECTORY "${ACCEL_LIB_DIR}${ACCEL_FOREIGN}")
endfunction()

foreach(name accel-preload accel-preload-small)
  accel_add_preloaded(${name} Matmul/preload.map Modules.cpp PreloadHost.cpp PreloadPanel.cpp)
endforeach()
# The folder Small adds the kernels.
target_compile_definitions(accel-preload-small PRIVATE ACCEL_SMALL_GEMM)
accel_add_preloaded(accel-observer Observer/observer.map Observer/Observer.cpp)
target_compile_definitions(accel-observer PRIVATE ACCEL_OBSERVER)

install(TARGETS accel-thunks ARCHIVE DESTINATION lib/accel)
install(TARGETS accel-preload accel-preload-small accel-observer
  LIBRARY DESTINATION lib${ACCEL_FOREIGN})
