# accel_offload(TARGET [--accel-OPTION...])
#
# Links one executable or shared library through accel, and leaves the rest of
# the project and its compilers alone.

get_filename_component(wrapper "${CMAKE_CURRENT_LIST_DIR}/../../../bin/accelcc" ABSOLUTE)
set_property(GLOBAL PROPERTY ACCEL_WRAPPER "${wrapper}")
unset(wrapper)

function(accel_offload target)
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
    message(FATAL_ERROR "accel_offload: '${target}' is not linked; name the "
                        "executable or shared library that contains it")
  endif()

  # A launcher goes before the whole link command, so the compiler that CMake
  # chose becomes the first argument of the real one, env. Unlike the newer
  # <LANG>_LINKER_LAUNCHER, this property also serves Fortran.
  get_property(wrapper GLOBAL PROPERTY ACCEL_WRAPPER)
  set(launcher "")
  foreach(word IN ITEMS "${wrapper}" --accel-compiler=/usr/bin/env ${ARGN})
    string(REPLACE "'" "'\\''" word "${word}")
    string(REPLACE "$" "$$" word "${word}")
    string(APPEND launcher " '${word}'")
  endforeach()
  get_target_property(before ${target} RULE_LAUNCH_LINK)
  if(NOT before)
    set(before "")
  endif()
  string(STRIP "${before}${launcher}" launcher)
  set_target_properties(${target} PROPERTIES RULE_LAUNCH_LINK "${launcher}")
endfunction()
