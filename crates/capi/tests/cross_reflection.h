// The tests of cross.c that reflect and edit.

static size_t list_resources(spvc_resources resources, spvc_resource_type type, const spvc_reflected_resource** list) {
  size_t count = 0;
  OK(spvc_resources_get_resource_list_for_type(resources, type, list, &count));
  return count;
}

static void test_resources(void) {
  spvc_resources resources = NULL;
  spvc_set active = NULL;
  const spvc_reflected_resource* list = NULL;
  const spvc_reflected_builtin_resource* built_ins = NULL;
  const SpvCapability* capabilities = NULL;
  const char** extensions = NULL;
  size_t count = 0;
  start(FRAGMENT, SPVC_BACKEND_NONE);
  OK(spvc_compiler_create_shader_resources(compiler, &resources));
  CHECK(list_resources(resources, SPVC_RESOURCE_TYPE_UNIFORM_BUFFER, &list) == 1);
  CHECK(list->id == LIGHTS && list->base_type_id == LIGHT);
  SAME(list->name, "Light");
  CHECK(spvc_type_get_storage_class(spvc_compiler_get_type_handle(compiler, list->type_id)) == SpvStorageClassUniform);
  CHECK(list_resources(resources, SPVC_RESOURCE_TYPE_PUSH_CONSTANT, &list) == 1);
  SAME(list->name, "push");
  CHECK(list_resources(resources, SPVC_RESOURCE_TYPE_SAMPLED_IMAGE, &list) == 2 && list[1].id == SPARE);
  CHECK(list_resources(resources, SPVC_RESOURCE_TYPE_SEPARATE_IMAGE, &list) == 1 && list->id == TEXTURE);
  CHECK(list_resources(resources, SPVC_RESOURCE_TYPE_SEPARATE_SAMPLERS, &list) == 1 && list->id == SAMPLER);
  CHECK(list_resources(resources, SPVC_RESOURCE_TYPE_STAGE_INPUT, &list) == 1 && list->id == UV);
  CHECK(list_resources(resources, SPVC_RESOURCE_TYPE_STORAGE_BUFFER, &list) == 0);
  OK(spvc_resources_get_builtin_resource_list_for_type(resources, SPVC_BUILTIN_RESOURCE_TYPE_STAGE_INPUT, &built_ins, &count));
  CHECK(count == 1 && built_ins->builtin == SpvBuiltInFragCoord && built_ins->resource.id == COORD);
  CHECK(spvc_type_get_vector_size(spvc_compiler_get_type_handle(compiler, built_ins->value_type_id)) == 4);

  OK(spvc_compiler_get_active_interface_variables(compiler, &active));
  OK(spvc_compiler_create_shader_resources_for_active_variables(compiler, &resources, active));
  CHECK(list_resources(resources, SPVC_RESOURCE_TYPE_SAMPLED_IMAGE, &list) == 1 && list->id == SHADOW);
  spvc_compiler_update_active_builtins(compiler);
  CHECK(spvc_compiler_has_active_builtin(compiler, SpvBuiltInFragCoord, SpvStorageClassInput));
  CHECK(!spvc_compiler_has_active_builtin(compiler, SpvBuiltInFragDepth, SpvStorageClassOutput));

  OK(spvc_compiler_get_declared_capabilities(compiler, &capabilities, &count));
  CHECK(count == 1 && *capabilities == SpvCapabilityShader);
  OK(spvc_compiler_get_declared_extensions(compiler, &extensions, &count));
  CHECK(count == 1);
  SAME(*extensions, "SPV_GOOGLE_hlsl_functionality1");
}

static void test_types(void) {
  size_t size = 0;
  unsigned number = 0;
  start(FRAGMENT, SPVC_BACKEND_NONE);
  spvc_type light = spvc_compiler_get_type_handle(compiler, LIGHT);
  CHECK(light == spvc_compiler_get_type_handle(compiler, LIGHT));
  CHECK(spvc_type_get_basetype(light) == SPVC_BASETYPE_STRUCT && spvc_type_get_num_member_types(light) == 3);
  OK(spvc_compiler_get_declared_struct_size(compiler, light, &size));
  CHECK(size == 112);
  OK(spvc_compiler_get_declared_struct_member_size(compiler, light, 0, &size));
  CHECK(size == 64);
  OK(spvc_compiler_get_declared_struct_member_size(compiler, light, 1, &size));
  CHECK(size == 32);
  OK(spvc_compiler_type_struct_member_offset(compiler, light, 2, &number));
  CHECK(number == 96);
  OK(spvc_compiler_type_struct_member_array_stride(compiler, light, 1, &number));
  CHECK(number == 16);
  OK(spvc_compiler_type_struct_member_matrix_stride(compiler, light, 0, &number));
  CHECK(number == 16);

  spvc_type matrix = spvc_compiler_get_type_handle(compiler, spvc_type_get_member_type(light, 0));
  CHECK(spvc_type_get_basetype(matrix) == SPVC_BASETYPE_FP32 && spvc_type_get_bit_width(matrix) == 32);
  CHECK(spvc_type_get_columns(matrix) == 4 && spvc_type_get_storage_class(matrix) == SpvStorageClassGeneric);
  spvc_type rows = spvc_compiler_get_type_handle(compiler, ROWS);
  CHECK(spvc_type_get_num_array_dimensions(rows) == 1 && spvc_type_array_dimension_is_literal(rows, 0));
  CHECK(spvc_type_get_array_dimension(rows, 0) == 2);
  CHECK(spvc_type_get_base_type_id(rows) == spvc_type_get_member_type(light, 2));

  spvc_type image = spvc_compiler_get_type_handle(compiler, IMAGE_TYPE);
  CHECK(spvc_type_get_image_sampled_type(image) == FLOAT && spvc_type_get_image_dimension(image) == SpvDim2D);
  CHECK(!spvc_type_get_image_is_depth(image) && !spvc_type_get_image_arrayed(image));
  CHECK(!spvc_type_get_image_multisampled(image) && !spvc_type_get_image_is_storage(image));
  CHECK(spvc_type_get_image_storage_format(image) == SpvImageFormatUnknown);
  CHECK(spvc_type_get_image_access_qualifier(image) == SpvAccessQualifierMax);
}

static void test_annotations(void) {
  start(FRAGMENT, SPVC_BACKEND_GLSL);
  SET(GLSL_VULKAN_SEMANTICS, 1);
  const char* first_name = spvc_compiler_get_name(compiler, TEXTURE);
  SAME(spvc_compiler_get_member_name(compiler, LIGHT, 2), "tint");
  SAME(spvc_compiler_get_decoration_string(compiler, UV, SpvDecorationUserSemantic), "UV");
  CHECK(spvc_compiler_get_decoration(compiler, LIGHT, SpvDecorationBlock) == 1);
  CHECK(spvc_compiler_get_member_decoration(compiler, LIGHT, 1, SpvDecorationOffset) == 64);

  spvc_compiler_set_name(compiler, UV, "place");
  spvc_compiler_set_member_name(compiler, LIGHT, 2, "shade");
  spvc_compiler_set_decoration(compiler, UV, SpvDecorationFlat, 0);
  spvc_compiler_set_decoration(compiler, UV, SpvDecorationLocation, 6);
  spvc_compiler_unset_decoration(compiler, SPARE, SpvDecorationBinding);
  spvc_compiler_unset_member_decoration(compiler, LIGHT, 0, SpvDecorationColMajor);
  spvc_compiler_set_member_decoration(compiler, LIGHT, 0, SpvDecorationRowMajor, 0);
  spvc_compiler_set_decoration_string(compiler, UV, SpvDecorationUserSemantic, "PLACE");
  spvc_compiler_set_member_decoration_string(compiler, LIGHT, 1, SpvDecorationUserSemantic, "ROWS");
  CHECK(spvc_compiler_has_decoration(compiler, UV, SpvDecorationFlat));
  CHECK(!spvc_compiler_has_decoration(compiler, SPARE, SpvDecorationBinding));
  CHECK(spvc_compiler_get_decoration(compiler, SPARE, SpvDecorationBinding) == 0);
  CHECK(!spvc_compiler_has_member_decoration(compiler, LIGHT, 0, SpvDecorationColMajor));
  SAME(spvc_compiler_get_decoration_string(compiler, UV, SpvDecorationUserSemantic), "PLACE");
  SAME(spvc_compiler_get_member_decoration_string(compiler, LIGHT, 1, SpvDecorationUserSemantic), "ROWS");

  const char* text = compile();
  HAS(text, "layout(location = 6) flat in vec2 place;");
  HAS(text, "light.shade");
  HAS(text, "row_major");
  LACKS(text, "binding = 4");
  SAME(first_name, "picture");
  // The output had the name of a type.
  SAME(spvc_compiler_get_name(compiler, COLOR), "_float");
  SAME(spvc_compiler_get_remapped_declared_block_name(compiler, LIGHTS), "Light");
  CHECK(spvc_compiler_variable_is_depth_or_compare(compiler, SHADOW));
  CHECK(!spvc_compiler_variable_is_depth_or_compare(compiler, SAMPLER));
}

static void test_entry_points(void) {
  const spvc_entry_point* entries = NULL;
  const SpvExecutionMode* modes = NULL;
  spvc_specialization_constant x, y, z;
  size_t count = 0;
  start(COMPUTE_SHADER, SPVC_BACKEND_GLSL);
  OK(spvc_compiler_get_entry_points(compiler, &entries, &count));
  CHECK(count == 2 && spvc_compiler_get_execution_model(compiler) == SpvExecutionModelGLCompute);
  SAME(entries[entries->execution_model != SpvExecutionModelVertex].name, "idle");
  OK(spvc_compiler_get_execution_modes(compiler, &modes, &count));
  CHECK(count == 1 && *modes == SpvExecutionModeLocalSize);
  CHECK(spvc_compiler_get_execution_mode_argument(compiler, SpvExecutionModeLocalSize) == 4);
  CHECK(spvc_compiler_get_work_group_size_specialization_constants(compiler, &x, &y, &z) == SIZE);
  CHECK(x.id == WIDTH && x.constant_id == 7 && y.id == 0 && z.id == 0);
  spvc_compiler_set_execution_mode_with_arguments(compiler, SpvExecutionModeLocalSize, 4, 6, 3);
  CHECK(spvc_compiler_get_execution_mode_argument_by_index(compiler, SpvExecutionModeLocalSize, 1) == 6);
  HAS(compile(), "local_size_y = 6, local_size_z = 3");

  start(COMPUTE_SHADER, SPVC_BACKEND_MSL);
  OK(spvc_compiler_rename_entry_point(compiler, "idle", "rest", SpvExecutionModelVertex));
  OK(spvc_compiler_set_entry_point(compiler, "rest", SpvExecutionModelVertex));
  HAS(compile(), "vertex void rest(");
  SAME(spvc_compiler_get_cleansed_entry_point_name(compiler, "rest", SpvExecutionModelVertex), "rest");

  start(COMPUTE_SHADER, SPVC_BACKEND_GLSL);
  OK(spvc_compiler_set_entry_point(compiler, "idle", SpvExecutionModelVertex));
  compile();
  SAME(spvc_compiler_get_cleansed_entry_point_name(compiler, "idle", SpvExecutionModelVertex), "main");

  start(FRAGMENT, SPVC_BACKEND_MSL);
  spvc_compiler_set_execution_mode(compiler, SpvExecutionModeEarlyFragmentTests);
  spvc_compiler_unset_execution_mode(compiler, SpvExecutionModeOriginUpperLeft);
  OK(spvc_compiler_get_execution_modes(compiler, &modes, &count));
  CHECK(count == 1 && *modes == SpvExecutionModeEarlyFragmentTests);
  HAS(compile(), "early_fragment_tests");
  SAME(spvc_compiler_get_cleansed_entry_point_name(compiler, "main", SpvExecutionModelFragment), "main0");
}

static void test_buffers(void) {
  const spvc_buffer_range* ranges = NULL;
  const SpvDecoration* decorations = NULL;
  spvc_variable_id counter = 0;
  size_t count = 0;
  start(FRAGMENT, SPVC_BACKEND_NONE);
  OK(spvc_compiler_get_active_buffer_ranges(compiler, LIGHTS, &ranges, &count));
  CHECK(count == 2 && ranges[0].index == 2 && ranges[0].offset == 96 && ranges[0].range == 16);
  CHECK(ranges[1].index == 1 && ranges[1].offset == 64 && ranges[1].range == 32);

  start(COMPUTE_SHADER, SPVC_BACKEND_NONE);
  OK(spvc_compiler_get_declared_struct_size_runtime_array(compiler, spvc_compiler_get_type_handle(compiler, DATA_BLOCK), 5, &count));
  CHECK(count == 28);
  OK(spvc_compiler_get_buffer_block_decorations(compiler, DATA, &decorations, &count));
  CHECK(count == 6 && decorations[0] == SpvDecorationRestrict && decorations[1] == SpvDecorationCoherent);
  CHECK(spvc_compiler_buffer_get_hlsl_counter_buffer(compiler, DATA, &counter) && counter == COUNTER);
  CHECK(spvc_compiler_buffer_is_hlsl_counter_buffer(compiler, COUNTER));
  CHECK(!spvc_compiler_buffer_is_hlsl_counter_buffer(compiler, DATA));
  SAME(spvc_compiler_get_remapped_declared_block_name(compiler, DATA), "data");
}

// Checks a component's value, sets it to another, and checks that.
#define CHANGES(id, type, column, row, before, after)                           \
  do {                                                                          \
    spvc_constant constant = spvc_compiler_get_constant_handle(compiler, id);   \
    CHECK(spvc_constant_get_scalar_##type(constant, column, row) == (before));  \
    spvc_constant_set_scalar_##type(constant, column, row, after);              \
    CHECK(spvc_constant_get_scalar_##type(constant, column, row) == (after));   \
  } while (0)

static void test_constants(void) {
  const spvc_specialization_constant* constants = NULL;
  const spvc_constant_id* parts = NULL;
  size_t count = 0;
  start(COMPUTE_SHADER, SPVC_BACKEND_GLSL);
  SET(GLSL_VULKAN_SEMANTICS, 1);
  OK(spvc_compiler_get_specialization_constants(compiler, &constants, &count));
  CHECK(count == 2 && constants[1].id == GAIN && constants[1].constant_id == 8);
  CHECK(spvc_constant_get_type(spvc_compiler_get_constant_handle(compiler, GAIN)) == FLOAT);
  spvc_constant_get_subconstants(spvc_compiler_get_constant_handle(compiler, LIST), &parts, &count);
  CHECK(count == 2 && spvc_constant_get_scalar_fp32(spvc_compiler_get_constant_handle(compiler, parts[1]), 0, 0) == 0.5f);

  CHANGES(GAIN, fp32, 0, 0, 1.5f, 2.25f);
  CHANGES(TURN, fp32, 1, 0, 0.5f, 7.0f);
  CHANGES(PAIR, fp32, 0, 1, 0.5f, 3.0f);
  CHANGES(SIZE, u32, 0, 0, 4, 8);
  CHANGES(WIDTH, i32, 0, 0, OURS ? 8 : 4, 16);
  CHANGES(FLAG, u32, 0, 0, 1, 0);
  CHANGES(LONG, i64, 0, 0, -5000000000LL, -6000000000LL);
  CHANGES(LONG, u64, 0, 0, 0ULL - 6000000000ULL, 7000000000ULL);
  CHANGES(DOUBLE, fp64, 0, 0, 0.25, 0.1);
  CHANGES(SHORT, i16, 0, 0, -2, -300);
  CHANGES(SHORT, u16, 0, 0, 65236, 9);
  CHANGES(BYTE, i8, 0, 0, -3, -100);
  CHANGES(BYTE, u8, 0, 0, 156, 9);
  spvc_constant narrow = spvc_compiler_get_constant_handle(compiler, HALF);
  CHECK(spvc_constant_get_scalar_fp16(narrow, 0, 0) == 1.5f);
  spvc_constant_set_scalar_fp16(narrow, 0, 0, 0xc000);
  CHECK(spvc_constant_get_scalar_fp16(narrow, 0, 0) == -2.0f);

  const char* text = compile();
  // A block without a name is found under that of its variable.
  HAS(text, "buffer data\n");
  SAME(spvc_compiler_get_remapped_declared_block_name(compiler, DATA), "data");
  SAME(spvc_compiler_get_name(compiler, DATA), "data_1");
  HAS(text, "const float gain = 2.25;");
  HAS(text, "vec2(0.5, 3.0)");
}
