// The linker in C++. spirv-kit.h says what each option does.

#ifndef SPIRV_KIT_SPIRV_TOOLS_LINKER_HPP
#define SPIRV_KIT_SPIRV_TOOLS_LINKER_HPP

#include <cstdint>

#include "libspirv.hpp"

namespace spvtools {

class LinkerOptions {
 public:
  bool GetCreateLibrary() const { return create_library_; }
  void SetCreateLibrary(bool value) { create_library_ = value; }
  bool GetVerifyIds() const { return verify_ids_; }
  void SetVerifyIds(bool value) { verify_ids_ = value; }
  bool GetAllowPartialLinkage() const { return allow_partial_linkage_; }
  void SetAllowPartialLinkage(bool value) { allow_partial_linkage_ = value; }
  bool GetUseHighestVersion() const { return use_highest_version_; }
  void SetUseHighestVersion(bool value) { use_highest_version_ = value; }
  bool GetAllowPtrTypeMismatch() const { return allow_pointer_mismatch_; }
  void SetAllowPtrTypeMismatch(bool value) { allow_pointer_mismatch_ = value; }
  bool GetOnlyNeeded() const { return only_needed_; }
  void SetOnlyNeeded(bool value) { only_needed_ = value; }
  bool GetHasFnVarCapabilities() const { return variant_capabilities_; }
  void SetHasFnVarCapabilities(bool value) { variant_capabilities_ = value; }
  std::string GetFnVarTargetsCsv() const { return variant_targets_; }
  void SetFnVarTargetsCsv(std::string value) { variant_targets_ = std::move(value); }
  std::string GetFnVarArchitecturesCsv() const { return variant_architectures_; }
  void SetFnVarArchitecturesCsv(std::string value) { variant_architectures_ = std::move(value); }
  // What messages and the tables of variants call the inputs.
  std::vector<std::string> GetInFiles() const { return names_; }
  void SetInFiles(std::vector<std::string> value) { names_ = std::move(value); }

 private:
  bool create_library_ = false;
  bool verify_ids_ = false;
  bool allow_partial_linkage_ = false;
  bool use_highest_version_ = false;
  bool allow_pointer_mismatch_ = false;
  bool only_needed_ = false;
  bool variant_capabilities_ = false;
  std::string variant_targets_;
  std::string variant_architectures_;
  std::vector<std::string> names_;
};

// Links modules into one. On failure the context's consumer hears why, and `linked_binary` stays as it was.
inline spv_result_t Link(
    const Context& context, const uint32_t* const* binaries, const size_t* binary_sizes, size_t num_binaries,
    std::vector<uint32_t>* linked_binary, const LinkerOptions& options = LinkerOptions()) {
  if (!linked_binary || (num_binaries > 0 && !(binaries && binary_sizes))) return SPV_ERROR_INVALID_POINTER;
  const std::vector<std::string> names = options.GetInFiles();
  std::vector<spv_kit_link_input_t> inputs;
  for (size_t index = 0; index < num_binaries; ++index) {
    inputs.push_back({binaries[index], binary_sizes[index], index < names.size() ? names[index].c_str() : nullptr});
  }
  spv_kit_linker_options settings = spvKitLinkerOptionsCreate();
  spvKitLinkerOptionsSetCreateLibrary(settings, options.GetCreateLibrary());
  spvKitLinkerOptionsSetVerifyIds(settings, options.GetVerifyIds());
  spvKitLinkerOptionsSetAllowPartialLinkage(settings, options.GetAllowPartialLinkage());
  spvKitLinkerOptionsSetUseHighestVersion(settings, options.GetUseHighestVersion());
  spvKitLinkerOptionsSetAllowPointerMismatch(settings, options.GetAllowPtrTypeMismatch());
  spvKitLinkerOptionsSetOnlyNeeded(settings, options.GetOnlyNeeded());
  spvKitLinkerOptionsSetVariantCapabilities(settings, options.GetHasFnVarCapabilities());
  spvKitLinkerOptionsSetVariantTargets(settings, options.GetFnVarTargetsCsv().c_str());
  spvKitLinkerOptionsSetVariantArchitectures(settings, options.GetFnVarArchitecturesCsv().c_str());
  spv_binary made = nullptr;
  spv_result_t result = spvKitLink(context.CContext(), inputs.data(), inputs.size(), settings, &made, nullptr);
  spvKitLinkerOptionsDestroy(settings);
  detail::Take(made, linked_binary);
  return result;
}

inline spv_result_t Link(
    const Context& context, const std::vector<std::vector<uint32_t>>& binaries, std::vector<uint32_t>* linked_binary,
    const LinkerOptions& options = LinkerOptions()) {
  std::vector<const uint32_t*> starts;
  std::vector<size_t> sizes;
  for (const std::vector<uint32_t>& binary : binaries) {
    starts.push_back(binary.data());
    sizes.push_back(binary.size());
  }
  return Link(context, starts.data(), sizes.data(), binaries.size(), linked_binary, options);
}

}  // namespace spvtools

#endif
