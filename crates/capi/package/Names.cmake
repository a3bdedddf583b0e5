# What the build tree and the installed packages both have to know.

set(_spirv_kit_tools_version 2026.4)
set(_spirv_kit_tools_libraries
  SPIRV-Tools SPIRV-Tools-static SPIRV-Tools-opt SPIRV-Tools-link SPIRV-Tools-reduce SPIRV-Tools-fuzz)
set(_spirv_kit_cross_libraries
  spirv-cross-core spirv-cross-glsl spirv-cross-hlsl spirv-cross-msl spirv-cross-reflect spirv-cross-util spirv-cross-cpp
  spirv-cross-c)

# What Rust's standard library needs.
if(WIN32)
  set(_spirv_kit_system_libraries kernel32 ntdll userenv ws2_32 dbghelp advapi32)
elseif(APPLE)
  set(_spirv_kit_system_libraries "")
elseif(ANDROID)
  set(_spirv_kit_system_libraries m dl log)
else()
  set(_spirv_kit_system_libraries pthread m ${CMAKE_DL_LIBS})
endif()
