// spvc.h

#include "spvc/spvc.h"

#include "check.h"
#include "spirv-tools/libspirv.h"

#define SPVC(name) shaderc_spvc_##name
#define SET(name, ...) shaderc_spvc_compile_options_set_##name(options, __VA_ARGS__)
#define OK(call) CHECK((call) == shaderc_spvc_status_success)
#define FAILS(status, call) CHECK((call) == shaderc_spvc_status_##status)

#define TYPES                                                                                             \
  "%void = OpTypeVoid\n%action = OpTypeFunction %void\n%float = OpTypeFloat 32\n%int = OpTypeInt 32 0\n"  \
  "%vec2 = OpTypeVector %float 2\n%vec4 = OpTypeVector %float 4\n%c0 = OpConstant %int 0\n"               \
  "%c2 = OpConstant %int 2\n%one = OpConstant %float 1\n%ones = OpConstantComposite %vec4 %one %one %one %one\n"
#define BEGIN "%main = OpFunction %void None %action\n%entry = OpLabel\n"
#define END "OpReturn\nOpFunctionEnd\n"
#define BOUND(id, binding) "OpDecorate " id " DescriptorSet 0\nOpDecorate " id " Binding " binding "\n"
#define VARIABLE(id, class_, type) id "_type = OpTypePointer " class_ " " type "\n" id " = OpVariable " id "_type " class_ "\n"
#define NUMBERED(id, class_, type) "%p" id " = OpTypePointer " class_ " " type "\n%" id " = OpVariable %p" id " " class_ "\n"

enum { kImage = 101, kSampler, kStorage, kInput, kOutput };

static const char kFragment[] =
    "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\" %104 %105\n"
    "OpExecutionMode %main OriginUpperLeft\n%file = OpString \"a.frag\"\nOpName %spare \"spare\"\n"
    BOUND("%101", "0") BOUND("%102", "1") BOUND("%103", "2") BOUND("%spare", "3")
    "OpDecorate %104 Location 3\nOpDecorate %105 Location 0\nOpDecorate %Store BufferBlock\n"
    "OpMemberDecorate %Store 0 Offset 0\nOpMemberDecorate %Store 0 NonWritable\nOpDecorate %floats ArrayStride 4\n"
    "OpDecorate %Push Block\nOpMemberDecorate %Push 0 Offset 0\n" TYPES
    "%image = OpTypeImage %float 2D 0 0 0 1 Unknown\n%sampler = OpTypeSampler\n%both = OpTypeSampledImage %image\n"
    "%floats = OpTypeRuntimeArray %float\n%Store = OpTypeStruct %floats\n%Push = OpTypeStruct %vec4\n"
    NUMBERED("101", "UniformConstant", "%image") NUMBERED("102", "UniformConstant", "%sampler")
    NUMBERED("103", "Uniform", "%Store") NUMBERED("104", "Input", "%vec2") NUMBERED("105", "Output", "%vec2")
    VARIABLE("%push", "PushConstant", "%Push") VARIABLE("%spare", "Uniform", "%Push") BEGIN
    "OpLine %file 12 0\n%i = OpLoad %image %101\n%s = OpLoad %sampler %102\n%t = OpSampledImage %both %i %s\n"
    "%uv = OpLoad %vec2 %104\n%texel = OpImageSampleImplicitLod %vec4 %t %uv\n%rg = OpVectorShuffle %vec2 %texel %texel 0 1\n"
    "%length = OpArrayLength %int %103 0\n%scale = OpConvertUToF %float %length\n"
    "%color = OpVectorTimesScalar %vec2 %rg %scale\nOpStore %105 %color\n" END;

static const char kVertex[] =
    "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Vertex %main \"main\" %position %size\n"
    "OpDecorate %position BuiltIn Position\nOpDecorate %size BuiltIn PointSize\n" TYPES
    "%row = OpTypeArray %float %c2\n%grid = OpTypeArray %row %c2\n%cell = OpTypePointer Private %float\n"
    VARIABLE("%table", "Private", "%grid") VARIABLE("%position", "Output", "%vec4") VARIABLE("%size", "Output", "%float")
    BEGIN "%index = OpConvertFToU %int %one\n%p = OpAccessChain %cell %table %index %c0\n%x = OpLoad %float %p\n"
    "%unused = OpFAdd %float %x %x\nOpStore %position %ones\nOpStore %size %x\n" END;

static const char kPoint[] =
    "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\" %in %out\n"
    "OpExecutionMode %main OriginUpperLeft\nOpDecorate %in BuiltIn PointCoord\nOpDecorate %out Location 0\n" TYPES
    VARIABLE("%in", "Input", "%vec2") VARIABLE("%out", "Output", "%vec2") BEGIN "%x = OpLoad %vec2 %in\nOpStore %out %x\n" END;

static const char kEvaluation[] =
    "OpCapability Tessellation\nOpMemoryModel Logical GLSL450\nOpEntryPoint TessellationEvaluation %main \"main\" %in %out\n"
    "OpExecutionMode %main Quads\nOpDecorate %in BuiltIn TessCoord\nOpDecorate %out BuiltIn Position\n" TYPES
    "%vec3 = OpTypeVector %float 3\n" VARIABLE("%in", "Input", "%vec3") VARIABLE("%out", "Output", "%vec4") BEGIN
    "%x = OpLoad %vec3 %in\n%y = OpCompositeConstruct %vec4 %x %one\nOpStore %out %y\n" END;

static const char kCompute[] =
    COMPUTE("", ONE_INVOCATION) "OpDecorate %100 BuiltIn WorkgroupSize\n" TYPES "%size = OpTypeVector %int 3\n"
    "%100 = OpConstantComposite %size %c2 %c2 %c2\n" BEGIN END;

typedef shaderc_spvc_status (*Initialize)(shaderc_spvc_context_t, const uint32_t*, size_t, shaderc_spvc_compile_options_t);

static shaderc_spvc_context_t context;
static shaderc_spvc_compile_options_t options;
static shaderc_spvc_compilation_result_t result;

static shaderc_spvc_status start(Initialize initialize, const char* text) {
  spv_context assembler = spvContextCreate(SPV_ENV_VULKAN_1_0);
  spv_binary binary = NULL;
  uint32_t preserve = SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS;
  CHECK(spvTextToBinaryWithOptions(assembler, text, strlen(text), preserve, &binary, NULL) == SPV_SUCCESS);
  shaderc_spvc_status status = initialize(context, binary->code, binary->wordCount, options);
  spvBinaryDestroy(binary);
  spvContextDestroy(assembler);
  return status;
}

static bool says(const char* text) {
  OK(SPVC(compile_shader)(context, result));
  return strstr(SPVC(result_get_string_output)(result), text) != NULL;
}

static void reset_options(void) {
  SPVC(compile_options_destroy)(options);
  options = SPVC(compile_options_clone)(NULL);
  SET(msl_language_version, 20100);
  SET(hlsl_shader_model, 50);
}

// A checksum of the output, or 0 if there is none.
static uint32_t output_of(Initialize initialize, const char* text) {
  if (start(initialize, text) || SPVC(compile_shader)(context, result)) return 0;
  uint32_t sum = 1 + SPVC(result_get_binary_length)(result);
  for (const char* at = SPVC(result_get_string_output)(result); *at; ++at) sum = sum * 31 + (uint8_t)*at;
  return sum;
}

// The change gives an output, and another than without it.
#define MATTERS(target, text, change)                                   \
  do {                                                                  \
    uint32_t before = output_of(SPVC(initialize_for_##target), text);   \
    change;                                                             \
    uint32_t after = output_of(SPVC(initialize_for_##target), text);    \
    CHECK(after != 0 && after != before);                               \
    reset_options();                                                    \
  } while (0)

static void each_option(void) {
  const uint32_t first_set = 0;
  MATTERS(glsl, kFragment, SET(remove_unused_variables, true));
  MATTERS(glsl, kFragment, SET(emit_line_directives, true));
  MATTERS(glsl, kFragment, SET(vulkan_semantics, true));
  MATTERS(glsl, kFragment, SET(flatten_ubo, true));
  MATTERS(glsl, kFragment, SET(glsl_emit_push_constant_as_ubo, true));
  MATTERS(glsl, kVertex, SET(robust_buffer_access_pass, true));
  MATTERS(glsl, kVertex, SET(separate_shader_objects, true));
  MATTERS(glsl, kVertex, SET(flatten_multidimensional_arrays, true));
  MATTERS(glsl, kVertex, SET(glsl_language_version, 430));
  MATTERS(glsl, kVertex, SET(glsl_language_version, 310); SET(es, true));
  MATTERS(glsl, kVertex, SET(fixup_clipspace, true));
  MATTERS(glsl, kVertex, SET(flip_vert_y, true));
  MATTERS(vulkan, kVertex, SET(optimize, false));
  MATTERS(vulkan, TIGHT_VECTOR, SET(validate, false));
  MATTERS(hlsl, kVertex, SET(hlsl_point_size_compat, true));
  MATTERS(hlsl, kPoint, SET(hlsl_point_coord_compat, true));
  MATTERS(msl, kFragment, SET(msl_swizzle_texture_samples, true));
  MATTERS(msl, kFragment, SET(msl_pad_fragment_output, true));
  MATTERS(msl, kFragment, SET(msl_argument_buffers, true));
  MATTERS(msl, kFragment, SET(msl_buffer_size_buffer_index, 20));
  SET(msl_argument_buffers, true);
  MATTERS(msl, kFragment, SET(msl_discrete_descriptor_sets, &first_set, 1));
  MATTERS(msl, kVertex, SET(msl_capture, true));
  MATTERS(msl, kVertex, SET(msl_enable_point_size_builtin, false));
  MATTERS(msl, kEvaluation, SET(msl_domain_lower_left, true));
  SET(msl_platform, (shaderc_spvc_msl_platform)3);
  MATTERS(msl, kVertex, SET(msl_platform, SPVC(msl_platform_ios)));
  SET(entry_point, "absent");
  FAILS(compilation_error, start(SPVC(initialize_for_glsl), kVertex));
  MATTERS(glsl, kVertex, SET(entry_point, "main"));
  SET(target_env, shaderc_target_env_webgpu, shaderc_env_version_webgpu);
  FAILS(transformation_error, start(SPVC(initialize_for_vulkan), kVertex));
  MATTERS(vulkan, kVertex, SET(source_env, shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_1));
  CHECK(SPVC(result_get_binary_output)(result)[0] == 0x07230203);

  for (uint8_t byte = 0; byte < 250; byte += 7) {
    const uint8_t bytes[] = {byte, byte, byte, byte, byte};
    CHECK(SET(for_fuzzing, bytes, 3) == 0 && SET(for_fuzzing, bytes, 5) == 4);
    OK(start(SPVC(initialize_for_msl), kVertex));
  }
  reset_options();
}

static void reflection(void) {
  OK(start(SPVC(initialize_for_glsl), kFragment));
  size_t count = 0;
  shaderc_spvc_binding_info info;
  OK(SPVC(get_binding_info)(context, SPVC(shader_resource_uniform_buffers), SPVC(binding_type_uniform_buffer), NULL, &count));
  CHECK(count == 1);
  OK(SPVC(get_binding_info)(context, SPVC(shader_resource_storage_buffers), SPVC(binding_type_storage_buffer), &info, &count));
  CHECK(info.id == kStorage && info.binding == 2 && info.binding_type == SPVC(binding_type_readonly_storage_buffer));
  OK(SPVC(get_binding_info)(context, SPVC(shader_resource_separate_images), SPVC(binding_type_sampled_texture), &info, &count));
  CHECK(info.set == 0 && info.texture_dimension == SPVC(texture_view_dimension_e2D) && !info.multisampled);

  shaderc_spvc_resource_location_info location;
  shaderc_spvc_resource_type_info type;
  shaderc_spvc_execution_model stage;
  OK(SPVC(get_input_stage_location_info)(context, &location, &count));
  CHECK(count == 1 && location.id == kInput && location.has_location && location.location == 3);
  OK(SPVC(get_output_stage_type_info)(context, &type, &count));
  CHECK(type.location == 0 && type.type == SPVC(texture_format_type_float));
  OK(SPVC(get_push_constant_buffer_count)(context, &count));
  OK(SPVC(get_execution_model)(context, &stage));
  CHECK(count == 1 && stage == SPVC(execution_model_fragment));

  uint32_t value = 9;
  OK(SPVC(get_decoration)(context, kImage, SHADERC_SPVC_DECORATION_BINDING, &value));
  CHECK(value == 0);
  OK(SPVC(set_decoration)(context, kStorage, SPVC(decoration_binding), 6));
  OK(SPVC(unset_decoration)(context, kOutput, SPVC(decoration_location)));
  FAILS(compilation_error, SPVC(get_decoration)(context, kOutput, SPVC(decoration_location), &value));
  OK(SPVC(get_output_stage_location_info)(context, &location, &count));
  CHECK(value == 0 && location.id == kOutput && !location.has_location);
  OK(SPVC(unset_decoration)(context, kSampler, SPVC(decoration_descriptorset)));
  FAILS(internal_error, SPVC(get_binding_info)(context, SPVC(shader_resource_separate_samplers), SPVC(binding_type_sampler), &info, &count));

  shaderc_spvc_combined_image_sampler pair;
  SPVC(build_combined_image_samplers)(context);
  SPVC(get_combined_image_samplers)(context, &pair, &count);
  CHECK(count == 1 && pair.image_id == kImage && pair.sampler_id == kSampler);
  SPVC(set_name)(context, pair.combined_id, "albedo");
  CHECK(says("sampler2D albedo") && says("binding = 6"));

  bool is_needed = false;
  shaderc_spvc_msl_resource_binding binding = {SPVC(execution_model_fragment), 0, 0, 0, 11, 0};
  FAILS(configuration_error, SPVC(add_msl_resource_binding)(context, binding));
  FAILS(configuration_error, SPVC(needs_buffer_size_buffer)(context, &is_needed));
  OK(start(SPVC(initialize_for_msl), kFragment));
  OK(SPVC(add_msl_resource_binding)(context, binding));
  OK(SPVC(needs_buffer_size_buffer)(context, &is_needed));
  CHECK(is_needed && says("[[texture(11)]]"));

  shaderc_spvc_workgroup_size size;
  OK(start(SPVC(initialize_for_hlsl), kCompute));
  OK(SPVC(get_workgroup_size)(context, "main", SPVC(execution_model_glcompute), &size));
  CHECK(size.x == 2 && size.z == 2 && size.constant == 100);
  FAILS(compilation_error, SPVC(get_workgroup_size)(context, "other", SPVC(execution_model_glcompute), &size));
  OK(start(SPVC(initialize_for_glsl), kEvaluation));
  FAILS(internal_error, SPVC(get_execution_model)(context, &stage));
}

static void calls_out_of_order(void) {
  size_t count = 7;
  CHECK(!*SPVC(context_get_messages)(context) && !SPVC(context_get_compiler)(context));
  SPVC(context_set_use_spvc_parser)(context, true);
  FAILS(configuration_error, SPVC(compile_shader)(context, result));
  FAILS(uninitialized_compiler_error, SPVC(get_push_constant_buffer_count)(context, &count));
  FAILS(missing_context_error, SPVC(get_push_constant_buffer_count)(NULL, &count));
  FAILS(validation_error, SPVC(initialize_for_glsl)(context, NULL, 5, options));
  FAILS(validation_error, start(SPVC(initialize_for_glsl), TIGHT_VECTOR));
  CHECK(count == 7 && strstr(SPVC(context_get_messages)(context), "before it compiles"));
  CHECK(strstr(SPVC(context_get_messages)(context), "not valid for vulkan1.0"));
  OK(start(SPVC(initialize_for_glsl), kVertex));
  FAILS(invalid_out_param, SPVC(compile_shader)(context, NULL));
  FAILS(invalid_out_param, SPVC(get_input_stage_location_info)(context, NULL, NULL));
  FAILS(internal_error, SPVC(unset_decoration)(context, 1, (shaderc_spvc_decoration)31));
}

int main(void) {
  context = SPVC(context_create)();
  options = SPVC(compile_options_create)();
  result = SPVC(result_create)();
  calls_out_of_order();
  reset_options();
  each_option();
  reflection();
  SPVC(result_destroy)(result);
  SPVC(compile_options_destroy)(options);
  SPVC(context_destroy)(context);
  return 0;
}
