# Without NO_DEFAULT_PATH, CMake may take the files of another release of Clang.
find_package(Clang QUIET CONFIG PATHS "${LLVM_LIBRARY_DIR}/cmake/clang" NO_DEFAULT_PATH)
find_path(ACCEL_CLANG_INCLUDE_DIR clang/Tooling/Tooling.h
          PATHS ${CLANG_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(NOT ACCEL_CLANG_INCLUDE_DIR OR NOT TARGET clang-cpp OR NOT TARGET LLVM)
  message(STATUS "accel-scan is left out: the headers and shared libraries of "
                 "Clang ${LLVM_VERSION_MAJOR} were not found")
  return()
endif()

# libclang-cpp needs the shared libLLVM, and a process can hold only one LLVM.
# So the two files of accel-tools that are needed here are compiled again.
add_executable(accel-scan
  Aliasing.cpp
  Body.cpp
  Calls.cpp
  Commands.cpp
  Fix.cpp
  Flags.cpp
  Match.cpp
  Parse.cpp
  Proof.cpp
  Report.cpp
  Scan.cpp
  Signature.cpp
  SourceText.cpp
  Values.cpp
  Widths.cpp
  ../Support/Diagnostics.cpp
  ../Support/Files.cpp
  ../../tools/accel-scan/main.cpp)
target_include_directories(accel-scan PRIVATE ..)
target_include_directories(accel-scan SYSTEM PRIVATE
  ${LLVM_INCLUDE_DIRS} "${ACCEL_CLANG_INCLUDE_DIR}")
# g++ 12 reports a null 'this' in Clang's LazyOffsetPtr, once it is inlined.
target_compile_options(accel-scan PRIVATE -fno-exceptions -fno-rtti -Wno-nonnull)
target_compile_definitions(accel-scan PRIVATE
  "ACCEL_VERSION=\"${ACCEL_VERSION}\""
  "ACCEL_LLVM_LIBRARY_DIR=\"${LLVM_LIBRARY_DIR}\"")
find_package(Threads REQUIRED)
target_link_libraries(accel-scan PRIVATE clang-cpp LLVM Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(accel-scan PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${ACCEL_BIN_DIR}"
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS accel-scan RUNTIME DESTINATION bin)
