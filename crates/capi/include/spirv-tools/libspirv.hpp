// The C++ interface of spirv-kit, compatible in source with that of SPIRV-Tools. It needs neither exceptions nor RTTI,
// and no callback may throw. libspirv.h says what each option does.

#ifndef SPIRV_KIT_SPIRV_TOOLS_LIBSPIRV_HPP
#define SPIRV_KIT_SPIRV_TOOLS_LIBSPIRV_HPP

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "libspirv.h"
#include "spirv-kit.h"

namespace spvtools {

using MessageConsumer = std::function<void(
    spv_message_level_t level, const char* source, const spv_position_t& position, const char* message)>;
using HeaderParser = std::function<spv_result_t(const spv_endianness_t endianness, const spv_parsed_header_t& header)>;
using InstructionParser = std::function<spv_result_t(const spv_parsed_instruction_t& instruction)>;

namespace detail {

inline void Consume(
    void* user, spv_message_level_t level, const char* source, const spv_position_t* position, const char* message) {
  const MessageConsumer& consumer = *static_cast<const MessageConsumer*>(user);
  if (consumer) consumer(level, source, *position, message);
}

// Moves what a C function made, if it made anything, to where the caller wants it.
inline void Take(spv_binary binary, std::vector<uint32_t>* words) {
  if (binary && words) words->assign(binary->code, binary->code + binary->wordCount);
  spvBinaryDestroy(binary);
}

inline void Take(spv_text text, std::string* out) {
  if (text && out) out->assign(text->str, text->length);
  spvTextDestroy(text);
}

}  // namespace detail

// An environment, and where messages go.
class Context {
 public:
  explicit Context(spv_target_env env) : context_(spvContextCreate(env)) {}
  Context(Context&& other) : context_(std::exchange(other.context_, nullptr)), consumer_(std::move(other.consumer_)) {}
  Context& operator=(Context&& other) {
    if (this != &other) {
      spvContextDestroy(std::exchange(context_, std::exchange(other.context_, nullptr)));
      consumer_ = std::move(other.consumer_);
    }
    return *this;
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { spvContextDestroy(context_); }

  void SetMessageConsumer(MessageConsumer consumer) {
    consumer_ = std::make_unique<MessageConsumer>(std::move(consumer));
    spvKitContextSetMessageConsumer(context_, detail::Consume, consumer_.get());
  }
  spv_context& CContext() { return context_; }
  const spv_context& CContext() const { return context_; }

 private:
  spv_context context_;
  std::unique_ptr<MessageConsumer> consumer_;  // On the heap, so that it stays where it is when the context moves.
};

// What counts as valid.
class ValidatorOptions {
 public:
  ValidatorOptions() : options_(spvValidatorOptionsCreate()) {}
  ValidatorOptions(const ValidatorOptions&) = delete;
  ValidatorOptions& operator=(const ValidatorOptions&) = delete;
  ~ValidatorOptions() { spvValidatorOptionsDestroy(options_); }
  operator spv_validator_options() const { return options_; }

  void SetUniversalLimit(spv_validator_limit which, uint32_t limit) {
    spvValidatorOptionsSetUniversalLimit(options_, which, limit);
  }
  void SetRelaxStructStore(bool on) { spvValidatorOptionsSetRelaxStoreStruct(options_, on); }
  void SetRelaxBlockLayout(bool on) { spvValidatorOptionsSetRelaxBlockLayout(options_, on); }
  void SetUniformBufferStandardLayout(bool on) { spvValidatorOptionsSetUniformBufferStandardLayout(options_, on); }
  void SetScalarBlockLayout(bool on) { spvValidatorOptionsSetScalarBlockLayout(options_, on); }
  void SetWorkgroupScalarBlockLayout(bool on) { spvValidatorOptionsSetWorkgroupScalarBlockLayout(options_, on); }
  void SetSkipBlockLayout(bool on) { spvValidatorOptionsSetSkipBlockLayout(options_, on); }
  void SetAllowLocalSizeId(bool on) { spvValidatorOptionsSetAllowLocalSizeId(options_, on); }
  void SetAllowOffsetTextureOperand(bool on) { spvValidatorOptionsSetAllowOffsetTextureOperand(options_, on); }
  void SetAllowVulkan32BitBitwise(bool on) { spvValidatorOptionsSetAllowVulkan32BitBitwise(options_, on); }
  void SetRelaxLogicalPointer(bool on) { spvValidatorOptionsSetRelaxLogicalPointer(options_, on); }
  void SetBeforeHlslLegalization(bool on) { spvValidatorOptionsSetBeforeHlslLegalization(options_, on); }
  void SetFriendlyNames(bool on) { spvValidatorOptionsSetFriendlyNames(options_, on); }
  void SetBufferDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetBufferDescriptorLayout(options_, size, alignment);
  }
  void SetImageDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetImageDescriptorLayout(options_, size, alignment);
  }
  void SetSamplerDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetSamplerDescriptorLayout(options_, size, alignment);
  }
  void SetTensorDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetTensorDescriptorLayout(options_, size, alignment);
  }

 private:
  spv_validator_options options_;
};

// How to run an optimizer.
class OptimizerOptions {
 public:
  OptimizerOptions() : options_(spvOptimizerOptionsCreate()) {}
  OptimizerOptions(const OptimizerOptions&) = delete;
  OptimizerOptions& operator=(const OptimizerOptions&) = delete;
  ~OptimizerOptions() { spvOptimizerOptionsDestroy(options_); }
  operator spv_optimizer_options() const { return options_; }

  void set_run_validator(bool on) { spvOptimizerOptionsSetRunValidator(options_, on); }
  void set_validator_options(const ValidatorOptions& rules) { spvOptimizerOptionsSetValidatorOptions(options_, rules); }
  void set_max_id_bound(uint32_t bound) { spvOptimizerOptionsSetMaxIdBound(options_, bound); }
  void set_preserve_bindings(bool on) { spvOptimizerOptionsSetPreserveBindings(options_, on); }
  void set_preserve_spec_constants(bool on) { spvOptimizerOptionsSetPreserveSpecConstants(options_, on); }

 private:
  spv_optimizer_options options_;
};

// The options of Reduce, in mutate.hpp.
class ReducerOptions {
 public:
  ReducerOptions() : options_(spvReducerOptionsCreate()) {}
  ReducerOptions(const ReducerOptions&) = delete;
  ReducerOptions& operator=(const ReducerOptions&) = delete;
  ~ReducerOptions() { spvReducerOptionsDestroy(options_); }
  operator spv_reducer_options() const { return options_; }

  void set_step_limit(uint32_t limit) { spvReducerOptionsSetStepLimit(options_, limit); }
  void set_fail_on_validation_error(bool on) { spvReducerOptionsSetFailOnValidationError(options_, on); }
  void set_target_function(uint32_t id) { spvReducerOptionsSetTargetFunction(options_, id); }
  void set_validator_options(const ValidatorOptions& rules) {
    spvKitReducerOptionsSetValidatorOptions(options_, rules);
  }

 private:
  spv_reducer_options options_;
};

// The options of Fuzz, Replay and Shrink, in mutate.hpp.
class FuzzerOptions {
 public:
  FuzzerOptions() : options_(spvFuzzerOptionsCreate()) {}
  FuzzerOptions(const FuzzerOptions&) = delete;
  FuzzerOptions& operator=(const FuzzerOptions&) = delete;
  ~FuzzerOptions() { spvFuzzerOptionsDestroy(options_); }
  operator spv_fuzzer_options() const { return options_; }

  void enable_replay_validation() { spvFuzzerOptionsEnableReplayValidation(options_); }
  void set_random_seed(uint32_t seed) { spvFuzzerOptionsSetRandomSeed(options_, seed); }
  void set_replay_range(int32_t range) { spvFuzzerOptionsSetReplayRange(options_, range); }
  void set_shrinker_step_limit(uint32_t limit) { spvFuzzerOptionsSetShrinkerStepLimit(options_, limit); }
  void enable_fuzzer_pass_validation() { spvFuzzerOptionsEnableFuzzerPassValidation(options_); }
  void enable_all_passes() { spvFuzzerOptionsEnableAllPasses(options_); }
  void set_validator_options(const ValidatorOptions& rules) { spvKitFuzzerOptionsSetValidatorOptions(options_, rules); }

 private:
  spv_fuzzer_options options_;
};

// Assembles, disassembles, parses and validates. A method that fails tells the consumer, and leaves its output alone.
class SpirvTools {
 public:
  enum {
    kDefaultAssembleOption = SPV_TEXT_TO_BINARY_OPTION_NONE,
    kDefaultDisassembleOption = SPV_BINARY_TO_TEXT_OPTION_NO_HEADER | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES
  };

  explicit SpirvTools(spv_target_env env) : context_(env) {}
  SpirvTools(const SpirvTools&) = delete;
  SpirvTools(SpirvTools&&) = delete;
  SpirvTools& operator=(const SpirvTools&) = delete;
  SpirvTools& operator=(SpirvTools&&) = delete;

  // Whether the environment was a valid one.
  bool IsValid() const { return context_.CContext() != nullptr; }
  void SetMessageConsumer(MessageConsumer consumer) { context_.SetMessageConsumer(std::move(consumer)); }

  bool Assemble(
      const std::string& text, std::vector<uint32_t>* binary, uint32_t options = kDefaultAssembleOption) const {
    return Assemble(text.data(), text.size(), binary, options);
  }
  bool Assemble(
      const char* text, size_t text_size, std::vector<uint32_t>* binary,
      uint32_t options = kDefaultAssembleOption) const {
    spv_binary made = nullptr;
    spv_result_t result = spvTextToBinaryWithOptions(context_.CContext(), text, text_size, options, &made, nullptr);
    detail::Take(made, binary);
    return result == SPV_SUCCESS;
  }

  bool Disassemble(
      const std::vector<uint32_t>& binary, std::string* text, uint32_t options = kDefaultDisassembleOption) const {
    return Disassemble(binary.data(), binary.size(), text, options);
  }
  bool Disassemble(
      const uint32_t* binary, size_t binary_size, std::string* text,
      uint32_t options = kDefaultDisassembleOption) const {
    spv_text made = nullptr;
    spv_result_t result = spvBinaryToText(context_.CContext(), binary, binary_size, options, &made, nullptr);
    detail::Take(made, text);
    return result == SPV_SUCCESS;
  }

  bool Parse(
      const std::vector<uint32_t>& binary, const HeaderParser& header_parser,
      const InstructionParser& instruction_parser, spv_diagnostic* diagnostic = nullptr) {
    Parsers parsers{header_parser, instruction_parser};
    spv_result_t result = spvBinaryParse(
        context_.CContext(), &parsers, binary.data(), binary.size(), OnHeader, OnInstruction, diagnostic);
    return result == SPV_SUCCESS;
  }

  bool Validate(const std::vector<uint32_t>& binary) const { return Validate(binary.data(), binary.size()); }
  bool Validate(const uint32_t* binary, size_t binary_size) const { return Validate(binary, binary_size, nullptr); }
  bool Validate(const uint32_t* binary, size_t binary_size, spv_validator_options options) const {
    spv_const_binary_t module{binary, binary_size};
    return spvValidateWithOptions(context_.CContext(), options, &module, nullptr) == SPV_SUCCESS;
  }

 private:
  struct Parsers {
    const HeaderParser& header;
    const InstructionParser& instruction;
  };

  static spv_result_t OnHeader(
      void* user, spv_endianness_t endianness, uint32_t magic, uint32_t version, uint32_t generator, uint32_t bound,
      uint32_t reserved) {
    const HeaderParser& parser = static_cast<Parsers*>(user)->header;
    return parser ? parser(endianness, {magic, version, generator, bound, reserved}) : SPV_SUCCESS;
  }
  static spv_result_t OnInstruction(void* user, const spv_parsed_instruction_t* instruction) {
    const InstructionParser& parser = static_cast<Parsers*>(user)->instruction;
    return parser ? parser(*instruction) : SPV_SUCCESS;
  }

  Context context_;
};

}  // namespace spvtools

#endif
