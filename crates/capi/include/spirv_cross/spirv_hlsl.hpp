// Translation to HLSL. spirv-kit's docs/options.md describes each option.

#ifndef SPIRV_HLSL_HPP
#define SPIRV_HLSL_HPP

#include "spirv_glsl.hpp"

namespace SPIRV_CROSS_NAMESPACE {

struct HLSLVertexAttributeRemap {
  uint32_t location;
  std::string semantic;
};

// The register of the push constants' bytes from `start` to `end`.
struct RootConstants {
  uint32_t start;
  uint32_t end;
  uint32_t binding;
  uint32_t space;
};

// The kinds of resource whose registers are left to the HLSL compiler.
enum HLSLBindingFlagBits {
  HLSL_BINDING_AUTO_NONE_BIT = SPVC_HLSL_BINDING_AUTO_NONE_BIT,
  HLSL_BINDING_AUTO_PUSH_CONSTANT_BIT = SPVC_HLSL_BINDING_AUTO_PUSH_CONSTANT_BIT,
  HLSL_BINDING_AUTO_CBV_BIT = SPVC_HLSL_BINDING_AUTO_CBV_BIT,
  HLSL_BINDING_AUTO_SRV_BIT = SPVC_HLSL_BINDING_AUTO_SRV_BIT,
  HLSL_BINDING_AUTO_UAV_BIT = SPVC_HLSL_BINDING_AUTO_UAV_BIT,
  HLSL_BINDING_AUTO_SAMPLER_BIT = SPVC_HLSL_BINDING_AUTO_SAMPLER_BIT,
  HLSL_BINDING_AUTO_ALL = SPVC_HLSL_BINDING_AUTO_ALL
};
using HLSLBindingFlags = uint32_t;

// The registers for the resource at a set and binding. It takes those of the kinds that it needs.
struct HLSLResourceBinding {
  ExecutionModel stage = ExecutionModelMax;
  uint32_t desc_set = 0;
  uint32_t binding = 0;

  struct Binding {
    uint32_t register_space = 0;
    uint32_t register_binding = 0;
  } cbv, uav, srv, sampler;
};

// The constant buffers that a translation adds.
enum HLSLAuxBinding { HLSL_AUX_BINDING_BASE_VERTEX_INSTANCE = 0 };

class CompilerHLSL : public CompilerGLSL {
 public:
  struct Options {
    uint32_t shader_model = 30;
    bool point_size_compat = false;
    bool point_coord_compat = false;
    bool support_nonzero_base_vertex_base_instance = false;
    bool force_storage_buffer_as_uav = false;
    bool nonwritable_uav_texture_as_srv = false;
    bool enable_16bit_types = false;
    bool flatten_matrix_vertex_input_semantics = false;
    bool use_entry_point_name = false;
    bool preserve_structured_buffers = false;
    bool user_semantic = false;
  };

  explicit CompilerHLSL(std::vector<uint32_t> words) : CompilerGLSL(std::move(words), SPVC_BACKEND_HLSL) {}
  CompilerHLSL(const uint32_t* words, size_t count) : CompilerHLSL(std::vector<uint32_t>(words, words + count)) {}
  explicit CompilerHLSL(const ParsedIR& parsed) : CompilerGLSL(parsed, SPVC_BACKEND_HLSL) {}

  const Options& get_hlsl_options() const { return hlsl_options_; }
  void set_hlsl_options(const Options& chosen) { hlsl_options_ = chosen; }

  std::string compile() override {
    install_common_options();
    install_hlsl_options();
    return finish_translation();
  }

  void set_root_constant_layouts(std::vector<RootConstants> layout) {
    std::vector<spvc_hlsl_root_constants> ranges;
    for (const RootConstants& range : layout) ranges.push_back({range.start, range.end, range.binding, range.space});
    handle().call(spvc_compiler_hlsl_set_root_constants_layout, ranges.data(), ranges.size());
  }

  void add_vertex_attribute_remap(const HLSLVertexAttributeRemap& attribute) {
    const spvc_hlsl_vertex_attribute_remap remap = {attribute.location, attribute.semantic.c_str()};
    handle().call(spvc_compiler_hlsl_add_vertex_attribute_remap, &remap, 1);
  }

  // Adds a constant buffer for `NumWorkgroups`, which the host decorates and fills. It gives 0 if none is needed.
  VariableID remap_num_workgroups_builtin() { return handle().get(spvc_compiler_hlsl_remap_num_workgroups_builtin); }

  void set_resource_binding_flags(HLSLBindingFlags flags) {
    handle().call(spvc_compiler_hlsl_set_resource_binding_flags, flags);
  }

  void add_hlsl_resource_binding(const HLSLResourceBinding& resource) {
    const auto mapping = [](const HLSLResourceBinding::Binding& place) {
      return spvc_hlsl_resource_binding_mapping{place.register_space, place.register_binding};
    };
    spvc_hlsl_resource_binding binding;
    binding.stage = detail::to_c<SpvExecutionModel>(resource.stage);
    binding.desc_set = resource.desc_set;
    binding.binding = resource.binding;
    binding.cbv = mapping(resource.cbv);
    binding.uav = mapping(resource.uav);
    binding.srv = mapping(resource.srv);
    binding.sampler = mapping(resource.sampler);
    handle().call(spvc_compiler_hlsl_add_resource_binding, &binding);
  }

  bool is_hlsl_resource_binding_used(ExecutionModel model, uint32_t set, uint32_t binding) const {
    return handle().get_unchecked(spvc_compiler_hlsl_is_resource_used, model, set, binding) != 0;
  }

  void set_hlsl_force_storage_buffer_as_uav(uint32_t set, uint32_t binding) {
    handle().set_option("storage_buffers_as_uav", set, binding);
  }

  void set_hlsl_aux_buffer_binding(HLSLAuxBinding, uint32_t register_index, uint32_t register_space) {
    handle().set_option("vertex_info_register", register_index, register_space);
  }
  void unset_hlsl_aux_buffer_binding(HLSLAuxBinding) { handle().set_option("vertex_info_register"); }
  bool is_hlsl_aux_buffer_binding_used(HLSLAuxBinding) const {
    return handle().ask(SPVC_KIT_HLSL_USES_VERTEX_INFO) != 0;
  }

 private:
  void install_hlsl_options() {
    const Options& hlsl = hlsl_options_;
    detail::install(handle(),
                    {
                        {SPVC_COMPILER_OPTION_HLSL_SHADER_MODEL, hlsl.shader_model},
                        {SPVC_COMPILER_OPTION_HLSL_POINT_SIZE_COMPAT, hlsl.point_size_compat},
                        {SPVC_COMPILER_OPTION_HLSL_POINT_COORD_COMPAT, hlsl.point_coord_compat},
                        {SPVC_COMPILER_OPTION_HLSL_SUPPORT_NONZERO_BASE_VERTEX_BASE_INSTANCE,
                         hlsl.support_nonzero_base_vertex_base_instance},
                        {SPVC_COMPILER_OPTION_HLSL_FORCE_STORAGE_BUFFER_AS_UAV, hlsl.force_storage_buffer_as_uav},
                        {SPVC_COMPILER_OPTION_HLSL_NONWRITABLE_UAV_TEXTURE_AS_SRV, hlsl.nonwritable_uav_texture_as_srv},
                        {SPVC_COMPILER_OPTION_HLSL_ENABLE_16BIT_TYPES, hlsl.enable_16bit_types},
                        {SPVC_COMPILER_OPTION_HLSL_FLATTEN_MATRIX_VERTEX_INPUT_SEMANTICS,
                         hlsl.flatten_matrix_vertex_input_semantics},
                        {SPVC_COMPILER_OPTION_HLSL_USE_ENTRY_POINT_NAME, hlsl.use_entry_point_name},
                        {SPVC_COMPILER_OPTION_HLSL_PRESERVE_STRUCTURED_BUFFERS, hlsl.preserve_structured_buffers},
                        {SPVC_COMPILER_OPTION_HLSL_USER_SEMANTIC, hlsl.user_semantic},
                    });
  }

  Options hlsl_options_;
};

}  // namespace SPIRV_CROSS_NAMESPACE

#endif
