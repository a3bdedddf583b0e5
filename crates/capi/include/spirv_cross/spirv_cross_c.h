/* The C interface of SPIRV-Cross, by spirv-kit. It is compatible with version 0.68 in source and in binary, and is C89.
 *
 * A context owns all that is made from it: every handle, array and string lives until spvc_context_destroy or
 * spvc_context_release_allocations. A compiler, with its handles, is used by one thread at a time.
 *
 * A call that fails stores a message in the context and passes it to the error callback. It leaves its outputs as they
 * were. If it has no status to give, it gives zero, false or the empty string, or null for a handle. A null pointer or a
 * value outside its enum is SPVC_ERROR_INVALID_ARGUMENT.
 */

#ifndef SPIRV_CROSS_C_API_H
#define SPIRV_CROSS_C_API_H

#include <stddef.h>

#include "spirv.h"
#include "spirv_cross_c_options.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPVC_C_API_VERSION_MAJOR 0
#define SPVC_C_API_VERSION_MINOR 68
#define SPVC_C_API_VERSION_PATCH 0

/* A client may define this, for example to import from a DLL. */
#ifndef SPVC_PUBLIC_API
#define SPVC_PUBLIC_API
#endif

typedef unsigned char spvc_bool;
#define SPVC_TRUE ((spvc_bool)1)
#define SPVC_FALSE ((spvc_bool)0)

typedef struct spvc_context_s *spvc_context;
typedef struct spvc_parsed_ir_s *spvc_parsed_ir;
typedef struct spvc_compiler_s *spvc_compiler;
typedef struct spvc_compiler_options_s *spvc_compiler_options;
typedef struct spvc_resources_s *spvc_resources;
typedef struct spvc_constant_s *spvc_constant;
typedef const struct spvc_type_s *spvc_type;
typedef const struct spvc_set_s *spvc_set;

/* Result ids of the module. */
typedef SpvId spvc_type_id;
typedef SpvId spvc_variable_id;
typedef SpvId spvc_constant_id;

/* INVALID_SPIRV comes from parsing, and UNSUPPORTED_SPIRV from translating. OUT_OF_MEMORY is never given: as in any
 * Rust program, an allocation that fails ends the process. */
typedef enum spvc_result {
  SPVC_SUCCESS = 0,
  SPVC_ERROR_INVALID_SPIRV = -1,
  SPVC_ERROR_UNSUPPORTED_SPIRV = -2,
  SPVC_ERROR_OUT_OF_MEMORY = -3,
  SPVC_ERROR_INVALID_ARGUMENT = -4,
  SPVC_ERROR_INT_MAX = 0x7fffffff
} spvc_result;

/* The version of this interface that the library has. */
SPVC_PUBLIC_API void spvc_get_version(unsigned *major, unsigned *minor, unsigned *patch);

/* The name and version of spirv-kit. */
SPVC_PUBLIC_API const char *spvc_get_commit_revision_and_timestamp(void);

/* ---- Contexts ---- */

SPVC_PUBLIC_API spvc_result spvc_context_create(spvc_context *context);
SPVC_PUBLIC_API void spvc_context_destroy(spvc_context context);

/* Frees all that was made from the context. The context and its callback stay. */
SPVC_PUBLIC_API void spvc_context_release_allocations(spvc_context context);

/* The empty string before the first failure. It lives until the next one. */
SPVC_PUBLIC_API const char *spvc_context_get_last_error_string(spvc_context context);
typedef void (*spvc_error_callback)(void *userdata, const char *error);

/* The callback runs just before the failed call returns. It must return too, and must not use the compiler that
 * failed. */
SPVC_PUBLIC_API void spvc_context_set_error_callback(spvc_context context, spvc_error_callback cb, void *userdata);

/* Copies a module in either byte order. It must fit the grammar, and is not validated. */
SPVC_PUBLIC_API spvc_result spvc_context_parse_spirv(
    spvc_context context, const SpvId *spirv, size_t word_count, spvc_parsed_ir *parsed_ir);

/* ---- Compilers ---- */

/* Compilers share the parsed module and edit their own copy, so the two modes cost the same. */
typedef enum spvc_capture_mode {
  SPVC_CAPTURE_MODE_COPY = 0,
  SPVC_CAPTURE_MODE_TAKE_OWNERSHIP = 1,
  SPVC_CAPTURE_MODE_INT_MAX = 0x7fffffff
} spvc_capture_mode;

/* NONE only reflects, and so does CPP: nothing writes C++. JSON compiles to a description of the module. */
typedef enum spvc_backend {
  SPVC_BACKEND_NONE = 0,
  SPVC_BACKEND_GLSL = 1,
  SPVC_BACKEND_HLSL = 2,
  SPVC_BACKEND_MSL = 3,
  SPVC_BACKEND_CPP = 4,
  SPVC_BACKEND_JSON = 5,
  SPVC_BACKEND_INT_MAX = 0x7fffffff
} spvc_backend;

/* Only spirv-kit has this backend. It takes the common options, and spirv_cross_kit.h sets its own by name. */
#define SPVC_BACKEND_WGSL ((spvc_backend)1000)

/* The compiler starts with the module's first entry point. */
SPVC_PUBLIC_API spvc_result spvc_context_create_compiler(
    spvc_context context, spvc_backend backend, spvc_parsed_ir parsed_ir, spvc_capture_mode mode,
    spvc_compiler *compiler);

/* One more than the greatest id. */
SPVC_PUBLIC_API unsigned spvc_compiler_get_current_id_bound(spvc_compiler compiler);

/* Options start as those that the compiler has, and take effect when they are installed. One for another language is
 * refused. A value that an option cannot have makes compiling fail. */
SPVC_PUBLIC_API spvc_result spvc_compiler_create_compiler_options(
    spvc_compiler compiler, spvc_compiler_options *options);
SPVC_PUBLIC_API spvc_result spvc_compiler_options_set_bool(
    spvc_compiler_options options, spvc_compiler_option option, spvc_bool value);
SPVC_PUBLIC_API spvc_result spvc_compiler_options_set_uint(
    spvc_compiler_options options, spvc_compiler_option option, unsigned value);
SPVC_PUBLIC_API spvc_result spvc_compiler_install_compiler_options(
    spvc_compiler compiler, spvc_compiler_options options);

/* Translates the current entry point. Edits and more compiling may follow. */
SPVC_PUBLIC_API spvc_result spvc_compiler_compile(spvc_compiler compiler, const char **source);

/* Adds a line to the top of the text, after its directives. */
SPVC_PUBLIC_API spvc_result spvc_compiler_add_header_line(spvc_compiler compiler, const char *line);

/* The extensions of GLSL that the text asks for. Before compiling, they are those that the caller has required. Past
 * the last there is null. */
SPVC_PUBLIC_API spvc_result spvc_compiler_require_extension(spvc_compiler compiler, const char *ext);
SPVC_PUBLIC_API size_t spvc_compiler_get_num_required_extensions(spvc_compiler compiler);
SPVC_PUBLIC_API const char *spvc_compiler_get_required_extension(spvc_compiler compiler, size_t index);

/* Makes one uniform buffer, or the push constants, an array of vectors in GLSL and HLSL. */
SPVC_PUBLIC_API spvc_result spvc_compiler_flatten_buffer_block(spvc_compiler compiler, spvc_variable_id id);

/* Whether an image or a sampler is declared for depths, or the entry point compares with it. */
SPVC_PUBLIC_API spvc_bool spvc_compiler_variable_is_depth_or_compare(spvc_compiler compiler, spvc_variable_id id);

/* Keeps an output within its stage, in MSL. */
SPVC_PUBLIC_API spvc_result spvc_compiler_mask_stage_output_by_location(
    spvc_compiler compiler, unsigned location, unsigned component);
SPVC_PUBLIC_API spvc_result spvc_compiler_mask_stage_output_by_builtin(spvc_compiler compiler, SpvBuiltIn builtin);

/* ---- Entry points ---- */

typedef struct spvc_entry_point {
  SpvExecutionModel execution_model;
  const char *name;
} spvc_entry_point;

/* In the module's order. */
SPVC_PUBLIC_API spvc_result spvc_compiler_get_entry_points(
    spvc_compiler compiler, const spvc_entry_point **entry_points, size_t *num_entry_points);

/* Chooses the entry point that all other calls are about. */
SPVC_PUBLIC_API spvc_result spvc_compiler_set_entry_point(
    spvc_compiler compiler, const char *name, SpvExecutionModel model);
SPVC_PUBLIC_API SpvExecutionModel spvc_compiler_get_execution_model(spvc_compiler compiler);

SPVC_PUBLIC_API spvc_result spvc_compiler_rename_entry_point(
    spvc_compiler compiler, const char *old_name, const char *new_name, SpvExecutionModel model);

/* After compiling, what the text calls the entry point: usually `main`, and in MSL `main0` for that. */
SPVC_PUBLIC_API const char *spvc_compiler_get_cleansed_entry_point_name(
    spvc_compiler compiler, const char *name, SpvExecutionModel model);

/* A mode takes as many of the arguments as it has operands. LocalSize leaves the sides that are specialization
 * constants alone. */
SPVC_PUBLIC_API void spvc_compiler_set_execution_mode(spvc_compiler compiler, SpvExecutionMode mode);
SPVC_PUBLIC_API void spvc_compiler_set_execution_mode_with_arguments(
    spvc_compiler compiler, SpvExecutionMode mode, unsigned arg0, unsigned arg1, unsigned arg2);
SPVC_PUBLIC_API void spvc_compiler_unset_execution_mode(spvc_compiler compiler, SpvExecutionMode mode);

/* In the order of their numbers. */
SPVC_PUBLIC_API spvc_result spvc_compiler_get_execution_modes(
    spvc_compiler compiler, const SpvExecutionMode **modes, size_t *num_modes);

/* An operand of LocalSize, LocalSizeId, Invocations, OutputVertices or OutputPrimitivesEXT, and otherwise zero.
 * LocalSize
 * gives the size in effect, also if a constant states that. */
SPVC_PUBLIC_API unsigned spvc_compiler_get_execution_mode_argument(spvc_compiler compiler, SpvExecutionMode mode);
SPVC_PUBLIC_API unsigned spvc_compiler_get_execution_mode_argument_by_index(
    spvc_compiler compiler, SpvExecutionMode mode, unsigned index);

/* Whether the entry point reads or writes a built-in input or output. The answer is right without the update too. */
SPVC_PUBLIC_API void spvc_compiler_update_active_builtins(spvc_compiler compiler);
SPVC_PUBLIC_API spvc_bool spvc_compiler_has_active_builtin(
    spvc_compiler compiler, SpvBuiltIn builtin, SpvStorageClass storage);

SPVC_PUBLIC_API spvc_result spvc_compiler_get_declared_capabilities(
    spvc_compiler compiler, const SpvCapability **capabilities, size_t *num_capabilities);
SPVC_PUBLIC_API spvc_result spvc_compiler_get_declared_extensions(
    spvc_compiler compiler, const char ***extensions, size_t *num_extensions);

/* ---- Resources ---- */

/* `type_id` is the variable's pointer type, and `base_type_id` that without the pointer and arrays. A block is
 * listed under the name of its type. */
typedef struct spvc_reflected_resource {
  spvc_variable_id id;
  spvc_type_id base_type_id;
  spvc_type_id type_id;
  const char *name;
} spvc_reflected_resource;

/* `value_type_id` is the built-in's own type, and `resource` the variable or block that has it. */
typedef struct spvc_reflected_builtin_resource {
  SpvBuiltIn builtin;
  spvc_type_id value_type_id;
  spvc_reflected_resource resource;
} spvc_reflected_builtin_resource;

/* RAY_QUERY has no list. */
typedef enum spvc_resource_type {
  SPVC_RESOURCE_TYPE_UNKNOWN = 0,
  SPVC_RESOURCE_TYPE_UNIFORM_BUFFER = 1,
  SPVC_RESOURCE_TYPE_STORAGE_BUFFER = 2,
  SPVC_RESOURCE_TYPE_STAGE_INPUT = 3,
  SPVC_RESOURCE_TYPE_STAGE_OUTPUT = 4,
  SPVC_RESOURCE_TYPE_SUBPASS_INPUT = 5,
  SPVC_RESOURCE_TYPE_STORAGE_IMAGE = 6,
  SPVC_RESOURCE_TYPE_SAMPLED_IMAGE = 7,
  SPVC_RESOURCE_TYPE_ATOMIC_COUNTER = 8,
  SPVC_RESOURCE_TYPE_PUSH_CONSTANT = 9,
  SPVC_RESOURCE_TYPE_SEPARATE_IMAGE = 10,
  SPVC_RESOURCE_TYPE_SEPARATE_SAMPLERS = 11,
  SPVC_RESOURCE_TYPE_ACCELERATION_STRUCTURE = 12,
  SPVC_RESOURCE_TYPE_RAY_QUERY = 13,
  SPVC_RESOURCE_TYPE_SHADER_RECORD_BUFFER = 14,
  SPVC_RESOURCE_TYPE_GL_PLAIN_UNIFORM = 15,
  SPVC_RESOURCE_TYPE_TENSOR = 16,
  SPVC_RESOURCE_TYPE_INT_MAX = 0x7fffffff
} spvc_resource_type;

typedef enum spvc_builtin_resource_type {
  SPVC_BUILTIN_RESOURCE_TYPE_UNKNOWN = 0,
  SPVC_BUILTIN_RESOURCE_TYPE_STAGE_INPUT = 1,
  SPVC_BUILTIN_RESOURCE_TYPE_STAGE_OUTPUT = 2,
  SPVC_BUILTIN_RESOURCE_TYPE_INT_MAX = 0x7fffffff
} spvc_builtin_resource_type;

/* The variables that the entry point uses, with the outputs that a later stage may read. */
SPVC_PUBLIC_API spvc_result spvc_compiler_get_active_interface_variables(spvc_compiler compiler, spvc_set *set);

/* Leaves the unused variables that are not in the set out of the text. */
SPVC_PUBLIC_API spvc_result spvc_compiler_set_enabled_interface_variables(spvc_compiler compiler, spvc_set set);

/* The entry point's resources as they are now, in the module's order. */
SPVC_PUBLIC_API spvc_result spvc_compiler_create_shader_resources(spvc_compiler compiler, spvc_resources *resources);
SPVC_PUBLIC_API spvc_result spvc_compiler_create_shader_resources_for_active_variables(
    spvc_compiler compiler, spvc_resources *resources, spvc_set active);
SPVC_PUBLIC_API spvc_result spvc_resources_get_resource_list_for_type(
    spvc_resources resources, spvc_resource_type type, const spvc_reflected_resource **resource_list,
    size_t *resource_size);
SPVC_PUBLIC_API spvc_result spvc_resources_get_builtin_resource_list_for_type(
    spvc_resources resources, spvc_builtin_resource_type type, const spvc_reflected_builtin_resource **resource_list,
    size_t *resource_size);

/* A member of a block, with its offset and the bytes up to the next. */
typedef struct spvc_buffer_range {
  unsigned index;
  size_t offset;
  size_t range;
} spvc_buffer_range;

/* The members that the entry point addresses, in the order of their first use. */
SPVC_PUBLIC_API spvc_result spvc_compiler_get_active_buffer_ranges(
    spvc_compiler compiler, spvc_variable_id id, const spvc_buffer_range **ranges, size_t *num_ranges);

/* The decorations of a block's variable, with those that all its members have. */
SPVC_PUBLIC_API spvc_result spvc_compiler_get_buffer_block_decorations(
    spvc_compiler compiler, spvc_variable_id id, const SpvDecoration **decorations, size_t *num_decorations);

/* The name of a variable's block, which after compiling is that in the text. */
SPVC_PUBLIC_API const char *spvc_compiler_get_remapped_declared_block_name(spvc_compiler compiler, spvc_variable_id id);

/* The buffers that the decoration CounterBuffer pairs. `counter_id` may be null. */
SPVC_PUBLIC_API spvc_bool spvc_compiler_buffer_is_hlsl_counter_buffer(spvc_compiler compiler, spvc_variable_id id);
SPVC_PUBLIC_API spvc_bool spvc_compiler_buffer_get_hlsl_counter_buffer(
    spvc_compiler compiler, spvc_variable_id id, spvc_variable_id *counter_id);

typedef struct spvc_combined_image_sampler {
  spvc_variable_id combined_id;
  spvc_variable_id image_id;
  spvc_variable_id sampler_id;
} spvc_combined_image_sampler;

/* Adds a sampler if the entry point fetches from or queries an image that has none. Otherwise `*id` is zero. */
SPVC_PUBLIC_API spvc_result spvc_compiler_build_dummy_sampler_for_combined_images(
    spvc_compiler compiler, spvc_variable_id *id);

/* Adds a variable for each pair of an image and a sampler that the entry point uses, for the caller to name and
 * bind. */
SPVC_PUBLIC_API spvc_result spvc_compiler_build_combined_image_samplers(spvc_compiler compiler);
SPVC_PUBLIC_API spvc_result spvc_compiler_get_combined_image_samplers(
    spvc_compiler compiler, const spvc_combined_image_sampler **samplers, size_t *num_samplers);

/* ---- Names and decorations ---- */

/* What has no name has the empty string. After compiling, a global variable, its block and a function have the name
 * that the text gives them. */
SPVC_PUBLIC_API const char *spvc_compiler_get_name(spvc_compiler compiler, SpvId id);
SPVC_PUBLIC_API void spvc_compiler_set_name(spvc_compiler compiler, SpvId id, const char *argument);
SPVC_PUBLIC_API const char *spvc_compiler_get_member_name(
    spvc_compiler compiler, spvc_type_id id, unsigned member_index);
SPVC_PUBLIC_API void spvc_compiler_set_member_name(
    spvc_compiler compiler, spvc_type_id id, unsigned member_index, const char *argument);

/* The value of a decoration is 0 if it is absent, and 1 if it has no number. Setting one that has no operand ignores
 * the argument. */
SPVC_PUBLIC_API spvc_bool spvc_compiler_has_decoration(spvc_compiler compiler, SpvId id, SpvDecoration decoration);
SPVC_PUBLIC_API unsigned spvc_compiler_get_decoration(spvc_compiler compiler, SpvId id, SpvDecoration decoration);
SPVC_PUBLIC_API const char *spvc_compiler_get_decoration_string(
    spvc_compiler compiler, SpvId id, SpvDecoration decoration);
SPVC_PUBLIC_API void spvc_compiler_set_decoration(
    spvc_compiler compiler, SpvId id, SpvDecoration decoration, unsigned argument);
SPVC_PUBLIC_API void spvc_compiler_set_decoration_string(
    spvc_compiler compiler, SpvId id, SpvDecoration decoration, const char *argument);
SPVC_PUBLIC_API void spvc_compiler_unset_decoration(spvc_compiler compiler, SpvId id, SpvDecoration decoration);

/* The same for a member of a struct type. */
SPVC_PUBLIC_API spvc_bool spvc_compiler_has_member_decoration(
    spvc_compiler compiler, spvc_type_id id, unsigned member_index, SpvDecoration decoration);
SPVC_PUBLIC_API unsigned spvc_compiler_get_member_decoration(
    spvc_compiler compiler, spvc_type_id id, unsigned member_index, SpvDecoration decoration);
SPVC_PUBLIC_API const char *spvc_compiler_get_member_decoration_string(
    spvc_compiler compiler, spvc_type_id id, unsigned member_index, SpvDecoration decoration);
SPVC_PUBLIC_API void spvc_compiler_set_member_decoration(
    spvc_compiler compiler, spvc_type_id id, unsigned member_index, SpvDecoration decoration, unsigned argument);
SPVC_PUBLIC_API void spvc_compiler_set_member_decoration_string(
    spvc_compiler compiler, spvc_type_id id, unsigned member_index, SpvDecoration decoration, const char *argument);
SPVC_PUBLIC_API void spvc_compiler_unset_member_decoration(
    spvc_compiler compiler, spvc_type_id id, unsigned member_index, SpvDecoration decoration);

/* Where the decoration's number is in the words that were parsed, whatever has been edited since. */
SPVC_PUBLIC_API spvc_bool spvc_compiler_get_binary_offset_for_decoration(
    spvc_compiler compiler, spvc_variable_id id, SpvDecoration decoration, unsigned *word_offset);

/* ---- Types ---- */

/* Types that have no name here, such as tensors, give numbers after these. */
typedef enum spvc_basetype {
  SPVC_BASETYPE_UNKNOWN = 0,
  SPVC_BASETYPE_VOID = 1,
  SPVC_BASETYPE_BOOLEAN = 2,
  SPVC_BASETYPE_INT8 = 3,
  SPVC_BASETYPE_UINT8 = 4,
  SPVC_BASETYPE_INT16 = 5,
  SPVC_BASETYPE_UINT16 = 6,
  SPVC_BASETYPE_INT32 = 7,
  SPVC_BASETYPE_UINT32 = 8,
  SPVC_BASETYPE_INT64 = 9,
  SPVC_BASETYPE_UINT64 = 10,
  SPVC_BASETYPE_ATOMIC_COUNTER = 11,
  SPVC_BASETYPE_FP16 = 12,
  SPVC_BASETYPE_FP32 = 13,
  SPVC_BASETYPE_FP64 = 14,
  SPVC_BASETYPE_STRUCT = 15,
  SPVC_BASETYPE_IMAGE = 16,
  SPVC_BASETYPE_SAMPLED_IMAGE = 17,
  SPVC_BASETYPE_SAMPLER = 18,
  SPVC_BASETYPE_ACCELERATION_STRUCTURE = 19,
  SPVC_BASETYPE_INT_MAX = 0x7fffffff
} spvc_basetype;

/* A pointer or an array has all the properties of the type within it. */
SPVC_PUBLIC_API spvc_type spvc_compiler_get_type_handle(spvc_compiler compiler, spvc_type_id id);

/* The type without its pointers and arrays, which has the names and decorations of a struct's members. */
SPVC_PUBLIC_API spvc_type_id spvc_type_get_base_type_id(spvc_type type);

SPVC_PUBLIC_API spvc_basetype spvc_type_get_basetype(spvc_type type);
SPVC_PUBLIC_API unsigned spvc_type_get_bit_width(spvc_type type);
SPVC_PUBLIC_API unsigned spvc_type_get_vector_size(spvc_type type);
SPVC_PUBLIC_API unsigned spvc_type_get_columns(spvc_type type);

/* Generic, unless the type is a pointer. */
SPVC_PUBLIC_API SpvStorageClass spvc_type_get_storage_class(spvc_type type);

/* Dimension 0 is the innermost. It is a length, or 0 for none, or else the id of a specialization constant. */
SPVC_PUBLIC_API unsigned spvc_type_get_num_array_dimensions(spvc_type type);
SPVC_PUBLIC_API spvc_bool spvc_type_array_dimension_is_literal(spvc_type type, unsigned dimension);
SPVC_PUBLIC_API SpvId spvc_type_get_array_dimension(spvc_type type, unsigned dimension);

SPVC_PUBLIC_API unsigned spvc_type_get_num_member_types(spvc_type type);
SPVC_PUBLIC_API spvc_type_id spvc_type_get_member_type(spvc_type type, unsigned index);

/* For an image, with or without its sampler. */
SPVC_PUBLIC_API spvc_type_id spvc_type_get_image_sampled_type(spvc_type type);
SPVC_PUBLIC_API SpvDim spvc_type_get_image_dimension(spvc_type type);
SPVC_PUBLIC_API spvc_bool spvc_type_get_image_is_depth(spvc_type type);
SPVC_PUBLIC_API spvc_bool spvc_type_get_image_arrayed(spvc_type type);
SPVC_PUBLIC_API spvc_bool spvc_type_get_image_multisampled(spvc_type type);
SPVC_PUBLIC_API spvc_bool spvc_type_get_image_is_storage(spvc_type type);
SPVC_PUBLIC_API SpvImageFormat spvc_type_get_image_storage_format(spvc_type type);
SPVC_PUBLIC_API SpvAccessQualifier spvc_type_get_image_access_qualifier(spvc_type type);

/* Sizes in bytes, with specialization constants at their values. An array without a length has no elements, or
 * `array_size`. */
SPVC_PUBLIC_API spvc_result spvc_compiler_get_declared_struct_size(
    spvc_compiler compiler, spvc_type struct_type, size_t *size);
SPVC_PUBLIC_API spvc_result spvc_compiler_get_declared_struct_size_runtime_array(
    spvc_compiler compiler, spvc_type struct_type, size_t array_size, size_t *size);
SPVC_PUBLIC_API spvc_result spvc_compiler_get_declared_struct_member_size(
    spvc_compiler compiler, spvc_type type, unsigned index, size_t *size);

/* These fail if the member lacks the decoration. */
SPVC_PUBLIC_API spvc_result spvc_compiler_type_struct_member_offset(
    spvc_compiler compiler, spvc_type type, unsigned index, unsigned *offset);
SPVC_PUBLIC_API spvc_result spvc_compiler_type_struct_member_array_stride(
    spvc_compiler compiler, spvc_type type, unsigned index, unsigned *stride);
SPVC_PUBLIC_API spvc_result spvc_compiler_type_struct_member_matrix_stride(
    spvc_compiler compiler, spvc_type type, unsigned index, unsigned *stride);

/* ---- Constants ---- */

/* `constant_id` is the SpecId. */
typedef struct spvc_specialization_constant {
  spvc_constant_id id;
  unsigned constant_id;
} spvc_specialization_constant;

SPVC_PUBLIC_API spvc_result spvc_compiler_get_specialization_constants(
    spvc_compiler compiler, const spvc_specialization_constant **constants, size_t *num_constants);

/* A side that is not a specialization constant gets zeros. The result is the built-in WorkgroupSize, or 0. */
SPVC_PUBLIC_API spvc_constant_id spvc_compiler_get_work_group_size_specialization_constants(
    spvc_compiler compiler, spvc_specialization_constant *x, spvc_specialization_constant *y,
    spvc_specialization_constant *z);

SPVC_PUBLIC_API spvc_constant spvc_compiler_get_constant_handle(spvc_compiler compiler, spvc_constant_id id);
SPVC_PUBLIC_API spvc_type_id spvc_constant_get_type(spvc_constant constant);

/* The constituents of an array or a struct. */
SPVC_PUBLIC_API void spvc_constant_get_subconstants(
    spvc_constant constant, const spvc_constant_id **constituents, size_t *count);

/* A component of a scalar, a vector (column 0) or a matrix, whose bits are read as the named type. */
SPVC_PUBLIC_API float spvc_constant_get_scalar_fp16(spvc_constant constant, unsigned column, unsigned row);
SPVC_PUBLIC_API float spvc_constant_get_scalar_fp32(spvc_constant constant, unsigned column, unsigned row);
SPVC_PUBLIC_API double spvc_constant_get_scalar_fp64(spvc_constant constant, unsigned column, unsigned row);
SPVC_PUBLIC_API unsigned spvc_constant_get_scalar_u32(spvc_constant constant, unsigned column, unsigned row);
SPVC_PUBLIC_API int spvc_constant_get_scalar_i32(spvc_constant constant, unsigned column, unsigned row);
SPVC_PUBLIC_API unsigned spvc_constant_get_scalar_u16(spvc_constant constant, unsigned column, unsigned row);
SPVC_PUBLIC_API int spvc_constant_get_scalar_i16(spvc_constant constant, unsigned column, unsigned row);
SPVC_PUBLIC_API unsigned spvc_constant_get_scalar_u8(spvc_constant constant, unsigned column, unsigned row);
SPVC_PUBLIC_API int spvc_constant_get_scalar_i8(spvc_constant constant, unsigned column, unsigned row);
SPVC_PUBLIC_API unsigned long long spvc_constant_get_scalar_u64(spvc_constant constant, unsigned column, unsigned row);
SPVC_PUBLIC_API long long spvc_constant_get_scalar_i64(spvc_constant constant, unsigned column, unsigned row);

/* These change the constant, or the default of a specialization constant. That for fp16 takes its bits. */
SPVC_PUBLIC_API void spvc_constant_set_scalar_fp16(
    spvc_constant constant, unsigned column, unsigned row, unsigned short value);
SPVC_PUBLIC_API void spvc_constant_set_scalar_fp32(spvc_constant constant, unsigned column, unsigned row, float value);
SPVC_PUBLIC_API void spvc_constant_set_scalar_fp64(spvc_constant constant, unsigned column, unsigned row, double value);
SPVC_PUBLIC_API void spvc_constant_set_scalar_u32(
    spvc_constant constant, unsigned column, unsigned row, unsigned value);
SPVC_PUBLIC_API void spvc_constant_set_scalar_i32(spvc_constant constant, unsigned column, unsigned row, int value);
SPVC_PUBLIC_API void spvc_constant_set_scalar_u64(
    spvc_constant constant, unsigned column, unsigned row, unsigned long long value);
SPVC_PUBLIC_API void spvc_constant_set_scalar_i64(
    spvc_constant constant, unsigned column, unsigned row, long long value);
SPVC_PUBLIC_API void spvc_constant_set_scalar_u16(
    spvc_constant constant, unsigned column, unsigned row, unsigned short value);
SPVC_PUBLIC_API void spvc_constant_set_scalar_i16(
    spvc_constant constant, unsigned column, unsigned row, signed short value);
SPVC_PUBLIC_API void spvc_constant_set_scalar_u8(
    spvc_constant constant, unsigned column, unsigned row, unsigned char value);
SPVC_PUBLIC_API void spvc_constant_set_scalar_i8(
    spvc_constant constant, unsigned column, unsigned row, signed char value);

/* ---- HLSL ---- */

/* The push constants from byte `start` up to `end` become a constant buffer. */
typedef struct spvc_hlsl_root_constants {
  unsigned start;
  unsigned end;
  unsigned binding;
  unsigned space;
} spvc_hlsl_root_constants;

/* Replaces the earlier layout. */
SPVC_PUBLIC_API spvc_result spvc_compiler_hlsl_set_root_constants_layout(
    spvc_compiler compiler, const spvc_hlsl_root_constants *constant_info, size_t count);

typedef struct spvc_hlsl_vertex_attribute_remap {
  unsigned location;
  const char *semantic;
} spvc_hlsl_vertex_attribute_remap;

SPVC_PUBLIC_API spvc_result spvc_compiler_hlsl_add_vertex_attribute_remap(
    spvc_compiler compiler, const spvc_hlsl_vertex_attribute_remap *remap, size_t remaps);

/* Adds a uniform buffer that stands for NumWorkgroups, for the caller to bind. It gives 0 if that built-in is not
 * used. */
SPVC_PUBLIC_API spvc_variable_id spvc_compiler_hlsl_remap_num_workgroups_builtin(spvc_compiler compiler);

/* The kinds of resource whose registers are left to the HLSL compiler. */
typedef enum spvc_hlsl_binding_flag_bits {
  SPVC_HLSL_BINDING_AUTO_NONE_BIT = 0,
  SPVC_HLSL_BINDING_AUTO_PUSH_CONSTANT_BIT = 1 << 0,
  SPVC_HLSL_BINDING_AUTO_CBV_BIT = 1 << 1,
  SPVC_HLSL_BINDING_AUTO_SRV_BIT = 1 << 2,
  SPVC_HLSL_BINDING_AUTO_UAV_BIT = 1 << 3,
  SPVC_HLSL_BINDING_AUTO_SAMPLER_BIT = 1 << 4,
  SPVC_HLSL_BINDING_AUTO_ALL = 0x7fffffff
} spvc_hlsl_binding_flag_bits;

typedef unsigned spvc_hlsl_binding_flags;

SPVC_PUBLIC_API spvc_result spvc_compiler_hlsl_set_resource_binding_flags(
    spvc_compiler compiler, spvc_hlsl_binding_flags flags);

#define SPVC_HLSL_PUSH_CONSTANT_DESC_SET (~(0u))
#define SPVC_HLSL_PUSH_CONSTANT_BINDING (0)

typedef struct spvc_hlsl_resource_binding_mapping {
  unsigned register_space;
  unsigned register_binding;
} spvc_hlsl_resource_binding_mapping;

/* The registers for a set and binding in one stage. Those of the classes that the resource needs are used. */
typedef struct spvc_hlsl_resource_binding {
  SpvExecutionModel stage;
  unsigned desc_set;
  unsigned binding;
  spvc_hlsl_resource_binding_mapping cbv, uav, srv, sampler;
} spvc_hlsl_resource_binding;

SPVC_PUBLIC_API void spvc_hlsl_resource_binding_init(spvc_hlsl_resource_binding *binding);
SPVC_PUBLIC_API spvc_result spvc_compiler_hlsl_add_resource_binding(
    spvc_compiler compiler, const spvc_hlsl_resource_binding *binding);

/* After compiling, whether such a binding gave a register to a declaration. */
SPVC_PUBLIC_API spvc_bool spvc_compiler_hlsl_is_resource_used(
    spvc_compiler compiler, SpvExecutionModel model, unsigned set, unsigned binding);

/* ---- MSL: values of options ---- */

#define SPVC_MAKE_MSL_VERSION(major, minor, patch) ((major) * 10000 + (minor) * 100 + (patch))

typedef enum spvc_msl_platform {
  SPVC_MSL_PLATFORM_IOS = 0,
  SPVC_MSL_PLATFORM_MACOS = 1,
  SPVC_MSL_PLATFORM_MAX_INT = 0x7fffffff
} spvc_msl_platform;

typedef enum spvc_msl_index_type {
  SPVC_MSL_INDEX_TYPE_NONE = 0,
  SPVC_MSL_INDEX_TYPE_UINT16 = 1,
  SPVC_MSL_INDEX_TYPE_UINT32 = 2,
  SPVC_MSL_INDEX_TYPE_MAX_INT = 0x7fffffff
} spvc_msl_index_type;

/* ---- MSL: inputs and outputs ---- */

typedef enum spvc_msl_shader_variable_format {
  SPVC_MSL_SHADER_VARIABLE_FORMAT_OTHER = 0,
  SPVC_MSL_SHADER_VARIABLE_FORMAT_UINT8 = 1,
  SPVC_MSL_SHADER_VARIABLE_FORMAT_UINT16 = 2,
  SPVC_MSL_SHADER_VARIABLE_FORMAT_ANY16 = 3,
  SPVC_MSL_SHADER_VARIABLE_FORMAT_ANY32 = 4,
  SPVC_MSL_VERTEX_FORMAT_OTHER = SPVC_MSL_SHADER_VARIABLE_FORMAT_OTHER,
  SPVC_MSL_VERTEX_FORMAT_UINT8 = SPVC_MSL_SHADER_VARIABLE_FORMAT_UINT8,
  SPVC_MSL_VERTEX_FORMAT_UINT16 = SPVC_MSL_SHADER_VARIABLE_FORMAT_UINT16,
  SPVC_MSL_SHADER_INPUT_FORMAT_OTHER = SPVC_MSL_SHADER_VARIABLE_FORMAT_OTHER,
  SPVC_MSL_SHADER_INPUT_FORMAT_UINT8 = SPVC_MSL_SHADER_VARIABLE_FORMAT_UINT8,
  SPVC_MSL_SHADER_INPUT_FORMAT_UINT16 = SPVC_MSL_SHADER_VARIABLE_FORMAT_UINT16,
  SPVC_MSL_SHADER_INPUT_FORMAT_ANY16 = SPVC_MSL_SHADER_VARIABLE_FORMAT_ANY16,
  SPVC_MSL_SHADER_INPUT_FORMAT_ANY32 = SPVC_MSL_SHADER_VARIABLE_FORMAT_ANY32,
  SPVC_MSL_SHADER_INPUT_FORMAT_INT_MAX = 0x7fffffff
} spvc_msl_shader_variable_format, spvc_msl_shader_input_format, spvc_msl_vertex_format;

typedef enum spvc_msl_shader_variable_rate {
  SPVC_MSL_SHADER_VARIABLE_RATE_PER_VERTEX = 0,
  SPVC_MSL_SHADER_VARIABLE_RATE_PER_PRIMITIVE = 1,
  SPVC_MSL_SHADER_VARIABLE_RATE_PER_PATCH = 2,
  SPVC_MSL_SHADER_VARIABLE_RATE_INT_MAX = 0x7fffffff
} spvc_msl_shader_variable_rate;

/* What a vertex buffer or the neighbouring stage has at a location. `builtin` is SpvBuiltInMax for none, and a
 * `vecsize` of 0 is the shader's own. */
typedef struct spvc_msl_shader_interface_var_2 {
  unsigned location;
  spvc_msl_shader_variable_format format;
  SpvBuiltIn builtin;
  unsigned vecsize;
  spvc_msl_shader_variable_rate rate;
} spvc_msl_shader_interface_var_2;

SPVC_PUBLIC_API void spvc_msl_shader_interface_var_init_2(spvc_msl_shader_interface_var_2 *var);
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_add_shader_input_2(
    spvc_compiler compiler, const spvc_msl_shader_interface_var_2 *input);
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_add_shader_output_2(
    spvc_compiler compiler, const spvc_msl_shader_interface_var_2 *output);

/* The same, per vertex. */
typedef struct spvc_msl_shader_interface_var {
  unsigned location;
  spvc_msl_vertex_format format;
  SpvBuiltIn builtin;
  unsigned vecsize;
} spvc_msl_shader_interface_var, spvc_msl_shader_input;

SPVC_PUBLIC_API void spvc_msl_shader_interface_var_init(spvc_msl_shader_interface_var *var);
SPVC_PUBLIC_API void spvc_msl_shader_input_init(spvc_msl_shader_input *input);
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_add_shader_input(
    spvc_compiler compiler, const spvc_msl_shader_interface_var *input);
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_add_shader_output(
    spvc_compiler compiler, const spvc_msl_shader_interface_var *output);

/* The oldest form of an input. Only `location`, `format` and `builtin` are read. */
typedef struct spvc_msl_vertex_attribute {
  unsigned location;
  unsigned msl_buffer;
  unsigned msl_offset;
  unsigned msl_stride;
  spvc_bool per_instance;
  spvc_msl_vertex_format format;
  SpvBuiltIn builtin;
} spvc_msl_vertex_attribute;

SPVC_PUBLIC_API void spvc_msl_vertex_attribute_init(spvc_msl_vertex_attribute *attr);
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_add_vertex_attribute(
    spvc_compiler compiler, const spvc_msl_vertex_attribute *attrs);

/* How many components a padded colour output has. */
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_set_fragment_output_components(
    spvc_compiler compiler, unsigned location, unsigned components);

/* After compiling, whether the shader has a variable at the location. A vertex attribute is an input. */
SPVC_PUBLIC_API spvc_bool spvc_compiler_msl_is_shader_input_used(spvc_compiler compiler, unsigned location);
SPVC_PUBLIC_API spvc_bool spvc_compiler_msl_is_vertex_attribute_used(spvc_compiler compiler, unsigned location);
SPVC_PUBLIC_API spvc_bool spvc_compiler_msl_is_shader_output_used(spvc_compiler compiler, unsigned location);

/* ---- MSL: resources ---- */

/* Sets and bindings that stand for the push constants, and for the parts of a set's argument buffer. */
#define SPVC_MSL_PUSH_CONSTANT_DESC_SET (~(0u))
#define SPVC_MSL_PUSH_CONSTANT_BINDING (0)
#define SPVC_MSL_SWIZZLE_BUFFER_BINDING (~(1u))
#define SPVC_MSL_BUFFER_SIZE_BUFFER_BINDING (~(2u))
#define SPVC_MSL_ARGUMENT_BUFFER_BINDING (~(3u))

/* The indices for a set and binding in one stage. `count` is the length for an array that has none. */
typedef struct spvc_msl_resource_binding_2 {
  SpvExecutionModel stage;
  unsigned desc_set;
  unsigned binding;
  unsigned count;
  unsigned msl_buffer;
  unsigned msl_texture;
  unsigned msl_sampler;
} spvc_msl_resource_binding_2;

SPVC_PUBLIC_API void spvc_msl_resource_binding_init_2(spvc_msl_resource_binding_2 *binding);
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_add_resource_binding_2(
    spvc_compiler compiler, const spvc_msl_resource_binding_2 *binding);

/* The same, without a count. */
typedef struct spvc_msl_resource_binding {
  SpvExecutionModel stage;
  unsigned desc_set;
  unsigned binding;
  unsigned msl_buffer;
  unsigned msl_texture;
  unsigned msl_sampler;
} spvc_msl_resource_binding;

SPVC_PUBLIC_API void spvc_msl_resource_binding_init(spvc_msl_resource_binding *binding);
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_add_resource_binding(
    spvc_compiler compiler, const spvc_msl_resource_binding *binding);

/* After compiling, whether the text declares what such a binding is for. */
SPVC_PUBLIC_API spvc_bool spvc_compiler_msl_is_resource_used(
    spvc_compiler compiler, SpvExecutionModel model, unsigned set, unsigned binding);

/* After compiling, a resource's index, or ~0u. The secondary one is that of a combined image sampler's sampler. */
SPVC_PUBLIC_API unsigned spvc_compiler_msl_get_automatic_resource_binding(spvc_compiler compiler, spvc_variable_id id);
SPVC_PUBLIC_API unsigned spvc_compiler_msl_get_automatic_resource_binding_secondary(
    spvc_compiler compiler, spvc_variable_id id);

/* With argument buffers: a set that gets none, and one whose buffer is in the device address space. */
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_add_discrete_descriptor_set(spvc_compiler compiler, unsigned desc_set);
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_set_argument_buffer_device_address_space(
    spvc_compiler compiler, unsigned desc_set, spvc_bool device_address);

/* In an argument buffer: a buffer whose offset is at `index` among the dynamic offsets, and a block that lies there
 * itself. */
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_add_dynamic_buffer(
    spvc_compiler compiler, unsigned desc_set, unsigned binding, unsigned index);
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_add_inline_uniform_block(
    spvc_compiler compiler, unsigned desc_set, unsigned binding);

/* What the name of a combined image sampler's sampler ends with. */
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_set_combined_sampler_suffix(spvc_compiler compiler, const char *suffix);
SPVC_PUBLIC_API const char *spvc_compiler_msl_get_combined_sampler_suffix(spvc_compiler compiler);

/* After compiling, what the host has to provide. The aux buffer is that of the swizzles. */
SPVC_PUBLIC_API spvc_bool spvc_compiler_msl_is_rasterization_disabled(spvc_compiler compiler);
SPVC_PUBLIC_API spvc_bool spvc_compiler_msl_needs_swizzle_buffer(spvc_compiler compiler);
SPVC_PUBLIC_API spvc_bool spvc_compiler_msl_needs_aux_buffer(spvc_compiler compiler);
SPVC_PUBLIC_API spvc_bool spvc_compiler_msl_needs_buffer_size_buffer(spvc_compiler compiler);
SPVC_PUBLIC_API spvc_bool spvc_compiler_msl_needs_output_buffer(spvc_compiler compiler);
SPVC_PUBLIC_API spvc_bool spvc_compiler_msl_needs_patch_output_buffer(spvc_compiler compiler);
SPVC_PUBLIC_API spvc_bool spvc_compiler_msl_needs_input_threadgroup_mem(spvc_compiler compiler);

#define SPVC_MSL_AUX_BUFFER_STRUCT_VERSION 1

SPVC_PUBLIC_API unsigned spvc_msl_get_aux_buffer_struct_version(void);

/* ---- MSL: samplers that the text defines ---- */

typedef enum spvc_msl_sampler_coord {
  SPVC_MSL_SAMPLER_COORD_NORMALIZED = 0,
  SPVC_MSL_SAMPLER_COORD_PIXEL = 1,
  SPVC_MSL_SAMPLER_INT_MAX = 0x7fffffff
} spvc_msl_sampler_coord;

typedef enum spvc_msl_sampler_filter {
  SPVC_MSL_SAMPLER_FILTER_NEAREST = 0,
  SPVC_MSL_SAMPLER_FILTER_LINEAR = 1,
  SPVC_MSL_SAMPLER_FILTER_INT_MAX = 0x7fffffff
} spvc_msl_sampler_filter;

typedef enum spvc_msl_sampler_mip_filter {
  SPVC_MSL_SAMPLER_MIP_FILTER_NONE = 0,
  SPVC_MSL_SAMPLER_MIP_FILTER_NEAREST = 1,
  SPVC_MSL_SAMPLER_MIP_FILTER_LINEAR = 2,
  SPVC_MSL_SAMPLER_MIP_FILTER_INT_MAX = 0x7fffffff
} spvc_msl_sampler_mip_filter;

typedef enum spvc_msl_sampler_address {
  SPVC_MSL_SAMPLER_ADDRESS_CLAMP_TO_ZERO = 0,
  SPVC_MSL_SAMPLER_ADDRESS_CLAMP_TO_EDGE = 1,
  SPVC_MSL_SAMPLER_ADDRESS_CLAMP_TO_BORDER = 2,
  SPVC_MSL_SAMPLER_ADDRESS_REPEAT = 3,
  SPVC_MSL_SAMPLER_ADDRESS_MIRRORED_REPEAT = 4,
  SPVC_MSL_SAMPLER_ADDRESS_INT_MAX = 0x7fffffff
} spvc_msl_sampler_address;

typedef enum spvc_msl_sampler_compare_func {
  SPVC_MSL_SAMPLER_COMPARE_FUNC_NEVER = 0,
  SPVC_MSL_SAMPLER_COMPARE_FUNC_LESS = 1,
  SPVC_MSL_SAMPLER_COMPARE_FUNC_LESS_EQUAL = 2,
  SPVC_MSL_SAMPLER_COMPARE_FUNC_GREATER = 3,
  SPVC_MSL_SAMPLER_COMPARE_FUNC_GREATER_EQUAL = 4,
  SPVC_MSL_SAMPLER_COMPARE_FUNC_EQUAL = 5,
  SPVC_MSL_SAMPLER_COMPARE_FUNC_NOT_EQUAL = 6,
  SPVC_MSL_SAMPLER_COMPARE_FUNC_ALWAYS = 7,
  SPVC_MSL_SAMPLER_COMPARE_FUNC_INT_MAX = 0x7fffffff
} spvc_msl_sampler_compare_func;

typedef enum spvc_msl_sampler_border_color {
  SPVC_MSL_SAMPLER_BORDER_COLOR_TRANSPARENT_BLACK = 0,
  SPVC_MSL_SAMPLER_BORDER_COLOR_OPAQUE_BLACK = 1,
  SPVC_MSL_SAMPLER_BORDER_COLOR_OPAQUE_WHITE = 2,
  SPVC_MSL_SAMPLER_BORDER_COLOR_INT_MAX = 0x7fffffff
} spvc_msl_sampler_border_color;

typedef struct spvc_msl_constexpr_sampler {
  spvc_msl_sampler_coord coord;
  spvc_msl_sampler_filter min_filter;
  spvc_msl_sampler_filter mag_filter;
  spvc_msl_sampler_mip_filter mip_filter;
  spvc_msl_sampler_address s_address;
  spvc_msl_sampler_address t_address;
  spvc_msl_sampler_address r_address;
  spvc_msl_sampler_compare_func compare_func;
  spvc_msl_sampler_border_color border_color;
  float lod_clamp_min;
  float lod_clamp_max;
  int max_anisotropy;
  spvc_bool compare_enable;
  spvc_bool lod_clamp_enable;
  spvc_bool anisotropy_enable;
} spvc_msl_constexpr_sampler;

typedef enum spvc_msl_format_resolution {
  SPVC_MSL_FORMAT_RESOLUTION_444 = 0,
  SPVC_MSL_FORMAT_RESOLUTION_422,
  SPVC_MSL_FORMAT_RESOLUTION_420,
  SPVC_MSL_FORMAT_RESOLUTION_INT_MAX = 0x7fffffff
} spvc_msl_format_resolution;

typedef enum spvc_msl_chroma_location {
  SPVC_MSL_CHROMA_LOCATION_COSITED_EVEN = 0,
  SPVC_MSL_CHROMA_LOCATION_MIDPOINT,
  SPVC_MSL_CHROMA_LOCATION_INT_MAX = 0x7fffffff
} spvc_msl_chroma_location;

typedef enum spvc_msl_component_swizzle {
  SPVC_MSL_COMPONENT_SWIZZLE_IDENTITY = 0,
  SPVC_MSL_COMPONENT_SWIZZLE_ZERO,
  SPVC_MSL_COMPONENT_SWIZZLE_ONE,
  SPVC_MSL_COMPONENT_SWIZZLE_R,
  SPVC_MSL_COMPONENT_SWIZZLE_G,
  SPVC_MSL_COMPONENT_SWIZZLE_B,
  SPVC_MSL_COMPONENT_SWIZZLE_A,
  SPVC_MSL_COMPONENT_SWIZZLE_INT_MAX = 0x7fffffff
} spvc_msl_component_swizzle;

typedef enum spvc_msl_sampler_ycbcr_model_conversion {
  SPVC_MSL_SAMPLER_YCBCR_MODEL_CONVERSION_RGB_IDENTITY = 0,
  SPVC_MSL_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_IDENTITY,
  SPVC_MSL_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_BT_709,
  SPVC_MSL_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_BT_601,
  SPVC_MSL_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_BT_2020,
  SPVC_MSL_SAMPLER_YCBCR_MODEL_CONVERSION_INT_MAX = 0x7fffffff
} spvc_msl_sampler_ycbcr_model_conversion;

typedef enum spvc_msl_sampler_ycbcr_range {
  SPVC_MSL_SAMPLER_YCBCR_RANGE_ITU_FULL = 0,
  SPVC_MSL_SAMPLER_YCBCR_RANGE_ITU_NARROW,
  SPVC_MSL_SAMPLER_YCBCR_RANGE_INT_MAX = 0x7fffffff
} spvc_msl_sampler_ycbcr_range;

/* As in VkSamplerYcbcrConversion. `bpc` is the bits in each component. */
typedef struct spvc_msl_sampler_ycbcr_conversion {
  unsigned planes;
  spvc_msl_format_resolution resolution;
  spvc_msl_sampler_filter chroma_filter;
  spvc_msl_chroma_location x_chroma_offset;
  spvc_msl_chroma_location y_chroma_offset;
  spvc_msl_component_swizzle swizzle[4];
  spvc_msl_sampler_ycbcr_model_conversion ycbcr_model;
  spvc_msl_sampler_ycbcr_range ycbcr_range;
  unsigned bpc;
} spvc_msl_sampler_ycbcr_conversion;

/* These fill in Metal's defaults, which are not all zero. */
SPVC_PUBLIC_API void spvc_msl_constexpr_sampler_init(spvc_msl_constexpr_sampler *sampler);
SPVC_PUBLIC_API void spvc_msl_sampler_ycbcr_conversion_init(spvc_msl_sampler_ycbcr_conversion *conv);

/* Makes a sampler constexpr, by its variable or by its set and binding. */
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_remap_constexpr_sampler(
    spvc_compiler compiler, spvc_variable_id id, const spvc_msl_constexpr_sampler *sampler);
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_remap_constexpr_sampler_ycbcr(
    spvc_compiler compiler, spvc_variable_id id, const spvc_msl_constexpr_sampler *sampler,
    const spvc_msl_sampler_ycbcr_conversion *conv);
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_remap_constexpr_sampler_by_binding(
    spvc_compiler compiler, unsigned desc_set, unsigned binding, const spvc_msl_constexpr_sampler *sampler);
SPVC_PUBLIC_API spvc_result spvc_compiler_msl_remap_constexpr_sampler_by_binding_ycbcr(
    spvc_compiler compiler, unsigned desc_set, unsigned binding, const spvc_msl_constexpr_sampler *sampler,
    const spvc_msl_sampler_ycbcr_conversion *conv);

#ifdef __cplusplus
}
#endif

#endif
