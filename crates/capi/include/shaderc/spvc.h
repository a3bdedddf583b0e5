// The cross-compiler of spirv-kit in C: initialize a context with a module, reflect on it and change it, then compile.
//
// A call that fails leaves its outputs as they were, and adds to the context's messages. A null context is a
// missing_context_error, a null output an invalid_out_param, a context without a module an
// uninitialized_compiler_error, and a value that its enum lacks an internal_error, or among the options a
// configuration_error. Separate objects can be used from separate threads.

#ifndef SPIRV_KIT_SHADERC_SPVC_H
#define SPIRV_KIT_SHADERC_SPVC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "env.h"
#include "status.h"
#include "visibility.h"

#ifdef __cplusplus
extern "C" {
#endif

// The decorations that can be read and changed.
typedef enum {
  shaderc_spvc_decoration_specid,
  shaderc_spvc_decoration_block,
  shaderc_spvc_decoration_rowmajor,
  shaderc_spvc_decoration_colmajor,
  shaderc_spvc_decoration_arraystride,
  shaderc_spvc_decoration_matrixstride,
  shaderc_spvc_decoration_builtin,
  shaderc_spvc_decoration_noperspective,
  shaderc_spvc_decoration_flat,
  shaderc_spvc_decoration_centroid,
  shaderc_spvc_decoration_restrict,
  shaderc_spvc_decoration_aliased,
  shaderc_spvc_decoration_nonwritable,
  shaderc_spvc_decoration_nonreadable,
  shaderc_spvc_decoration_uniform,
  shaderc_spvc_decoration_location,
  shaderc_spvc_decoration_component,
  shaderc_spvc_decoration_index,
  shaderc_spvc_decoration_binding,
  shaderc_spvc_decoration_descriptorset,
  shaderc_spvc_decoration_offset,
  shaderc_spvc_decoration_nocontraction,
} shaderc_spvc_decoration;

#define SHADERC_SPVC_DECORATION_BINDING shaderc_spvc_decoration_binding

// The systems that have Metal.
typedef enum {
  shaderc_spvc_msl_platform_ios,
  shaderc_spvc_msl_platform_macos,
} shaderc_spvc_msl_platform;

// What became of a call.
typedef enum {
  shaderc_spvc_status_success,
  shaderc_spvc_status_compilation_error,
  shaderc_spvc_status_internal_error,
  shaderc_spvc_status_validation_error,
  shaderc_spvc_status_transformation_error,
  shaderc_spvc_status_configuration_error,
  shaderc_spvc_status_uninitialized_compiler_error,
  shaderc_spvc_status_missing_context_error,
  shaderc_spvc_status_invalid_out_param,
} shaderc_spvc_status;

// The stages that have a name here.
typedef enum {
  shaderc_spvc_execution_model_vertex,
  shaderc_spvc_execution_model_fragment,
  shaderc_spvc_execution_model_glcompute,
  shaderc_spvc_execution_model_invalid,
} shaderc_spvc_execution_model;

// How a resource is bound.
typedef enum {
  shaderc_spvc_binding_type_uniform_buffer = 0x00000000,
  shaderc_spvc_binding_type_storage_buffer = 0x00000001,
  shaderc_spvc_binding_type_readonly_storage_buffer = 0x00000002,
  shaderc_spvc_binding_type_sampler = 0x00000003,
  shaderc_spvc_binding_type_sampled_texture = 0x00000004,
  shaderc_spvc_binding_type_storage_texture = 0x00000005,
} shaderc_spvc_binding_type;

// The shape of a texture.
typedef enum {
  shaderc_spvc_texture_view_dimension_undefined = 0x00000000,
  shaderc_spvc_texture_view_dimension_e1D = 0x00000001,
  shaderc_spvc_texture_view_dimension_e2D = 0x00000002,
  shaderc_spvc_texture_view_dimension_e2D_array = 0x00000003,
  shaderc_spvc_texture_view_dimension_cube = 0x00000004,
  shaderc_spvc_texture_view_dimension_cube_array = 0x00000005,
  shaderc_spvc_texture_view_dimension_e3D = 0x00000006,
} shaderc_spvc_texture_view_dimension;

// The type of a component. Those that are not 32 bits wide are "other".
typedef enum {
  shaderc_spvc_texture_format_type_float,
  shaderc_spvc_texture_format_type_sint,
  shaderc_spvc_texture_format_type_uint,
  shaderc_spvc_texture_format_type_other,
} shaderc_spvc_texture_format_type;

// The kinds of resource that can be listed.
typedef enum {
  shaderc_spvc_shader_resource_uniform_buffers,
  shaderc_spvc_shader_resource_separate_images,
  shaderc_spvc_shader_resource_separate_samplers,
  shaderc_spvc_shader_resource_storage_buffers,
} shaderc_spvc_shader_resource;

// A variable that stands for an image and a sampler.
typedef struct {
  uint32_t combined_id;
  uint32_t image_id;
  uint32_t sampler_id;
} shaderc_spvc_combined_image_sampler;

// Metal's indices for the resource at a set and binding.
typedef struct {
  shaderc_spvc_execution_model stage;
  uint32_t desc_set;
  uint32_t binding;
  uint32_t msl_buffer;
  uint32_t msl_texture;
  uint32_t msl_sampler;
} shaderc_spvc_msl_resource_binding;

// `constant` is the id of the WorkgroupSize built-in, whose values override LocalSize, or 0.
typedef struct {
  uint32_t x;
  uint32_t y;
  uint32_t z;
  uint32_t constant;
} shaderc_spvc_workgroup_size;

// A resource. The last three fields are filled for sampled textures, and are otherwise undefined, float and false.
typedef struct {
  uint32_t set;
  uint32_t binding;
  uint32_t id;
  uint32_t base_type_id;
  shaderc_spvc_binding_type binding_type;
  shaderc_spvc_texture_view_dimension texture_dimension;
  shaderc_spvc_texture_format_type texture_component_type;
  bool multisampled;
} shaderc_spvc_binding_info;

// An input or output of the entry point.
typedef struct {
  uint32_t id;
  bool has_location;
  uint32_t location;
} shaderc_spvc_resource_location_info;

// An output of the entry point.
typedef struct {
  uint32_t location;
  shaderc_spvc_texture_format_type type;
} shaderc_spvc_resource_type_info;

typedef struct shaderc_spvc_context* shaderc_spvc_context_t;
typedef struct shaderc_spvc_compile_options* shaderc_spvc_compile_options_t;
typedef struct shaderc_spvc_compilation_result* shaderc_spvc_compilation_result_t;

// Contexts.

SHADERC_EXPORT shaderc_spvc_context_t shaderc_spvc_context_create(void);
SHADERC_EXPORT void shaderc_spvc_context_destroy(shaderc_spvc_context_t context);
// A line for each failure so far. The text lives until the next call on the context.
SHADERC_EXPORT const char* shaderc_spvc_context_get_messages(const shaderc_spvc_context_t context);
// Gives null, since there is no object of SPIRV-Cross here.
SHADERC_EXPORT void* shaderc_spvc_context_get_compiler(const shaderc_spvc_context_t context);
// Has no effect, since there is one parser.
SHADERC_EXPORT void shaderc_spvc_context_set_use_spvc_parser(shaderc_spvc_context_t context, bool b);

// Options. A switch is off unless its comment says otherwise.

SHADERC_EXPORT shaderc_spvc_compile_options_t shaderc_spvc_compile_options_create(void);
SHADERC_EXPORT void shaderc_spvc_compile_options_destroy(shaderc_spvc_compile_options_t options);
// A copy, or for null the defaults.
SHADERC_EXPORT shaderc_spvc_compile_options_t shaderc_spvc_compile_options_clone(
    const shaderc_spvc_compile_options_t options);
// By default the module's first is taken.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_entry_point(
    shaderc_spvc_compile_options_t options, const char* entry_point);
// Leaves out the resources, inputs and outputs that the entry point does not use.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_remove_unused_variables(
    shaderc_spvc_compile_options_t options, bool b);
// Clamps every index into an array, a matrix or a vector.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_robust_buffer_access_pass(
    shaderc_spvc_compile_options_t options, bool b);
// Writes a #line for each OpLine.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_emit_line_directives(
    shaderc_spvc_compile_options_t options, bool b);
// Both are Vulkan 1.0 by default. If they differ, one must be Vulkan 1.1 and the other WebGPU.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_source_env(
    shaderc_spvc_compile_options_t options, shaderc_target_env env, shaderc_env_version version);
SHADERC_EXPORT void shaderc_spvc_compile_options_set_target_env(
    shaderc_spvc_compile_options_t options, shaderc_target_env env, shaderc_env_version version);
// Maps depth from [0, w] to [-w, w] for GLSL, and the other way for HLSL and MSL.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_fixup_clipspace(shaderc_spvc_compile_options_t options, bool b);
// Negates the Y of the position.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_flip_vert_y(shaderc_spvc_compile_options_t options, bool b);
// On by default.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_validate(shaderc_spvc_compile_options_t options, bool b);
// A light clean-up that keeps functions, names, resources and ids. On by default.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_optimize(shaderc_spvc_compile_options_t options, bool b);
// Sets all options from four bytes of any value, and gives 4, or 0 if there are fewer.
SHADERC_EXPORT size_t shaderc_spvc_compile_options_set_for_fuzzing(
    shaderc_spvc_compile_options_t options, const uint8_t* data, size_t size);

// By default both come from OpSource, else they are desktop 450. A version alone means desktop.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_glsl_language_version(
    shaderc_spvc_compile_options_t options, uint32_t version);
SHADERC_EXPORT void shaderc_spvc_compile_options_set_es(shaderc_spvc_compile_options_t options, bool b);
// Writes Vulkan GLSL.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_vulkan_semantics(shaderc_spvc_compile_options_t options, bool b);
// Declares gl_PerVertex.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_separate_shader_objects(
    shaderc_spvc_compile_options_t options, bool b);
// Makes each uniform buffer an array of vectors.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_flatten_ubo(shaderc_spvc_compile_options_t options, bool b);
// Gives arrays of arrays one dimension.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_flatten_multidimensional_arrays(
    shaderc_spvc_compile_options_t options, bool b);
// Makes the push constants a uniform buffer.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_glsl_emit_push_constant_as_ubo(
    shaderc_spvc_compile_options_t options, bool b);

// 30 by default, for model 3.0.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_hlsl_shader_model(
    shaderc_spvc_compile_options_t options, uint32_t model);
// Accept PointSize and PointCoord, which Direct3D lacks.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_hlsl_point_size_compat(
    shaderc_spvc_compile_options_t options, bool b);
SHADERC_EXPORT void shaderc_spvc_compile_options_set_hlsl_point_coord_compat(
    shaderc_spvc_compile_options_t options, bool b);

// 10200 by default, for 1.2.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_msl_language_version(
    shaderc_spvc_compile_options_t options, uint32_t version);
// macOS by default.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_msl_platform(
    shaderc_spvc_compile_options_t options, shaderc_spvc_msl_platform platform);
// Swizzles each sample as a buffer of the host's says.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_msl_swizzle_texture_samples(
    shaderc_spvc_compile_options_t options, bool b);
// Gives each colour output four components.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_msl_pad_fragment_output(
    shaderc_spvc_compile_options_t options, bool b);
// Makes a vertex function write its outputs to a buffer.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_msl_capture(shaderc_spvc_compile_options_t options, bool b);
// Puts the origin of the tessellation domain at the lower left.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_msl_domain_lower_left(
    shaderc_spvc_compile_options_t options, bool b);
// Makes each descriptor set, but for the discrete ones, one argument buffer.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_msl_argument_buffers(
    shaderc_spvc_compile_options_t options, bool b);
SHADERC_EXPORT void shaderc_spvc_compile_options_set_msl_discrete_descriptor_sets(
    shaderc_spvc_compile_options_t options, const uint32_t* descriptors, size_t num_descriptors);
// Whether the point size is an output. On by default.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_msl_enable_point_size_builtin(
    shaderc_spvc_compile_options_t options, bool b);
// The index of the buffer of buffer sizes; 25 by default.
SHADERC_EXPORT void shaderc_spvc_compile_options_set_msl_buffer_size_buffer_index(
    shaderc_spvc_compile_options_t options, uint32_t index);

// Initializing. It validates and transforms a module of `source_len` words. The module before goes, even if this fails.
// A pair of environments without a transform is a transformation_error, and an unknown entry point a compilation_error.

SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_initialize_for_glsl(
    const shaderc_spvc_context_t context, const uint32_t* source, size_t source_len,
    shaderc_spvc_compile_options_t options);
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_initialize_for_hlsl(
    const shaderc_spvc_context_t context, const uint32_t* source, size_t source_len,
    shaderc_spvc_compile_options_t options);
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_initialize_for_msl(
    const shaderc_spvc_context_t context, const uint32_t* source, size_t source_len,
    shaderc_spvc_compile_options_t options);
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_initialize_for_vulkan(
    const shaderc_spvc_context_t context, const uint32_t* source, size_t source_len,
    shaderc_spvc_compile_options_t options);

// Reflection. A function with a list and a count fills the list unless that is null, and the caller gives it room.

// An absent decoration is a compilation_error.
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_get_decoration(
    const shaderc_spvc_context_t context, uint32_t id, shaderc_spvc_decoration decoration, uint32_t* value);
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_get_workgroup_size(
    const shaderc_spvc_context_t context, const char* function_name, shaderc_spvc_execution_model execution_model,
    shaderc_spvc_workgroup_size* workgroup_size);
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_get_push_constant_buffer_count(
    const shaderc_spvc_context_t context, size_t* count);
// A stage without a name here is an internal_error.
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_get_execution_model(
    const shaderc_spvc_context_t context, shaderc_spvc_execution_model* execution_model);
// Every declared resource of the kind. `binding_type` is echoed, but a NonWritable storage buffer becomes read-only. A
// resource without a set or a binding is an internal_error.
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_get_binding_info(
    const shaderc_spvc_context_t context, shaderc_spvc_shader_resource resource,
    shaderc_spvc_binding_type binding_type, shaderc_spvc_binding_info* bindings, size_t* binding_count);
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_get_input_stage_location_info(
    const shaderc_spvc_context_t context, shaderc_spvc_resource_location_info* locations, size_t* location_count);
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_get_output_stage_location_info(
    const shaderc_spvc_context_t context, shaderc_spvc_resource_location_info* locations, size_t* location_count);
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_get_output_stage_type_info(
    const shaderc_spvc_context_t context, shaderc_spvc_resource_type_info* types, size_t* type_count);
SHADERC_EXPORT void shaderc_spvc_get_combined_image_samplers(
    const shaderc_spvc_context_t context, shaderc_spvc_combined_image_sampler* samplers, size_t* num_samplers);
// For any target but MSL this is a configuration_error.
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_needs_buffer_size_buffer(const shaderc_spvc_context_t context, bool* b);

// Changes before compiling. Those without a status leave a message if they fail.

SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_set_decoration(
    const shaderc_spvc_context_t context, uint32_t id, shaderc_spvc_decoration decoration, uint32_t argument);
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_unset_decoration(
    const shaderc_spvc_context_t context, uint32_t id, shaderc_spvc_decoration decoration);
SHADERC_EXPORT void shaderc_spvc_set_name(const shaderc_spvc_context_t context, uint32_t id, const char* name);
// Makes a variable for each image and sampler that the entry point uses together.
SHADERC_EXPORT void shaderc_spvc_build_combined_image_samplers(const shaderc_spvc_context_t context);
// For any target but MSL this is a configuration_error.
SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_add_msl_resource_binding(
    const shaderc_spvc_context_t context, const shaderc_spvc_msl_resource_binding binding);

// Compiling. To do so before initializing is a configuration_error.

SHADERC_EXPORT shaderc_spvc_status shaderc_spvc_compile_shader(
    const shaderc_spvc_context_t context, shaderc_spvc_compilation_result_t result);
SHADERC_EXPORT shaderc_spvc_compilation_result_t shaderc_spvc_result_create(void);
SHADERC_EXPORT void shaderc_spvc_result_destroy(shaderc_spvc_compilation_result_t result);
// Empty for Vulkan.
SHADERC_EXPORT const char* shaderc_spvc_result_get_string_output(const shaderc_spvc_compilation_result_t result);
// Null and 0 for any target but Vulkan. The length counts words.
SHADERC_EXPORT const uint32_t* shaderc_spvc_result_get_binary_output(const shaderc_spvc_compilation_result_t result);
SHADERC_EXPORT uint32_t shaderc_spvc_result_get_binary_length(const shaderc_spvc_compilation_result_t result);

#ifdef __cplusplus
}
#endif

#endif
