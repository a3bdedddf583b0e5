# Installs through the program in install/, as `cargo xtask install` does.

if(SKIP_SPIRV_TOOLS_INSTALL OR SPIRV_CROSS_SKIP_INSTALL)
  return()
endif()

set(install_flags --profile "${SPIRV_KIT_PROFILE}" --target-dir "${SPIRV_KIT_TARGET_DIR}")
if(SPIRV_KIT_RUST_TARGET)
  list(APPEND install_flags --target "${SPIRV_KIT_RUST_TARGET}")
endif()
if(SPIRV_SKIP_EXECUTABLES)
  list(APPEND install_flags --skip commands)
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  # The project may be shaderc, whose headers have the same names.
  list(APPEND install_flags --skip shaderc-headers)
endif()
list(APPEND install_flags -- ${SPIRV_KIT_CARGO_FLAGS})

install(CODE "
  set(flags [==[${install_flags}]==])
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
  execute_process(
    COMMAND [==[${CMAKE_COMMAND}]==] -E env [==[CC=${CMAKE_C_COMPILER}]==]
      [==[${SPIRV_KIT_CARGO}]==] run --locked --package spirv-kit-install --target-dir [==[${SPIRV_KIT_TARGET_DIR}]==]
      -- --prefix \"\$ENV{DESTDIR}\${prefix}\" \${flags}
    WORKING_DIRECTORY [==[${PROJECT_SOURCE_DIR}]==]
    COMMAND_ERROR_IS_FATAL ANY)")

# A project can export a target of its own only if those that it links are exported too. These rules say that they are,
# and never run: the installed packages define targets of the same names.
set(exported ${_spirv_kit_tools_libraries} ${_spirv_kit_cross_libraries})
if(NOT WIN32)
  list(APPEND exported SPIRV-Tools-shared spirv-cross-c-shared)
endif()
install(TARGETS ${exported} EXPORT spirv-kit-unused DESTINATION unused COMPONENT spirv-kit-unused EXCLUDE_FROM_ALL)
install(EXPORT spirv-kit-unused DESTINATION unused COMPONENT spirv-kit-unused EXCLUDE_FROM_ALL)
