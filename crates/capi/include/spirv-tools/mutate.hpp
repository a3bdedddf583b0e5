// The reducer and the fuzzer in C++. On failure the context's consumer hears why, and the output stays as it was.

#ifndef SPIRV_KIT_SPIRV_TOOLS_MUTATE_HPP
#define SPIRV_KIT_SPIRV_TOOLS_MUTATE_HPP

#include "libspirv.hpp"

namespace spvtools {

using InterestingnessTest = std::function<bool(const std::vector<uint32_t>& binary)>;

// A module that computes what another does, and the steps that made it, as JSON.
struct Variant {
  std::vector<uint32_t> binary;
  std::string record;
};

namespace detail {

inline spv_kit_test_t Wrap(const InterestingnessTest& test) {
  auto call = [](void* user, const uint32_t* words, size_t count) {
    return (*static_cast<const InterestingnessTest*>(user))(std::vector<uint32_t>(words, words + count));
  };
  return {test ? +call : nullptr, const_cast<InterestingnessTest*>(&test)};
}

inline void Take(spv_binary binary, spv_text record, Variant* variant) {
  Take(binary, &variant->binary);
  Take(record, &variant->record);
}

}  // namespace detail

// Removes all that the test can do without.
inline spv_result_t Reduce(
    const Context& context, const std::vector<uint32_t>& binary, const InterestingnessTest& test,
    std::vector<uint32_t>* reduced, const ReducerOptions& options = ReducerOptions()) {
  spv_binary made = nullptr;
  spv_result_t result = spvKitReduce(
      context.CContext(), binary.data(), binary.size(), options, detail::Wrap(test), reduced ? &made : nullptr,
      nullptr);
  detail::Take(made, reduced);
  return result;
}

// Makes a variant.
inline spv_result_t Fuzz(
    const Context& context, const std::vector<uint32_t>& binary, Variant* variant,
    const FuzzerOptions& options = FuzzerOptions()) {
  spv_binary made = nullptr;
  spv_text steps = nullptr;
  spv_result_t result = spvKitFuzz(
      context.CContext(), binary.data(), binary.size(), options, variant ? &made : nullptr, &steps, nullptr);
  if (variant) detail::Take(made, steps, variant);
  return result;
}

// Makes the variant of a record again.
inline spv_result_t Replay(
    const Context& context, const std::vector<uint32_t>& binary, const std::string& record, Variant* variant,
    const FuzzerOptions& options = FuzzerOptions()) {
  spv_binary made = nullptr;
  spv_text steps = nullptr;
  spv_result_t result = spvKitReplay(
      context.CContext(), binary.data(), binary.size(), options, record.c_str(), variant ? &made : nullptr, &steps,
      nullptr);
  if (variant) detail::Take(made, steps, variant);
  return result;
}

// Drops the steps of a record that the test can do without.
inline spv_result_t Shrink(
    const Context& context, const std::vector<uint32_t>& binary, const std::string& record,
    const InterestingnessTest& test, Variant* variant, const FuzzerOptions& options = FuzzerOptions()) {
  spv_binary made = nullptr;
  spv_text steps = nullptr;
  spv_result_t result = spvKitShrink(
      context.CContext(), binary.data(), binary.size(), options, record.c_str(), detail::Wrap(test),
      variant ? &made : nullptr, &steps, nullptr);
  if (variant) detail::Take(made, steps, variant);
  return result;
}

}  // namespace spvtools

#endif
