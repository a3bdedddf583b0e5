# Builds spirv-kit with Cargo, and offers it under the targets and variables of SPIRV-Tools and SPIRV-Cross.
# It is for add_subdirectory and FetchContent, and installs as `cargo xtask install` does. See docs/c-interface.md.
cmake_minimum_required(VERSION 3.24)

# A project may add this folder twice, once in the place of each of the two.
if(TARGET spirv-kit-library)
  return()
endif()

project(spirv-kit LANGUAGES C)

set(SPIRV_KIT_PROFILE release CACHE STRING "The Cargo profile to build")
set(SPIRV_KIT_RUST_TARGET "" CACHE STRING "The Rust target to build for, when cross-compiling")
set(SPIRV_KIT_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
set(SPIRV_KIT_CARGO_FLAGS "" CACHE STRING "More flags for `cargo build`, such as --offline")

include("${PROJECT_SOURCE_DIR}/cmake/Cargo.cmake")
include("${PROJECT_SOURCE_DIR}/cmake/Targets.cmake")
include("${PROJECT_SOURCE_DIR}/cmake/Install.cmake")
