// Prints what SPIRV-Cross's C++ interface tells of each module that is named: a line with a digest, or with
// SPIRV_KIT_VERBOSE set all of it. The output must be the same with any library.

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <set>
#include <spirv_glsl.hpp>
#include <sstream>

using namespace spirv_cross;

namespace {

class Description {
 public:
  explicit Description(CompilerGLSL& compiler) : compiler_(compiler) {}

  std::string of_module() {
    line("options", compiler_.get_common_options().version, compiler_.get_common_options().es);
    declarations(compiler_.get_ir());
    for (const SpecializationConstant& each : compiler_.get_specialization_constants()) {
      line("specialization", each.id, each.constant_id);
      constant(each.id);
    }
    // SPIRV-Cross lists them in no fixed order.
    std::set<std::pair<std::string, spv::ExecutionModel>> entries;
    for (const EntryPoint& entry : compiler_.get_entry_points_and_stages()) {
      entries.emplace(entry.name, entry.execution_model);
    }
    for (const auto& [name, model] : entries) {
      compiler_.set_entry_point(name, model);
      entry_point(compiler_.get_entry_point(name, model));
      resources(compiler_.get_shader_resources());
    }
    return text_.str();
  }

 private:
  template <typename... Values>
  void line(const Values&... values) {
    ((text_ << values << ' '), ...) << '\n';
  }

  template <typename Values>
  static std::string list(const Values& values) {
    std::ostringstream text;
    for (const auto& value : values) text << value << ',';
    return '[' + text.str() + ']';
  }

  static std::string list(const Bitset& bits) {
    std::vector<uint32_t> numbers;
    bits.for_each_bit([&](uint32_t bit) { numbers.push_back(bit); });
    return list(numbers);
  }

  void declarations(const ParsedIR& ir) {
    line("module", ir.get_spirv_version(), ir.addressing_model, ir.memory_model, ir.default_entry_point);
    line("declares", list(ir.declared_capabilities), list(ir.declared_extensions));
    for (const ParsedIR::Source& source : ir.sources) {
      // SPIRV-Cross leaves out a `DebugSource` without text.
      if (source.define_id && source.source.empty()) continue;
      line("source", source.lang, source.version, source.es, source.known, source.hlsl, source.file_id,
           source.define_id);
    }
  }

  void entry_point(const SPIREntryPoint& entry) {
    line("entry", entry.self, entry.name, entry.orig_name, entry.model, list(entry.interface_variables));
    line("modes", list(entry.flags), entry.invocations, entry.output_vertices, entry.output_primitives);
    const auto& size = entry.workgroup_size;
    line("workgroup", size.x, size.y, size.z, size.id_x, size.id_y, size.id_z, size.constant);
    if (size.constant) constant(size.constant);
    compiler_.update_active_builtins();
    line("invariant", compiler_.is_position_invariant());
    std::set<uint32_t> active;
    for (VariableID id : compiler_.get_active_interface_variables()) {
      // SPIRV-Cross misses the uses of untyped variables.
      if (compiler_.get_type_from_variable(id).op != spv::OpTypeUntypedPointerKHR) active.insert(id);
    }
    line("active", list(active));
  }

  void resources(const ShaderResources& all) {
    for (const auto* blocks : {&all.uniform_buffers, &all.storage_buffers, &all.push_constant_buffers}) {
      line("blocks");
      for (const Resource& block : *blocks) {
        resource(block);
        if (compiler_.get_type(block.base_type_id).basetype != SPIRType::Struct) continue;
        line("flags", list(compiler_.get_buffer_block_flags(block.id)));
      }
    }
    for (const auto* others :
         {&all.stage_inputs, &all.stage_outputs, &all.subpass_inputs, &all.storage_images, &all.sampled_images,
          &all.atomic_counters, &all.acceleration_structures, &all.gl_plain_uniforms, &all.tensors,
          &all.shader_record_buffers, &all.separate_images, &all.separate_samplers}) {
      line("resources");
      for (const Resource& other : *others) resource(other);
    }
    for (const auto* built_ins : {&all.builtin_inputs, &all.builtin_outputs}) {
      for (const BuiltInResource& each : *built_ins) {
        line("built-in", each.builtin, each.value_type_id);
        resource(each.resource);
      }
    }
  }

  void resource(const Resource& variable) {
    line("variable", variable.id, variable.type_id, variable.base_type_id, variable.name);
    line("storage", compiler_.get_storage_class(variable.id), list(compiler_.get_decoration_bitset(variable.id)));
    type(variable.type_id);
  }

  void type(TypeID id) {
    if (!id || !described_types_.insert(id).second) return;
    const SPIRType& each = compiler_.get_type(id);
    line("type", id, each.op, each.self, each.parent_type, each.basetype, each.width, each.vecsize, each.columns);
    line("array", list(each.array), list(each.array_size_literal));
    line("pointer", each.pointer, each.pointer_depth, each.storage);
    if (each.basetype == SPIRType::Image || each.basetype == SPIRType::SampledImage) {
      const SPIRType::ImageType& image = each.image;
      line("image", image.type, image.dim, image.depth, image.arrayed, image.ms, image.sampled, image.format);
    }
    type(each.parent_type);
    if (each.op != spv::OpTypeStruct) return;
    for (uint32_t member = 0; member < each.member_types.size(); member++) {
      line("member", compiler_.get_member_name(id, member), list(compiler_.get_member_decoration_bitset(id, member)));
      type(each.member_types[member]);
    }
  }

  void constant(ConstantID id) {
    const SPIRConstant& each = compiler_.get_constant(id);
    line("constant", each.self, each.constant_type, each.specialization, each.columns(), each.vector_size());
    line("length", each.is_used_as_array_length);
    const bool is_wide = compiler_.get_type(each.constant_type).width == 64;
    for (uint32_t row = 0; row < each.vector_size(); row++) {
      line("component", is_wide ? each.scalar_u64(0, row) : each.scalar(0, row),
           each.specialization_constant_id(0, row));
    }
  }

  CompilerGLSL& compiler_;
  std::ostringstream text_;
  std::set<uint32_t> described_types_;
};

std::vector<uint32_t> read_words(const char* path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  std::vector<uint32_t> words(static_cast<size_t>(file.tellg()) / 4);
  file.seekg(0).read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(words.size() * 4));
  return words;
}

}  // namespace

int main(int count, char** arguments) {
  const bool is_verbose = std::getenv("SPIRV_KIT_VERBOSE");
  for (int index = 1; index < count; index++) {
    std::cout << arguments[index] << ' ' << std::flush;
    try {
      CompilerGLSL compiler(read_words(arguments[index]));
      const auto& capabilities = compiler.get_declared_capabilities();
      if (std::count(capabilities.begin(), capabilities.end(), spv::CapabilityLinkage)) {
        throw CompilerError("SPIRV-Cross takes a library's exports for entry points");
      }
      const std::string text = Description(compiler).of_module();
      std::cout << (is_verbose ? '\n' + text : std::to_string(std::hash<std::string>()(text))) << '\n';
    } catch (const CompilerError& error) {
      std::cout << "refused " << (is_verbose ? error.what() : "") << '\n';
    }
  }
}
