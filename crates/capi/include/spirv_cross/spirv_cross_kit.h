// What spirv-kit offers in C beyond spirv_cross_c.h, under the same rules. The C++ headers are written over both.
//
// A function with `capacity` writes at most that many elements, and returns how many there are.

#ifndef SPIRV_KIT_SPIRV_CROSS_KIT_H
#define SPIRV_KIT_SPIRV_CROSS_KIT_H

#include "spirv_cross_c.h"

#ifdef __cplusplus
extern "C" {
#endif

// Makes a compiler of another's module, with the edits made so far and with default options. It only reads `original`,
// which may belong to another context.
SPVC_PUBLIC_API spvc_result spvc_kit_context_copy_compiler(spvc_context context, spvc_backend backend,
                                                           spvc_compiler original, spvc_compiler* copy);

// The module.

typedef struct spvc_kit_module_info {
  SpvAddressingModel addressing_model;
  SpvMemoryModel memory_model;
  // The version of GLSL that a translation has by default.
  unsigned glsl_version;
  spvc_bool is_es;
} spvc_kit_module_info;

SPVC_PUBLIC_API spvc_result spvc_kit_compiler_describe_module(spvc_compiler compiler, spvc_kit_module_info* info);

// An `OpLine` or a `DebugLine`.
typedef struct spvc_kit_line_marker {
  unsigned line;
  unsigned column;
  // Where the instruction starts, in words.
  unsigned offset;
  // The function and the block that it is in, or 0.
  SpvId function;
  SpvId block;
  spvc_bool is_debug_line;
} spvc_kit_line_marker;

// An `OpSource` or a `DebugSource`.
typedef struct spvc_kit_source {
  SpvSourceLanguage language;
  unsigned version;
  // The `OpString` of its file's name, and the `DebugSource`. Either may be 0.
  SpvId file;
  SpvId definition;
  const char* text;
  // In the order of their lines.
  const spvc_kit_line_marker* markers;
  size_t marker_count;
} spvc_kit_source;

SPVC_PUBLIC_API spvc_result spvc_kit_compiler_get_sources(spvc_compiler compiler, const spvc_kit_source** sources,
                                                          size_t* count);

typedef struct spvc_kit_execution_mode {
  SpvExecutionMode mode;
  unsigned operands[3];
} spvc_kit_execution_mode;

typedef struct spvc_kit_entry_point_info {
  const char* name;
  SpvExecutionModel model;
  SpvId function;
  // Whether it is the one that is translated.
  spvc_bool is_current;
  // The constant that is the `WorkgroupSize` built-in, or 0.
  spvc_constant_id workgroup_size;
  const spvc_variable_id* variables;
  size_t variable_count;
  const spvc_kit_execution_mode* modes;
  size_t mode_count;
} spvc_kit_entry_point_info;

// In the module's order.
SPVC_PUBLIC_API spvc_result spvc_kit_compiler_describe_entry_points(spvc_compiler compiler,
                                                                    const spvc_kit_entry_point_info** entry_points,
                                                                    size_t* count);

// Ids.

#define SPVC_KIT_NO_MEMBER (~0u)

// The decorations of a member, or with SPVC_KIT_NO_MEMBER of the id itself.
SPVC_PUBLIC_API size_t spvc_kit_compiler_get_decorations(spvc_compiler compiler, SpvId id, unsigned member,
                                                         SpvDecoration* decorations, size_t capacity);

typedef struct spvc_kit_variable_info {
  // A pointer.
  spvc_type_id type;
  SpvStorageClass storage;
} spvc_kit_variable_info;

SPVC_PUBLIC_API spvc_result spvc_kit_compiler_describe_variable(spvc_compiler compiler, spvc_variable_id id,
                                                                spvc_kit_variable_info* info);

// GLSL's name for what each variable holds, less its array dimensions, such as "sampler2D".
SPVC_PUBLIC_API spvc_result spvc_kit_compiler_get_glsl_type_names(spvc_compiler compiler, const spvc_variable_id* ids,
                                                                  size_t count, const char* const** names);

// What an `spvc_type` does not tell.
typedef struct spvc_kit_type_info {
  SpvOp op;
  // The type one level inwards, or 0.
  spvc_type_id parent;
  // How many pointers lie among those levels.
  unsigned pointer_depth;
  spvc_bool is_forward_pointer;
  // The operand `Sampled` of an image.
  unsigned image_sampled;
  // The operands of a cooperative matrix (use, rows, columns, scope), a cooperative vector, a tensor or a heap's
  // buffer.
  unsigned operands[4];
} spvc_kit_type_info;

SPVC_PUBLIC_API spvc_result spvc_kit_compiler_describe_type(spvc_compiler compiler, spvc_type_id id,
                                                            spvc_kit_type_info* info);

// What an `spvc_constant` does not tell.
typedef struct spvc_kit_constant_info {
  unsigned columns;
  unsigned rows;
  spvc_bool is_specialization;
  spvc_bool is_replicated;
  spvc_bool is_array_length;
  // The columns, and the components of each column, that are specialization constants. The others are 0.
  spvc_constant_id column_ids[4];
  spvc_constant_id component_ids[4][4];
} spvc_kit_constant_info;

SPVC_PUBLIC_API spvc_result spvc_kit_compiler_describe_constant(spvc_compiler compiler, spvc_constant_id id,
                                                                spvc_kit_constant_info* info);

// The value of an integer or Boolean constant, which may be an `OpSpecConstantOp`.
SPVC_PUBLIC_API spvc_result spvc_kit_compiler_evaluate_constant(spvc_compiler compiler, spvc_constant_id id,
                                                                unsigned* value);

SPVC_PUBLIC_API spvc_result spvc_kit_compiler_create_set(spvc_compiler compiler, const spvc_variable_id* ids,
                                                         size_t count, spvc_set* set);
SPVC_PUBLIC_API size_t spvc_kit_set_get_variables(spvc_set set, spvc_variable_id* ids, size_t capacity);

// Options.

// Sets an option of the compiler's language, by the name of its field and the operands of its flag. A list grows by
// one element. Without operands, the option returns to its default.
SPVC_PUBLIC_API spvc_result spvc_kit_compiler_set_option(spvc_compiler compiler, const char* field,
                                                         const char* const* operands, size_t count);

SPVC_PUBLIC_API spvc_result spvc_kit_compiler_glsl_add_framebuffer_fetch(spvc_compiler compiler, unsigned attachment,
                                                                         unsigned location, spvc_bool is_coherent);

// Binds the array that stands in for a heap's descriptors of one type. SPVC_RESOURCE_TYPE_UNKNOWN is all other types.
SPVC_PUBLIC_API spvc_result spvc_kit_compiler_glsl_add_heap_binding(spvc_compiler compiler, spvc_resource_type type,
                                                                    spvc_bool is_texel_buffer, unsigned set,
                                                                    unsigned binding);

// The type says what the binding takes in an argument buffer that is padded.
SPVC_PUBLIC_API spvc_result spvc_kit_compiler_msl_add_resource_binding(spvc_compiler compiler,
                                                                       const spvc_msl_resource_binding_2* binding,
                                                                       spvc_basetype type);

// `storage` is Input or Output.
SPVC_PUBLIC_API spvc_result
spvc_kit_compiler_msl_add_interface_variable(spvc_compiler compiler, SpvStorageClass storage,
                                             const spvc_msl_shader_interface_var_2* variable, unsigned component);

// The last translation.

typedef enum spvc_kit_question {
  // These are 0 or 1. Without a translation they are 0.
  SPVC_KIT_HLSL_USES_VERTEX_INFO = 0,
  SPVC_KIT_MSL_WRITES_POINT_SIZE = 1,
  // Of a variable.
  SPVC_KIT_MSL_NEEDS_BUFFER_SIZE = 2,
  // Of a `SpecId`.
  SPVC_KIT_MSL_CONSTANT_IS_MACRO = 3,

  // An `SpvFPFastMathModeMask`: what the execution modes allow, and what every instruction allows too.
  SPVC_KIT_MSL_DEFAULT_FAST_MATH = 4,
  SPVC_KIT_MSL_FAST_MATH = 5,

  // These are ~0u if there is none. The location of a built-in:
  SPVC_KIT_MSL_BUILT_IN_INPUT_LOCATION = 6,
  SPVC_KIT_MSL_BUILT_IN_OUTPUT_LOCATION = 7,
  // The texture index of a plane of a variable with a Y'CbCr conversion:
  SPVC_KIT_MSL_SECOND_PLANE_INDEX = 8,
  SPVC_KIT_MSL_THIRD_PLANE_INDEX = 9,

  SPVC_KIT_QUESTION_INT_MAX = 0x7fffffff
} spvc_kit_question;

SPVC_PUBLIC_API unsigned spvc_kit_compiler_ask(spvc_compiler compiler, spvc_kit_question question, unsigned subject);

#ifdef __cplusplus
}
#endif

#endif
