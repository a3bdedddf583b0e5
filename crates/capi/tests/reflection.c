// Prints all that SPIRV-Cross's C interface reflects of each module that is named. Any library must print the same.

#include <spirv_cross/spirv_cross_c.h>

#include "check.h"
#include "module_file.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static spvc_compiler compiler;

// Those that a host can act on.
static const SpvDecoration DECORATIONS[] = {
    SpvDecorationRelaxedPrecision, SpvDecorationSpecId, SpvDecorationBlock, SpvDecorationBufferBlock,
    SpvDecorationRowMajor, SpvDecorationColMajor, SpvDecorationArrayStride, SpvDecorationMatrixStride,
    SpvDecorationBuiltIn, SpvDecorationNoPerspective, SpvDecorationFlat, SpvDecorationPatch, SpvDecorationCentroid,
    SpvDecorationSample, SpvDecorationInvariant, SpvDecorationRestrict, SpvDecorationAliased, SpvDecorationVolatile,
    SpvDecorationCoherent, SpvDecorationNonWritable, SpvDecorationNonReadable, SpvDecorationStream,
    SpvDecorationLocation, SpvDecorationComponent, SpvDecorationIndex, SpvDecorationBinding,
    SpvDecorationDescriptorSet, SpvDecorationOffset, SpvDecorationXfbBuffer, SpvDecorationXfbStride,
    SpvDecorationInputAttachmentIndex, SpvDecorationPerPrimitiveEXT, SpvDecorationPerVertexKHR};

static const SpvDecoration STRING_DECORATIONS[] = {SpvDecorationUserSemantic, SpvDecorationUserTypeGOOGLE};

static void print_annotations(SpvId id) {
  printf("id %u \"%s\"", id, spvc_compiler_get_name(compiler, id));
  for (size_t i = 0; i < COUNT(DECORATIONS); i++) {
    unsigned offset = 0;
    if (!spvc_compiler_has_decoration(compiler, id, DECORATIONS[i])) continue;
    printf(" %d=%u", DECORATIONS[i], spvc_compiler_get_decoration(compiler, id, DECORATIONS[i]));
    if (spvc_compiler_get_binary_offset_for_decoration(compiler, id, DECORATIONS[i], &offset)) printf("@%u", offset);
  }
  for (size_t i = 0; i < COUNT(STRING_DECORATIONS); i++) {
    printf(" \"%s\"", spvc_compiler_get_decoration_string(compiler, id, STRING_DECORATIONS[i]));
  }
  printf("\n");
}

static void print_member(spvc_type type, SpvId id, unsigned member) {
  printf("member %u.%u \"%s\" type %u \"%s\"", id, member, spvc_compiler_get_member_name(compiler, id, member),
         spvc_type_get_member_type(type, member),
         spvc_compiler_get_member_decoration_string(compiler, id, member, SpvDecorationUserSemantic));
  for (size_t i = 0; i < COUNT(DECORATIONS); i++) {
    if (!spvc_compiler_has_member_decoration(compiler, id, member, DECORATIONS[i])) continue;
    printf(" %d=%u", DECORATIONS[i], spvc_compiler_get_member_decoration(compiler, id, member, DECORATIONS[i]));
  }
  size_t size = 0;
  unsigned number = 0;
  if (spvc_compiler_has_member_decoration(compiler, id, member, SpvDecorationOffset)) {
    CHECK(!spvc_compiler_type_struct_member_offset(compiler, type, member, &number));
    printf(" offset %u", number);
    if (!spvc_compiler_get_declared_struct_member_size(compiler, type, member, &size)) printf(" size %zu", size);
    if (!spvc_compiler_type_struct_member_array_stride(compiler, type, member, &number)) printf(" array %u", number);
    if (!spvc_compiler_type_struct_member_matrix_stride(compiler, type, member, &number)) printf(" matrix %u", number);
  }
  printf("\n");
}

static void print_type(SpvId id) {
  spvc_type type = spvc_compiler_get_type_handle(compiler, id);
  CHECK(type);
  spvc_basetype base = spvc_type_get_basetype(type);
  printf("type %u of %u base %d width %u size %ux%u class %d members %u", id, spvc_type_get_base_type_id(type), base,
         spvc_type_get_bit_width(type), spvc_type_get_columns(type), spvc_type_get_vector_size(type),
         spvc_type_get_storage_class(type), spvc_type_get_num_member_types(type));
  for (unsigned i = 0; i < spvc_type_get_num_array_dimensions(type); i++) {
    printf(" [%s%u]", spvc_type_array_dimension_is_literal(type, i) ? "" : "%", spvc_type_get_array_dimension(type, i));
  }
  if (base == SPVC_BASETYPE_IMAGE || base == SPVC_BASETYPE_SAMPLED_IMAGE) {
    printf(" image %u %d %d%d%d%d %d %d", spvc_type_get_image_sampled_type(type), spvc_type_get_image_dimension(type),
           spvc_type_get_image_is_depth(type), spvc_type_get_image_arrayed(type), spvc_type_get_image_multisampled(type),
           spvc_type_get_image_is_storage(type), spvc_type_get_image_storage_format(type),
           spvc_type_get_image_access_qualifier(type));
  }
  printf("\n");
}

static void print_struct(SpvId id) {
  spvc_type type = spvc_compiler_get_type_handle(compiler, id);
  size_t size = 0;
  int is_laid_out = 1;
  for (unsigned member = 0; member < spvc_type_get_num_member_types(type); member++) {
    print_member(type, id, member);
    is_laid_out &= spvc_compiler_has_member_decoration(compiler, id, member, SpvDecorationOffset);
  }
  // SPIRV-Cross reads past an array if a member has no decorations.
  if (!is_laid_out) return;
  if (!spvc_compiler_get_declared_struct_size(compiler, type, &size)) printf("struct %u size %zu\n", id, size);
  if (!spvc_compiler_get_declared_struct_size_runtime_array(compiler, type, 3, &size)) {
    printf("struct %u with 3 elements %zu\n", id, size);
  }
}

static void print_constant(SpvId id) {
  spvc_constant constant = spvc_compiler_get_constant_handle(compiler, id);
  CHECK(constant);
  spvc_type type = spvc_compiler_get_type_handle(compiler, spvc_constant_get_type(constant));
  const spvc_constant_id* parts = NULL;
  size_t count = 0;
  spvc_constant_get_subconstants(constant, &parts, &count);
  printf("constant %u type %u", id, spvc_constant_get_type(constant));
  for (size_t i = 0; i < count; i++) printf(" %%%u", parts[i]);
  for (unsigned column = 0; !count && column < spvc_type_get_columns(type); column++) {
    for (unsigned row = 0; row < spvc_type_get_vector_size(type) && row < 4; row++) {
      int is_wide = spvc_type_get_bit_width(type) == 64;
      printf(" %llx", is_wide ? spvc_constant_get_scalar_u64(constant, column, row)
                              : spvc_constant_get_scalar_u32(constant, column, row));
    }
  }
  printf("\n");
}

// Goes through the words, to ask about each declaration as what it is.
static void print_declarations(Module module) {
  for (size_t at = 5; at < module.count && (module.words[at] & 0xffff) != SpvOpFunction; at += module.words[at] >> 16) {
    SpvOp op = (SpvOp)(module.words[at] & 0xffff);
    if ((op >= SpvOpTypeVoid && op <= SpvOpTypePointer) || op == SpvOpTypeAccelerationStructureKHR ||
        op == SpvOpTypeRayQueryKHR) {
      print_annotations(module.words[at + 1]);
      print_type(module.words[at + 1]);
      if (op == SpvOpTypeStruct) print_struct(module.words[at + 1]);
    } else if ((op >= SpvOpConstantTrue && op <= SpvOpConstantComposite) ||
               (op >= SpvOpSpecConstantTrue && op <= SpvOpSpecConstantComposite)) {
      print_annotations(module.words[at + 2]);
      print_constant(module.words[at + 2]);
    } else if (op == SpvOpVariable) {
      print_annotations(module.words[at + 2]);
    }
  }
}

static void print_buffer(const spvc_reflected_resource* buffer) {
  const SpvDecoration* decorations = NULL;
  const spvc_buffer_range* ranges = NULL;
  size_t count = 0;
  spvc_variable_id counter = 0;
  spvc_compiler_buffer_get_hlsl_counter_buffer(compiler, buffer->id, &counter);
  printf("buffer %u \"%s\" counter %u %d", buffer->id, spvc_compiler_get_remapped_declared_block_name(compiler, buffer->id),
         counter, spvc_compiler_buffer_is_hlsl_counter_buffer(compiler, buffer->id));
  CHECK(!spvc_compiler_get_buffer_block_decorations(compiler, buffer->id, &decorations, &count));
  for (size_t i = 0; i < count; i++) printf(" %d", decorations[i]);
  printf("\n");

  // SPIRV-Cross takes the index into an array of blocks for that of a member.
  if (spvc_type_get_num_array_dimensions(spvc_compiler_get_type_handle(compiler, buffer->type_id))) return;
  if (spvc_compiler_get_active_buffer_ranges(compiler, buffer->id, &ranges, &count)) return;
  for (size_t i = 0; i < count; i++) {
    printf("range %u.%u %zu %zu\n", buffer->id, ranges[i].index, ranges[i].offset, ranges[i].range);
  }
}

static void print_resource(const spvc_reflected_resource* resource) {
  printf(" %u %u %u \"%s\"\n", resource->id, resource->type_id, resource->base_type_id, resource->name);
}

static void print_resources(const char* which, spvc_resources resources, int with_details) {
  size_t count = 0;
  for (int kind = SPVC_RESOURCE_TYPE_UNIFORM_BUFFER; kind <= SPVC_RESOURCE_TYPE_TENSOR; kind++) {
    const spvc_reflected_resource* list = NULL;
    if (spvc_resources_get_resource_list_for_type(resources, (spvc_resource_type)kind, &list, &count)) continue;
    for (size_t i = 0; i < count; i++) {
      printf("%s resource %d", which, kind);
      print_resource(&list[i]);
      int is_buffer = kind <= SPVC_RESOURCE_TYPE_STORAGE_BUFFER || kind == SPVC_RESOURCE_TYPE_PUSH_CONSTANT;
      int is_block = spvc_type_get_basetype(spvc_compiler_get_type_handle(compiler, list[i].base_type_id)) == SPVC_BASETYPE_STRUCT;
      if (with_details && is_buffer && is_block) print_buffer(&list[i]);
    }
  }
  for (int kind = SPVC_BUILTIN_RESOURCE_TYPE_STAGE_INPUT; kind <= SPVC_BUILTIN_RESOURCE_TYPE_STAGE_OUTPUT; kind++) {
    const spvc_reflected_builtin_resource* list = NULL;
    SpvStorageClass storage = kind == SPVC_BUILTIN_RESOURCE_TYPE_STAGE_INPUT ? SpvStorageClassInput : SpvStorageClassOutput;
    CHECK(!spvc_resources_get_builtin_resource_list_for_type(resources, (spvc_builtin_resource_type)kind, &list, &count));
    for (size_t i = 0; i < count; i++) {
      printf("%s built-in %d %d type %u", which, kind, list[i].builtin, list[i].value_type_id);
      print_resource(&list[i].resource);
      if (with_details && spvc_compiler_has_active_builtin(compiler, list[i].builtin, storage)) {
        printf("touches %d %d\n", kind, list[i].builtin);
      }
    }
  }
}

static void print_entry_point(const spvc_entry_point* entry) {
  CHECK(!spvc_compiler_set_entry_point(compiler, entry->name, entry->execution_model));
  printf("entry \"%s\" %d\n", entry->name, spvc_compiler_get_execution_model(compiler));

  const SpvExecutionMode* modes = NULL;
  size_t count = 0;
  CHECK(!spvc_compiler_get_execution_modes(compiler, &modes, &count));
  for (size_t i = 0; i < count; i++) {
    printf("mode %d %u\n", modes[i], spvc_compiler_get_execution_mode_argument(compiler, modes[i]));
  }
  spvc_specialization_constant sides[3];
  printf("workgroup %u", spvc_compiler_get_work_group_size_specialization_constants(compiler, sides, sides + 1, sides + 2));
  for (unsigned axis = 0; axis < 3; axis++) {
    printf(" %u %u %u", spvc_compiler_get_execution_mode_argument_by_index(compiler, SpvExecutionModeLocalSize, axis),
           sides[axis].id, sides[axis].constant_id);
  }
  printf("\n");

  spvc_resources resources = NULL;
  spvc_set active = NULL;
  spvc_compiler_update_active_builtins(compiler);
  CHECK(!spvc_compiler_create_shader_resources(compiler, &resources));
  print_resources("declared", resources, 1);
  CHECK(!spvc_compiler_get_active_interface_variables(compiler, &active));
  CHECK(!spvc_compiler_create_shader_resources_for_active_variables(compiler, &resources, active));
  print_resources("active", resources, 0);
}

// SPIRV-Cross lists entry points in the order of a hash table.
static int compare_entry_points(const void* left, const void* right) {
  const spvc_entry_point *a = left, *b = right;
  return a->execution_model != b->execution_model ? (int)a->execution_model - (int)b->execution_model : strcmp(a->name, b->name);
}

static int compare_pairs(const void* left, const void* right) {
  const spvc_combined_image_sampler *a = left, *b = right;
  return a->image_id != b->image_id ? (int)(a->image_id - b->image_id) : (int)(a->sampler_id - b->sampler_id);
}

static void* sorted_copy(const void* items, size_t count, size_t size, int (*compare)(const void*, const void*)) {
  void* copy = calloc(count + 1, size);
  CHECK(copy);
  if (count) memcpy(copy, items, count * size);
  qsort(copy, count, size, compare);
  return copy;
}

// The ids of the variables that are added are each library's own.
static void print_combined_samplers(void) {
  const spvc_combined_image_sampler* built = NULL;
  spvc_variable_id dummy = 0;
  size_t count = 0;
  if (spvc_compiler_build_dummy_sampler_for_combined_images(compiler, &dummy) ||
      spvc_compiler_build_combined_image_samplers(compiler)) {
    printf("refused\n");
    return;
  }
  printf("dummy sampler %d\n", dummy != 0);
  CHECK(!spvc_compiler_get_combined_image_samplers(compiler, &built, &count));
  spvc_combined_image_sampler* pairs = sorted_copy(built, count, sizeof *built, compare_pairs);
  for (size_t i = 0; i < count; i++) {
    printf("pair %u %u \"%s\"\n", pairs[i].image_id, pairs[i].sampler_id == dummy ? 0 : pairs[i].sampler_id,
           spvc_compiler_get_name(compiler, pairs[i].combined_id));
  }
  free(pairs);
}

static void print_module(Module module) {
  const SpvCapability* capabilities = NULL;
  const char** extensions = NULL;
  const spvc_specialization_constant* constants = NULL;
  const spvc_entry_point* listed = NULL;
  size_t count = 0;
  CHECK(!spvc_compiler_get_declared_capabilities(compiler, &capabilities, &count));
  for (size_t i = 0; i < count; i++) printf("capability %d\n", capabilities[i]);
  CHECK(!spvc_compiler_get_declared_extensions(compiler, &extensions, &count));
  for (size_t i = 0; i < count; i++) printf("extension %s\n", extensions[i]);
  CHECK(!spvc_compiler_get_specialization_constants(compiler, &constants, &count));
  for (size_t i = 0; i < count; i++) printf("specialization %u %u\n", constants[i].id, constants[i].constant_id);
  print_declarations(module);

  CHECK(!spvc_compiler_get_entry_points(compiler, &listed, &count));
  spvc_entry_point* entries = sorted_copy(listed, count, sizeof *listed, compare_entry_points);
  for (size_t i = 0; i < count; i++) print_entry_point(&entries[i]);
  free(entries);
  if (count) print_combined_samplers();
}

int main(int count, char** arguments) {
  spvc_context context = NULL;
  CHECK(!spvc_context_create(&context));
  for (int i = 1; i < count; i++) {
    Module module = read_module(arguments[i]);
    spvc_parsed_ir parsed = NULL;
    if (!spvc_context_parse_spirv(context, module.words, module.count, &parsed)) {
      CHECK(!spvc_context_create_compiler(context, SPVC_BACKEND_GLSL, parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler));
      printf("== %s\n", arguments[i]);
      print_module(module);
    }
    spvc_context_release_allocations(context);
    free(module.words);
  }
  spvc_context_destroy(context);
  return 0;
}
