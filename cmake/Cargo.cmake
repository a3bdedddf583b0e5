# Has Cargo build the C library and the commands. Corrosion and cargo-c would do that too, but each would have to be
# downloaded or installed first.

find_program(SPIRV_KIT_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" REQUIRED)

set(build_flags --locked --profile "${SPIRV_KIT_PROFILE}" --target-dir "${SPIRV_KIT_TARGET_DIR}" ${SPIRV_KIT_CARGO_FLAGS})
set(built "${SPIRV_KIT_TARGET_DIR}")
if(SPIRV_KIT_RUST_TARGET)
  list(APPEND build_flags --target "${SPIRV_KIT_RUST_TARGET}")
  string(APPEND built "/${SPIRV_KIT_RUST_TARGET}")
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "To cross-compile spirv-kit, set SPIRV_KIT_RUST_TARGET to a target such as aarch64-linux-android.")
endif()
if(SPIRV_KIT_PROFILE STREQUAL "dev")
  string(APPEND built "/debug")
else()
  string(APPEND built "/${SPIRV_KIT_PROFILE}")
endif()

# Cargo knows best what is out of date, so it runs on every build that needs one of its files.
function(spirv_kit_cargo_build target package)
  add_custom_target(${target}
    COMMAND "${SPIRV_KIT_CARGO}" build --package ${package} ${build_flags}
    BYPRODUCTS ${ARGN}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    USES_TERMINAL
    VERBATIM)
endfunction()

set(archive "${built}/${CMAKE_STATIC_LIBRARY_PREFIX}spirv_kit_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(dll "${built}/spirv_kit_c.dll")
if(MSVC)
  set(import_library "${dll}.lib")
else()
  set(import_library "${built}/libspirv_kit_c.dll.a")
endif()
if(WIN32)
  spirv_kit_cargo_build(spirv-kit-library spirv-kit-capi "${archive}" "${dll}" "${import_library}")
else()
  spirv_kit_cargo_build(spirv-kit-library spirv-kit-capi "${archive}")
endif()

include("${PROJECT_SOURCE_DIR}/crates/capi/package/Names.cmake")

add_library(spirv-kit::c STATIC IMPORTED GLOBAL)
set_target_properties(spirv-kit::c PROPERTIES
  IMPORTED_LOCATION "${archive}"
  INTERFACE_LINK_LIBRARIES "${_spirv_kit_system_libraries}")
add_dependencies(spirv-kit::c spirv-kit-library)

file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/crates/cli/src/bin/*.rs")
set(executables "")
foreach(source IN LISTS sources)
  cmake_path(GET source STEM command)
  set(executable "${built}/${command}${CMAKE_EXECUTABLE_SUFFIX}")
  list(APPEND executables "${executable}")
  add_executable(${command} IMPORTED GLOBAL)
  set_target_properties(${command} PROPERTIES IMPORTED_LOCATION "${executable}")
  add_dependencies(${command} spirv-kit-commands)
endforeach()
spirv_kit_cargo_build(spirv-kit-commands spirv-kit-cli ${executables})

# The commands take minutes to build. In another project that waits until something depends on one.
if(PROJECT_IS_TOP_LEVEL AND NOT SPIRV_SKIP_EXECUTABLES)
  set_target_properties(spirv-kit-commands PROPERTIES EXCLUDE_FROM_ALL OFF)
endif()
