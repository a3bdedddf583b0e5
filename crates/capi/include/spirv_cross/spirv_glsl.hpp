// Translation to GLSL, and the options that every language has. spirv-kit's docs/options.md describes each option.

#ifndef SPIRV_CROSS_GLSL_HPP
#define SPIRV_CROSS_GLSL_HPP

#include "GLSL.std.450.h"
#include "spirv_cross.hpp"

namespace SPIRV_CROSS_NAMESPACE {

// The formats of pixel local storage.
enum PlsFormat {
  PlsNone = 0,
  PlsR11FG11FB10F,
  PlsR32F,
  PlsRG16F,
  PlsRGB10A2,
  PlsRGBA8,
  PlsRG16,
  PlsRGBA8I,
  PlsRG16I,
  PlsRGB10A2UI,
  PlsRGBA8UI,
  PlsRG16UI,
  PlsR32UI
};

struct PlsRemap {
  uint32_t id;
  PlsFormat format;
};

class CompilerGLSL : public Compiler {
 public:
  struct Options {
    enum Precision { DontCare, Lowp, Mediump, Highp };

    uint32_t version = 450;
    bool es = false;
    bool force_temporary = false;
    uint32_t force_recompile_max_debug_iterations = 3;
    bool vulkan_semantics = false;
    bool separate_shader_objects = false;
    bool flatten_multidimensional_arrays = false;
    bool enable_420pack_extension = true;
    bool emit_push_constant_as_uniform_buffer = false;
    bool emit_uniform_buffer_as_plain_uniforms = false;
    bool emit_line_directives = false;
    bool enable_storage_image_qualifier_deduction = true;
    bool force_zero_initialized_variables = false;
    bool force_flattened_io_blocks = false;
    bool relax_nan_checks = false;
    bool enable_row_major_load_workaround = true;
    uint32_t ovr_multiview_view_count = 0;
    bool use_entry_point_name = false;

    struct VertexOptions {
      bool fixup_clipspace = false;
      bool flip_vert_y = false;
      bool support_nonzero_base_instance = true;
    } vertex;

    struct FragmentOptions {
      Precision default_float_precision = Mediump;
      Precision default_int_precision = Highp;
    } fragment;
  };

  explicit CompilerGLSL(std::vector<uint32_t> words) : CompilerGLSL(std::move(words), SPVC_BACKEND_GLSL) {}
  CompilerGLSL(const uint32_t* words, size_t count) : CompilerGLSL(std::vector<uint32_t>(words, words + count)) {}
  explicit CompilerGLSL(const ParsedIR& parsed) : CompilerGLSL(parsed, SPVC_BACKEND_GLSL) {}

  // At first `version` and `es` are those of the module's source, if that is GLSL.
  const Options& get_common_options() const { return options; }
  void set_common_options(const Options& chosen) { options = chosen; }

  std::string compile() override {
    install_common_options();
    install_glsl_options();
    install_remapped_variables();
    install_remapped_types();
    install_pixel_local_block("pixel_local_inputs", pixel_local_inputs_);
    install_pixel_local_block("pixel_local_outputs", pixel_local_outputs_);
    return finish_translation();
  }

  // The text of the last translation. One that fails leaves none.
  std::string get_partial_source() { return text_; }

  void add_header_line(const std::string& line) { handle().call(spvc_compiler_add_header_line, line); }

  void require_extension(const std::string& name) {
    handle().call(spvc_compiler_require_extension, name);
    load_required_extensions();
  }
  // After a translation, also those that it found to be needed.
  const SmallVector<std::string>& get_required_extensions() const { return required_extensions_; }

  // Declares a uniform buffer or the push constants as one array of vectors.
  void flatten_buffer_block(VariableID id) { handle().call(spvc_compiler_flatten_buffer_block, id); }

  bool variable_is_depth_or_compare(VariableID id) const {
    return handle().get(spvc_compiler_variable_is_depth_or_compare, id) != 0;
  }

  void mask_stage_output_by_location(uint32_t location, uint32_t component) {
    handle().call(spvc_compiler_mask_stage_output_by_location, location, component);
  }
  void mask_stage_output_by_builtin(BuiltIn builtin) {
    handle().call(spvc_compiler_mask_stage_output_by_builtin, builtin);
  }

  void remap_pixel_local_storage(std::vector<PlsRemap> inputs, std::vector<PlsRemap> outputs) {
    pixel_local_inputs_ = std::move(inputs);
    pixel_local_outputs_ = std::move(outputs);
  }

  // Reads a subpass input from the colour output at `location`.
  void remap_ext_framebuffer_fetch(uint32_t attachment, uint32_t location, bool is_coherent) {
    handle().call(spvc_kit_compiler_glsl_add_framebuffer_fetch, attachment, location, is_coherent);
  }

  void remap_descriptor_heap(ResourceType type, uint32_t set, uint32_t binding, Dim dim = DimMax) {
    handle().call(spvc_kit_compiler_glsl_add_heap_binding, type, dim == DimBuffer, set, binding);
  }

  // The macro by which a host sets the specialization constant with this `SpecId`.
  std::string constant_value_macro_name(uint32_t spec_id) const {
    return "SPIRV_CROSS_CONSTANT_ID_" + std::to_string(spec_id);
  }

  // The formatter is not called: a float always gets the shortest digits that give its value, in any locale.
  void set_float_formatter(FloatFormatter*) {}

 protected:
  template <typename Module>
  CompilerGLSL(Module&& source, spvc_backend backend) : Compiler(std::forward<Module>(source), backend) {
    const auto info = handle().template fetch<spvc_kit_module_info>(spvc_kit_compiler_describe_module);
    options.version = info.glsl_version;
    options.es = info.is_es != 0;
  }

  void install_common_options() {
    detail::install(
        handle(), {
                      {SPVC_COMPILER_OPTION_FORCE_TEMPORARY, options.force_temporary},
                      {SPVC_COMPILER_OPTION_FLATTEN_MULTIDIMENSIONAL_ARRAYS, options.flatten_multidimensional_arrays},
                      {SPVC_COMPILER_OPTION_FIXUP_DEPTH_CONVENTION, options.vertex.fixup_clipspace},
                      {SPVC_COMPILER_OPTION_FLIP_VERTEX_Y, options.vertex.flip_vert_y},
                      {SPVC_COMPILER_OPTION_EMIT_LINE_DIRECTIVES, options.emit_line_directives},
                      {SPVC_COMPILER_OPTION_ENABLE_STORAGE_IMAGE_QUALIFIER_DEDUCTION,
                       options.enable_storage_image_qualifier_deduction},
                      {SPVC_COMPILER_OPTION_FORCE_ZERO_INITIALIZED_VARIABLES, options.force_zero_initialized_variables},
                      {SPVC_COMPILER_OPTION_RELAX_NAN_CHECKS, options.relax_nan_checks},
                  });
  }

  std::string finish_translation() {
    text_.clear();
    text_ = translate();
    load_required_extensions();
    return text_;
  }

  Options options;

 private:
  void install_glsl_options() {
    detail::install(
        handle(),
        {
            {SPVC_COMPILER_OPTION_GLSL_VERSION, options.version},
            {SPVC_COMPILER_OPTION_GLSL_ES, options.es},
            {SPVC_COMPILER_OPTION_GLSL_VULKAN_SEMANTICS, options.vulkan_semantics},
            {SPVC_COMPILER_OPTION_GLSL_SEPARATE_SHADER_OBJECTS, options.separate_shader_objects},
            {SPVC_COMPILER_OPTION_GLSL_ENABLE_420PACK_EXTENSION, options.enable_420pack_extension},
            {SPVC_COMPILER_OPTION_GLSL_EMIT_PUSH_CONSTANT_AS_UNIFORM_BUFFER,
             options.emit_push_constant_as_uniform_buffer},
            {SPVC_COMPILER_OPTION_GLSL_EMIT_UNIFORM_BUFFER_AS_PLAIN_UNIFORMS,
             options.emit_uniform_buffer_as_plain_uniforms},
            {SPVC_COMPILER_OPTION_GLSL_FORCE_FLATTENED_IO_BLOCKS, options.force_flattened_io_blocks},
            {SPVC_COMPILER_OPTION_GLSL_ENABLE_ROW_MAJOR_LOAD_WORKAROUND, options.enable_row_major_load_workaround},
            {SPVC_COMPILER_OPTION_GLSL_OVR_MULTIVIEW_VIEW_COUNT, options.ovr_multiview_view_count},
            {SPVC_COMPILER_OPTION_GLSL_SUPPORT_NONZERO_BASE_INSTANCE, options.vertex.support_nonzero_base_instance},
        });
    handle().set_option("use_entry_point_name", options.use_entry_point_name);
    handle().set_option("default_float_precision", keyword(options.fragment.default_float_precision));
    handle().set_option("default_int_precision", keyword(options.fragment.default_int_precision));
  }

  static const char* keyword(Options::Precision precision) {
    if (precision == Options::Lowp) return "lowp";
    return precision == Options::Mediump ? "mediump" : "highp";
  }

  // The options find a variable by its name, so one that has none gets one.
  const std::string& ensure_name(VariableID id) {
    if (get_name(id).empty()) set_name(id, "spvRemapped" + std::to_string(id));
    return get_name(id);
  }

  void install_remapped_variables() {
    handle().set_option("remapped_variables");
    for (const auto& remap : remaps_) {
      if (!remap.second.is_remapped) continue;
      const std::string& name = ensure_name(remap.first);
      const uint32_t components = remap.second.components ? remap.second.components : 4;
      handle().set_option("remapped_variables", name, name, components);
    }
  }

  void install_remapped_types() {
    handle().set_option("remapped_types");
    if (!remap_type_) return;
    const std::vector<spvc_variable_id> ids = retypable_variables();
    const auto usual =
        handle().fetch<const char* const*>(spvc_kit_compiler_get_glsl_type_names, ids.data(), ids.size());
    for (size_t index = 0; index < ids.size(); index++) {
      const std::string& name = get_name(ids[index]);
      std::string chosen = usual[index];
      remap_type_(get_type_from_variable(ids[index]), name, chosen);
      if (chosen != usual[index]) handle().set_option("remapped_types", name, chosen);
    }
  }

  std::vector<spvc_variable_id> retypable_variables() const {
    const ShaderResources all = get_shader_resources();
    std::vector<spvc_variable_id> ids;
    for (const auto* resources : {&all.stage_inputs, &all.stage_outputs, &all.subpass_inputs, &all.storage_images,
                                  &all.sampled_images, &all.atomic_counters, &all.acceleration_structures,
                                  &all.gl_plain_uniforms, &all.separate_images, &all.separate_samplers}) {
      for (const Resource& resource : *resources) {
        const bool is_block = has_decoration(resource.base_type_id, DecorationBlock);
        if (!is_block && !resource.name.empty()) ids.push_back(resource.id);
      }
    }
    return ids;
  }

  void install_pixel_local_block(const char* field, const std::vector<PlsRemap>& members) {
    static const char* const formats[] = {"none",    "r11f_g11f_b10f", "r32f",   "rg16f", "rgb10_a2",
                                          "rgba8",   "rg16",           "rgba8i", "rg16i", "rgb10_a2ui",
                                          "rgba8ui", "rg16ui",         "r32ui"};
    handle().set_option(field);
    for (const PlsRemap& member : members) {
      handle().set_option(field, formats[member.format <= PlsR32UI ? member.format : PlsNone], ensure_name(member.id));
    }
  }

  void load_required_extensions() {
    required_extensions_.resize(handle().get(spvc_compiler_get_num_required_extensions));
    for (size_t index = 0; index < required_extensions_.size(); index++) {
      required_extensions_[index] = handle().text(spvc_compiler_get_required_extension, index);
    }
  }

  std::string text_;
  SmallVector<std::string> required_extensions_;
  std::vector<PlsRemap> pixel_local_inputs_;
  std::vector<PlsRemap> pixel_local_outputs_;
};

}  // namespace SPIRV_CROSS_NAMESPACE

#endif
