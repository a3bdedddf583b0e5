// The tests of cross.c that set up a translation, and ask about it.

static void test_glsl(void) {
  spvc_set active = NULL;
  start(FRAGMENT, SPVC_BACKEND_GLSL);
  SET(GLSL_VULKAN_SEMANTICS, 1);
  HAS(compile(), "spare");

  start(FRAGMENT, SPVC_BACKEND_GLSL);
  SET(GLSL_VULKAN_SEMANTICS, 1);
  SET(GLSL_VERSION, 460);
  OK(spvc_compiler_get_active_interface_variables(compiler, &active));
  OK(spvc_compiler_set_enabled_interface_variables(compiler, active));
  OK(spvc_compiler_add_header_line(compiler, "#define OWN 1"));
  OK(spvc_compiler_require_extension(compiler, "GL_EXT_own"));
  CHECK(spvc_compiler_get_num_required_extensions(compiler) == 1);
  SAME(spvc_compiler_get_required_extension(compiler, 0), "GL_EXT_own");
  const char* text = compile();
  HAS(text, "#version 460\n");
  HAS(text, "#define OWN 1\n");
  HAS(text, "#extension GL_EXT_own : require\n");
  LACKS(text, "spare");
  CHECK(spvc_compiler_get_num_required_extensions(compiler) == 2 && !spvc_compiler_get_required_extension(compiler, 2));

  // The source's ESSL stays when only the version changes, and so do the names between stages.
  start(VERTEX, SPVC_BACKEND_GLSL);
  SET(GLSL_VERSION, 300);
  SET(FLIP_VERTEX_Y, 1);
  text = compile();
  HAS(text, "#version 300 es\n");
  HAS(text, "out vec4 passed;");
  HAS(text, "-gl_Position.y");
}

static void test_combined_samplers(void) {
  const spvc_combined_image_sampler* pairs = NULL;
  spvc_variable_id dummy = 0;
  size_t count = 0;
  start(FRAGMENT, SPVC_BACKEND_GLSL);
  OK(spvc_compiler_build_dummy_sampler_for_combined_images(compiler, &dummy));
  OK(spvc_compiler_build_combined_image_samplers(compiler));
  OK(spvc_compiler_get_combined_image_samplers(compiler, &pairs, &count));
  CHECK(dummy && count == 2 && pairs[0].image_id == TEXTURE && pairs[0].sampler_id == SAMPLER && pairs[1].sampler_id == dummy);
  SAME(spvc_compiler_get_name(compiler, pairs[0].combined_id), "");
  spvc_compiler_set_name(compiler, pairs[0].combined_id, "filtered");
  spvc_compiler_set_decoration(compiler, pairs[0].combined_id, SpvDecorationBinding, 9);
  OK(spvc_compiler_flatten_buffer_block(compiler, LIGHTS));
  const char* text = compile();
  HAS(text, "layout(binding = 9) uniform sampler2D filtered;");
  HAS(text, "uniform vec4 Light[7];");

  start(FRAGMENT, SPVC_BACKEND_GLSL);
  SET(GLSL_VULKAN_SEMANTICS, 1);
  OK(spvc_compiler_build_dummy_sampler_for_combined_images(compiler, &dummy));
  spvc_compiler_set_decoration(compiler, dummy, SpvDecorationDescriptorSet, 2);
  spvc_compiler_set_decoration(compiler, dummy, SpvDecorationBinding, 9);
  text = compile();
  HAS(text, "layout(set = 2, binding = 9) uniform sampler SPIRV_Cross_DummySampler;");
  HAS(text, "sampler2D(picture, SPIRV_Cross_DummySampler)");

  start(VERTEX, SPVC_BACKEND_GLSL);
  OK(spvc_compiler_build_dummy_sampler_for_combined_images(compiler, &dummy));
  CHECK(dummy == 0);
}

static void test_hlsl(void) {
  const spvc_hlsl_root_constants root = {0, 16, 5, 6};
  const spvc_hlsl_vertex_attribute_remap attribute = {1, "NORMAL"};
  spvc_hlsl_resource_binding binding;
  start(FRAGMENT, SPVC_BACKEND_HLSL);
  SET(HLSL_SHADER_MODEL, 51);
  spvc_hlsl_resource_binding_init(&binding);
  CHECK(binding.stage == SpvExecutionModelMax && binding.sampler.register_binding == 0);
  binding.stage = SpvExecutionModelFragment;
  binding.binding = 2;
  binding.srv.register_space = 1;
  binding.srv.register_binding = 7;
  binding.sampler.register_binding = 8;
  OK(spvc_compiler_hlsl_add_resource_binding(compiler, &binding));
  OK(spvc_compiler_hlsl_set_root_constants_layout(compiler, &root, 1));
  OK(spvc_compiler_hlsl_set_resource_binding_flags(compiler, SPVC_HLSL_BINDING_AUTO_CBV_BIT));
  CHECK(spvc_compiler_hlsl_remap_num_workgroups_builtin(compiler) == 0);
  const char* text = compile();
  HAS(text, "shadow : register(t7, space1)");
  HAS(text, "register(s8, space0)");
  HAS(text, "register(b5, space6)");
  LACKS(text, "register(b3");
  CHECK(spvc_compiler_hlsl_is_resource_used(compiler, SpvExecutionModelFragment, 0, 2));
  CHECK(!spvc_compiler_hlsl_is_resource_used(compiler, SpvExecutionModelFragment, 0, 0));

  // The default model is 3.0.
  start(VERTEX, SPVC_BACKEND_HLSL);
  OK(spvc_compiler_hlsl_add_vertex_attribute_remap(compiler, &attribute, 1));
  text = compile();
  HAS(text, "given : NORMAL");
  HAS(text, ": POSITION");

  start(COMPUTE_SHADER, SPVC_BACKEND_HLSL);
  SET(HLSL_SHADER_MODEL, 50);
  spvc_variable_id counts = spvc_compiler_hlsl_remap_num_workgroups_builtin(compiler);
  spvc_compiler_set_decoration(compiler, counts, SpvDecorationBinding, 4);
  HAS(compile(), "cbuffer SPIRV_Cross_NumWorkgroups : register(b4)");
}

static void test_msl_resources(void) {
  spvc_msl_resource_binding binding;
  spvc_msl_resource_binding_2 counted;
  start(FRAGMENT, SPVC_BACKEND_MSL);
  spvc_msl_resource_binding_init(&binding);
  spvc_msl_resource_binding_init_2(&counted);
  CHECK(binding.stage == SpvExecutionModelMax && counted.stage == SpvExecutionModelMax && counted.count == 0);
  binding.stage = counted.stage = SpvExecutionModelFragment;
  binding.binding = 2;
  binding.msl_texture = 7;
  binding.msl_sampler = 8;
  OK(spvc_compiler_msl_add_resource_binding(compiler, &binding));
  binding.binding = 4;
  OK(spvc_compiler_msl_add_resource_binding(compiler, &binding));
  counted.desc_set = SPVC_MSL_PUSH_CONSTANT_DESC_SET;
  counted.msl_buffer = 9;
  OK(spvc_compiler_msl_add_resource_binding_2(compiler, &counted));
  SAME(spvc_compiler_msl_get_combined_sampler_suffix(compiler), "Smplr");
  OK(spvc_compiler_msl_set_combined_sampler_suffix(compiler, "State"));
  SET(MSL_PAD_FRAGMENT_OUTPUT_COMPONENTS, 1);
  SET(MSL_SWIZZLE_TEXTURE_SAMPLES, 1);
  OK(spvc_compiler_msl_set_fragment_output_components(compiler, 0, 3));
  const char* text = compile();
  HAS(text, "shadowState [[sampler(8)]]");
  HAS(text, "push [[buffer(9)]]");
  HAS(text, "float3 _float [[color(0)]]");
  CHECK(spvc_compiler_msl_get_automatic_resource_binding(compiler, SHADOW) == 7);
  CHECK(spvc_compiler_msl_get_automatic_resource_binding_secondary(compiler, SHADOW) == 8);
  CHECK(spvc_compiler_msl_get_automatic_resource_binding(compiler, SPARE) == ~0u);
  CHECK(spvc_compiler_msl_is_resource_used(compiler, SpvExecutionModelFragment, 0, 2));
  CHECK(!spvc_compiler_msl_is_resource_used(compiler, SpvExecutionModelFragment, 0, 4));
  CHECK(!spvc_compiler_msl_is_resource_used(compiler, SpvExecutionModelFragment, 0, 0));
  CHECK(spvc_compiler_msl_needs_swizzle_buffer(compiler) && spvc_compiler_msl_needs_aux_buffer(compiler));
  CHECK(!spvc_compiler_msl_needs_buffer_size_buffer(compiler));
  CHECK(spvc_msl_get_aux_buffer_struct_version() == SPVC_MSL_AUX_BUFFER_STRUCT_VERSION);

  start(COMPUTE_SHADER, SPVC_BACKEND_MSL);
  compile();
  CHECK(spvc_compiler_msl_needs_buffer_size_buffer(compiler));
}

static void start_with_argument_buffers(void) {
  start(FRAGMENT, SPVC_BACKEND_MSL);
  SET(MSL_VERSION, SPVC_MAKE_MSL_VERSION(2, 0, 0));
  SET(MSL_ARGUMENT_BUFFERS, 1);
}

static void test_msl_argument_buffers(void) {
  start_with_argument_buffers();
  OK(spvc_compiler_msl_set_argument_buffer_device_address_space(compiler, 0, SPVC_TRUE));
  OK(spvc_compiler_msl_add_dynamic_buffer(compiler, 0, 3, 5));
  const char* text = compile();
  HAS(text, "device spvDescriptorSetBuffer0&");
  HAS(text, "spvDynamicOffsets[5]");

  start_with_argument_buffers();
  OK(spvc_compiler_msl_add_inline_uniform_block(compiler, 0, 3));
  HAS(compile(), " Light light [[id(");

  // The host gives the first set the index that the second would have.
  spvc_msl_resource_binding binding = {SpvExecutionModelFragment, 0, SPVC_MSL_ARGUMENT_BUFFER_BINDING, 1, 0, 0};
  start_with_argument_buffers();
  spvc_compiler_set_decoration(compiler, LIGHTS, SpvDecorationDescriptorSet, 1);
  OK(spvc_compiler_msl_add_resource_binding(compiler, &binding));
  text = compile();
  HAS(text, "spvDescriptorSet0 [[buffer(1)]]");
  HAS(text, "spvDescriptorSet1 [[buffer(2)]]");
  CHECK(spvc_compiler_msl_is_resource_used(compiler, SpvExecutionModelFragment, 0, SPVC_MSL_ARGUMENT_BUFFER_BINDING));

  start_with_argument_buffers();
  OK(spvc_compiler_msl_add_discrete_descriptor_set(compiler, 0));
  LACKS(compile(), "spvDescriptorSet");
}

static void test_msl_samplers(void) {
  spvc_msl_constexpr_sampler sampler;
  spvc_msl_sampler_ycbcr_conversion conversion;
  spvc_msl_constexpr_sampler_init(&sampler);
  spvc_msl_sampler_ycbcr_conversion_init(&conversion);
  CHECK(sampler.r_address == SPVC_MSL_SAMPLER_ADDRESS_CLAMP_TO_EDGE && sampler.lod_clamp_max == 1000.0f);
  CHECK(sampler.max_anisotropy == 1 && !sampler.anisotropy_enable && conversion.planes == 0);
  sampler.mag_filter = SPVC_MSL_SAMPLER_FILTER_LINEAR;
  start(FRAGMENT, SPVC_BACKEND_MSL);
  OK(spvc_compiler_msl_remap_constexpr_sampler(compiler, SAMPLER, &sampler));
  sampler.compare_enable = SPVC_TRUE;
  sampler.compare_func = SPVC_MSL_SAMPLER_COMPARE_FUNC_GREATER;
  OK(spvc_compiler_msl_remap_constexpr_sampler_by_binding(compiler, 0, 2, &sampler));
  const char* text = compile();
  HAS(text, "constexpr sampler filtering(mag_filter::linear)");
  HAS(text, "compare_func::greater");
  LACKS(text, "[[sampler(");

  // Reads the sampled image at binding 0.
  static const char VIDEO[] =
      "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\" %out\n"
      "OpExecutionMode %main OriginUpperLeft\nOpDecorate %out Location 0\n" BOUND("20", "0") TYPES
      "%image = OpTypeImage %1 2D 0 0 0 1 Unknown\n%both = OpTypeSampledImage %image\n"
      "%middle = OpConstantComposite %vec2 %half %half\n" VARIABLE("20", "UniformConstant", "%both")
      VARIABLE("out", "Output", "%vec4") BEGIN
      "%t = OpLoad %both %20\n%texel = OpImageSampleImplicitLod %vec4 %t %middle\nOpStore %out %texel\n" END;
  spvc_msl_constexpr_sampler_init(&sampler);
  conversion.planes = 3;
  start(VIDEO, SPVC_BACKEND_MSL);
  SET(MSL_VERSION, 20000);
  OK(spvc_compiler_msl_remap_constexpr_sampler_ycbcr(compiler, TEXTURE, &sampler, &conversion));
  HAS(compile(), "[[texture(2)]]");
  conversion.planes = 2;
  start(VIDEO, SPVC_BACKEND_MSL);
  SET(MSL_VERSION, 20000);
  OK(spvc_compiler_msl_remap_constexpr_sampler_by_binding_ycbcr(compiler, 0, 0, &sampler, &conversion));
  text = compile();
  HAS(text, "[[texture(1)]]");
  LACKS(text, "[[texture(2)]]");
}

static void test_msl_stages(void) {
  spvc_msl_vertex_attribute attribute;
  spvc_msl_shader_interface_var variable;
  spvc_msl_shader_interface_var_2 rated;
  spvc_msl_vertex_attribute_init(&attribute);
  spvc_msl_shader_input_init(&variable);
  spvc_msl_shader_interface_var_init(&variable);
  spvc_msl_shader_interface_var_init_2(&rated);
  CHECK(variable.builtin == SpvBuiltInMax && rated.builtin == SpvBuiltInMax && rated.rate == SPVC_MSL_SHADER_VARIABLE_RATE_PER_VERTEX);

  start(VERTEX, SPVC_BACKEND_MSL);
  attribute.location = 1;
  variable.location = 4;
  rated.location = 5;
  OK(spvc_compiler_msl_add_vertex_attribute(compiler, &attribute));
  OK(spvc_compiler_msl_add_shader_input(compiler, &variable));
  OK(spvc_compiler_msl_add_shader_input_2(compiler, &rated));
  OK(spvc_compiler_mask_stage_output_by_builtin(compiler, SpvBuiltInPointSize));
  OK(spvc_compiler_mask_stage_output_by_location(compiler, 2, 0));
  const char* text = compile();
  LACKS(text, "[[point_size]]");
  LACKS(text, "locn2");
  CHECK(spvc_compiler_msl_is_vertex_attribute_used(compiler, 1) && !spvc_compiler_msl_is_shader_input_used(compiler, 4));
  CHECK(!spvc_compiler_msl_is_rasterization_disabled(compiler) && !spvc_compiler_msl_needs_output_buffer(compiler));

  start(VERTEX, SPVC_BACKEND_MSL);
  SET(MSL_CAPTURE_OUTPUT_TO_BUFFER, 1);
  variable.location = 2;
  variable.vecsize = rated.vecsize = 4;
  OK(spvc_compiler_msl_add_shader_output(compiler, &variable));
  OK(spvc_compiler_msl_add_shader_output_2(compiler, &rated));
  HAS(compile(), "[[buffer(28)]]");
  CHECK(spvc_compiler_msl_is_shader_output_used(compiler, 2) && !spvc_compiler_msl_is_shader_output_used(compiler, 7));
  CHECK(spvc_compiler_msl_is_rasterization_disabled(compiler) && spvc_compiler_msl_needs_output_buffer(compiler));
  CHECK(!spvc_compiler_msl_needs_patch_output_buffer(compiler));
  // SPIRV-Cross says so of any stage that has inputs and captures its outputs.
  CHECK(spvc_compiler_msl_needs_input_threadgroup_mem(compiler) == !OURS);
}

#if OURS
static void test_wgsl(void) {
  start(FRAGMENT, SPVC_BACKEND_WGSL);
  SET(FORCE_TEMPORARY, 1);
  spvc_compiler_set_decoration(compiler, LIGHTS, SpvDecorationBinding, 12);
  OK(spvc_compiler_rename_entry_point(compiler, "main", "loop", SpvExecutionModelFragment));
  const char* text = compile();
  HAS(text, "@group(0) @binding(12)");
  const char* name = spvc_compiler_get_cleansed_entry_point_name(compiler, "loop", SpvExecutionModelFragment);
  CHECK(strcmp(name, "loop"));
  HAS(text, name);
}
#endif
