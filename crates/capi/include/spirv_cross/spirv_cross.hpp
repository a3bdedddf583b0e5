// Reflection, and the edits that a host makes before a translation.
//
// An error is a CompilerError. References that a compiler gives live as long as it does. One thread at a time may use
// a compiler, even through its const members.

#ifndef SPIRV_CROSS_HPP
#define SPIRV_CROSS_HPP

#include <map>

#include "spirv_cross_parsed_ir.hpp"

namespace SPIRV_CROSS_NAMESPACE {

struct Resource {
  // The variable.
  ID id;
  // The variable's own type, and that type without the pointer and the arrays.
  TypeID type_id;
  TypeID base_type_id;
  // For a block, the name by which an API finds it, which is usually that of its type.
  std::string name;
};

struct BuiltInResource {
  BuiltIn builtin;
  // The type of the built-in itself, which may be a member of the variable.
  TypeID value_type_id;
  Resource resource;
};

enum ResourceType {
  ResourceTypeUnknown = SPVC_RESOURCE_TYPE_UNKNOWN,
  ResourceTypeUniformBuffer = SPVC_RESOURCE_TYPE_UNIFORM_BUFFER,
  ResourceTypeStorageBuffer = SPVC_RESOURCE_TYPE_STORAGE_BUFFER,
  ResourceTypeStageInput = SPVC_RESOURCE_TYPE_STAGE_INPUT,
  ResourceTypeStageOutput = SPVC_RESOURCE_TYPE_STAGE_OUTPUT,
  ResourceTypeSubpassInput = SPVC_RESOURCE_TYPE_SUBPASS_INPUT,
  ResourceTypeStorageImage = SPVC_RESOURCE_TYPE_STORAGE_IMAGE,
  ResourceTypeSampledImage = SPVC_RESOURCE_TYPE_SAMPLED_IMAGE,
  ResourceTypeAtomicCounter = SPVC_RESOURCE_TYPE_ATOMIC_COUNTER,
  ResourceTypePushConstant = SPVC_RESOURCE_TYPE_PUSH_CONSTANT,
  ResourceTypeSeparateImage = SPVC_RESOURCE_TYPE_SEPARATE_IMAGE,
  ResourceTypeSeparateSamplers = SPVC_RESOURCE_TYPE_SEPARATE_SAMPLERS,
  ResourceTypeAccelerationStructure = SPVC_RESOURCE_TYPE_ACCELERATION_STRUCTURE,
  ResourceTypeRayQuery = SPVC_RESOURCE_TYPE_RAY_QUERY,
  ResourceTypeShaderRecordBuffer = SPVC_RESOURCE_TYPE_SHADER_RECORD_BUFFER,
  ResourceTypeGLPlainUniform = SPVC_RESOURCE_TYPE_GL_PLAIN_UNIFORM,
  ResourceTypeTensor = SPVC_RESOURCE_TYPE_TENSOR
};

struct ShaderResources {
  SmallVector<Resource> uniform_buffers;
  SmallVector<Resource> storage_buffers;
  SmallVector<Resource> stage_inputs;
  SmallVector<Resource> stage_outputs;
  SmallVector<Resource> subpass_inputs;
  SmallVector<Resource> storage_images;
  SmallVector<Resource> sampled_images;
  SmallVector<Resource> atomic_counters;
  SmallVector<Resource> acceleration_structures;
  SmallVector<Resource> gl_plain_uniforms;
  SmallVector<Resource> tensors;
  SmallVector<Resource> push_constant_buffers;
  SmallVector<Resource> shader_record_buffers;
  SmallVector<Resource> separate_images;
  SmallVector<Resource> separate_samplers;
  SmallVector<BuiltInResource> builtin_inputs;
  SmallVector<BuiltInResource> builtin_outputs;
};

struct CombinedImageSampler {
  VariableID combined_id;
  VariableID image_id;
  VariableID sampler_id;
};

struct SpecializationConstant {
  ConstantID id;
  // Its `SpecId`.
  uint32_t constant_id;
};

// The bytes of one member of a block.
struct BufferRange {
  unsigned index;
  size_t offset;
  size_t range;
};

enum BufferPackingStandard {
  BufferPackingStd140,
  BufferPackingStd430,
  BufferPackingStd140EnhancedLayout,
  BufferPackingStd430EnhancedLayout,
  BufferPackingHLSLCbuffer,
  BufferPackingHLSLCbufferPackOffset,
  BufferPackingScalar,
  BufferPackingScalarEnhancedLayout
};

struct EntryPoint {
  std::string name;
  ExecutionModel execution_model;
};

// Its members for names and decorations are those of detail::Annotations, in spirv_cross_parsed_ir.hpp.
class Compiler : public detail::Annotations {
 public:
  explicit Compiler(std::vector<uint32_t> words) : Compiler(std::move(words), SPVC_BACKEND_NONE) {}
  Compiler(const uint32_t* words, size_t count) : Compiler(std::vector<uint32_t>(words, words + count)) {}
  explicit Compiler(const ParsedIR& parsed) : Compiler(parsed, SPVC_BACKEND_NONE) {}
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  virtual ~Compiler() = default;

  // This class has no language, so its text is empty.
  virtual std::string compile() { return std::string(); }

  // The module.

  const ParsedIR& get_ir() const {
    up_to_date();
    ir.load_entry_points_and_sources();
    return ir;
  }
  uint32_t get_current_id_bound() const { return handle().get(spvc_compiler_get_current_id_bound); }
  const SmallVector<Capability>& get_declared_capabilities() const { return ir.declared_capabilities; }
  const SmallVector<std::string>& get_declared_extensions() const { return ir.declared_extensions; }

  // Where the decoration's operand is in the words that were read, so that a host can patch it there.
  bool get_binary_offset_for_decoration(VariableID id, Decoration decoration, uint32_t& word_offset) const {
    return handle().get(spvc_compiler_get_binary_offset_for_decoration, id, decoration, &word_offset) != 0;
  }

  // Names for what has none.

  virtual const std::string get_fallback_name(ID id) const { return "_" + std::to_string(id); }
  virtual const std::string get_fallback_member_name(uint32_t member) const { return "_" + std::to_string(member); }
  virtual const std::string get_block_fallback_name(VariableID id) const {
    const std::string& name = get_name(id);
    return name.empty() ? join("_", get_type_from_variable(id).self, "_", id) : name;
  }

  // The name of a variable's block in the text, once there is one.
  std::string get_remapped_declared_block_name(VariableID id) const {
    return handle().text(spvc_compiler_get_remapped_declared_block_name, id);
  }

  // SPIRV-Cross keeps a second name for the members that its translation flattens. No member has one here.
  const std::string& get_member_qualified_name(TypeID, uint32_t) const {
    static const std::string none;
    return none;
  }

  // Types and layouts. Sizes and offsets are in bytes.

  const SPIRType& get_type(TypeID id) const { return lent_.type(handle(), id); }
  const SPIRType& get_type_from_variable(VariableID id) const { return get_type(variable(id).type); }
  StorageClass get_storage_class(VariableID id) const { return static_cast<StorageClass>(variable(id).storage); }

  // Up to the end of the last member. An array without a length counts as empty.
  size_t get_declared_struct_size(const SPIRType& type) const {
    return up_to_date().fetch<size_t>(spvc_compiler_get_declared_struct_size, c_type(type));
  }
  size_t get_declared_struct_size_runtime_array(const SPIRType& type, size_t length) const {
    return up_to_date().fetch<size_t>(spvc_compiler_get_declared_struct_size_runtime_array, c_type(type), length);
  }
  size_t get_declared_struct_member_size(const SPIRType& type, uint32_t member) const {
    return up_to_date().fetch<size_t>(spvc_compiler_get_declared_struct_member_size, c_type(type), member);
  }
  uint32_t type_struct_member_offset(const SPIRType& type, uint32_t member) const {
    return handle().fetch<unsigned>(spvc_compiler_type_struct_member_offset, c_type(type), member);
  }
  uint32_t type_struct_member_array_stride(const SPIRType& type, uint32_t member) const {
    return handle().fetch<unsigned>(spvc_compiler_type_struct_member_array_stride, c_type(type), member);
  }
  uint32_t type_struct_member_matrix_stride(const SPIRType& type, uint32_t member) const {
    return handle().fetch<unsigned>(spvc_compiler_type_struct_member_matrix_stride, c_type(type), member);
  }

  // Resources.

  ShaderResources get_shader_resources() const {
    return load_resources(handle().fetch<spvc_resources>(spvc_compiler_create_shader_resources));
  }
  ShaderResources get_shader_resources(const std::unordered_set<VariableID>& variables) const {
    spvc_resources resources = nullptr;
    handle().call(spvc_compiler_create_shader_resources_for_active_variables, &resources, c_set(variables));
    return load_resources(resources);
  }

  // The resources, inputs and outputs that the entry point uses.
  std::unordered_set<VariableID> get_active_interface_variables() const {
    const auto set = handle().fetch<spvc_set>(spvc_compiler_get_active_interface_variables);
    std::vector<spvc_variable_id> ids(spvc_kit_set_get_variables(set, nullptr, 0));
    spvc_kit_set_get_variables(set, ids.data(), ids.size());
    return std::unordered_set<VariableID>(ids.begin(), ids.end());
  }

  // The text will declare only these.
  void set_enabled_interface_variables(std::unordered_set<VariableID> variables) {
    handle().call(spvc_compiler_set_enabled_interface_variables, c_set(variables));
  }

  // The members of a block that the entry point uses.
  SmallVector<BufferRange> get_active_buffer_ranges(VariableID id) const {
    SmallVector<BufferRange> ranges;
    for (const auto& member : up_to_date().list<spvc_buffer_range>(spvc_compiler_get_active_buffer_ranges, id)) {
      ranges.push_back({member.index, member.offset, member.range});
    }
    return ranges;
  }

  // The decorations of a block's variable, and those that all its members have.
  Bitset get_buffer_block_flags(VariableID id) const {
    Bitset flags;
    for (auto flag : handle().list<SpvDecoration>(spvc_compiler_get_buffer_block_decorations, id)) flags.set(flag);
    return flags;
  }

  bool buffer_is_hlsl_counter_buffer(VariableID id) const {
    return handle().get(spvc_compiler_buffer_is_hlsl_counter_buffer, id) != 0;
  }
  bool buffer_get_hlsl_counter_buffer(VariableID id, uint32_t& counter_id) const {
    return handle().get(spvc_compiler_buffer_get_hlsl_counter_buffer, id, &counter_id) != 0;
  }

  void update_active_builtins() { handle().call(spvc_compiler_update_active_builtins); }
  bool has_active_builtin(BuiltIn builtin, StorageClass storage) const {
    return handle().get(spvc_compiler_has_active_builtin, builtin, storage) != 0;
  }

  bool is_position_invariant() const {
    if (!has_active_builtin(BuiltInPosition, StorageClassOutput)) return false;
    for (const BuiltInResource& output : get_shader_resources().builtin_outputs) {
      if (output.builtin == BuiltInPosition && is_invariant_position(output.resource)) return true;
    }
    return false;
  }

  // Combined image samplers, for languages that have no separate ones.

  // Gives 0 if no image is used without a sampler.
  VariableID build_dummy_sampler_for_combined_images() {
    return handle().fetch<spvc_variable_id>(spvc_compiler_build_dummy_sampler_for_combined_images);
  }
  void build_combined_image_samplers() {
    handle().call(spvc_compiler_build_combined_image_samplers);
    combined_image_samplers_.clear();
    for (const auto& pair : handle().list<spvc_combined_image_sampler>(spvc_compiler_get_combined_image_samplers)) {
      combined_image_samplers_.push_back({pair.combined_id, pair.image_id, pair.sampler_id});
    }
  }
  const SmallVector<CombinedImageSampler>& get_combined_image_samplers() const { return combined_image_samplers_; }

  // Variables that stand for something of the driver's, in GLSL.

  // The text uses such a variable by its name, and does not declare it.
  void set_remapped_variable_state(VariableID id, bool is_remapped) { remap_of(id).is_remapped = is_remapped; }
  bool get_remapped_variable_state(VariableID id) const { return remap_of(id).is_remapped; }
  void set_subpass_input_remapped_components(VariableID id, uint32_t count) { remap_of(id).components = count; }
  uint32_t get_subpass_input_remapped_components(VariableID id) const { return remap_of(id).components; }

  // It is called for each named resource, input and output that is no block, and may change the name of its type.
  void set_variable_type_remap_callback(VariableTypeRemapCallback callback) { remap_type_ = std::move(callback); }

  // Constants.

  SmallVector<SpecializationConstant> get_specialization_constants() const {
    SmallVector<SpecializationConstant> constants;
    for (auto each : up_to_date().list<spvc_specialization_constant>(spvc_compiler_get_specialization_constants)) {
      constants.push_back({each.id, each.constant_id});
    }
    return constants;
  }

  // A value written to it becomes the constant's default. Clearing `specialization` fixes it at that value.
  SPIRConstant& get_constant(ConstantID id) { return lent_.writable_constant(handle(), id); }
  const SPIRConstant& get_constant(ConstantID id) const { return lent_.constant(handle(), id); }

  uint32_t evaluate_constant_u32(uint32_t id) const {
    return up_to_date().fetch<unsigned>(spvc_kit_compiler_evaluate_constant, id);
  }

  // A side that is no specialization constant gets the id 0. The result is the `WorkgroupSize` built-in, or 0.
  uint32_t get_work_group_size_specialization_constants(SpecializationConstant& x, SpecializationConstant& y,
                                                        SpecializationConstant& z) const {
    spvc_specialization_constant sides[3] = {};
    const uint32_t built_in =
        up_to_date().get(spvc_compiler_get_work_group_size_specialization_constants, &sides[0], &sides[1], &sides[2]);
    x = {sides[0].id, sides[0].constant_id};
    y = {sides[1].id, sides[1].constant_id};
    z = {sides[2].id, sides[2].constant_id};
    return built_in;
  }

  // Entry points. Members that name none are about the current one, which at first is the module's first.

  SmallVector<EntryPoint> get_entry_points_and_stages() const {
    SmallVector<EntryPoint> entries;
    for (const SPIREntryPoint& entry : lent_.entry_points(handle())) entries.push_back({entry.orig_name, entry.model});
    return entries;
  }

  // Its `name`, its `flags` and their operands can be written to.
  SPIREntryPoint& get_entry_point(const std::string& name, ExecutionModel model) { return find_entry(name, model); }
  const SPIREntryPoint& get_entry_point(const std::string& name, ExecutionModel model) const {
    return find_entry(name, model);
  }
  const std::string& get_cleansed_entry_point_name(const std::string& name, ExecutionModel model) const {
    return find_entry(name, model).name;
  }

  void set_entry_point(const std::string& name, ExecutionModel model) {
    lent_.make_current(handle(), find_entry(name, model));
  }
  void rename_entry_point(const std::string& old_name, const std::string& new_name, ExecutionModel model) {
    change_entry_points(spvc_compiler_rename_entry_point, old_name, new_name, model);
  }

  ExecutionModel get_execution_model() const { return lent_.current_entry_point(handle()).model; }
  bool is_tessellation_shader() const {
    const ExecutionModel model = get_execution_model();
    return model == ExecutionModelTessellationControl || model == ExecutionModelTessellationEvaluation;
  }
  bool is_tessellating_triangles() const { return get_execution_mode_bitset().get(ExecutionModeTriangles); }

  const Bitset& get_execution_mode_bitset() const { return lent_.current_entry_point(handle()).flags; }
  uint32_t get_execution_mode_argument(ExecutionMode mode, uint32_t index = 0) const {
    return up_to_date().get(spvc_compiler_get_execution_mode_argument_by_index, mode, index);
  }
  void set_execution_mode(ExecutionMode mode, uint32_t first = 0, uint32_t second = 0, uint32_t third = 0) {
    change_entry_points(spvc_compiler_set_execution_mode_with_arguments, mode, first, second, third);
  }
  void unset_execution_mode(ExecutionMode mode) { change_entry_points(spvc_compiler_unset_execution_mode, mode); }

 protected:
  struct Remap {
    bool is_remapped;
    uint32_t components;
  };

  // The images and samplers that compare depths. It is the one protected member of SPIRV-Cross that is offered, since
  // clients subclass a compiler just to reach it.
  struct ComparisonIds {
    const Compiler* compiler;

    size_t count(uint32_t id) const {
      return compiler->handle().get_unchecked(spvc_compiler_variable_is_depth_or_compare, id);
    }
  } comparison_ids = {this};

  Compiler(std::vector<uint32_t> words, spvc_backend backend) : ir(std::move(words), backend) { handle_ = ir.handle_; }
  Compiler(const ParsedIR& parsed, spvc_backend backend) : ir(parsed, backend) { handle_ = ir.handle_; }

  std::string translate() {
    const char* text = nullptr;
    change_entry_points(spvc_compiler_compile, &text);
    return text;
  }

  mutable ParsedIR ir;
  mutable std::map<uint32_t, Remap> remaps_;
  VariableTypeRemapCallback remap_type_;

 private:
  // The handle, once it knows what the client has written to constants and entry points.
  detail::Handle& up_to_date() const {
    lent_.store(handle());
    return handle();
  }

  template <typename Function, typename... Arguments>
  void change_entry_points(Function function, const Arguments&... arguments) {
    up_to_date().call(function, arguments...);
    lent_.reload_entry_points(handle());
  }

  SPIREntryPoint& find_entry(const std::string& name, ExecutionModel model) const {
    for (SPIREntryPoint& entry : lent_.entry_points(handle())) {
      if (entry.orig_name == name && entry.model == model) return entry;
    }
    SPIRV_CROSS_THROW(join("the module has no entry point `", name, "` with the execution model ", uint32_t(model)));
  }

  spvc_kit_variable_info variable(VariableID id) const {
    return handle().fetch<spvc_kit_variable_info>(spvc_kit_compiler_describe_variable, id);
  }

  Remap& remap_of(VariableID id) const {
    // This refuses an id that is no variable.
    variable(id);
    return remaps_[id];
  }

  // An array of structures, or a pointer to one, has the structure as its `self`.
  spvc_type c_type(const SPIRType& type) const { return handle().get(spvc_compiler_get_type_handle, type.self); }

  spvc_set c_set(const std::unordered_set<VariableID>& variables) const {
    const std::vector<spvc_variable_id> ids(variables.begin(), variables.end());
    return handle().fetch<spvc_set>(spvc_kit_compiler_create_set, ids.data(), ids.size());
  }

  bool is_invariant_position(const Resource& output) const {
    const SPIRType& block = get_type(output.base_type_id);
    for (uint32_t member = 0; member < block.member_types.size(); member++) {
      const bool is_position = has_member_decoration(block.self, member, DecorationBuiltIn) &&
                               get_member_decoration(block.self, member, DecorationBuiltIn) == BuiltInPosition;
      if (is_position && has_member_decoration(block.self, member, DecorationInvariant)) return true;
    }
    return has_decoration(output.id, DecorationInvariant);
  }

  static Resource load_resource(const spvc_reflected_resource& resource) {
    return {resource.id, resource.type_id, resource.base_type_id, resource.name};
  }

  ShaderResources load_resources(spvc_resources source) const {
    const auto load = [&](spvc_resource_type type) {
      detail::List<spvc_reflected_resource> listed = {};
      handle().check(spvc_resources_get_resource_list_for_type(source, type, &listed.first, &listed.count));
      SmallVector<Resource> loaded;
      for (const auto& resource : listed) loaded.push_back(load_resource(resource));
      return loaded;
    };
    const auto load_built_ins = [&](spvc_builtin_resource_type type) {
      detail::List<spvc_reflected_builtin_resource> listed = {};
      handle().check(spvc_resources_get_builtin_resource_list_for_type(source, type, &listed.first, &listed.count));
      SmallVector<BuiltInResource> loaded;
      for (const auto& each : listed) {
        loaded.push_back({static_cast<BuiltIn>(each.builtin), each.value_type_id, load_resource(each.resource)});
      }
      return loaded;
    };
    ShaderResources resources;
    resources.uniform_buffers = load(SPVC_RESOURCE_TYPE_UNIFORM_BUFFER);
    resources.storage_buffers = load(SPVC_RESOURCE_TYPE_STORAGE_BUFFER);
    resources.stage_inputs = load(SPVC_RESOURCE_TYPE_STAGE_INPUT);
    resources.stage_outputs = load(SPVC_RESOURCE_TYPE_STAGE_OUTPUT);
    resources.subpass_inputs = load(SPVC_RESOURCE_TYPE_SUBPASS_INPUT);
    resources.storage_images = load(SPVC_RESOURCE_TYPE_STORAGE_IMAGE);
    resources.sampled_images = load(SPVC_RESOURCE_TYPE_SAMPLED_IMAGE);
    resources.atomic_counters = load(SPVC_RESOURCE_TYPE_ATOMIC_COUNTER);
    resources.acceleration_structures = load(SPVC_RESOURCE_TYPE_ACCELERATION_STRUCTURE);
    resources.gl_plain_uniforms = load(SPVC_RESOURCE_TYPE_GL_PLAIN_UNIFORM);
    resources.tensors = load(SPVC_RESOURCE_TYPE_TENSOR);
    resources.push_constant_buffers = load(SPVC_RESOURCE_TYPE_PUSH_CONSTANT);
    resources.shader_record_buffers = load(SPVC_RESOURCE_TYPE_SHADER_RECORD_BUFFER);
    resources.separate_images = load(SPVC_RESOURCE_TYPE_SEPARATE_IMAGE);
    resources.separate_samplers = load(SPVC_RESOURCE_TYPE_SEPARATE_SAMPLERS);
    resources.builtin_inputs = load_built_ins(SPVC_BUILTIN_RESOURCE_TYPE_STAGE_INPUT);
    resources.builtin_outputs = load_built_ins(SPVC_BUILTIN_RESOURCE_TYPE_STAGE_OUTPUT);
    return resources;
  }

  mutable detail::LentValues lent_;
  SmallVector<CombinedImageSampler> combined_image_samplers_;
};

}  // namespace SPIRV_CROSS_NAMESPACE

#endif
