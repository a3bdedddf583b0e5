// Translation to MSL. spirv-kit's docs/options.md describes each option, and docs/msl.md what a host has to bind.

#ifndef SPIRV_CROSS_MSL_HPP
#define SPIRV_CROSS_MSL_HPP

#include "spirv_glsl.hpp"
#include "spirv_msl_sampler.hpp"

namespace SPIRV_CROSS_NAMESPACE {

enum MSLShaderVariableFormat {
  MSL_SHADER_VARIABLE_FORMAT_OTHER = SPVC_MSL_SHADER_VARIABLE_FORMAT_OTHER,
  MSL_SHADER_VARIABLE_FORMAT_UINT8 = SPVC_MSL_SHADER_VARIABLE_FORMAT_UINT8,
  MSL_SHADER_VARIABLE_FORMAT_UINT16 = SPVC_MSL_SHADER_VARIABLE_FORMAT_UINT16,
  MSL_SHADER_VARIABLE_FORMAT_ANY16 = SPVC_MSL_SHADER_VARIABLE_FORMAT_ANY16,
  MSL_SHADER_VARIABLE_FORMAT_ANY32 = SPVC_MSL_SHADER_VARIABLE_FORMAT_ANY32,
  MSL_VERTEX_FORMAT_OTHER = SPVC_MSL_VERTEX_FORMAT_OTHER,
  MSL_VERTEX_FORMAT_UINT8 = SPVC_MSL_VERTEX_FORMAT_UINT8,
  MSL_VERTEX_FORMAT_UINT16 = SPVC_MSL_VERTEX_FORMAT_UINT16,
  MSL_SHADER_INPUT_FORMAT_OTHER = SPVC_MSL_SHADER_INPUT_FORMAT_OTHER,
  MSL_SHADER_INPUT_FORMAT_UINT8 = SPVC_MSL_SHADER_INPUT_FORMAT_UINT8,
  MSL_SHADER_INPUT_FORMAT_UINT16 = SPVC_MSL_SHADER_INPUT_FORMAT_UINT16,
  MSL_SHADER_INPUT_FORMAT_ANY16 = SPVC_MSL_SHADER_INPUT_FORMAT_ANY16,
  MSL_SHADER_INPUT_FORMAT_ANY32 = SPVC_MSL_SHADER_INPUT_FORMAT_ANY32,
  MSL_SHADER_VARIABLE_FORMAT_INT_MAX = 0x7fffffff
};

enum MSLShaderVariableRate {
  MSL_SHADER_VARIABLE_RATE_PER_VERTEX = SPVC_MSL_SHADER_VARIABLE_RATE_PER_VERTEX,
  MSL_SHADER_VARIABLE_RATE_PER_PRIMITIVE = SPVC_MSL_SHADER_VARIABLE_RATE_PER_PRIMITIVE,
  MSL_SHADER_VARIABLE_RATE_PER_PATCH = SPVC_MSL_SHADER_VARIABLE_RATE_PER_PATCH,
  MSL_SHADER_VARIABLE_RATE_INT_MAX = 0x7fffffff
};

// What the neighbouring stage, or a vertex buffer, has at one location.
struct MSLShaderInterfaceVariable {
  uint32_t location = 0;
  uint32_t component = 0;
  MSLShaderVariableFormat format = MSL_SHADER_VARIABLE_FORMAT_OTHER;
  BuiltIn builtin = BuiltInMax;
  uint32_t vecsize = 0;
  MSLShaderVariableRate rate = MSL_SHADER_VARIABLE_RATE_PER_VERTEX;
};

// The indices for the resource at a set and binding. It takes those of the kinds that it needs.
struct MSLResourceBinding {
  ExecutionModel stage = ExecutionModelMax;
  // What the binding holds, for `pad_argument_buffer_resources`.
  SPIRType::BaseType basetype = SPIRType::Unknown;
  uint32_t desc_set = 0;
  uint32_t binding = 0;
  uint32_t count = 0;
  uint32_t msl_buffer = 0;
  uint32_t msl_texture = 0;
  uint32_t msl_sampler = 0;
};

// The sets and bindings that stand for what has none in the module.
static const uint32_t kPushConstDescSet = SPVC_MSL_PUSH_CONSTANT_DESC_SET;
static const uint32_t kPushConstBinding = SPVC_MSL_PUSH_CONSTANT_BINDING;
static const uint32_t kSwizzleBufferBinding = SPVC_MSL_SWIZZLE_BUFFER_BINDING;
static const uint32_t kBufferSizeBufferBinding = SPVC_MSL_BUFFER_SIZE_BUFFER_BINDING;
static const uint32_t kArgumentBufferBinding = SPVC_MSL_ARGUMENT_BUFFER_BINDING;

static const uint32_t kMaxArgumentBuffers = 8;

class CompilerMSL : public CompilerGLSL {
 public:
  struct Options {
    enum Platform { iOS = 0, macOS = 1 };
    enum class ArgumentBuffersTier { Tier1 = 0, Tier2 = 1 };
    enum class IndexType { None = 0, UInt16 = 1, UInt32 = 2 };

    Platform platform = macOS;
    uint32_t msl_version = make_msl_version(1, 2);
    uint32_t texel_buffer_texture_width = 4096;
    uint32_t r32ui_linear_texture_alignment = 4;
    uint32_t r32ui_alignment_constant_id = 65535;
    uint32_t swizzle_buffer_index = 30;
    uint32_t indirect_params_buffer_index = 29;
    uint32_t shader_output_buffer_index = 28;
    uint32_t shader_patch_output_buffer_index = 27;
    uint32_t shader_tess_factor_buffer_index = 26;
    uint32_t buffer_size_buffer_index = 25;
    uint32_t view_mask_buffer_index = 24;
    uint32_t dynamic_offsets_buffer_index = 23;
    uint32_t shader_input_buffer_index = 22;
    uint32_t shader_index_buffer_index = 21;
    uint32_t shader_patch_input_buffer_index = 20;
    uint32_t draw_id_buffer_index = 19;
    uint32_t reversed_depth_viewport_buffer_index = 18;
    uint32_t shader_input_wg_index = 0;
    uint32_t device_index = 0;
    uint32_t enable_frag_output_mask = 0xffffffff;
    uint32_t additional_fixed_sample_mask = 0xffffffff;
    bool enable_point_size_builtin = true;
    bool enable_point_size_default = false;
    float default_point_size = 1.0f;
    bool enable_frag_depth_builtin = true;
    bool enable_frag_stencil_ref_builtin = true;
    bool disable_rasterization = false;
    bool capture_output_to_buffer = false;
    bool swizzle_texture_samples = false;
    bool tess_domain_origin_lower_left = false;
    bool multiview = false;
    bool multiview_layered_rendering = true;
    bool view_index_from_device_index = false;
    bool dispatch_base = false;
    bool texture_1D_as_2D = false;
    bool emulate_reversed_depth_viewport = false;
    bool argument_buffers = false;
    ArgumentBuffersTier argument_buffers_tier = ArgumentBuffersTier::Tier1;
    bool runtime_array_rich_descriptor = false;
    bool enable_base_index_zero = false;
    bool pad_fragment_output_components = false;
    bool ios_support_base_vertex_instance = false;
    bool use_framebuffer_fetch_subpasses = false;
    bool invariant_float_math = false;
    bool emulate_cube_array = false;
    bool enable_decoration_binding = false;
    bool texture_buffer_native = false;
    bool force_active_argument_buffer_resources = false;
    bool pad_argument_buffer_resources = false;
    bool force_native_arrays = false;
    bool enable_clip_distance_user_varying = true;
    bool multi_patch_workgroup = false;
    bool raw_buffer_tese_input = false;
    bool vertex_for_tessellation = false;
    bool arrayed_subpass_input = false;
    bool ios_use_simdgroup_functions = false;
    bool emulate_subgroups = false;
    uint32_t fixed_subgroup_size = 0;
    IndexType vertex_index_type = IndexType::None;
    bool force_sample_rate_shading = false;
    bool manual_helper_invocation_updates = true;
    bool check_discarded_frag_stores = false;
    bool sample_dref_lod_array_as_grad = false;
    bool readwrite_texture_fences = true;
    bool replace_recursive_inputs = false;
    bool agx_manual_cube_grad_fixup = false;
    bool force_fragment_with_side_effects_execution = false;
    bool input_attachment_is_ds_attachment = false;
    bool auto_disable_rasterization = false;
    bool use_fast_math_pragmas = false;

    static uint32_t make_msl_version(uint32_t major, uint32_t minor = 0, uint32_t patch = 0) {
      return SPVC_MAKE_MSL_VERSION(major, minor, patch);
    }
    void set_msl_version(uint32_t major, uint32_t minor = 0, uint32_t patch = 0) {
      msl_version = make_msl_version(major, minor, patch);
    }
    bool supports_msl_version(uint32_t major, uint32_t minor = 0, uint32_t patch = 0) const {
      return make_msl_version(major, minor, patch) <= msl_version;
    }

    bool is_ios() const { return platform == iOS; }
    bool is_macos() const { return platform == macOS; }
    bool use_quadgroup_operation() const { return is_ios() && !ios_use_simdgroup_functions; }
  };

  explicit CompilerMSL(std::vector<uint32_t> words) : CompilerGLSL(std::move(words), SPVC_BACKEND_MSL) {}
  CompilerMSL(const uint32_t* words, size_t count) : CompilerMSL(std::vector<uint32_t>(words, words + count)) {}
  explicit CompilerMSL(const ParsedIR& parsed) : CompilerGLSL(parsed, SPVC_BACKEND_MSL) {}

  const Options& get_msl_options() const { return msl_options_; }
  void set_msl_options(const Options& chosen) { msl_options_ = chosen; }

  std::string compile() override {
    install_common_options();
    install_msl_options();
    return finish_translation();
  }

  // What the host says before a translation.

  void add_msl_shader_input(const MSLShaderInterfaceVariable& input) { add_variable(StorageClassInput, input); }
  void add_msl_shader_output(const MSLShaderInterfaceVariable& output) { add_variable(StorageClassOutput, output); }

  void add_msl_resource_binding(const MSLResourceBinding& resource) {
    spvc_msl_resource_binding_2 binding;
    detail::assign(binding.stage, resource.stage);
    binding.desc_set = resource.desc_set;
    binding.binding = resource.binding;
    binding.count = resource.count;
    binding.msl_buffer = resource.msl_buffer;
    binding.msl_texture = resource.msl_texture;
    binding.msl_sampler = resource.msl_sampler;
    handle().call(spvc_kit_compiler_msl_add_resource_binding, &binding, resource.basetype);
  }

  // `index` is where its offset is in the buffer of dynamic offsets.
  void add_dynamic_buffer(uint32_t set, uint32_t binding, uint32_t index) {
    handle().call(spvc_compiler_msl_add_dynamic_buffer, set, binding, index);
  }
  void add_inline_uniform_block(uint32_t set, uint32_t binding) {
    handle().call(spvc_compiler_msl_add_inline_uniform_block, set, binding);
  }

  // This set gets no argument buffer.
  void add_discrete_descriptor_set(uint32_t set) { handle().call(spvc_compiler_msl_add_discrete_descriptor_set, set); }
  void set_argument_buffer_device_address_space(uint32_t set, bool is_in_device_memory) {
    handle().call(spvc_compiler_msl_set_argument_buffer_device_address_space, set, is_in_device_memory);
  }

  void remap_constexpr_sampler(VariableID id, const MSLConstexprSampler& sampler) {
    const auto state = detail::c_sampler(sampler);
    const auto conversion = detail::c_conversion(sampler);
    if (sampler.ycbcr_conversion_enable) {
      handle().call(spvc_compiler_msl_remap_constexpr_sampler_ycbcr, id, &state, &conversion);
    } else {
      handle().call(spvc_compiler_msl_remap_constexpr_sampler, id, &state);
    }
  }
  void remap_constexpr_sampler_by_binding(uint32_t set, uint32_t binding, const MSLConstexprSampler& sampler) {
    const auto state = detail::c_sampler(sampler);
    const auto conversion = detail::c_conversion(sampler);
    if (sampler.ycbcr_conversion_enable) {
      handle().call(spvc_compiler_msl_remap_constexpr_sampler_by_binding_ycbcr, set, binding, &state, &conversion);
    } else {
      handle().call(spvc_compiler_msl_remap_constexpr_sampler_by_binding, set, binding, &state);
    }
  }

  void set_fragment_output_components(uint32_t location, uint32_t count) {
    handle().call(spvc_compiler_msl_set_fragment_output_components, location, count);
  }

  void set_combined_sampler_suffix(const char* suffix) {
    handle().call(spvc_compiler_msl_set_combined_sampler_suffix, suffix);
  }
  const char* get_combined_sampler_suffix() const {
    return handle().text(spvc_compiler_msl_get_combined_sampler_suffix).c_str();
  }

  // What the options alone decide.

  bool needs_view_mask_buffer() const { return msl_options_.multiview && !msl_options_.view_index_from_device_index; }
  bool needs_dispatch_base_buffer() const {
    return msl_options_.dispatch_base && !msl_options_.supports_msl_version(1, 2);
  }

  // What the last translation found. Without one the answers are false, 0, or ~0u for an index or a location.

  bool get_is_rasterization_disabled() const { return holds(spvc_compiler_msl_is_rasterization_disabled); }
  bool needs_swizzle_buffer() const { return holds(spvc_compiler_msl_needs_swizzle_buffer); }
  bool needs_buffer_size_buffer() const { return holds(spvc_compiler_msl_needs_buffer_size_buffer); }
  bool needs_output_buffer() const { return holds(spvc_compiler_msl_needs_output_buffer); }
  bool needs_patch_output_buffer() const { return holds(spvc_compiler_msl_needs_patch_output_buffer); }
  bool needs_input_threadgroup_mem() const { return holds(spvc_compiler_msl_needs_input_threadgroup_mem); }
  bool get_writes_to_point_size() const { return handle().ask(SPVC_KIT_MSL_WRITES_POINT_SIZE) != 0; }
  bool buffer_requires_array_length(VariableID id) const {
    return handle().ask(SPVC_KIT_MSL_NEEDS_BUFFER_SIZE, id) != 0;
  }

  bool is_msl_shader_input_used(uint32_t location) { return holds(spvc_compiler_msl_is_shader_input_used, location); }
  bool is_msl_shader_output_used(uint32_t location) { return holds(spvc_compiler_msl_is_shader_output_used, location); }
  bool is_msl_resource_binding_used(ExecutionModel model, uint32_t set, uint32_t binding) const {
    return holds(spvc_compiler_msl_is_resource_used, model, set, binding);
  }

  uint32_t get_automatic_builtin_input_location(BuiltIn builtin) const {
    return handle().ask(SPVC_KIT_MSL_BUILT_IN_INPUT_LOCATION, builtin);
  }
  uint32_t get_automatic_builtin_output_location(BuiltIn builtin) const {
    return handle().ask(SPVC_KIT_MSL_BUILT_IN_OUTPUT_LOCATION, builtin);
  }

  // A variable's index, that of its sampler or its buffer for atomics, and those of its second and third plane.
  uint32_t get_automatic_msl_resource_binding(uint32_t id) const {
    return handle().get_unchecked(spvc_compiler_msl_get_automatic_resource_binding, id);
  }
  uint32_t get_automatic_msl_resource_binding_secondary(uint32_t id) const {
    return handle().get_unchecked(spvc_compiler_msl_get_automatic_resource_binding_secondary, id);
  }
  uint32_t get_automatic_msl_resource_binding_tertiary(uint32_t id) const {
    return handle().ask(SPVC_KIT_MSL_SECOND_PLANE_INDEX, id);
  }
  uint32_t get_automatic_msl_resource_binding_quaternary(uint32_t id) const {
    return handle().ask(SPVC_KIT_MSL_THIRD_PLANE_INDEX, id);
  }

  // Otherwise it is a function constant.
  bool specialization_constant_is_macro(uint32_t spec_id) const {
    return handle().ask(SPVC_KIT_MSL_CONSTANT_IS_MACRO, spec_id) != 0;
  }

  // The FPFastMathModeMask that the execution modes allow, and if asked for, every instruction too.
  uint32_t get_fp_fast_math_flags(bool with_instructions) const {
    return handle().ask(with_instructions ? SPVC_KIT_MSL_FAST_MATH : SPVC_KIT_MSL_DEFAULT_FAST_MATH);
  }

 private:
  template <typename Function, typename... Arguments>
  bool holds(Function question, const Arguments&... arguments) const {
    return handle().get_unchecked(question, arguments...) != 0;
  }

  void add_variable(StorageClass storage, const MSLShaderInterfaceVariable& described) {
    spvc_msl_shader_interface_var_2 variable;
    variable.location = described.location;
    variable.vecsize = described.vecsize;
    detail::assign(variable.format, described.format);
    detail::assign(variable.builtin, described.builtin);
    detail::assign(variable.rate, described.rate);
    handle().call(spvc_kit_compiler_msl_add_interface_variable, storage, &variable, described.component);
  }

  void install_msl_options() {
    const Options& msl = msl_options_;
    detail::install(
        handle(),
        {
            {SPVC_COMPILER_OPTION_MSL_PLATFORM, msl.platform},
            {SPVC_COMPILER_OPTION_MSL_VERSION, msl.msl_version},
            {SPVC_COMPILER_OPTION_MSL_TEXEL_BUFFER_TEXTURE_WIDTH, msl.texel_buffer_texture_width},
            {SPVC_COMPILER_OPTION_MSL_R32UI_LINEAR_TEXTURE_ALIGNMENT, msl.r32ui_linear_texture_alignment},
            {SPVC_COMPILER_OPTION_MSL_R32UI_ALIGNMENT_CONSTANT_ID, msl.r32ui_alignment_constant_id},
            {SPVC_COMPILER_OPTION_MSL_SWIZZLE_BUFFER_INDEX, msl.swizzle_buffer_index},
            {SPVC_COMPILER_OPTION_MSL_INDIRECT_PARAMS_BUFFER_INDEX, msl.indirect_params_buffer_index},
            {SPVC_COMPILER_OPTION_MSL_SHADER_OUTPUT_BUFFER_INDEX, msl.shader_output_buffer_index},
            {SPVC_COMPILER_OPTION_MSL_SHADER_PATCH_OUTPUT_BUFFER_INDEX, msl.shader_patch_output_buffer_index},
            {SPVC_COMPILER_OPTION_MSL_SHADER_TESS_FACTOR_OUTPUT_BUFFER_INDEX, msl.shader_tess_factor_buffer_index},
            {SPVC_COMPILER_OPTION_MSL_BUFFER_SIZE_BUFFER_INDEX, msl.buffer_size_buffer_index},
            {SPVC_COMPILER_OPTION_MSL_VIEW_MASK_BUFFER_INDEX, msl.view_mask_buffer_index},
            {SPVC_COMPILER_OPTION_MSL_DYNAMIC_OFFSETS_BUFFER_INDEX, msl.dynamic_offsets_buffer_index},
            {SPVC_COMPILER_OPTION_MSL_SHADER_INPUT_BUFFER_INDEX, msl.shader_input_buffer_index},
            {SPVC_COMPILER_OPTION_MSL_SHADER_INDEX_BUFFER_INDEX, msl.shader_index_buffer_index},
            {SPVC_COMPILER_OPTION_MSL_SHADER_PATCH_INPUT_BUFFER_INDEX, msl.shader_patch_input_buffer_index},
            {SPVC_COMPILER_OPTION_MSL_SHADER_INPUT_WORKGROUP_INDEX, msl.shader_input_wg_index},
            {SPVC_COMPILER_OPTION_MSL_DEVICE_INDEX, msl.device_index},
            {SPVC_COMPILER_OPTION_MSL_ENABLE_FRAG_OUTPUT_MASK, msl.enable_frag_output_mask},
            {SPVC_COMPILER_OPTION_MSL_ENABLE_POINT_SIZE_BUILTIN, msl.enable_point_size_builtin},
            {SPVC_COMPILER_OPTION_MSL_ENABLE_POINT_SIZE_DEFAULT, msl.enable_point_size_default},
            {SPVC_COMPILER_OPTION_MSL_ENABLE_FRAG_DEPTH_BUILTIN, msl.enable_frag_depth_builtin},
            {SPVC_COMPILER_OPTION_MSL_ENABLE_FRAG_STENCIL_REF_BUILTIN, msl.enable_frag_stencil_ref_builtin},
            {SPVC_COMPILER_OPTION_MSL_DISABLE_RASTERIZATION, msl.disable_rasterization},
            {SPVC_COMPILER_OPTION_MSL_CAPTURE_OUTPUT_TO_BUFFER, msl.capture_output_to_buffer},
            {SPVC_COMPILER_OPTION_MSL_SWIZZLE_TEXTURE_SAMPLES, msl.swizzle_texture_samples},
            {SPVC_COMPILER_OPTION_MSL_TESS_DOMAIN_ORIGIN_LOWER_LEFT, msl.tess_domain_origin_lower_left},
            {SPVC_COMPILER_OPTION_MSL_MULTIVIEW, msl.multiview},
            {SPVC_COMPILER_OPTION_MSL_MULTIVIEW_LAYERED_RENDERING, msl.multiview_layered_rendering},
            {SPVC_COMPILER_OPTION_MSL_VIEW_INDEX_FROM_DEVICE_INDEX, msl.view_index_from_device_index},
            {SPVC_COMPILER_OPTION_MSL_DISPATCH_BASE, msl.dispatch_base},
            {SPVC_COMPILER_OPTION_MSL_TEXTURE_1D_AS_2D, msl.texture_1D_as_2D},
            {SPVC_COMPILER_OPTION_MSL_ARGUMENT_BUFFERS, msl.argument_buffers},
            {SPVC_COMPILER_OPTION_MSL_ARGUMENT_BUFFERS_TIER, msl.argument_buffers_tier},
            {SPVC_COMPILER_OPTION_MSL_ENABLE_BASE_INDEX_ZERO, msl.enable_base_index_zero},
            {SPVC_COMPILER_OPTION_MSL_PAD_FRAGMENT_OUTPUT_COMPONENTS, msl.pad_fragment_output_components},
            {SPVC_COMPILER_OPTION_MSL_IOS_SUPPORT_BASE_VERTEX_INSTANCE, msl.ios_support_base_vertex_instance},
            {SPVC_COMPILER_OPTION_MSL_FRAMEBUFFER_FETCH_SUBPASS, msl.use_framebuffer_fetch_subpasses},
            {SPVC_COMPILER_OPTION_MSL_INVARIANT_FP_MATH, msl.invariant_float_math},
            {SPVC_COMPILER_OPTION_MSL_EMULATE_CUBEMAP_ARRAY, msl.emulate_cube_array},
            {SPVC_COMPILER_OPTION_MSL_ENABLE_DECORATION_BINDING, msl.enable_decoration_binding},
            {SPVC_COMPILER_OPTION_MSL_TEXTURE_BUFFER_NATIVE, msl.texture_buffer_native},
            {SPVC_COMPILER_OPTION_MSL_FORCE_ACTIVE_ARGUMENT_BUFFER_RESOURCES,
             msl.force_active_argument_buffer_resources},
            {SPVC_COMPILER_OPTION_MSL_FORCE_NATIVE_ARRAYS, msl.force_native_arrays},
            {SPVC_COMPILER_OPTION_MSL_ENABLE_CLIP_DISTANCE_USER_VARYING, msl.enable_clip_distance_user_varying},
            {SPVC_COMPILER_OPTION_MSL_MULTI_PATCH_WORKGROUP, msl.multi_patch_workgroup},
            {SPVC_COMPILER_OPTION_MSL_RAW_BUFFER_TESE_INPUT, msl.raw_buffer_tese_input},
            {SPVC_COMPILER_OPTION_MSL_VERTEX_FOR_TESSELLATION, msl.vertex_for_tessellation},
            {SPVC_COMPILER_OPTION_MSL_ARRAYED_SUBPASS_INPUT, msl.arrayed_subpass_input},
            {SPVC_COMPILER_OPTION_MSL_IOS_USE_SIMDGROUP_FUNCTIONS, msl.ios_use_simdgroup_functions},
            {SPVC_COMPILER_OPTION_MSL_EMULATE_SUBGROUPS, msl.emulate_subgroups},
            {SPVC_COMPILER_OPTION_MSL_FIXED_SUBGROUP_SIZE, msl.fixed_subgroup_size},
            {SPVC_COMPILER_OPTION_MSL_VERTEX_INDEX_TYPE, msl.vertex_index_type},
            {SPVC_COMPILER_OPTION_MSL_FORCE_SAMPLE_RATE_SHADING, msl.force_sample_rate_shading},
            {SPVC_COMPILER_OPTION_MSL_MANUAL_HELPER_INVOCATION_UPDATES, msl.manual_helper_invocation_updates},
            {SPVC_COMPILER_OPTION_MSL_CHECK_DISCARDED_FRAG_STORES, msl.check_discarded_frag_stores},
            {SPVC_COMPILER_OPTION_MSL_SAMPLE_DREF_LOD_ARRAY_AS_GRAD, msl.sample_dref_lod_array_as_grad},
            {SPVC_COMPILER_OPTION_MSL_READWRITE_TEXTURE_FENCES, msl.readwrite_texture_fences},
            {SPVC_COMPILER_OPTION_MSL_REPLACE_RECURSIVE_INPUTS, msl.replace_recursive_inputs},
            {SPVC_COMPILER_OPTION_MSL_AGX_MANUAL_CUBE_GRAD_FIXUP, msl.agx_manual_cube_grad_fixup},
            {SPVC_COMPILER_OPTION_MSL_FORCE_FRAGMENT_WITH_SIDE_EFFECTS_EXECUTION,
             msl.force_fragment_with_side_effects_execution},
            {SPVC_COMPILER_OPTION_MSL_AUTO_DISABLE_RASTERIZATION, msl.auto_disable_rasterization},
        });
    handle().set_option("draw_id_buffer_index", msl.draw_id_buffer_index);
    handle().set_option("reversed_depth_viewport_buffer_index", msl.reversed_depth_viewport_buffer_index);
    handle().set_option("additional_fixed_sample_mask", msl.additional_fixed_sample_mask);
    handle().set_option("default_point_size", msl.default_point_size);
    handle().set_option("emulate_reversed_depth_viewport", msl.emulate_reversed_depth_viewport);
    handle().set_option("runtime_array_rich_descriptor", msl.runtime_array_rich_descriptor);
    handle().set_option("pad_argument_buffer_resources", msl.pad_argument_buffer_resources);
    handle().set_option("input_attachment_is_ds_attachment", msl.input_attachment_is_ds_attachment);
    handle().set_option("fast_math_pragmas", msl.use_fast_math_pragmas);
  }

  Options msl_options_;
};

}  // namespace SPIRV_CROSS_NAMESPACE

#endif
