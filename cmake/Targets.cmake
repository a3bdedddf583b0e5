# The libraries and variables of SPIRV-Tools and SPIRV-Cross.
#
# All the code is in one archive. Each library is still a real target, and not an alias, since projects set compile
# options on them, install them and merge their files.

set(headers "${PROJECT_SOURCE_DIR}/crates/capi/include")

# What projects expect to find in SPIRV-Tools' source folder. Our own folder of headers would not do: its `shaderc`
# would hide shaderc's headers.
set(tools_folder "${PROJECT_BINARY_DIR}/SPIRV-Tools")
file(GLOB tools_headers CONFIGURE_DEPENDS "${headers}/spirv-tools/*")
foreach(header IN LISTS tools_headers)
  cmake_path(GET header FILENAME name)
  configure_file("${header}" "${tools_folder}/include/spirv-tools/${name}" COPYONLY)
endforeach()
# shaderc reads the version from the third line, which must have a date.
file(CONFIGURE OUTPUT "${tools_folder}/CHANGES" CONTENT
  "spirv-kit, with the interface of this version of SPIRV-Tools\n\nv${_spirv_kit_tools_version} 2026-12-31\n")

set(spirv-tools_SOURCE_DIR "${tools_folder}" CACHE INTERNAL "")
set(spirv-tools_BINARY_DIR "${PROJECT_BINARY_DIR}" CACHE INTERNAL "")
set(SPIRV-Cross_SOURCE_DIR "${headers}/spirv_cross" CACHE INTERNAL "")
set(SPIRV-Cross_BINARY_DIR "${PROJECT_BINARY_DIR}" CACHE INTERNAL "")
set(SPIRV_TOOLS_INCLUDE_DIR "${tools_folder}/include" CACHE INTERNAL "")
set(SPIRV_TOOLS_LIBRARIES SPIRV-Tools-opt SPIRV-Tools-link SPIRV-Tools CACHE INTERNAL "")
foreach(name IN LISTS _spirv_kit_tools_libraries)
  set(${name}_INCLUDE_DIRS "${tools_folder}/include" CACHE INTERNAL "")
  set(${name}_LIBRARIES ${name} CACHE INTERNAL "")
endforeach()

# An archive must have a member.
set(placeholder "${PROJECT_BINARY_DIR}/placeholder.c")
file(CONFIGURE OUTPUT "${placeholder}" CONTENT "typedef int spirv_kit_placeholder;\n")

function(spirv_kit_static_library name include_folder)
  add_library(${name} STATIC "${placeholder}")
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${include_folder}>")
  target_link_libraries(${name} PUBLIC spirv-kit::c)
endfunction()

# It exports only the functions whose names match `pattern`, and the linker drops what those do not need.
function(spirv_kit_shared_library name include_folder pattern)
  if(WIN32)
    add_library(${name} SHARED IMPORTED GLOBAL)
    set_target_properties(${name} PROPERTIES IMPORTED_LOCATION "${dll}" IMPORTED_IMPLIB "${import_library}")
    target_include_directories(${name} INTERFACE "${include_folder}")
    add_dependencies(${name} spirv-kit-library)
    return()
  endif()
  add_library(${name} SHARED "${placeholder}")
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${include_folder}>")
  target_link_libraries(${name} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,spirv-kit::c>")
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  if(APPLE)
    target_link_options(${name} PRIVATE "LINKER:-exported_symbol,_${pattern}" LINKER:-dead_strip)
  else()
    set(script "${PROJECT_BINARY_DIR}/${name}.map")
    file(CONFIGURE OUTPUT "${script}" CONTENT "{ global: ${pattern}; local: *; };\n")
    target_link_options(${name} PRIVATE "LINKER:--version-script=${script}" LINKER:--gc-sections)
  endif()
endfunction()

foreach(name IN LISTS _spirv_kit_tools_libraries)
  spirv_kit_static_library(${name} "${tools_folder}/include")
  target_compile_features(${name} INTERFACE cxx_std_17)
endforeach()
spirv_kit_shared_library(SPIRV-Tools-shared "${tools_folder}/include" "spv[A-Z]*")

foreach(name IN LISTS _spirv_kit_cross_libraries)
  spirv_kit_static_library(${name} "${SPIRV-Cross_SOURCE_DIR}")
  target_compile_definitions(${name} INTERFACE
    $<$<BOOL:${SPIRV_CROSS_EXCEPTIONS_TO_ASSERTIONS}>:SPIRV_CROSS_EXCEPTIONS_TO_ASSERTIONS>
    $<$<BOOL:${SPIRV_CROSS_FORCE_STL_TYPES}>:SPIRV_CROSS_FORCE_STL_TYPES>
    $<$<BOOL:${SPIRV_CROSS_NAMESPACE_OVERRIDE}>:SPIRV_CROSS_NAMESPACE_OVERRIDE=${SPIRV_CROSS_NAMESPACE_OVERRIDE}>)
endforeach()
spirv_kit_shared_library(spirv-cross-c-shared "${SPIRV-Cross_SOURCE_DIR}" "spvc_*")
set_target_properties(spirv-cross-c-shared PROPERTIES SOVERSION 0)
