# The CMake package of spirv-kit, under each name that SPIRV-Tools or SPIRV-Cross has for one. Any of them defines all
# the targets, since all are one library.
get_filename_component(_spirv_kit_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
include("${_spirv_kit_prefix}/lib/cmake/spirv-kit/Names.cmake")

function(_spirv_kit_import name kind file include_folder)
  if(NOT TARGET ${name})
    add_library(${name} ${kind} IMPORTED)
    set_target_properties(${name} PROPERTIES
      IMPORTED_LOCATION "${_spirv_kit_prefix}/${file}"
      INTERFACE_INCLUDE_DIRECTORIES "${_spirv_kit_prefix}/${include_folder}"
      ${ARGN})
    if(kind STREQUAL "STATIC")
      set_target_properties(${name} PROPERTIES INTERFACE_LINK_LIBRARIES "${_spirv_kit_system_libraries}")
    endif()
  endif()
endfunction()

function(_spirv_kit_import_all)
  set(archive "lib/${CMAKE_STATIC_LIBRARY_PREFIX}spirv_kit_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
  foreach(name IN LISTS _spirv_kit_tools_libraries)
    _spirv_kit_import(${name} STATIC "${archive}" include)
  endforeach()
  foreach(name IN LISTS _spirv_kit_cross_libraries)
    _spirv_kit_import(${name} STATIC "${archive}" include/spirv_cross)
  endforeach()

  if(WIN32)
    file(GLOB import_library "${_spirv_kit_prefix}/lib/*spirv_kit_c.dll.*")
    _spirv_kit_import(SPIRV-Tools-shared SHARED bin/spirv_kit_c.dll include IMPORTED_IMPLIB "${import_library}")
    _spirv_kit_import(spirv-cross-c-shared SHARED bin/spirv_kit_c.dll include/spirv_cross IMPORTED_IMPLIB "${import_library}")
  elseif(APPLE)
    _spirv_kit_import(SPIRV-Tools-shared SHARED lib/libSPIRV-Tools-shared.dylib include)
    _spirv_kit_import(spirv-cross-c-shared SHARED lib/libspirv-cross-c-shared.0.dylib include/spirv_cross)
  else()
    _spirv_kit_import(SPIRV-Tools-shared SHARED lib/libSPIRV-Tools-shared.so include
      IMPORTED_SONAME libSPIRV-Tools-shared.so)
    _spirv_kit_import(spirv-cross-c-shared SHARED lib/libspirv-cross-c-shared.so.0 include/spirv_cross
      IMPORTED_SONAME libspirv-cross-c-shared.so.0)
  endif()
endfunction()

function(_spirv_kit_import_commands)
  foreach(command IN ITEMS @COMMANDS@)
    if(NOT TARGET ${command})
      add_executable(${command} IMPORTED)
      set_target_properties(${command} PROPERTIES
        IMPORTED_LOCATION "${_spirv_kit_prefix}/bin/${command}${CMAKE_EXECUTABLE_SUFFIX}")
    endif()
  endforeach()
endfunction()

_spirv_kit_import_all()
if(CMAKE_FIND_PACKAGE_NAME STREQUAL "SPIRV-Tools-tools")
  _spirv_kit_import_commands()
elseif(CMAKE_FIND_PACKAGE_NAME MATCHES "^SPIRV-Tools")
  set(${CMAKE_FIND_PACKAGE_NAME}_LIBRARIES ${CMAKE_FIND_PACKAGE_NAME})
  set(${CMAKE_FIND_PACKAGE_NAME}_INCLUDE_DIRS "${_spirv_kit_prefix}/include")
endif()
unset(_spirv_kit_prefix)
