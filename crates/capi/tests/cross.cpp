// Calls every member of SPIRV-Cross's C++ interface. It passes with that library too, and prints what must be the same.

#include <spirv-tools/libspirv.h>

#include <cmath>
#include <fstream>
#include <future>
#include <iostream>
#include <spirv_cross_util.hpp>
#include <spirv_hlsl.hpp>
#include <spirv_msl.hpp>
#include <spirv_parser.hpp>
#include <spirv_reflect.hpp>
#include <sstream>

#include "check.h"

using namespace spirv_cross;

#define CHECK_THROWS(expression)                 \
  do {                                           \
    bool has_message = false;                    \
    try {                                        \
      expression;                                \
    } catch (const CompilerError& error) {       \
      has_message = error.what()[0] != 0;        \
    }                                            \
    CHECK(has_message && "throws " #expression); \
  } while (0)

#ifdef SPIRV_KIT_SPIRV_CROSS_KIT_H
#define IS_SPIRV_KIT true
#else
#define IS_SPIRV_KIT false
#endif

namespace {

std::vector<uint32_t> module_named(const std::string& name) {
  const std::string here = __FILE__;
  std::ostringstream source;
  source
      << std::ifstream(here.substr(0, here.rfind('/')) + "/../../../test-data/cpp-cross/" + name + ".spvasm").rdbuf();
  const std::string text = source.str();
  spv_context context = spvContextCreate(name == "heap" ? SPV_ENV_UNIVERSAL_1_6 : SPV_ENV_UNIVERSAL_1_2);
  spv_binary binary = nullptr;
  CHECK(!text.empty() && spvTextToBinary(context, text.data(), text.size(), &binary, nullptr) == SPV_SUCCESS);
  std::vector<uint32_t> words(binary->code, binary->code + binary->wordCount);
  spvBinaryDestroy(binary);
  spvContextDestroy(context);
  return words;
}

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

ID id_named(const Compiler& compiler, const std::string& name) {
  for (uint32_t id = 1; id < compiler.get_current_id_bound(); id++) {
    if (compiler.get_name(id) == name) return id;
  }
  CHECK(!"the module has this name");
}

template <typename Value, typename Change>
Value changed(Value value, Change change) {
  change(value);
  return value;
}

void plain_values() {
  Bitset bits(0b101);
  bits.set(5000);
  Bitset other = bits;
  other.clear(2);
  CHECK(other != bits && other.get(5000) && other.get_lower() == 1);
  bits.merge_and(other);
  CHECK(bits == other);
  other.reset();
  CHECK(other.empty());
  other.merge_or(bits);
  std::string listed;
  other.for_each_bit([&](uint32_t bit) { listed += convert_to_string(bit) + ";"; });
  CHECK(listed == "0;5000;");
  CHECK(join("a", 1u, std::string("b")) == "a1b" && merge({std::string("a"), std::string("b")}) == "a, b");

  const uint32_t numbers[] = {1, 2};
  CHECK(std::vector<uint32_t>(SmallVector<uint32_t, 1>(numbers)).back() == 2);
  const ID any = VariableID(7);
  const TypeID type = any;
  CHECK(type == 7u && std::unordered_set<TypeID>{type}.count(7) == 1);
  static_assert(!std::is_convertible_v<VariableID, TypeID>);
  CHECK(to_signed_basetype(16) == SPIRType::Short && to_unsigned_basetype(64) == SPIRType::UInt64);
  CHECK_THROWS(to_signed_basetype(7));
  CHECK(SPIREntryPoint(1, spv::ExecutionModelVertex, "start").orig_name == "start");
  CHECK(CompilerError("text").what() == CompilerError(std::string("text")).what() + std::string());
}

void constant_values() {
  const SPIRConstant narrow(1, uint32_t(0xc0c4), false);
  CHECK(narrow.scalar_u8() == 0xc4 && narrow.scalar_i8() == -60 && narrow.scalar_i32() == 0xc0c4);
  CHECK(narrow.scalar_u16() == 0xc0c4 && narrow.scalar_i16() == -16188);
  CHECK(narrow.scalar_f16() == -2.3828125f && narrow.scalar_bf16() == -6.125f);
  CHECK(narrow.scalar_bf8() == -4.0f && narrow.scalar_floate4m3() == -3.0f);
  CHECK(SPIRConstant::f16_to_f32(1) == std::ldexp(1.0f, -24) && SPIRConstant::f16_to_f32(0xfc00) == -INFINITY);
  CHECK(std::isnan(SPIRConstant::f16_to_f32(0x7c01)) && std::isnan(SPIRConstant::fe4m3_to_f32(0x7f)));
  CHECK(SPIRConstant::fe4m3_to_f32(0x7e) == 448.0f);

  SPIRConstant wide(1, uint64_t(0xc000000000000000), false);
  CHECK(wide.scalar_f64() == -2.0 && wide.scalar_i64() < 0 && wide.scalar_u64() >> 62 == 3 && !wide.constant_is_null());
  wide.make_null(changed(SPIRType(spv::OpTypeVector), [](SPIRType& type) { type.vecsize = 3; }));
  CHECK(wide.constant_is_null() && wide.vector().vecsize == 3 && wide.columns() == 1);
  CHECK(SPIRConstant(5).constant_type == 5u && wide.specialization_constant_id(0) == 0);
}

void resources_and_layouts() {
  const std::vector<uint32_t> words = module_named("textured");
  Compiler compiler(words.data(), words.size());
  CHECK(compiler.compile().empty());
  CHECK(compiler.get_declared_capabilities()[0] == spv::CapabilityShader && compiler.get_declared_extensions().empty());

  const ShaderResources all = compiler.get_shader_resources();
  const auto active = compiler.get_active_interface_variables();
  CHECK(all.sampled_images.size() == 2 && compiler.get_shader_resources(active).sampled_images.size() == 1);
  const Resource& scene = all.uniform_buffers[0];
  CHECK(scene.name == "Scene" && compiler.get_remapped_declared_block_name(scene.id) == "Scene");
  CHECK(compiler.get_storage_class(scene.id) == spv::StorageClassUniform);

  const SPIRType& pointer = compiler.get_type_from_variable(scene.id);
  const SPIRType& block = compiler.get_type(pointer.parent_type);
  CHECK(pointer.pointer && !block.pointer && &block == &compiler.get_type(scene.base_type_id));
  CHECK(compiler.get_declared_struct_size(pointer) == 112 && compiler.get_declared_struct_member_size(block, 0) == 64);
  CHECK(compiler.type_struct_member_offset(block, 2) == 80 && compiler.type_struct_member_array_stride(block, 2) == 16);
  CHECK(compiler.type_struct_member_matrix_stride(block, 0) == 16);
  CHECK_THROWS(compiler.type_struct_member_matrix_stride(block, 1));
  const SPIRType& lights = compiler.get_type(block.member_types[2]);
  CHECK(type_is_floating_point(lights) && !type_is_integral(lights) && !lights.array_size_literal[0]);
  CHECK(compiler.get_active_buffer_ranges(scene.id).size() == 2);

  const Resource& weights = all.storage_buffers[0];
  CHECK(compiler.get_declared_struct_size_runtime_array(compiler.get_type(weights.base_type_id), 3) == 16);
  CHECK(compiler.get_buffer_block_flags(weights.id).get(spv::DecorationNonWritable));
  uint32_t offset = 0;
  CHECK(compiler.get_binary_offset_for_decoration(weights.id, spv::DecorationBinding, offset) && words[offset] == 2);

  CHECK_THROWS(compiler.get_type(uint32_t(scene.id)));
  CHECK_THROWS(compiler.get_storage_class(uint32_t(scene.type_id)));
  CHECK_THROWS(compiler.get_constant(uint32_t(scene.id)));
  CHECK_THROWS(Compiler(std::vector<uint32_t>{1, 2, 3, 4, 5, 6}));

  const Compiler counted(module_named("counted"));
  uint32_t counter = 0;
  CHECK(counted.buffer_get_hlsl_counter_buffer(id_named(counted, "items"), counter));
  CHECK(counter == id_named(counted, "counter") && counted.buffer_is_hlsl_counter_buffer(counter));
}

// A ParsedIR and a Compiler have the same members for these.
template <typename Module>
void names_and_decorations(Module& module, ID variable, TypeID block) {
  const std::string& first_name = module.get_member_name(block, 0);
  module.set_name(variable, "world");
  module.set_member_name(block, 1, "ignored");
  CHECK(module.get_name(variable) == "world" && module.get_member_name(block, 1) == "ignored" && first_name == "view");

  module.set_decoration(variable, spv::DecorationBinding, 9);
  module.set_decoration_string(variable, spv::DecorationUserSemantic, "WORLD");
  module.unset_decoration(variable, spv::DecorationDescriptorSet);
  CHECK(module.get_decoration(variable, spv::DecorationBinding) == 9);
  CHECK(module.get_decoration_string(variable, spv::DecorationUserSemantic) == "WORLD");
  CHECK(!module.has_decoration(variable, spv::DecorationDescriptorSet));
  CHECK(module.get_decoration_bitset(variable).get(spv::DecorationUserSemantic));

  module.set_member_decoration(block, 1, spv::DecorationLocation, 3);
  module.set_member_decoration_string(block, 1, spv::DecorationUserSemantic, "PART");
  CHECK(module.get_member_decoration(block, 1, spv::DecorationLocation) == 3);
  CHECK(module.get_member_decoration_string(block, 1, spv::DecorationUserSemantic) == "PART");
  module.unset_member_decoration(block, 1, spv::DecorationLocation);
  CHECK(!module.has_member_decoration(block, 1, spv::DecorationLocation));
  CHECK(module.get_member_decoration_bitset(block, 0).get(spv::DecorationColMajor));
}

void parsing_and_editing() {
  const std::vector<uint32_t> words = module_named("textured");
  Parser parser(words.data(), words.size());
  parser.parse();
  ParsedIR& parsed = parser.get_parsed_ir();
  CHECK(parsed.spirv == words && parsed.get_spirv_version() == 0x10200);

  Compiler compiler(parsed);
  const Resource scene = compiler.get_shader_resources().uniform_buffers[0];
  names_and_decorations(compiler, scene.id, scene.base_type_id);
  CHECK(parsed.get_name(scene.id) == "scene");
  CHECK(compiler.get_member_qualified_name(scene.base_type_id, 0).empty());
  CHECK(compiler.get_fallback_name(12) == "_12" && compiler.get_fallback_member_name(3) == "_3");
  CHECK(compiler.get_block_fallback_name(scene.id) == "world");
  // Edits go along to a compiler that is made from another.
  CHECK(has(CompilerReflection(compiler.get_ir()).compile(), "\"ignored\""));
  compiler.set_name(scene.id, "");
  CHECK(compiler.get_block_fallback_name(scene.id) == join("_", uint32_t(scene.base_type_id), "_", uint32_t(scene.id)));

  compiler.set_name(0, "nothing");
  compiler.set_decoration(0, spv::DecorationBinding, 1);
  if (IS_SPIRV_KIT) CHECK_THROWS(compiler.set_member_name(scene.base_type_id, 3, "beyond"));

  ParsedIR copy;
  copy = parsed;
  names_and_decorations(copy, scene.id, scene.base_type_id);
  CHECK(parsed.get_name(scene.id) == "scene" && CompilerHLSL(copy).get_name(scene.id) == "world");
  CHECK(CompilerMSL(std::move(copy)).get_name(scene.id) == "world");

  Parser damaged(std::vector<uint32_t>(words.begin(), words.begin() + 3));
  CHECK_THROWS(damaged.parse());
  if (IS_SPIRV_KIT) CHECK_THROWS(Compiler(damaged.get_parsed_ir()).compile());

  CompilerReflection reflection(words.data(), words.size());
  reflection.set_format("json");
  CHECK(has(reflection.compile(), "\"ubos\""));
  CHECK_THROWS(reflection.set_format("yaml"));
}

void threads_share_a_parsed_module() {
  Parser parser(module_named("points"));
  parser.parse();
  const ParsedIR& parsed = parser.get_parsed_ir();
  const auto translate = [&parsed](const std::string& name) {
    CompilerGLSL compiler(parsed);
    compiler.set_name(id_named(compiler, "cell"), name);
    return compiler.compile();
  };
  auto first = std::async(std::launch::async, translate, "first");
  auto second = std::async(std::launch::async, translate, "second");
  CHECK(has(first.get(), "ivec2 first;") && has(second.get(), "ivec2 second;"));
}

void sources() {
  const CompilerGLSL compiler(module_named("sources"));
  CHECK(compiler.get_ir().sources.size() == 2);
  for (const ParsedIR::Source& source : compiler.get_ir().sources) {
    const auto& marker = source.line_markers.back();
    std::cout << source.lang << ' ' << source.version << ' ' << source.file_id << ' ' << source.define_id << ' '
              << marker.line << ' ' << marker.col << ' ' << marker.offset << ' ' << marker.function_id << ' '
              << marker.block_id << '\n';
  }
  CHECK(compiler.get_ir().sources[1].source == "void second() {}");
  if (IS_SPIRV_KIT) CHECK(compiler.get_ir().sources[0].source == "void first() {}");
}

void constants() {
  CompilerGLSL compiler(module_named("textured"));
  const ConstantID count = id_named(compiler, "COUNT");
  const ConstantID gain = id_named(compiler, "GAIN");
  CHECK(compiler.get_specialization_constants().size() == 2 && compiler.evaluate_constant_u32(count) == 2);
  CHECK(std::as_const(compiler).get_constant(gain).scalar_f32() == 1.5f);
  CHECK(compiler.get_constant(count).is_used_as_array_length && !compiler.get_constant(gain).is_used_as_array_length);
  if (IS_SPIRV_KIT) CHECK_THROWS(compiler.evaluate_constant_u32(gain));

  compiler.get_constant(count).m.c[0].r[0].u32 = 5;
  CHECK(compiler.evaluate_constant_u32(id_named(compiler, "TWICE")) == 10);
  CHECK(compiler.get_declared_struct_size(compiler.get_type(id_named(compiler, "Scene"))) == 160);
  SPIRConstant& fixed = compiler.get_constant(gain);
  fixed.m.c[0].r[0].f32 = 7.25f;
  fixed.specialization = false;
  CHECK(compiler.get_specialization_constants().size() == 1);
  compiler.build_dummy_sampler_for_combined_images();
  compiler.build_combined_image_samplers();
  const std::string text = compiler.compile();
  CHECK(has(text, (compiler.constant_value_macro_name(3) + " 5").c_str()));
  CHECK(has(text, "7.25") && !has(text, compiler.constant_value_macro_name(4).c_str()));

  const Compiler counted(module_named("counted"));
  SpecializationConstant x, y, z;
  const SPIRConstant& size = counted.get_constant(counted.get_work_group_size_specialization_constants(x, y, z));
  CHECK(x.constant_id == 9 && y.id == 0u && size.vector_size() == 3 && size.scalar(0, 1) == 2);
  CHECK(size.specialization_constant_id(0, 0) == x.id && size.specialization_constant_id(0, 1) == 0);
}

void entry_points() {
  const auto compute = spv::ExecutionModelGLCompute;
  CompilerGLSL compiler(module_named("sources"));
  CHECK(compiler.get_entry_points_and_stages().size() == 2 &&
        compiler.get_execution_model() == spv::ExecutionModelVertex);
  CHECK_THROWS(compiler.set_entry_point("first", compute));
  CHECK_THROWS(std::as_const(compiler).get_entry_point("third", compute));

  SPIREntryPoint& second = compiler.get_entry_point("second", compute);
  second.workgroup_size.y = 8;
  compiler.rename_entry_point("second", "other", compute);
  CHECK(compiler.get_execution_model() == spv::ExecutionModelVertex);
  compiler.set_entry_point("other", compute);
  CHECK(compiler.get_cleansed_entry_point_name("other", compute) == "other" && second.orig_name == "other");
  CHECK(compiler.get_execution_mode_argument(spv::ExecutionModeLocalSize, 1) == 8);
  second.workgroup_size.z = 3;
  CHECK(has(compiler.compile(), "local_size_z = 3"));

  const Bitset& modes = compiler.get_execution_mode_bitset();
  compiler.set_execution_mode(spv::ExecutionModeTriangles);
  compiler.set_execution_mode(spv::ExecutionModeOutputVertices, 3);
  CHECK(modes.get(spv::ExecutionModeTriangles) && second.output_vertices == 3);
  CHECK(compiler.is_tessellating_triangles() && !compiler.is_tessellation_shader());
  compiler.unset_execution_mode(spv::ExecutionModeTriangles);
  CHECK(!modes.get(spv::ExecutionModeTriangles));
}

// As clients do to see which samplers compare.
struct Unprotected : CompilerGLSL {
  using CompilerGLSL::CompilerGLSL;
  bool compares(uint32_t id) const { return comparison_ids.count(id) != 0; }
};

struct Formatter : FloatFormatter {
  std::string format_float(float value) override { return std::to_string(value); }
  std::string format_double(double value) override { return std::to_string(value); }
};

void glsl() {
  const std::vector<uint32_t> words = module_named("textured");
  Unprotected compiler(words.data(), words.size());
  CHECK(compiler.build_dummy_sampler_for_combined_images() != 0u);
  compiler.build_combined_image_samplers();
  spirv_cross_util::inherit_combined_sampler_bindings(compiler);
  for (const CombinedImageSampler& pair : compiler.get_combined_image_samplers()) {
    compiler.set_name(pair.combined_id, compiler.get_name(pair.image_id) + "_pair");
  }
  compiler.set_enabled_interface_variables(compiler.get_active_interface_variables());
  compiler.add_header_line("// made by a test");
  compiler.require_extension("GL_OES_EGL_image_external");
  CHECK(compiler.get_required_extensions().back() == "GL_OES_EGL_image_external");
  compiler.set_variable_type_remap_callback([](const SPIRType& type, const std::string& name, std::string& type_name) {
    if (name == "video" && type.basetype == SPIRType::SampledImage && type_name == "sampler2D") {
      type_name = "samplerExternalOES";
    }
  });
  Formatter formatter;
  compiler.set_float_formatter(&formatter);
  const std::string text = compiler.compile();
  CHECK(has(text, "binding = 3) uniform sampler2DShadow shadows_pair;") && has(text, "samplerExternalOES video;"));
  CHECK(has(text, "// made by a test") && !has(text, "spare") && compiler.get_partial_source() == text);
  CHECK(compiler.compares(id_named(compiler, "compare")) && !compiler.compares(id_named(compiler, "video")));
  CHECK(compiler.variable_is_depth_or_compare(id_named(compiler, "shadows")));

  CompilerGLSL points(module_named("points"));
  CHECK(points.get_common_options().es && points.get_common_options().version == 310);
  points.update_active_builtins();
  CHECK(points.is_position_invariant() && points.has_active_builtin(spv::BuiltInPointSize, spv::StorageClassOutput));
  points.flatten_buffer_block(id_named(points, "offsets"));
  spirv_cross_util::rename_interface_variable(points, points.get_shader_resources().stage_outputs, 2, "passed");
  const std::string flattened = points.compile();
  CHECK(has(flattened, "vec4 Offsets[1];") && has(flattened, "SPIRV_Cross_Interface_Location2 passed;"));
  CHECK(has(flattened, "InterfaceMember1"));

  CompilerGLSL heap(module_named("heap"));
  heap.set_common_options(changed(heap.get_common_options(), [](auto& options) { options.vulkan_semantics = true; }));
  heap.remap_descriptor_heap(ResourceTypeSeparateImage, 2, 6);
  CHECK(has(heap.compile(), "set = 2, binding = 6"));
}

void glsl_attachments() {
  Parser parser(module_named("blended"));
  parser.parse();
  const ParsedIR& parsed = parser.get_parsed_ir();

  CompilerGLSL fetching(parsed);
  const VariableID behind = id_named(fetching, "behind");
  fetching.remap_ext_framebuffer_fetch(0, 0, false);
  auto options = fetching.get_common_options();
  options.fragment.default_float_precision = CompilerGLSL::Options::Lowp;
  options.fragment.default_int_precision = CompilerGLSL::Options::Mediump;
  fetching.set_common_options(options);
  const std::string fetched = fetching.compile();
  CHECK(has(fetched, "GL_EXT_shader_framebuffer_fetch_non_coherent"));
  CHECK(has(fetched, "precision lowp float;") && has(fetched, "precision mediump int;"));

  CompilerGLSL local(parsed);
  local.remap_pixel_local_storage({{behind, PlsRGBA8}}, {{id_named(local, "color"), PlsRGB10A2}});
  const std::string stored = local.compile();
  CHECK(has(stored, "layout(rgba8)") && has(stored, "layout(rgb10_a2)"));
  if (IS_SPIRV_KIT) CHECK(local.compile() == stored);

  CompilerGLSL remapped(parsed);
  remapped.set_name(behind, "gl_LastFragColorARM");
  remapped.set_remapped_variable_state(behind, true);
  remapped.set_subpass_input_remapped_components(behind, 4);
  CHECK(remapped.get_remapped_variable_state(behind) && remapped.get_subpass_input_remapped_components(behind) == 4);
  const std::string text = remapped.compile();
  CHECK(has(text, "= gl_LastFragColorARM") && !has(text, "uniform"));
}

void hlsl() {
  const auto fragment = spv::ExecutionModelFragment;
  CompilerHLSL::Options options;
  options.shader_model = 51;
  options.point_size_compat = true;
  options.support_nonzero_base_vertex_base_instance = true;

  const std::vector<uint32_t> words = module_named("textured");
  CompilerHLSL textured(words.data(), words.size());
  CHECK(textured.get_hlsl_options().shader_model == 30);
  textured.set_hlsl_options(options);
  HLSLResourceBinding video;
  video.stage = fragment;
  video.desc_set = 1;
  video.binding = 5;
  video.srv.register_binding = 11;
  video.srv.register_space = 12;
  video.sampler.register_binding = 13;
  textured.add_hlsl_resource_binding(video);
  textured.set_root_constant_layouts({{0, 16, 14, 15}});
  textured.set_hlsl_force_storage_buffer_as_uav(0, 2);
  const std::string text = textured.compile();
  CHECK(has(text, "register(t11, space12)") && has(text, "register(s13, space0)"));
  CHECK(has(text, "register(b14, space15)") && has(text, "register(u2, space0)"));
  CHECK(textured.is_hlsl_resource_binding_used(fragment, 1, 5) &&
        !textured.is_hlsl_resource_binding_used(fragment, 1, 9));

  const auto vertex_info = HLSL_AUX_BINDING_BASE_VERTEX_INSTANCE;
  CHECK(!textured.is_hlsl_aux_buffer_binding_used(vertex_info));
  for (const bool is_bound : {true, false}) {
    CompilerHLSL points(module_named("points"));
    points.set_hlsl_options(options);
    points.add_vertex_attribute_remap({1, "CELL"});
    points.set_hlsl_aux_buffer_binding(vertex_info, 6, 7);
    if (!is_bound) points.unset_hlsl_aux_buffer_binding(vertex_info);
    const std::string vertex = points.compile();
    CHECK(has(vertex, ": CELL") && has(vertex, "register(b6, space7)") == is_bound);
    CHECK(points.is_hlsl_aux_buffer_binding_used(vertex_info));
  }

  CompilerHLSL counted(module_named("counted"));
  counted.set_hlsl_options(options);
  const VariableID count = counted.remap_num_workgroups_builtin();
  counted.set_decoration(count, spv::DecorationDescriptorSet, 0);
  counted.set_decoration(count, spv::DecorationBinding, 8);
  counted.set_resource_binding_flags(HLSL_BINDING_AUTO_UAV_BIT);
  const std::string kernel = counted.compile();
  CHECK(has(kernel, "register(b8, space0)") && !has(kernel, "register(u"));
}

MSLResourceBinding msl_binding(uint32_t set, uint32_t binding, SPIRType::BaseType type, uint32_t index) {
  MSLResourceBinding resource;
  resource.stage = spv::ExecutionModelFragment;
  resource.basetype = type;
  resource.desc_set = set;
  resource.binding = binding;
  resource.count = 1;
  resource.msl_buffer = resource.msl_texture = resource.msl_sampler = index;
  return resource;
}

void msl_options() {
  CompilerMSL::Options options;
  CHECK(options.is_macos() && !options.is_ios() && !options.use_quadgroup_operation());
  options.set_msl_version(2, 1);
  CHECK(options.msl_version == CompilerMSL::Options::make_msl_version(2, 1, 0) && !options.supports_msl_version(2, 2));

  // Hosts compare and store the bytes of these, so the defaults and the layouts must be the same.
  const auto print_bytes = [](auto* type) {
    using Value = std::remove_pointer_t<decltype(type)>;
    alignas(Value) unsigned char bytes[sizeof(Value)] = {};
    new (bytes) Value;
    for (unsigned byte : bytes) std::cout << byte << ' ';
    std::cout << '\n';
  };
  print_bytes(static_cast<CompilerMSL::Options*>(nullptr));
  print_bytes(static_cast<CompilerHLSL::Options*>(nullptr));
  print_bytes(static_cast<CompilerGLSL::Options*>(nullptr));
  print_bytes(static_cast<MSLConstexprSampler*>(nullptr));
  print_bytes(static_cast<MSLResourceBinding*>(nullptr));
  print_bytes(static_cast<MSLShaderInterfaceVariable*>(nullptr));
  print_bytes(static_cast<HLSLResourceBinding*>(nullptr));
  std::cout << kPushConstDescSet << ' ' << kPushConstBinding << ' ' << kSwizzleBufferBinding << ' '
            << kBufferSizeBufferBinding << ' ' << kArgumentBufferBinding << ' ' << kMaxArgumentBuffers << '\n';
}

void msl_resources() {
  const auto fragment = spv::ExecutionModelFragment;
  const std::vector<uint32_t> words = module_named("textured");
  CompilerMSL compiler(words.data(), words.size());
  const ID video = id_named(compiler, "video");
  const ID weights = id_named(compiler, "weights");
  CHECK(compiler.get_automatic_msl_resource_binding(video) == ~0u && !compiler.needs_buffer_size_buffer());
  compiler.set_msl_options(changed(compiler.get_msl_options(), [](auto& options) {
    options.set_msl_version(2, 1);
    options.pad_fragment_output_components = true;
  }));
  compiler.add_msl_resource_binding(msl_binding(kPushConstDescSet, kPushConstBinding, SPIRType::Void, 17));
  compiler.set_fragment_output_components(0, 4);
  MSLConstexprSampler sampler;
  CHECK(sampler.swizzle_is_identity() && !sampler.swizzle_has_one_or_zero());
  sampler.compare_enable = true;
  sampler.compare_func = MSL_SAMPLER_COMPARE_FUNC_GREATER;
  compiler.remap_constexpr_sampler(id_named(compiler, "compare"), sampler);
  sampler.compare_enable = false;
  sampler.ycbcr_conversion_enable = true;
  sampler.planes = 3;
  compiler.remap_constexpr_sampler_by_binding(1, 5, sampler);
  const std::string text = compiler.compile();
  CHECK(has(text, "[[buffer(17)]]") && has(text, "compare_func::greater"));
  CHECK(compiler.get_cleansed_entry_point_name("main", fragment) == "main0");
  CHECK(compiler.is_msl_resource_binding_used(fragment, kPushConstDescSet, kPushConstBinding));
  const uint32_t first_plane = compiler.get_automatic_msl_resource_binding(video);
  CHECK(compiler.get_automatic_msl_resource_binding_tertiary(video) > first_plane);
  std::cout << first_plane << ' ' << compiler.get_automatic_msl_resource_binding_secondary(video) << ' '
            << compiler.get_automatic_msl_resource_binding_tertiary(video) << ' '
            << compiler.get_automatic_msl_resource_binding_quaternary(video) << '\n';
  CHECK(compiler.needs_buffer_size_buffer() && compiler.buffer_requires_array_length(weights));
  CHECK(!compiler.buffer_requires_array_length(id_named(compiler, "scene")));
  CHECK(compiler.specialization_constant_is_macro(3) && !compiler.specialization_constant_is_macro(4));
  CHECK(!compiler.needs_swizzle_buffer() && !compiler.needs_view_mask_buffer() &&
        !compiler.needs_dispatch_base_buffer());
  CHECK(compiler.get_fp_fast_math_flags(false) & compiler.get_fp_fast_math_flags(true) & spv::FPFastMathModeNotNaNMask);
}

void msl_argument_buffers() {
  CompilerMSL compiler(module_named("textured"));
  CompilerMSL::Options options;
  options.set_msl_version(2, 1);
  options.argument_buffers = true;
  options.pad_argument_buffer_resources = true;
  compiler.set_msl_options(options);
  compiler.add_discrete_descriptor_set(1);
  compiler.set_argument_buffer_device_address_space(0, true);
  compiler.add_msl_resource_binding(msl_binding(0, 0, SPIRType::Image, 0));
  compiler.add_msl_resource_binding(msl_binding(0, 1, SPIRType::Void, 1));
  compiler.add_msl_resource_binding(msl_binding(0, 2, SPIRType::Void, 2));
  compiler.add_msl_resource_binding(msl_binding(0, kBufferSizeBufferBinding, SPIRType::Void, 3));
  compiler.add_dynamic_buffer(0, 2, 6);
  compiler.add_inline_uniform_block(0, 1);
  compiler.set_combined_sampler_suffix("Filter");
  CHECK(compiler.get_combined_sampler_suffix() == std::string("Filter"));
  const std::string text = compiler.compile();
  CHECK(has(text, "device spvDescriptorSetBuffer0&") && !has(text, "spvDescriptorSetBuffer1"));
  CHECK(has(text, "[[id(0)]]") && has(text, "spvDynamicOffsets[6]") && has(text, "videoFilter"));
}

void msl_stages() {
  CompilerMSL::Options options;
  options.set_msl_version(2, 1);
  CompilerMSL drawn(module_named("points"));
  drawn.set_msl_options(options);
  MSLShaderInterfaceVariable cell;
  cell.location = 1;
  cell.format = MSL_SHADER_VARIABLE_FORMAT_UINT16;
  drawn.add_msl_shader_input(cell);
  CHECK(has(drawn.compile(), "uint2 cell [[attribute(1)]]"));
  CHECK(drawn.is_msl_shader_input_used(1) && !drawn.is_msl_shader_input_used(2) && drawn.get_writes_to_point_size());
  CHECK(!drawn.get_is_rasterization_disabled() && !drawn.needs_output_buffer());

  CompilerMSL captured(module_named("points"));
  options.capture_output_to_buffer = true;
  options.vertex_for_tessellation = true;
  captured.set_msl_options(options);
  MSLShaderInterfaceVariable albedo;
  albedo.location = 2;
  captured.add_msl_shader_output(albedo);
  captured.mask_stage_output_by_builtin(spv::BuiltInPointSize);
  captured.mask_stage_output_by_location(9, 0);
  CHECK(has(captured.compile(), "kernel void main0"));
  CHECK(captured.needs_output_buffer() && captured.get_is_rasterization_disabled());
  CHECK(captured.is_msl_shader_output_used(2) && !captured.is_msl_shader_output_used(8));
  CHECK(!captured.needs_patch_output_buffer() && !drawn.needs_input_threadgroup_mem());
  CHECK(captured.get_automatic_builtin_input_location(spv::BuiltInPosition) == ~0u);
  std::cout << captured.get_automatic_builtin_output_location(spv::BuiltInPosition) << '\n';

  // MoltenVK asks its questions after a failure too.
  CompilerMSL failed(module_named("points"));
  options.set_msl_version(1, 2);
  options.argument_buffers = true;
  failed.set_msl_options(options);
  CHECK_THROWS(failed.compile());
  CHECK(!failed.needs_swizzle_buffer() && !failed.specialization_constant_is_macro(0));
  CHECK(failed.get_entry_point("main", spv::ExecutionModelVertex).model == failed.get_execution_model());
}

// These options have no number in the C interface.
void options_without_numbers() {
  CompilerMSL::Options options;
  options.set_msl_version(2, 3);
  options.additional_fixed_sample_mask = 0x2a;
  options.use_fast_math_pragmas = true;
  CompilerMSL masked(module_named("blended"));
  masked.set_msl_options(options);
  const std::string text = masked.compile();
  CHECK(has(text, "[[sample_mask]]") && (has(text, "42") || has(text, "0x2a")));

  options.enable_point_size_default = true;
  options.default_point_size = 2.375f;
  CompilerMSL sized(module_named("sources"));
  sized.set_msl_options(options);
  CHECK(has(sized.compile(), "2.375"));

  CompilerGLSL named(module_named("sources"));
  named.set_common_options(changed(named.get_common_options(), [](auto& own) { own.use_entry_point_name = true; }));
  CHECK(has(named.compile(), "void first()"));
}

// What our own C functions do with arguments that the classes never pass.
void bad_arguments() {
#ifdef SPIRV_KIT_SPIRV_CROSS_KIT_H
  const std::vector<uint32_t> words = module_named("textured");
  spvc_context context = nullptr;
  spvc_parsed_ir parsed = nullptr;
  spvc_compiler msl = nullptr;
  spvc_compiler glsl = nullptr;
  CHECK(spvc_context_create(&context) == SPVC_SUCCESS);
  CHECK(spvc_context_parse_spirv(context, words.data(), words.size(), &parsed) == SPVC_SUCCESS);
  CHECK(spvc_context_create_compiler(context, SPVC_BACKEND_MSL, parsed, SPVC_CAPTURE_MODE_COPY, &msl) == SPVC_SUCCESS);
  CHECK(spvc_kit_context_copy_compiler(context, SPVC_BACKEND_GLSL, msl, &glsl) == SPVC_SUCCESS);

  const char* const operands[] = {"many", nullptr};
  spvc_msl_shader_interface_var_2 variable;
  spvc_msl_shader_interface_var_init_2(&variable);
  spvc_kit_type_info type;
  spvc_set set = nullptr;
  for (const spvc_result status : {
           spvc_kit_context_copy_compiler(context, SPVC_BACKEND_GLSL, nullptr, &glsl),
           spvc_kit_compiler_describe_module(msl, nullptr),
           spvc_kit_compiler_describe_type(msl, 1000000, &type),
           spvc_kit_compiler_create_set(msl, nullptr, 1, &set),
           spvc_kit_compiler_set_option(msl, "vulkan_semantics", operands, 0),
           spvc_kit_compiler_set_option(msl, "common", operands, 0),
           spvc_kit_compiler_set_option(msl, "device_index", operands, 1),
           spvc_kit_compiler_set_option(msl, "device_index", operands + 1, 1),
           spvc_kit_compiler_glsl_add_heap_binding(glsl, SPVC_RESOURCE_TYPE_STAGE_INPUT, SPVC_FALSE, 0, 0),
           spvc_kit_compiler_msl_add_resource_binding(msl, nullptr, SPVC_BASETYPE_VOID),
           spvc_kit_compiler_msl_add_interface_variable(msl, SpvStorageClassUniform, &variable, 0),
       }) {
    CHECK(status != SPVC_SUCCESS);
  }
  CHECK(spvc_kit_compiler_ask(msl, SPVC_KIT_QUESTION_INT_MAX, 0) == 0);
  CHECK(has(spvc_context_get_last_error_string(context), "question"));

  const spvc_variable_id ids[] = {9, 4, 9};
  spvc_variable_id lowest = 0;
  CHECK(spvc_kit_compiler_create_set(msl, ids, 3, &set) == SPVC_SUCCESS);
  CHECK(spvc_kit_set_get_variables(set, &lowest, 1) == 2 && lowest == 4);
  CHECK(spvc_kit_set_get_variables(set, nullptr, 1) == 0 && spvc_kit_set_get_variables(nullptr, &lowest, 1) == 0);
  spvc_context_destroy(context);
#endif
}

}  // namespace

int main() {
  plain_values();
  constant_values();
  resources_and_layouts();
  parsing_and_editing();
  threads_share_a_parsed_module();
  sources();
  constants();
  entry_points();
  glsl();
  glsl_attachments();
  hlsl();
  msl_options();
  msl_resources();
  msl_argument_buffers();
  msl_stages();
  options_without_numbers();
  bad_arguments();
}
