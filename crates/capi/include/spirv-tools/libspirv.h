// The C interface of spirv-kit, compatible in source and in binary with that of SPIRV-Tools 2026.4.
//
// A function that fails leaves its outputs as they were. If it has a `diagnostic` that is not null, that is set to null
// or to what went wrong; otherwise messages go to the context's consumer. Every `Destroy` function takes null.
// Separate objects can be used from separate threads. spirv-kit.h has the linker, the reducer and the fuzzer.

#ifndef SPIRV_KIT_SPIRV_TOOLS_LIBSPIRV_H
#define SPIRV_KIT_SPIRV_TOOLS_LIBSPIRV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SPIRV_TOOLS_EXPORT
#define SPIRV_TOOLS_LOCAL
#define SPV_BIT(shift) (1 << (shift))
#define SPV_FORCE_16_BIT_ENUM(name) SPV_FORCE_16BIT_##name = 0x7fff
#define SPV_FORCE_32_BIT_ENUM(name) SPV_FORCE_32BIT_##name = 0x7fffffff

// What became of a call. Errors are negative.
typedef enum spv_result_t {
  SPV_SUCCESS = 0,
  SPV_UNSUPPORTED = 1,
  SPV_END_OF_STREAM = 2,
  SPV_WARNING = 3,
  SPV_FAILED_MATCH = 4,
  SPV_REQUESTED_TERMINATION = 5,
  SPV_ERROR_INTERNAL = -1,
  SPV_ERROR_OUT_OF_MEMORY = -2,
  SPV_ERROR_INVALID_POINTER = -3,
  SPV_ERROR_INVALID_BINARY = -4,
  SPV_ERROR_INVALID_TEXT = -5,
  SPV_ERROR_INVALID_TABLE = -6,
  SPV_ERROR_INVALID_VALUE = -7,
  SPV_ERROR_INVALID_DIAGNOSTIC = -8,
  SPV_ERROR_INVALID_LOOKUP = -9,
  SPV_ERROR_INVALID_ID = -10,
  SPV_ERROR_INVALID_CFG = -11,
  SPV_ERROR_INVALID_LAYOUT = -12,
  SPV_ERROR_INVALID_CAPABILITY = -13,
  SPV_ERROR_INVALID_DATA = -14,
  SPV_ERROR_MISSING_EXTENSION = -15,
  SPV_ERROR_WRONG_VERSION = -16,
  SPV_ERROR_FNVAR = -17,
  SPV_FORCE_32_BIT_ENUM(spv_result_t),
} spv_result_t;

// How grave a message is. This library sends errors and warnings.
typedef enum spv_message_level_t {
  SPV_MSG_FATAL,
  SPV_MSG_INTERNAL_ERROR,
  SPV_MSG_ERROR,
  SPV_MSG_WARNING,
  SPV_MSG_INFO,
  SPV_MSG_DEBUG,
} spv_message_level_t;

// The byte order of a binary.
typedef enum spv_endianness_t {
  SPV_ENDIANNESS_LITTLE,
  SPV_ENDIANNESS_BIG,
  SPV_FORCE_32_BIT_ENUM(spv_endianness_t),
} spv_endianness_t;

// The kinds of operand. A parsed instruction has none that is optional or variable.
typedef enum spv_operand_type_t {
  SPV_OPERAND_TYPE_NONE = 0,
  SPV_OPERAND_TYPE_ID,
  SPV_OPERAND_TYPE_TYPE_ID,
  SPV_OPERAND_TYPE_RESULT_ID,
  SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID,
  SPV_OPERAND_TYPE_SCOPE_ID,
  SPV_OPERAND_TYPE_LITERAL_INTEGER,
  SPV_OPERAND_TYPE_EXTENSION_INSTRUCTION_NUMBER,
  SPV_OPERAND_TYPE_SPEC_CONSTANT_OP_NUMBER,
  SPV_OPERAND_TYPE_TYPED_LITERAL_NUMBER,
  SPV_OPERAND_TYPE_LITERAL_FLOAT,
  SPV_OPERAND_TYPE_LITERAL_STRING,
  SPV_OPERAND_TYPE_SOURCE_LANGUAGE,
  SPV_OPERAND_TYPE_EXECUTION_MODEL,
  SPV_OPERAND_TYPE_ADDRESSING_MODEL,
  SPV_OPERAND_TYPE_MEMORY_MODEL,
  SPV_OPERAND_TYPE_EXECUTION_MODE,
  SPV_OPERAND_TYPE_STORAGE_CLASS,
  SPV_OPERAND_TYPE_DIMENSIONALITY,
  SPV_OPERAND_TYPE_SAMPLER_ADDRESSING_MODE,
  SPV_OPERAND_TYPE_SAMPLER_FILTER_MODE,
  SPV_OPERAND_TYPE_SAMPLER_IMAGE_FORMAT,
  SPV_OPERAND_TYPE_IMAGE_CHANNEL_ORDER,
  SPV_OPERAND_TYPE_IMAGE_CHANNEL_DATA_TYPE,
  SPV_OPERAND_TYPE_FP_ROUNDING_MODE,
  SPV_OPERAND_TYPE_LINKAGE_TYPE,
  SPV_OPERAND_TYPE_ACCESS_QUALIFIER,
  SPV_OPERAND_TYPE_FUNCTION_PARAMETER_ATTRIBUTE,
  SPV_OPERAND_TYPE_DECORATION,
  SPV_OPERAND_TYPE_BUILT_IN,
  SPV_OPERAND_TYPE_GROUP_OPERATION,
  SPV_OPERAND_TYPE_KERNEL_ENQ_FLAGS,
  SPV_OPERAND_TYPE_KERNEL_PROFILING_INFO,
  SPV_OPERAND_TYPE_CAPABILITY,
  SPV_OPERAND_TYPE_FPENCODING,
  SPV_OPERAND_TYPE_IMAGE,
  SPV_OPERAND_TYPE_FP_FAST_MATH_MODE,
  SPV_OPERAND_TYPE_SELECTION_CONTROL,
  SPV_OPERAND_TYPE_LOOP_CONTROL,
  SPV_OPERAND_TYPE_FUNCTION_CONTROL,
  SPV_OPERAND_TYPE_MEMORY_ACCESS,
  SPV_OPERAND_TYPE_FRAGMENT_SHADING_RATE,
  SPV_OPERAND_TYPE_OPTIONAL_ID,
  SPV_OPERAND_TYPE_OPTIONAL_IMAGE,
  SPV_OPERAND_TYPE_OPTIONAL_MEMORY_ACCESS,
  SPV_OPERAND_TYPE_OPTIONAL_LITERAL_INTEGER,
  SPV_OPERAND_TYPE_OPTIONAL_LITERAL_NUMBER,
  SPV_OPERAND_TYPE_OPTIONAL_TYPED_LITERAL_INTEGER,
  SPV_OPERAND_TYPE_OPTIONAL_LITERAL_STRING,
  SPV_OPERAND_TYPE_OPTIONAL_ACCESS_QUALIFIER,
  SPV_OPERAND_TYPE_OPTIONAL_CIV,
  SPV_OPERAND_TYPE_OPTIONAL_FPENCODING,
  SPV_OPERAND_TYPE_VARIABLE_ID,
  SPV_OPERAND_TYPE_VARIABLE_LITERAL_INTEGER,
  SPV_OPERAND_TYPE_VARIABLE_LITERAL_INTEGER_ID,
  SPV_OPERAND_TYPE_VARIABLE_ID_LITERAL_INTEGER,
  SPV_OPERAND_TYPE_DEBUG_INFO_FLAGS,
  SPV_OPERAND_TYPE_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING,
  SPV_OPERAND_TYPE_DEBUG_COMPOSITE_TYPE,
  SPV_OPERAND_TYPE_DEBUG_TYPE_QUALIFIER,
  SPV_OPERAND_TYPE_DEBUG_OPERATION,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_INFO_FLAGS,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_COMPOSITE_TYPE,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_TYPE_QUALIFIER,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_OPERATION,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_IMPORTED_ENTITY,
  SPV_OPERAND_TYPE_FPDENORM_MODE,
  SPV_OPERAND_TYPE_FPOPERATION_MODE,
  SPV_OPERAND_TYPE_QUANTIZATION_MODES,
  SPV_OPERAND_TYPE_OVERFLOW_MODES,
  SPV_OPERAND_TYPE_RAY_FLAGS,
  SPV_OPERAND_TYPE_RAY_QUERY_INTERSECTION,
  SPV_OPERAND_TYPE_RAY_QUERY_COMMITTED_INTERSECTION_TYPE,
  SPV_OPERAND_TYPE_RAY_QUERY_CANDIDATE_INTERSECTION_TYPE,
  SPV_OPERAND_TYPE_PACKED_VECTOR_FORMAT,
  SPV_OPERAND_TYPE_OPTIONAL_PACKED_VECTOR_FORMAT,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_OPERANDS,
  SPV_OPERAND_TYPE_OPTIONAL_COOPERATIVE_MATRIX_OPERANDS,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_LAYOUT,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_USE,
  SPV_OPERAND_TYPE_INITIALIZATION_MODE_QUALIFIER,
  SPV_OPERAND_TYPE_HOST_ACCESS_QUALIFIER,
  SPV_OPERAND_TYPE_LOAD_CACHE_CONTROL,
  SPV_OPERAND_TYPE_STORE_CACHE_CONTROL,
  SPV_OPERAND_TYPE_NAMED_MAXIMUM_NUMBER_OF_REGISTERS,
  SPV_OPERAND_TYPE_RAW_ACCESS_CHAIN_OPERANDS,
  SPV_OPERAND_TYPE_OPTIONAL_RAW_ACCESS_CHAIN_OPERANDS,
  SPV_OPERAND_TYPE_TENSOR_CLAMP_MODE,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_REDUCE,
  SPV_OPERAND_TYPE_TENSOR_ADDRESSING_OPERANDS,
  SPV_OPERAND_TYPE_MATRIX_MULTIPLY_ACCUMULATE_OPERANDS,
  SPV_OPERAND_TYPE_OPTIONAL_MATRIX_MULTIPLY_ACCUMULATE_OPERANDS,
  SPV_OPERAND_TYPE_COOPERATIVE_VECTOR_MATRIX_LAYOUT,
  SPV_OPERAND_TYPE_COMPONENT_TYPE,
  SPV_OPERAND_TYPE_KERNEL_PROPERTY_FLAGS,
  SPV_OPERAND_TYPE_SHDEBUG100_BUILD_IDENTIFIER_FLAGS,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_COMPOSITE_TYPE,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_IMPORTED_ENTITY,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_INFO_FLAGS,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_OPERATION,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_TYPE_QUALIFIER,
  SPV_OPERAND_TYPE_TENSOR_OPERANDS,
  SPV_OPERAND_TYPE_OPTIONAL_TENSOR_OPERANDS,
  SPV_OPERAND_TYPE_OPTIONAL_CAPABILITY,
  SPV_OPERAND_TYPE_VARIABLE_CAPABILITY,
  SPV_OPERAND_TYPE_GATHER_MODES,
  SPV_OPERAND_TYPE_NUM_OPERAND_TYPES,
  SPV_FORCE_32_BIT_ENUM(spv_operand_type_t),
} spv_operand_type_t;

// The extended instruction sets.
typedef enum spv_ext_inst_type_t {
  SPV_EXT_INST_TYPE_NONE = 0,
  SPV_EXT_INST_TYPE_GLSL_STD_450,
  SPV_EXT_INST_TYPE_OPENCL_STD,
  SPV_EXT_INST_TYPE_SPV_AMD_SHADER_EXPLICIT_VERTEX_PARAMETER,
  SPV_EXT_INST_TYPE_SPV_AMD_SHADER_TRINARY_MINMAX,
  SPV_EXT_INST_TYPE_SPV_AMD_GCN_SHADER,
  SPV_EXT_INST_TYPE_SPV_AMD_SHADER_BALLOT,
  SPV_EXT_INST_TYPE_DEBUGINFO,
  SPV_EXT_INST_TYPE_OPENCL_DEBUGINFO_100,
  SPV_EXT_INST_TYPE_NONSEMANTIC_CLSPVREFLECTION,
  SPV_EXT_INST_TYPE_NONSEMANTIC_GRAPH_DEBUGINFO,
  SPV_EXT_INST_TYPE_NONSEMANTIC_SHADER_DEBUGINFO_100,
  SPV_EXT_INST_TYPE_NONSEMANTIC_VKSPREFLECTION,
  SPV_EXT_INST_TYPE_TOSA_001000_1,
  SPV_EXT_INST_TYPE_ARM_MOTION_ENGINE_100,
  SPV_EXT_INST_TYPE_ARM_EXPERIMENTAL_ML_OPERATIONS,
  SPV_EXT_INST_TYPE_NONSEMANTIC_DEBUGPRINTF,
  SPV_EXT_INST_TYPE_NONSEMANTIC_UNKNOWN,
  SPV_FORCE_32_BIT_ENUM(spv_ext_inst_type_t),
} spv_ext_inst_type_t;

// What sort of number a literal is.
typedef enum spv_number_kind_t {
  SPV_NUMBER_NONE = 0,
  SPV_NUMBER_UNSIGNED_INT,
  SPV_NUMBER_SIGNED_INT,
  SPV_NUMBER_FLOATING,
} spv_number_kind_t;

// The encoding that a float type states.
typedef enum spv_fp_encoding_t {
  SPV_FP_ENCODING_UNKNOWN = 0,
  SPV_FP_ENCODING_IEEE754_BINARY16,
  SPV_FP_ENCODING_IEEE754_BINARY32,
  SPV_FP_ENCODING_IEEE754_BINARY64,
  SPV_FP_ENCODING_BFLOAT16,
  SPV_FP_ENCODING_FLOAT8_E4M3,
  SPV_FP_ENCODING_FLOAT8_E5M2,
  SPV_FP_ENCODING_FLOAT6_E2M3,
  SPV_FP_ENCODING_FLOAT6_E3M2,
  SPV_FP_ENCODING_FLOAT4_E2M1,
  SPV_FP_ENCODING_FLOAT8_UNSIGNED_E8M0,
  SPV_FP_ENCODING_MXINT8,
} spv_fp_encoding_t;

// Bits that tell the assembler how to work.
typedef enum spv_text_to_binary_options_t {
  SPV_TEXT_TO_BINARY_OPTION_NONE = SPV_BIT(0),
  SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS = SPV_BIT(1),
  SPV_FORCE_32_BIT_ENUM(spv_text_to_binary_options_t),
} spv_text_to_binary_options_t;

// Bits that tell the disassembler how to work. PRINT writes to standard output, and makes no text object.
typedef enum spv_binary_to_text_options_t {
  SPV_BINARY_TO_TEXT_OPTION_NONE = SPV_BIT(0),
  SPV_BINARY_TO_TEXT_OPTION_PRINT = SPV_BIT(1),
  SPV_BINARY_TO_TEXT_OPTION_COLOR = SPV_BIT(2),
  SPV_BINARY_TO_TEXT_OPTION_INDENT = SPV_BIT(3),
  SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET = SPV_BIT(4),
  SPV_BINARY_TO_TEXT_OPTION_NO_HEADER = SPV_BIT(5),
  SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES = SPV_BIT(6),
  SPV_BINARY_TO_TEXT_OPTION_COMMENT = SPV_BIT(7),
  SPV_BINARY_TO_TEXT_OPTION_NESTED_INDENT = SPV_BIT(8),
  SPV_BINARY_TO_TEXT_OPTION_REORDER_BLOCKS = SPV_BIT(9),
  SPV_BINARY_TO_TEXT_OPTION_HANDLE_UNKNOWN_OPCODES = SPV_BIT(10),
  SPV_FORCE_32_BIT_ENUM(spv_binary_to_text_options_t),
} spv_binary_to_text_options_t;

// Where a module is meant to run. SPV_ENV_WEBGPU_0 and SPV_ENV_MAX are not valid.
typedef enum {
  SPV_ENV_UNIVERSAL_1_0,
  SPV_ENV_VULKAN_1_0,
  SPV_ENV_UNIVERSAL_1_1,
  SPV_ENV_OPENCL_2_1,
  SPV_ENV_OPENCL_2_2,
  SPV_ENV_OPENGL_4_0,
  SPV_ENV_OPENGL_4_1,
  SPV_ENV_OPENGL_4_2,
  SPV_ENV_OPENGL_4_3,
  SPV_ENV_OPENGL_4_5,
  SPV_ENV_UNIVERSAL_1_2,
  SPV_ENV_OPENCL_1_2,
  SPV_ENV_OPENCL_EMBEDDED_1_2,
  SPV_ENV_OPENCL_2_0,
  SPV_ENV_OPENCL_EMBEDDED_2_0,
  SPV_ENV_OPENCL_EMBEDDED_2_1,
  SPV_ENV_OPENCL_EMBEDDED_2_2,
  SPV_ENV_UNIVERSAL_1_3,
  SPV_ENV_VULKAN_1_1,
  SPV_ENV_WEBGPU_0,
  SPV_ENV_UNIVERSAL_1_4,
  SPV_ENV_VULKAN_1_1_SPIRV_1_4,
  SPV_ENV_UNIVERSAL_1_5,
  SPV_ENV_VULKAN_1_2,
  SPV_ENV_UNIVERSAL_1_6,
  SPV_ENV_VULKAN_1_3,
  SPV_ENV_VULKAN_1_4,
  SPV_ENV_MAX,
} spv_target_env;

// The limits of the validator that can be changed.
typedef enum {
  spv_validator_limit_max_struct_members,
  spv_validator_limit_max_struct_depth,
  spv_validator_limit_max_local_variables,
  spv_validator_limit_max_global_variables,
  spv_validator_limit_max_switch_branches,
  spv_validator_limit_max_function_args,
  spv_validator_limit_max_control_flow_nesting_depth,
  spv_validator_limit_max_access_chain_indexes,
  spv_validator_limit_max_id_bound,
} spv_validator_limit;

static const uint32_t kDefaultMaxIdBound = 0x3FFFFF;

typedef struct spv_parsed_operand_t {
  uint16_t offset;  // In words, from the start of the instruction.
  uint16_t num_words;
  spv_operand_type_t type;
  spv_number_kind_t number_kind;  // This and the next two describe a literal number.
  uint32_t number_bit_width;
  spv_fp_encoding_t fp_encoding;
} spv_parsed_operand_t;

typedef struct spv_parsed_instruction_t {
  const uint32_t* words;  // In this machine's byte order.
  uint16_t num_words;
  uint16_t opcode;
  spv_ext_inst_type_t ext_inst_type;
  uint32_t type_id;  // Zero if there is none, as is the result.
  uint32_t result_id;
  const spv_parsed_operand_t* operands;  // The result type and the result are among them.
  uint16_t num_operands;
} spv_parsed_instruction_t;

typedef struct spv_parsed_header_t {
  uint32_t magic;
  uint32_t version;
  uint32_t generator;
  uint32_t bound;
  uint32_t reserved;
} spv_parsed_header_t;

typedef struct spv_const_binary_t {
  const uint32_t* code;
  const size_t wordCount;
} spv_const_binary_t;

typedef struct spv_binary_t {
  uint32_t* code;
  size_t wordCount;
} spv_binary_t;

typedef struct spv_text_t {
  const char* str;  // A zero byte follows, which `length` does not count.
  size_t length;
} spv_text_t;

// In text, all three count from 0, and `index` is in bytes. In a module, `index` counts instructions from 1.
typedef struct spv_position_t {
  size_t line;
  size_t column;
  size_t index;
} spv_position_t;

// One error or several, at the position of the first.
typedef struct spv_diagnostic_t {
  spv_position_t position;
  char* error;
  bool isTextSource;
} spv_diagnostic_t;

typedef struct spv_context_t spv_context_t;
typedef struct spv_validator_options_t spv_validator_options_t;
typedef struct spv_optimizer_options_t spv_optimizer_options_t;
typedef struct spv_reducer_options_t spv_reducer_options_t;
typedef struct spv_fuzzer_options_t spv_fuzzer_options_t;
typedef struct spv_optimizer_t spv_optimizer_t;

typedef spv_const_binary_t* spv_const_binary;
typedef spv_binary_t* spv_binary;
typedef spv_text_t* spv_text;
typedef spv_position_t* spv_position;
typedef spv_diagnostic_t* spv_diagnostic;
typedef spv_context_t* spv_context;
typedef const spv_context_t* spv_const_context;
typedef spv_validator_options_t* spv_validator_options;
typedef const spv_validator_options_t* spv_const_validator_options;
typedef spv_optimizer_options_t* spv_optimizer_options;
typedef const spv_optimizer_options_t* spv_const_optimizer_options;
typedef spv_reducer_options_t* spv_reducer_options;
typedef const spv_reducer_options_t* spv_const_reducer_options;
typedef spv_fuzzer_options_t* spv_fuzzer_options;
typedef const spv_fuzzer_options_t* spv_const_fuzzer_options;

// Names. The strings live as long as the program.

const char* spvSoftwareVersionString(void);
const char* spvSoftwareVersionDetailsString(void);
const char* spvTargetEnvDescription(spv_target_env env);
// The name without its "Op", or "unknown".
const char* spvOpcodeString(const uint32_t opcode);
// Whether a parsed operand can have this type, and whether it then is a set of bits.
bool spvOperandIsConcrete(spv_operand_type_t type);
bool spvOperandIsConcreteMask(spv_operand_type_t type);
// Finds the environment whose name `text` starts with. If there is none, `*env` becomes SPV_ENV_UNIVERSAL_1_0.
bool spvParseTargetEnv(const char* text, spv_target_env* env);
// Finds the least Vulkan environment that has both versions, each in the encoding of its own specification.
bool spvParseVulkanEnv(uint32_t vulkan_version, uint32_t spirv_version, spv_target_env* env);

// Objects. Destroy only those that this library made.

// Gives null for an environment that is not valid.
spv_context spvContextCreate(spv_target_env env);
void spvContextDestroy(spv_context context);
void spvBinaryDestroy(spv_binary binary);
void spvTextDestroy(spv_text text);
spv_diagnostic spvDiagnosticCreate(const spv_position position, const char* message);
void spvDiagnosticDestroy(spv_diagnostic diagnostic);
// Writes to standard error.
spv_result_t spvDiagnosticPrint(const spv_diagnostic diagnostic);

// Text and words.

// The module gets the version of the context's environment. The text ends at `length` or at a zero byte.
spv_result_t spvTextToBinary(
    const spv_const_context context, const char* text, const size_t length, spv_binary* binary,
    spv_diagnostic* diagnostic);
spv_result_t spvTextToBinaryWithOptions(
    const spv_const_context context, const char* text, const size_t length, const uint32_t options,
    spv_binary* binary, spv_diagnostic* diagnostic);
// The module may be newer than the context's environment.
spv_result_t spvBinaryToText(
    const spv_const_context context, const uint32_t* binary, const size_t word_count, const uint32_t options,
    spv_text* text, spv_diagnostic* diagnostic);

typedef spv_result_t (
    *spv_parsed_header_fn_t)(void* user_data, spv_endianness_t endian, uint32_t magic, uint32_t version,
    uint32_t generator, uint32_t id_bound, uint32_t reserved);
typedef spv_result_t (*spv_parsed_instruction_fn_t)(void* user_data, const spv_parsed_instruction_t* instruction);
// Tells of the header, and of each instruction up to the first that is malformed. Either callback may be null. One that
// does not return SPV_SUCCESS ends the parse with its own result.
spv_result_t spvBinaryParse(
    const spv_const_context context, void* user_data, const uint32_t* words, const size_t num_words,
    spv_parsed_header_fn_t parse_header, spv_parsed_instruction_fn_t parse_instruction, spv_diagnostic* diagnostic);

// The validator.

spv_result_t spvValidate(const spv_const_context context, const spv_const_binary binary, spv_diagnostic* diagnostic);
spv_result_t spvValidateWithOptions(
    const spv_const_context context, const spv_const_validator_options options, const spv_const_binary binary,
    spv_diagnostic* diagnostic);
spv_result_t spvValidateBinary(
    const spv_const_context context, const uint32_t* words, const size_t num_words, spv_diagnostic* diagnostic);

spv_validator_options spvValidatorOptionsCreate(void);
void spvValidatorOptionsDestroy(spv_validator_options options);
// Changes one limit.
void spvValidatorOptionsSetUniversalLimit(spv_validator_options options, spv_validator_limit which, uint32_t limit);
// A structure may be stored to another of the same members and layout.
void spvValidatorOptionsSetRelaxStoreStruct(spv_validator_options options, bool on);
// Variables may hold pointers, and functions return them.
void spvValidatorOptionsSetRelaxLogicalPointer(spv_validator_options options, bool on);
// Accepts what HLSL compilers emit before legalization.
void spvValidatorOptionsSetBeforeHlslLegalization(spv_validator_options options, bool on);
// Lays out blocks as VK_KHR_relaxed_block_layout does.
void spvValidatorOptionsSetRelaxBlockLayout(spv_validator_options options, bool on);
// Lays out uniform buffers as VK_KHR_uniform_buffer_standard_layout does.
void spvValidatorOptionsSetUniformBufferStandardLayout(spv_validator_options options, bool on);
// Lays out blocks as VK_EXT_scalar_block_layout does.
void spvValidatorOptionsSetScalarBlockLayout(spv_validator_options options, bool on);
// Uses the scalar layout for Workgroup blocks.
void spvValidatorOptionsSetWorkgroupScalarBlockLayout(spv_validator_options options, bool on);
// Does not check the layout of blocks.
void spvValidatorOptionsSetSkipBlockLayout(spv_validator_options options, bool on);
// Accepts LocalSizeId in any environment.
void spvValidatorOptionsSetAllowLocalSizeId(spv_validator_options options, bool on);
// Accepts the Offset image operand in any environment.
void spvValidatorOptionsSetAllowOffsetTextureOperand(spv_validator_options options, bool on);
// Accepts bit instructions on integers of any width under Vulkan.
void spvValidatorOptionsSetAllowVulkan32BitBitwise(spv_validator_options options, bool on);
// Messages show names in place of numbers. On by default.
void spvValidatorOptionsSetFriendlyNames(spv_validator_options options, bool on);
// The size and alignment in bytes of the device's descriptors, against which the layout of a descriptor heap is checked.
// A size of zero means that they are not known, which is the default. Acceleration structures count as buffers, and
// sampled images as images.
void spvValidatorOptionsSetBufferDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);
void spvValidatorOptionsSetImageDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);
void spvValidatorOptionsSetSamplerDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);
void spvValidatorOptionsSetTensorDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);

// The optimizer.

typedef void (
    *spv_message_consumer)(spv_message_level_t level, const char* source, const spv_position_t* position,
    const char* message);

spv_optimizer_t* spvOptimizerCreate(spv_target_env env);
void spvOptimizerDestroy(spv_optimizer_t* optimizer);
void spvOptimizerSetMessageConsumer(spv_optimizer_t* optimizer, spv_message_consumer consumer);
// These add --legalize-hlsl, -O and -Os.
void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t* optimizer);
void spvOptimizerRegisterPerformancePasses(spv_optimizer_t* optimizer);
void spvOptimizerRegisterSizePasses(spv_optimizer_t* optimizer);
// These add the passes that flags of spirv-opt name, up to the first flag that is wrong.
bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t* optimizer, const char* flag);
bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t* optimizer, const char** flags, const size_t flag_count);
bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(
    spv_optimizer_t* optimizer, const char** flags, const size_t flag_count);
// An optimizer can run any number of times. Null options are the defaults.
spv_result_t spvOptimizerRun(
    spv_optimizer_t* optimizer, const uint32_t* binary, const size_t word_count, spv_binary* optimized_binary,
    const spv_optimizer_options options);

spv_optimizer_options spvOptimizerOptionsCreate(void);
void spvOptimizerOptionsDestroy(spv_optimizer_options options);
// Validates the input. On by default.
void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool on);
// Copies the options by which to validate.
void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options options, spv_validator_options rules);
// Ids are compacted if they pass this bound.
void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t bound);
// Variables with a binding stay, used or not.
void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool on);
// Specialization constants stay, used or not.
void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool on);

// The options of spvKitReduce.

spv_reducer_options spvReducerOptionsCreate(void);
void spvReducerOptionsDestroy(spv_reducer_options options);
// Stops after this many tests; 2,500 by default.
void spvReducerOptionsSetStepLimit(spv_reducer_options options, uint32_t step_limit);
// Fails if a step that should always leave a valid module does not.
void spvReducerOptionsSetFailOnValidationError(spv_reducer_options options, bool on);
// Changes only this function. Zero means all.
void spvReducerOptionsSetTargetFunction(spv_reducer_options options, uint32_t id);

// The options of spvKitFuzz, spvKitReplay and spvKitShrink.

spv_fuzzer_options spvFuzzerOptionsCreate(void);
void spvFuzzerOptionsDestroy(spv_fuzzer_options options);
// Validates after each step that is replayed.
void spvFuzzerOptionsEnableReplayValidation(spv_fuzzer_options options);
// The same seed gives the same variant. It is 0 by default.
void spvFuzzerOptionsSetRandomSeed(spv_fuzzer_options options, uint32_t seed);
// Replays only the first so many steps; if negative, all but the last so many; if zero, all.
void spvFuzzerOptionsSetReplayRange(spv_fuzzer_options options, int32_t range);
// Stops shrinking after this many tests; 1,000 by default.
void spvFuzzerOptionsSetShrinkerStepLimit(spv_fuzzer_options options, uint32_t step_limit);
// Validates after each new step.
void spvFuzzerOptionsEnableFuzzerPassValidation(spv_fuzzer_options options);
// Draws from all kinds of transformation, and not from a subset.
void spvFuzzerOptionsEnableAllPasses(spv_fuzzer_options options);

#ifdef __cplusplus
}
#endif

#endif
