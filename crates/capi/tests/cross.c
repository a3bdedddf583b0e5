// spirv_cross_c.h. The checks also hold for SPIRV-Cross, but for those under OURS.

#include <pthread.h>
#include <spirv_cross/spirv_cross_c.h>

#include "check.h"
#include "spirv-tools/libspirv.h"

#ifdef SPIRV_KIT_SPIRV_CROSS_C_OPTIONS_H
#define OURS 1
#else
#define OURS 0
#endif

#define OK(call) CHECK((call) == SPVC_SUCCESS)
#define REFUSED(call) CHECK((call) == SPVC_ERROR_INVALID_ARGUMENT)
#define SAME(text, expected) CHECK(!strcmp(text, expected))
#define HAS(text, part) CHECK(strstr(text, part))
#define LACKS(text, part) CHECK(!strstr(text, part))
#define SET(name, value) set_option(SPVC_COMPILER_OPTION_##name, value)

#define TYPES                                                                                            \
  "%void = OpTypeVoid\n%action = OpTypeFunction %void\n%1 = OpTypeFloat 32\n%int = OpTypeInt 32 0\n"     \
  "%vec2 = OpTypeVector %1 2\n%vec4 = OpTypeVector %1 4\n%c0 = OpConstant %int 0\n%c1 = OpConstant %int 1\n" \
  "%c2 = OpConstant %int 2\n%half = OpConstant %1 0.5\n"
#define BEGIN "%main = OpFunction %void None %action\n%entry = OpLabel\n"
#define END "OpReturn\nOpFunctionEnd\n"
#define BOUND(id, binding) "OpDecorate %" id " DescriptorSet 0\nOpDecorate %" id " Binding " binding "\n"
#define VARIABLE(id, class_, type) "%p" id " = OpTypePointer " class_ " " type "\n%" id " = OpVariable %p" id " " class_ "\n"

enum { FLOAT = 1, LIGHT = 10, IMAGE_TYPE, ROWS, TEXTURE = 20, SAMPLER, SHADOW, LIGHTS, SPARE, PUSH, UV, COLOR, COORD };

// Samples and fetches from a texture, compares with another, and reads the last two members of a block.
static const char FRAGMENT[] =
    "OpCapability Shader\nOpExtension \"SPV_GOOGLE_hlsl_functionality1\"\nOpMemoryModel Logical GLSL450\n"
    "OpEntryPoint Fragment %main \"main\" %26 %27 %28\nOpExecutionMode %main OriginUpperLeft\nOpSource GLSL 450\n"
    "OpName %10 \"Light\"\nOpMemberName %10 0 \"turn\"\nOpMemberName %10 1 \"rows\"\nOpMemberName %10 2 \"tint\"\n"
    "OpName %20 \"picture\"\nOpName %21 \"filtering\"\nOpName %22 \"shadow\"\nOpName %23 \"light\"\n"
    "OpName %24 \"spare\"\nOpName %25 \"push\"\nOpName %26 \"uv\"\nOpName %27 \"float\"\n"
    BOUND("20", "0") BOUND("21", "1") BOUND("22", "2") BOUND("23", "3") BOUND("24", "4")
    "OpDecorate %26 Location 3\nOpDecorateString %26 UserSemantic \"UV\"\nOpDecorate %27 Location 0\n"
    "OpDecorate %28 BuiltIn FragCoord\nOpDecorate %10 Block\nOpMemberDecorate %10 0 Offset 0\n"
    "OpMemberDecorate %10 0 ColMajor\nOpMemberDecorate %10 0 MatrixStride 16\nOpMemberDecorate %10 1 Offset 64\n"
    "OpMemberDecorate %10 2 Offset 96\nOpDecorate %12 ArrayStride 16\nOpDecorate %Push Block\n"
    "OpMemberDecorate %Push 0 Offset 0\n" TYPES
    "%ivec2 = OpTypeVector %int 2\n%corner = OpConstantComposite %ivec2 %c1 %c2\n%mat4 = OpTypeMatrix %vec4 4\n"
    "%12 = OpTypeArray %vec4 %c2\n%10 = OpTypeStruct %mat4 %12 %vec4\n%Push = OpTypeStruct %vec4\n"
    "%11 = OpTypeImage %1 2D 0 0 0 1 Unknown\n%sampler = OpTypeSampler\n%both = OpTypeSampledImage %11\n"
    "%in_block = OpTypePointer Uniform %vec4\n%in_push = OpTypePointer PushConstant %vec4\n"
    VARIABLE("20", "UniformConstant", "%11") VARIABLE("21", "UniformConstant", "%sampler")
    VARIABLE("22", "UniformConstant", "%both") VARIABLE("23", "Uniform", "%10") "%24 = OpVariable %p22 UniformConstant\n"
    VARIABLE("25", "PushConstant", "%Push") VARIABLE("26", "Input", "%vec2") VARIABLE("27", "Output", "%vec2")
    VARIABLE("28", "Input", "%vec4") BEGIN
    "%i = OpLoad %11 %20\n%s = OpLoad %sampler %21\n%t = OpSampledImage %both %i %s\n%uv = OpLoad %vec2 %26\n"
    "%texel = OpImageSampleImplicitLod %vec4 %t %uv\n%fetched = OpImageFetch %vec4 %i %corner Lod %c0\n"
    "%d = OpLoad %both %22\n%lit = OpImageSampleDrefImplicitLod %1 %d %uv %half\n"
    "%at_tint = OpAccessChain %in_block %23 %c2\n%tint = OpLoad %vec4 %at_tint\n"
    "%at_row = OpAccessChain %in_block %23 %c1 %c1\n%row = OpLoad %vec4 %at_row\n"
    "%at_push = OpAccessChain %in_push %25 %c0\n%pushed = OpLoad %vec4 %at_push\n%coord = OpLoad %vec4 %28\n"
    "%a = OpFAdd %vec4 %texel %fetched\n%b = OpFMul %vec4 %a %tint\n%c = OpFAdd %vec4 %b %row\n"
    "%e = OpFAdd %vec4 %c %pushed\n%f = OpFAdd %vec4 %e %coord\n%g = OpVectorTimesScalar %vec4 %f %lit\n"
    "%rg = OpVectorShuffle %vec2 %g %g 0 1\nOpStore %27 %rg\n" END;

enum { DATA_BLOCK = 10, DATA = 20, COUNTER, WIDTH = 30, SIZE, GAIN, PAIR, LIST, TURN, LONG, DOUBLE, SHORT, BYTE, HALF, FLAG };

// A buffer with a counter, constants of each type, and a second entry point that uses nothing.
static const char COMPUTE_SHADER[] =
    "OpCapability Shader\nOpCapability Int64\nOpCapability Float64\nOpCapability Int16\nOpCapability Int8\n"
    "OpCapability Float16\nOpExtension \"SPV_GOOGLE_hlsl_functionality1\"\nOpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %main \"main\" %groups\nOpEntryPoint Vertex %idle \"idle\"\n"
    "OpExecutionMode %main LocalSize 4 2 1\nOpName %20 \"data\"\nOpName %32 \"gain\"\n" BOUND("20", "0") BOUND("21", "1")
    "OpDecorateId %20 CounterBuffer %21\nOpDecorate %20 Restrict\nOpDecorate %10 BufferBlock\n"
    "OpMemberDecorate %10 0 Offset 0\nOpMemberDecorate %10 0 Coherent\nOpMemberDecorate %10 0 Volatile\n"
    "OpMemberDecorate %10 1 Offset 8\nOpMemberDecorate %10 1 Coherent\nOpDecorate %floats ArrayStride 4\n"
    "OpDecorate %Counter BufferBlock\nOpMemberDecorate %Counter 0 Offset 0\nOpDecorate %groups BuiltIn NumWorkgroups\n"
    "OpDecorate %30 SpecId 7\nOpDecorate %32 SpecId 8\nOpDecorate %31 BuiltIn WorkgroupSize\n" TYPES
    "%ivec3 = OpTypeVector %int 3\n%floats = OpTypeRuntimeArray %1\n%10 = OpTypeStruct %vec2 %floats\n"
    "%Counter = OpTypeStruct %int\n%two = OpTypeArray %1 %c2\n%mat2 = OpTypeMatrix %vec2 2\n%long = OpTypeInt 64 1\n"
    "%double = OpTypeFloat 64\n%short = OpTypeInt 16 1\n%byte = OpTypeInt 8 1\n%f16 = OpTypeFloat 16\n%bool = OpTypeBool\n"
    "%30 = OpSpecConstant %int 4\n%31 = OpSpecConstantComposite %ivec3 %30 %c2 %c1\n%32 = OpSpecConstant %1 1.5\n"
    "%33 = OpConstantComposite %vec2 %half %half\n%34 = OpConstantComposite %two %half %half\n"
    "%35 = OpConstantComposite %mat2 %33 %33\n%36 = OpConstant %long -5000000000\n%37 = OpConstant %double 0.25\n"
    "%38 = OpConstant %short -2\n%39 = OpConstant %byte -3\n%40 = OpConstant %f16 1.5\n%41 = OpConstantTrue %bool\n"
    "%to_float = OpTypePointer Uniform %1\n%to_vec2 = OpTypePointer Uniform %vec2\n"
    VARIABLE("20", "Uniform", "%10") VARIABLE("21", "Uniform", "%Counter") VARIABLE("groups", "Input", "%ivec3") BEGIN
    "%counts = OpLoad %ivec3 %groups\n%count = OpCompositeExtract %int %counts 0\n%length = OpArrayLength %int %20 1\n"
    "%index = OpISub %int %length %count\n%at = OpAccessChain %to_float %20 %c1 %index\nOpStore %at %32\n"
    "%head = OpAccessChain %to_vec2 %20 %c0\nOpStore %head %33\n" END
    "%idle = OpFunction %void None %action\n%start = OpLabel\n" END;

// Passes the attribute at location 1 on at location 2, and writes a position and a point size.
static const char VERTEX[] =
    "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Vertex %main \"main\" %in %out %position %size\n"
    "OpSource ESSL 310\nOpName %in \"given\"\nOpName %out \"passed\"\nOpDecorate %in Location 1\nOpDecorate %out Location 2\n"
    "OpDecorate %position BuiltIn Position\nOpDecorate %size BuiltIn PointSize\n" TYPES
    VARIABLE("in", "Input", "%vec4") VARIABLE("out", "Output", "%vec4") "%position = OpVariable %pout Output\n"
    VARIABLE("size", "Output", "%1") BEGIN
    "%value = OpLoad %vec4 %in\nOpStore %out %value\nOpStore %position %value\nOpStore %size %half\n" END;

static spvc_context context;
static spvc_compiler compiler;
static int error_count;

static void count_error(void* counter, const char* message) {
  SAME(message, spvc_context_get_last_error_string(context));
  CHECK(*message);
  ++*(int*)counter;
}

static spv_binary assemble(const char* source) {
  spv_context tools = spvContextCreate(SPV_ENV_UNIVERSAL_1_3);
  spv_binary binary = NULL;
  CHECK(!spvTextToBinaryWithOptions(tools, source, strlen(source), SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS, &binary, NULL));
  spvContextDestroy(tools);
  return binary;
}

// Makes the current compiler. The words are freed at once, so nothing may point into them.
static void start(const char* source, spvc_backend backend) {
  spv_binary binary = assemble(source);
  spvc_parsed_ir parsed = NULL;
  OK(spvc_context_parse_spirv(context, binary->code, binary->wordCount, &parsed));
  spvBinaryDestroy(binary);
  OK(spvc_context_create_compiler(context, backend, parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler));
}

static void set_option(spvc_compiler_option option, unsigned value) {
  spvc_compiler_options options = NULL;
  OK(spvc_compiler_create_compiler_options(compiler, &options));
  OK(spvc_compiler_options_set_uint(options, option, value));
  OK(spvc_compiler_install_compiler_options(compiler, options));
}

static const char* compile(void) {
  const char* text = NULL;
  if (spvc_compiler_compile(compiler, &text)) fprintf(stderr, "%s\n", spvc_context_get_last_error_string(context));
  CHECK(text);
  return text;
}

#include "cross_languages.h"
#include "cross_reflection.h"

static void test_failures(void) {
  const SpvId garbage[6] = {1, 2, 3, 4, 5, 6};
  spvc_parsed_ir parsed = NULL;
  spvc_compiler_options options = NULL;
  const char* text = NULL;
  error_count = 0;
  CHECK(spvc_context_parse_spirv(context, garbage, 6, &parsed) == SPVC_ERROR_INVALID_SPIRV && !parsed);
  start(FRAGMENT, SPVC_BACKEND_HLSL);
  OK(spvc_compiler_create_compiler_options(compiler, &options));
  OK(spvc_compiler_options_set_bool(options, SPVC_COMPILER_OPTION_FORCE_TEMPORARY, SPVC_TRUE));
  REFUSED(spvc_compiler_options_set_bool(options, SPVC_COMPILER_OPTION_GLSL_SEPARATE_SHADER_OBJECTS, SPVC_TRUE));
  REFUSED(spvc_compiler_options_set_bool(options, SPVC_COMPILER_OPTION_MSL_MULTIVIEW, SPVC_TRUE));
  REFUSED(spvc_compiler_options_set_uint(options, SPVC_COMPILER_OPTION_UNKNOWN, 1));
  REFUSED(spvc_compiler_msl_add_discrete_descriptor_set(compiler, 0));
  REFUSED(spvc_compiler_set_entry_point(compiler, "main", SpvExecutionModelVertex));
  CHECK(!spvc_compiler_get_type_handle(compiler, TEXTURE) && !spvc_compiler_get_constant_handle(compiler, TEXTURE));
  start(FRAGMENT, SPVC_BACKEND_NONE);
  REFUSED(spvc_compiler_add_header_line(compiler, "// none"));
  CHECK(spvc_compiler_compile(compiler, &text) == SPVC_ERROR_UNSUPPORTED_SPIRV && !text);
  CHECK(error_count == 10);

  // The host would not know of the resources that these need.
  start(FRAGMENT, SPVC_BACKEND_GLSL);
  CHECK(spvc_compiler_compile(compiler, &text) == SPVC_ERROR_UNSUPPORTED_SPIRV);
  start(COMPUTE_SHADER, SPVC_BACKEND_HLSL);
  SET(HLSL_SHADER_MODEL, 50);
  CHECK(spvc_compiler_compile(compiler, &text) == SPVC_ERROR_UNSUPPORTED_SPIRV);
  HAS(spvc_context_get_last_error_string(context), "NumWorkgroups");
}

// SPIRV-Cross does not check these arguments.
static void test_bad_arguments(void) {
  const char* text = NULL;
  spvc_msl_constexpr_sampler sampler;
  REFUSED(spvc_context_create(NULL));
  REFUSED(spvc_compiler_compile(NULL, &text));
  REFUSED(spvc_context_create_compiler(context, SPVC_BACKEND_MSL, NULL, SPVC_CAPTURE_MODE_COPY, &compiler));
  SAME(spvc_compiler_get_name(NULL, 1), "");
  CHECK(spvc_type_get_columns(NULL) == 0 && spvc_constant_get_scalar_u32(NULL, 0, 0) == 0);
  spvc_context_destroy(NULL);

  start(COMPUTE_SHADER, SPVC_BACKEND_MSL);
  error_count = 0;
  REFUSED(spvc_compiler_compile(compiler, NULL));
  REFUSED(spvc_compiler_flatten_buffer_block(compiler, DATA));
  spvc_msl_constexpr_sampler_init(&sampler);
  sampler.t_address = (spvc_msl_sampler_address)9;
  REFUSED(spvc_compiler_msl_remap_constexpr_sampler(compiler, DATA, &sampler));
  spvc_compiler_set_name(compiler, 100000, "nothing");
  spvc_compiler_set_member_name(compiler, DATA_BLOCK, 2, "nothing");
  spvc_compiler_set_decoration(compiler, DATA, SpvDecorationBuiltIn, 999999);
  spvc_compiler_set_decoration_string(compiler, DATA, SpvDecorationBinding, "1");
  spvc_compiler_set_execution_mode(compiler, (SpvExecutionMode)999999);
  spvc_compiler_set_execution_mode_with_arguments(compiler, SpvExecutionModeLocalSizeId, 100000, 1, 1);
  spvc_constant_set_scalar_u32(spvc_compiler_get_constant_handle(compiler, LIST), 0, 0, 1);
  CHECK(spvc_constant_get_scalar_u32(spvc_compiler_get_constant_handle(compiler, PAIR), 0, 4) == 0);
  CHECK(error_count == 11);
  HAS(compile(), "kernel void main0(");

  SET(MSL_VERSION, 3);
  CHECK(spvc_compiler_compile(compiler, &text) == SPVC_ERROR_UNSUPPORTED_SPIRV);
  HAS(spvc_context_get_last_error_string(context), "3 is not a version");
  start(VERTEX, SPVC_BACKEND_CPP);
  CHECK(spvc_compiler_compile(compiler, &text) == SPVC_ERROR_UNSUPPORTED_SPIRV);
}

// An edit stays in its own compiler.
static void test_copies(void) {
  spv_binary binary = assemble(FRAGMENT);
  spvc_parsed_ir parsed = NULL;
  spvc_compiler other = NULL;
  unsigned offset = 0;
  OK(spvc_context_parse_spirv(context, binary->code, binary->wordCount, &parsed));
  OK(spvc_context_create_compiler(context, SPVC_BACKEND_JSON, parsed, SPVC_CAPTURE_MODE_COPY, &compiler));
  spvc_compiler_set_decoration(compiler, LIGHTS, SpvDecorationBinding, 41);
  OK(spvc_context_create_compiler(context, SPVC_BACKEND_NONE, parsed, SPVC_CAPTURE_MODE_COPY, &other));
  CHECK(spvc_compiler_get_decoration(other, LIGHTS, SpvDecorationBinding) == 3);
  CHECK(spvc_compiler_get_current_id_bound(other) == binary->code[3]);
  CHECK(spvc_compiler_get_binary_offset_for_decoration(compiler, LIGHTS, SpvDecorationBinding, &offset));
  CHECK(binary->code[offset] == 3 && binary->code[offset - 2] == LIGHTS);
  CHECK(!spvc_compiler_get_binary_offset_for_decoration(compiler, LIGHT, SpvDecorationBlock, &offset));
  HAS(compile(), ": 41");
  spvBinaryDestroy(binary);
}

static void* compile_often(void* own) {
  const char* text = NULL;
  for (unsigned binding = 0; binding < 20; binding++) {
    spvc_compiler_set_decoration(own, LIGHTS, SpvDecorationBinding, 10 + binding);
    OK(spvc_compiler_compile(own, &text));
    CHECK(spvc_compiler_get_decoration(own, LIGHTS, SpvDecorationBinding) == 10 + binding);
    HAS(text, "fragment main0_out main0(");
  }
  return NULL;
}

// The compilers share a context and a module, and nothing that they change.
static void test_threads(void) {
  spv_binary binary = assemble(FRAGMENT);
  spvc_parsed_ir parsed = NULL;
  pthread_t threads[3];
  OK(spvc_context_parse_spirv(context, binary->code, binary->wordCount, &parsed));
  spvBinaryDestroy(binary);
  for (int i = 0; i < 3; i++) {
    OK(spvc_context_create_compiler(context, SPVC_BACKEND_MSL, parsed, SPVC_CAPTURE_MODE_COPY, &compiler));
    CHECK(pthread_create(&threads[i], NULL, compile_often, compiler) == 0);
  }
  for (int i = 0; i < 3; i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

int main(void) {
  unsigned major = 9, minor = 9, patch = 9;
  spvc_get_version(&major, &minor, &patch);
  CHECK(major == SPVC_C_API_VERSION_MAJOR && minor == SPVC_C_API_VERSION_MINOR && patch == SPVC_C_API_VERSION_PATCH);
  CHECK(spvc_get_commit_revision_and_timestamp());
  OK(spvc_context_create(&context));
  SAME(spvc_context_get_last_error_string(context), "");
  spvc_context_set_error_callback(context, count_error, &error_count);

  test_resources();
  test_types();
  test_annotations();
  test_entry_points();
  test_buffers();
  test_constants();
  test_copies();
  spvc_context_release_allocations(context);
  test_glsl();
  test_combined_samplers();
  test_hlsl();
  test_msl_resources();
  test_msl_argument_buffers();
  test_msl_samplers();
  test_msl_stages();
  CHECK(error_count == 0);
  test_failures();
  if (OURS) test_bad_arguments();
  if (OURS) test_threads();
#if OURS
  test_wgsl();
#endif
  spvc_context_destroy(context);
  return 0;
}
