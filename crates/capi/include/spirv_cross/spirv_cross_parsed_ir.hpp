// A module that has been read, from which any number of compilers can be made.

#ifndef SPIRV_CROSS_PARSED_IR_HPP
#define SPIRV_CROSS_PARSED_IR_HPP

#include "spirv_cross_values.hpp"

namespace SPIRV_CROSS_NAMESPACE {
namespace detail {

// The names and decorations of a module, which ParsedIR and Compiler both offer. Getting what is not there gives 0 or
// an empty string, and a decoration without an operand has the value 1. Edits of the id 0 are ignored, since clients
// pass on what `build_dummy_sampler_for_combined_images` gives without a look at it.
class Annotations {
 public:
  const std::string& get_name(ID id) const { return handle().text(spvc_compiler_get_name, id); }
  void set_name(ID id, const std::string& name) {
    if (id) handle().call(spvc_compiler_set_name, id, name);
  }

  const Bitset& get_decoration_bitset(ID id) const { return handle().decorations(id, SPVC_KIT_NO_MEMBER); }
  bool has_decoration(ID id, Decoration decoration) const {
    return handle().get(spvc_compiler_has_decoration, id, decoration) != 0;
  }
  uint32_t get_decoration(ID id, Decoration decoration) const {
    return handle().get(spvc_compiler_get_decoration, id, decoration);
  }
  const std::string& get_decoration_string(ID id, Decoration decoration) const {
    return handle().text(spvc_compiler_get_decoration_string, id, decoration);
  }
  void set_decoration(ID id, Decoration decoration, uint32_t argument = 0) {
    if (id) handle().call(spvc_compiler_set_decoration, id, decoration, argument);
  }
  void set_decoration_string(ID id, Decoration decoration, const std::string& argument) {
    if (id) handle().call(spvc_compiler_set_decoration_string, id, decoration, argument);
  }
  void unset_decoration(ID id, Decoration decoration) { handle().call(spvc_compiler_unset_decoration, id, decoration); }

  // Here and below, `id` is a structure type.
  const std::string& get_member_name(TypeID id, uint32_t member) const {
    return handle().text(spvc_compiler_get_member_name, id, member);
  }
  void set_member_name(TypeID id, uint32_t member, const std::string& name) {
    handle().call(spvc_compiler_set_member_name, id, member, name);
  }

  const Bitset& get_member_decoration_bitset(TypeID id, uint32_t member) const {
    return handle().decorations(id, member);
  }
  bool has_member_decoration(TypeID id, uint32_t member, Decoration decoration) const {
    return handle().get(spvc_compiler_has_member_decoration, id, member, decoration) != 0;
  }
  uint32_t get_member_decoration(TypeID id, uint32_t member, Decoration decoration) const {
    return handle().get(spvc_compiler_get_member_decoration, id, member, decoration);
  }
  const std::string& get_member_decoration_string(TypeID id, uint32_t member, Decoration decoration) const {
    return handle().text(spvc_compiler_get_member_decoration_string, id, member, decoration);
  }
  void set_member_decoration(TypeID id, uint32_t member, Decoration decoration, uint32_t argument = 0) {
    handle().call(spvc_compiler_set_member_decoration, id, member, decoration, argument);
  }
  void set_member_decoration_string(TypeID id, uint32_t member, Decoration decoration, const std::string& argument) {
    handle().call(spvc_compiler_set_member_decoration_string, id, member, decoration, argument);
  }
  void unset_member_decoration(TypeID id, uint32_t member, Decoration decoration) {
    handle().call(spvc_compiler_unset_member_decoration, id, member, decoration);
  }

 protected:
  Handle& handle() const {
    if (!handle_) SPIRV_CROSS_THROW("there is no module: it has not been parsed, or has been moved away");
    return *handle_;
  }

  // A compiler shares it with its own ParsedIR, and with nothing else.
  std::shared_ptr<Handle> handle_;
};

// The data members of a ParsedIR. They describe the module, and writing to them does not change it.
struct ModuleFacts {
  struct Source {
    struct Marker {
      ID line;
      ID col;
      // In words, from the start of the module.
      ID offset;
      ID function_id;
      ID block_id;
    };

    SourceLanguage lang = SourceLanguageUnknown;
    // The version of GLSL that it corresponds to, if it is `known`.
    uint32_t version = 0;
    bool es = false;
    bool known = false;
    bool hlsl = false;
    ID file_id = 0;
    ID define_id = 0;
    std::string source;
    SmallVector<Marker> line_markers;
  };

  std::vector<uint32_t> spirv;
  SmallVector<Capability> declared_capabilities;
  SmallVector<std::string> declared_extensions;
  std::unordered_map<FunctionID, SPIREntryPoint> entry_points;
  FunctionID default_entry_point = 0;
  std::vector<Source> sources;
  AddressingModel addressing_model = AddressingModelMax;
  MemoryModel memory_model = MemoryModelMax;
};

inline ModuleFacts::Source load_source(const spvc_kit_source& embedded) {
  ModuleFacts::Source source;
  source.lang = static_cast<SourceLanguage>(embedded.language);
  source.es = source.lang == SourceLanguageESSL;
  source.hlsl = source.lang == SourceLanguageHLSL;
  source.known = source.es || source.hlsl || source.lang == SourceLanguageGLSL;
  if (source.known) source.version = source.hlsl ? 450 : embedded.version;
  source.file_id = embedded.file;
  source.define_id = embedded.definition;
  source.source = embedded.text;
  for (const spvc_kit_line_marker& marker : List<spvc_kit_line_marker>{embedded.markers, embedded.marker_count}) {
    // SPIRV-Cross gives no column for an OpLine.
    const uint32_t column = marker.is_debug_line ? marker.column : 0;
    source.line_markers.push_back({marker.line, column, marker.offset, marker.function, marker.block});
  }
  return source;
}

}  // namespace detail

class ParsedIR : public detail::Annotations, public detail::ModuleFacts {
 public:
  ParsedIR() = default;
  ParsedIR(const ParsedIR& other) : detail::Annotations(), detail::ModuleFacts(other) {
    if (other.handle_) handle_ = std::make_shared<detail::Handle>(*other.handle_, SPVC_BACKEND_NONE);
  }
  ParsedIR(ParsedIR&&) = default;
  ParsedIR& operator=(const ParsedIR& other) { return *this = ParsedIR(other); }
  ParsedIR& operator=(ParsedIR&&) = default;

  // As in the module's header: 0x10300 is 1.3.
  uint32_t get_spirv_version() const { return spirv.size() > 1 ? spirv[1] : 0; }

 private:
  friend class Compiler;
  friend class Parser;

  ParsedIR(std::vector<uint32_t> words, spvc_backend backend) {
    handle_ = std::make_shared<detail::Handle>(words, backend);
    spirv = std::move(words);
    load_declarations();
  }

  ParsedIR(const ParsedIR& other, spvc_backend backend) : detail::ModuleFacts(other) {
    handle_ = std::make_shared<detail::Handle>(other.handle(), backend);
  }

  void load_declarations() {
    for (SpvCapability capability : handle().list<SpvCapability>(spvc_compiler_get_declared_capabilities)) {
      declared_capabilities.push_back(static_cast<Capability>(capability));
    }
    const char** extensions = nullptr;
    size_t count = 0;
    handle().call(spvc_compiler_get_declared_extensions, &extensions, &count);
    declared_extensions.assign(extensions, extensions + count);
    const auto info = handle().fetch<spvc_kit_module_info>(spvc_kit_compiler_describe_module);
    addressing_model = static_cast<AddressingModel>(info.addressing_model);
    memory_model = static_cast<MemoryModel>(info.memory_model);
  }

  // These take a walk over all the code, and wait until a client asks for the ParsedIR.
  void load_entry_points_and_sources() {
    const detail::EntryPoints entries = detail::load_entry_points(handle());
    for (const SPIREntryPoint& entry : entries.all) entry_points[entry.self] = entry;
    if (!entries.all.empty()) default_entry_point = entries.all[entries.current].self;
    if (!sources.empty()) return;
    for (const spvc_kit_source& embedded : handle().list<spvc_kit_source>(spvc_kit_compiler_get_sources)) {
      sources.push_back(detail::load_source(embedded));
    }
  }
};

}  // namespace SPIRV_CROSS_NAMESPACE

#endif
