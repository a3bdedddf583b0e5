// The environments that a module can be for.

#ifndef SPIRV_KIT_SHADERC_ENV_H
#define SPIRV_KIT_SHADERC_ENV_H

typedef enum {
  shaderc_target_env_vulkan,
  shaderc_target_env_opengl,
  shaderc_target_env_opengl_compat,
  shaderc_target_env_webgpu,
  shaderc_target_env_default = shaderc_target_env_vulkan,
} shaderc_target_env;

typedef enum {
  shaderc_env_version_vulkan_1_0 = (1 << 22) | (0 << 12),
  shaderc_env_version_vulkan_1_1 = (1 << 22) | (1 << 12),
  shaderc_env_version_vulkan_1_2 = (1 << 22) | (2 << 12),
  shaderc_env_version_vulkan_1_3 = (1 << 22) | (3 << 12),
  shaderc_env_version_vulkan_1_4 = (1 << 22) | (4 << 12),
  shaderc_env_version_opengl_4_5 = 450,
  shaderc_env_version_webgpu = 451,
} shaderc_env_version;

#endif
