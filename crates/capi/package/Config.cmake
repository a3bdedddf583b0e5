# The CMake package of spirv-kit under each of SPIRV-Tools' names. Every target is the one static library.
get_filename_component(_spirv_kit_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
foreach(_spirv_kit_target SPIRV-Tools SPIRV-Tools-static SPIRV-Tools-opt SPIRV-Tools-link)
  if(NOT TARGET ${_spirv_kit_target})
    add_library(${_spirv_kit_target} INTERFACE IMPORTED)
    set_target_properties(${_spirv_kit_target} PROPERTIES
      INTERFACE_INCLUDE_DIRECTORIES "${_spirv_kit_prefix}/include"
      INTERFACE_LINK_LIBRARIES "${_spirv_kit_prefix}/lib/libspirv_kit_c.a;pthread;m;${CMAKE_DL_LIBS}")
  endif()
endforeach()
unset(_spirv_kit_target)
unset(_spirv_kit_prefix)
