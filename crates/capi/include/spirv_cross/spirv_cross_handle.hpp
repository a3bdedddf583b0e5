// How the C++ classes call the C functions. Nothing here is for clients.

#ifndef SPIRV_KIT_SPIRV_CROSS_HANDLE_HPP
#define SPIRV_KIT_SPIRV_CROSS_HANDLE_HPP

#include "spirv_common.hpp"
#include "spirv_cross_kit.h"

namespace SPIRV_CROSS_NAMESPACE {
namespace detail {

// Turns an argument into a C function's parameter. An id or an enum goes by way of its number.
template <typename Parameter, typename Argument>
typename std::enable_if<std::is_enum<Parameter>::value, Parameter>::type to_c(const Argument& argument) {
  return static_cast<Parameter>(static_cast<uint32_t>(argument));
}

template <typename Parameter, typename Argument>
typename std::enable_if<!std::is_enum<Parameter>::value, Parameter>::type to_c(const Argument& argument) {
  return static_cast<Parameter>(argument);
}

template <typename Parameter>
const char* to_c(const std::string& text) {
  return text.c_str();
}

// Elements that a context owns.
template <typename T>
struct List {
  const T* first;
  size_t count;

  const T* begin() const { return first; }
  const T* end() const { return first + count; }
};

// A C compiler in a context of its own. An error that a call reports is thrown once the call has returned.
class Handle {
 public:
  Handle(const std::vector<uint32_t>& words, spvc_backend backend) : Handle() {
    spvc_parsed_ir parsed = nullptr;
    check(spvc_context_parse_spirv(context_, words.data(), words.size(), &parsed));
    check(spvc_context_create_compiler(context_, backend, parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler_));
  }

  Handle(const Handle& original, spvc_backend backend) : Handle() {
    check(spvc_kit_context_copy_compiler(context_, backend, original.compiler_, &compiler_));
  }

  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { spvc_context_destroy(context_); }

  // Calls a function of the compiler, and gives its result.
  template <typename Result, typename... Parameters, typename... Arguments>
  Result get(Result (*function)(spvc_compiler, Parameters...), const Arguments&... arguments) {
    has_failed_ = false;
    const Result result = function(compiler_, to_c<Parameters>(arguments)...);
    if (has_failed_) throw_last_error();
    return result;
  }

  // The same for a function that gives nothing, or only a status.
  template <typename... Parameters, typename... Arguments>
  void call(void (*function)(spvc_compiler, Parameters...), const Arguments&... arguments) {
    has_failed_ = false;
    function(compiler_, to_c<Parameters>(arguments)...);
    if (has_failed_) throw_last_error();
  }

  template <typename... Parameters, typename... Arguments>
  void call(spvc_result (*function)(spvc_compiler, Parameters...), const Arguments&... arguments) {
    check(get(function, arguments...));
  }

  // For a function whose last parameter points to its result.
  template <typename Result, typename Function, typename... Arguments>
  Result fetch(Function function, const Arguments&... arguments) {
    Result result = {};
    call(function, arguments..., &result);
    return result;
  }

  // For a function whose last parameters point to a list and its length.
  template <typename Element, typename Function, typename... Arguments>
  List<Element> list(Function function, const Arguments&... arguments) {
    List<Element> elements = {};
    call(function, arguments..., &elements.first, &elements.count);
    return elements;
  }

  // For a function that gives text. The string lives as long as this handle, and never changes.
  template <typename Function, typename... Arguments>
  const std::string& text(Function function, const Arguments&... arguments) {
    const char* characters = get(function, arguments...);
    return *texts_.insert(characters ? characters : "").first;
  }

  // The set lives as long as this handle, and is brought up to date each time that it is asked for.
  const Bitset& decorations(uint32_t id, uint32_t member) {
    std::vector<SpvDecoration> listed(get(spvc_kit_compiler_get_decorations, id, member, nullptr, 0));
    get(spvc_kit_compiler_get_decorations, id, member, listed.data(), listed.size());
    Bitset& bits = decorations_[uint64_t(id) << 32 | member];
    bits.reset();
    for (SpvDecoration decoration : listed) bits.set(decoration);
    return bits;
  }

  // Sets an option that has no `spvc_compiler_option`, or without operands resets it.
  template <typename... Operands>
  void set_option(const char* field, const Operands&... operands) {
    const std::vector<std::string> texts = {join(operands)...};
    std::vector<const char*> pointers;
    for (const std::string& operand : texts) pointers.push_back(operand.c_str());
    call(spvc_kit_compiler_set_option, field, pointers.data(), pointers.size());
  }

  uint32_t ask(spvc_kit_question question, uint32_t subject = 0) {
    return get(spvc_kit_compiler_ask, question, subject);
  }

  // For questions that have no error in SPIRV-Cross, and that clients ask outside a `try`.
  template <typename Result, typename... Parameters, typename... Arguments>
  Result get_unchecked(Result (*function)(spvc_compiler, Parameters...), const Arguments&... arguments) {
    return function(compiler_, to_c<Parameters>(arguments)...);
  }

  void check(spvc_result status) const {
    if (status != SPVC_SUCCESS) throw_last_error();
  }

 private:
  // The other constructors delegate to this one, so that the destructor runs if they throw.
  Handle() {
    if (spvc_context_create(&context_) != SPVC_SUCCESS) SPIRV_CROSS_THROW("cannot create a context");
    const auto note_failure = [](void* handle, const char*) { static_cast<Handle*>(handle)->has_failed_ = true; };
    spvc_context_set_error_callback(context_, note_failure, this);
  }

  [[noreturn]] void throw_last_error() const { SPIRV_CROSS_THROW(spvc_context_get_last_error_string(context_)); }

  spvc_context context_ = nullptr;
  spvc_compiler compiler_ = nullptr;
  bool has_failed_ = false;
  std::unordered_set<std::string> texts_;
  std::unordered_map<uint64_t, Bitset> decorations_;
};

// The value of an option that has an `spvc_compiler_option`.
struct Setting {
  template <typename Value>
  Setting(spvc_compiler_option name, Value number) : option(name), value(static_cast<unsigned>(number)) {}

  spvc_compiler_option option;
  unsigned value;
};

// The other options keep their values.
inline void install(Handle& handle, std::initializer_list<Setting> settings) {
  const auto options = handle.fetch<spvc_compiler_options>(spvc_compiler_create_compiler_options);
  for (const Setting& setting : settings) {
    handle.check(spvc_compiler_options_set_uint(options, setting.option, setting.value));
  }
  handle.call(spvc_compiler_install_compiler_options, options);
}

}  // namespace detail
}  // namespace SPIRV_CROSS_NAMESPACE

#endif
