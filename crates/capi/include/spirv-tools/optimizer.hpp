// The optimizer in C++. Each pass is that of a flag of spirv-opt, whose help says what it does.

#ifndef SPIRV_KIT_SPIRV_TOOLS_OPTIMIZER_HPP
#define SPIRV_KIT_SPIRV_TOOLS_OPTIMIZER_HPP

#include <algorithm>
#include <cmath>
#include <ostream>
#include <unordered_map>
#include <unordered_set>

#include "libspirv.hpp"

namespace spvtools {

namespace opt {

struct DescriptorSetAndBinding {
  uint32_t descriptor_set;
  uint32_t binding;
};

}  // namespace opt

// Passes in order. It can run on any number of modules.
class Optimizer {
 public:
  // A pass that is yet to be registered. If its arguments are wrong, Run fails and says why.
  struct PassToken {
    explicit PassToken(std::function<void(spv_optimizer_t*)> add) : add_(std::move(add)) {}
    PassToken(const PassToken&) = delete;
    PassToken(PassToken&&) = default;
    PassToken& operator=(const PassToken&) = delete;
    PassToken& operator=(PassToken&&) = default;

    std::function<void(spv_optimizer_t*)> add_;
  };

  explicit Optimizer(spv_target_env env) : optimizer_(spvOptimizerCreate(env)) {
    spvKitOptimizerSetMessageConsumer(optimizer_, detail::Consume, &consumer_);
  }
  Optimizer(const Optimizer&) = delete;
  Optimizer(Optimizer&&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  Optimizer& operator=(Optimizer&&) = delete;
  ~Optimizer() { spvOptimizerDestroy(optimizer_); }

  void SetMessageConsumer(MessageConsumer consumer) { consumer_ = std::move(consumer); }
  const MessageConsumer& consumer() const { return consumer_; }
  void SetTargetEnv(const spv_target_env env) { spvKitOptimizerSetTargetEnv(optimizer_, env); }

  Optimizer& RegisterPass(PassToken&& pass) {
    if (pass.add_) pass.add_(optimizer_);
    return *this;
  }

  // Here and below, `preserve_interface` holds for all passes of this optimizer once it is asked for.
  Optimizer& RegisterPerformancePasses() { return Require("-O", false); }
  Optimizer& RegisterPerformancePasses(bool preserve_interface) { return Require("-O", preserve_interface); }
  Optimizer& RegisterSizePasses() { return Require("-Os", false); }
  Optimizer& RegisterSizePasses(bool preserve_interface) { return Require("-Os", preserve_interface); }
  Optimizer& RegisterLegalizationPasses() { return Require("--legalize-hlsl", false); }
  Optimizer& RegisterLegalizationPasses(bool preserve_interface) {
    return Require("--legalize-hlsl", preserve_interface);
  }

  bool RegisterPassFromFlag(const std::string& flag) { return RegisterPassFromFlag(flag, false); }
  bool RegisterPassFromFlag(const std::string& flag, bool preserve_interface) {
    if (preserve_interface) spvKitOptimizerPreserveInterface(optimizer_);
    return spvOptimizerRegisterPassFromFlag(optimizer_, flag.c_str());
  }
  bool RegisterPassesFromFlags(const std::vector<std::string>& flags) { return RegisterPassesFromFlags(flags, false); }
  bool RegisterPassesFromFlags(const std::vector<std::string>& flags, bool preserve_interface) {
    for (const std::string& flag : flags) {
      if (!RegisterPassFromFlag(flag, preserve_interface)) return false;
    }
    return true;
  }

  // Whether a flag looks like one of a pass. There may still be no such pass.
  bool FlagHasValidForm(const std::string& flag) const {
    if (flag == "-O" || flag == "-Os" || (flag.size() > 2 && flag.compare(0, 2, "--") == 0)) return true;
    const std::string message = "`" + flag + "` is not -O, -Os or of the form --NAME[=ARGUMENT]";
    if (consumer_) consumer_(SPV_MSG_ERROR, "input", {}, message.c_str());
    return false;
  }

  // The names live as long as the optimizer. A whole pipeline, such as -O, is one pass.
  std::vector<const char*> GetPassNames() const {
    std::vector<const char*> names;
    while (const char* name = spvKitOptimizerPassName(optimizer_, names.size())) names.push_back(name);
    return names;
  }

  // A null stream turns either off.
  Optimizer& SetPrintAll(std::ostream* out) {
    spvKitOptimizerSetPrintAll(optimizer_, out ? Write : nullptr, out);
    return *this;
  }
  Optimizer& SetTimeReport(std::ostream* out) {
    spvKitOptimizerSetTimeReport(optimizer_, out ? Write : nullptr, out);
    return *this;
  }
  Optimizer& SetValidateAfterAll(bool validate) {
    spvKitOptimizerSetValidateAfterAll(optimizer_, validate);
    return *this;
  }

  // The input may lie in `optimized_binary`, which stays as it was on failure.
  bool Run(
      const uint32_t* original_binary, size_t original_binary_size, std::vector<uint32_t>* optimized_binary) const {
    return Run(original_binary, original_binary_size, optimized_binary, OptimizerOptions());
  }
  bool Run(
      const uint32_t* original_binary, const size_t original_binary_size, std::vector<uint32_t>* optimized_binary,
      const ValidatorOptions& rules, bool skip_validation) const {
    OptimizerOptions options;
    options.set_run_validator(!skip_validation);
    options.set_validator_options(rules);
    return Run(original_binary, original_binary_size, optimized_binary, options);
  }
  bool Run(
      const uint32_t* original_binary, const size_t original_binary_size, std::vector<uint32_t>* optimized_binary,
      const spv_optimizer_options options) const {
    spv_binary made = nullptr;
    spv_result_t result = spvOptimizerRun(
        optimizer_, original_binary, original_binary_size, optimized_binary ? &made : nullptr, options);
    detail::Take(made, optimized_binary);
    return result == SPV_SUCCESS;
  }

 private:
  Optimizer& Require(const char* flag, bool preserve_interface) {
    if (preserve_interface) spvKitOptimizerPreserveInterface(optimizer_);
    spvKitOptimizerRequirePass(optimizer_, flag);
    return *this;
  }
  static void Write(void* out, const char* text, size_t length) {
    static_cast<std::ostream*>(out)->write(text, static_cast<std::streamsize>(length));
  }

  spv_optimizer_t* optimizer_;
  MessageConsumer consumer_;
};

namespace detail {

inline Optimizer::PassToken Flag(std::string flag) {
  return Optimizer::PassToken([=](spv_optimizer_t* optimizer) { spvKitOptimizerRequirePass(optimizer, flag.c_str()); });
}

inline spv_kit_set_t Wrap(std::unordered_set<uint32_t>* set) {
  using Set = std::unordered_set<uint32_t>;
  if (!set) return {};
  auto insert = [](void* user, uint32_t member) { static_cast<Set*>(user)->insert(member); };
  auto read = [](void* user, uint32_t* members, size_t room) {
    const Set& all = *static_cast<Set*>(user);
    std::copy_n(all.begin(), room < all.size() ? room : all.size(), members);
    return all.size();
  };
  return {set, insert, read};
}

}  // namespace detail

#define SPIRV_KIT_PASS(name, flag) \
  inline Optimizer::PassToken name() { return detail::Flag(flag); }
SPIRV_KIT_PASS(CreateAggressiveDCEPass, "--eliminate-dead-code-aggressive")
SPIRV_KIT_PASS(CreateAmdExtToKhrPass, "--amd-ext-to-khr")
SPIRV_KIT_PASS(CreateBlockMergePass, "--merge-blocks")
SPIRV_KIT_PASS(CreateCCPPass, "--ccp")
SPIRV_KIT_PASS(CreateCFGCleanupPass, "--cfg-cleanup")
SPIRV_KIT_PASS(CreateCanonicalizeIdsPass, "--canonicalize-ids")
SPIRV_KIT_PASS(CreateCodeSinkingPass, "--code-sink")
SPIRV_KIT_PASS(CreateCombineAccessChainsPass, "--combine-access-chains")
SPIRV_KIT_PASS(CreateCompactIdsPass, "--compact-ids")
SPIRV_KIT_PASS(CreateConvertRelaxedToHalfPass, "--convert-relaxed-to-half")
SPIRV_KIT_PASS(CreateConvertToUntypedPass, "--convert-to-untyped")
SPIRV_KIT_PASS(CreateCopyPropagateArraysPass, "--copy-propagate-arrays")
SPIRV_KIT_PASS(CreateDeadBranchElimPass, "--eliminate-dead-branches")
SPIRV_KIT_PASS(CreateDeadInsertElimPass, "--eliminate-dead-inserts")
SPIRV_KIT_PASS(CreateDeadVariableEliminationPass, "--eliminate-dead-variables")
SPIRV_KIT_PASS(CreateDescriptorArrayScalarReplacementPass, "--descriptor-array-scalar-replacement")
SPIRV_KIT_PASS(CreateDescriptorCompositeScalarReplacementPass, "--descriptor-composite-scalar-replacement")
SPIRV_KIT_PASS(CreateDescriptorScalarReplacementPass, "--descriptor-scalar-replacement")
SPIRV_KIT_PASS(CreateEliminateDeadConstantPass, "--eliminate-dead-const")
SPIRV_KIT_PASS(CreateEliminateDeadFunctionsPass, "--eliminate-dead-functions")
SPIRV_KIT_PASS(CreateEliminateDeadInputComponentsPass, "--eliminate-dead-input-components-any-stage")
SPIRV_KIT_PASS(CreateEliminateDeadInputComponentsSafePass, "--eliminate-dead-input-components")
SPIRV_KIT_PASS(CreateEliminateDeadMembersPass, "--eliminate-dead-members")
SPIRV_KIT_PASS(CreateEliminateDeadOutputComponentsPass, "--eliminate-dead-output-components")
SPIRV_KIT_PASS(CreateFixFuncCallArgumentsPass, "--fix-func-call-param")
SPIRV_KIT_PASS(CreateFixStorageClassPass, "--fix-storage-class")
SPIRV_KIT_PASS(CreateFlattenDecorationPass, "--flatten-decorations")
SPIRV_KIT_PASS(CreateFoldSpecConstantOpAndCompositePass, "--fold-spec-const-op-composite")
SPIRV_KIT_PASS(CreateFreezeSpecConstantValuePass, "--freeze-spec-const")
SPIRV_KIT_PASS(CreateGraphicsRobustAccessPass, "--graphics-robust-access")
SPIRV_KIT_PASS(CreateIfConversionPass, "--if-conversion")
SPIRV_KIT_PASS(CreateInlineExhaustivePass, "--inline-entry-points-exhaustive")
SPIRV_KIT_PASS(CreateInlineOpaquePass, "--inline-entry-points-opaque")
SPIRV_KIT_PASS(CreateInsertExtractElimPass, "--eliminate-insert-extract")
SPIRV_KIT_PASS(CreateInterfaceVariableScalarReplacementPass, "--interface-variable-scalar-replacement")
SPIRV_KIT_PASS(CreateInterpolateFixupPass, "--interpolate-fixup")
SPIRV_KIT_PASS(CreateInvocationInterlockPlacementPass, "--dedupe-interlock-invocation")
SPIRV_KIT_PASS(CreateLegalizeMultidimArrayPass, "--legalize-multidim-array")
SPIRV_KIT_PASS(CreateLocalAccessChainConvertPass, "--convert-local-access-chains")
SPIRV_KIT_PASS(CreateLocalMultiStoreElimPass, "--eliminate-local-multi-store")
SPIRV_KIT_PASS(CreateLocalRedundancyEliminationPass, "--local-redundancy-elimination")
SPIRV_KIT_PASS(CreateLocalSingleBlockLoadStoreElimPass, "--eliminate-local-single-block")
SPIRV_KIT_PASS(CreateLocalSingleStoreElimPass, "--eliminate-local-single-store")
SPIRV_KIT_PASS(CreateLoopInvariantCodeMotionPass, "--loop-invariant-code-motion")
SPIRV_KIT_PASS(CreateLoopPeelingPass, "--loop-peeling")
SPIRV_KIT_PASS(CreateLoopUnswitchPass, "--loop-unswitch")
SPIRV_KIT_PASS(CreateMergeReturnPass, "--merge-return")
SPIRV_KIT_PASS(CreateOpExtInstWithForwardReferenceFixupPass, "--fix-opextinst-opcodes")
SPIRV_KIT_PASS(CreatePrivateToLocalPass, "--private-to-local")
SPIRV_KIT_PASS(CreateRedundancyEliminationPass, "--redundancy-elimination")
SPIRV_KIT_PASS(CreateRelaxFloatOpsPass, "--relax-float-ops")
SPIRV_KIT_PASS(CreateRemoveDontInlinePass, "--remove-dont-inline")
SPIRV_KIT_PASS(CreateRemoveDuplicatesPass, "--remove-duplicates")
SPIRV_KIT_PASS(CreateRemoveUnusedInterfaceVariablesPass, "--remove-unused-interface-variables")
SPIRV_KIT_PASS(CreateReplaceDescArrayAccessUsingVarIndexPass, "--replace-desc-array-access-using-var-index")
SPIRV_KIT_PASS(CreateReplaceInvalidOpcodePass, "--replace-invalid-opcode")
SPIRV_KIT_PASS(CreateResolveBindingConflictsPass, "--resolve-binding-conflicts")
SPIRV_KIT_PASS(CreateSSARewritePass, "--ssa-rewrite")
SPIRV_KIT_PASS(CreateSimplificationPass, "--simplify-instructions")
SPIRV_KIT_PASS(CreateSplitCombinedImageSamplerPass, "--split-combined-image-sampler")
SPIRV_KIT_PASS(CreateSpreadVolatileSemanticsPass, "--spread-volatile-semantics")
SPIRV_KIT_PASS(CreateStrengthReductionPass, "--strength-reduction")
SPIRV_KIT_PASS(CreateStripDebugInfoPass, "--strip-debug")
SPIRV_KIT_PASS(CreateStripNonSemanticInfoPass, "--strip-nonsemantic")
SPIRV_KIT_PASS(CreateStripReflectInfoPass, "--strip-reflect")
SPIRV_KIT_PASS(CreateTrimCapabilitiesPass, "--trim-capabilities")
SPIRV_KIT_PASS(CreateUnifyConstantPass, "--unify-const")
SPIRV_KIT_PASS(CreateUpgradeMemoryModelPass, "--upgrade-memory-model")
SPIRV_KIT_PASS(CreateVectorDCEPass, "--vector-dce")
SPIRV_KIT_PASS(CreateWorkaround1209Pass, "--workaround-1209")
SPIRV_KIT_PASS(CreateWrapOpKillPass, "--wrap-opkill")
#undef SPIRV_KIT_PASS

// These three change nothing. Lines always follow their instructions, and none is written twice.
inline Optimizer::PassToken CreateNullPass() { return Optimizer::PassToken(spvKitOptimizerRegisterNullPass); }
inline Optimizer::PassToken CreatePropagateLineInfoPass() { return CreateNullPass(); }
inline Optimizer::PassToken CreateRedundantLineInfoElimPass() { return CreateNullPass(); }

// `remove_outputs` also removes outputs that are never written, which the next stage must not declare.
inline Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface, bool remove_outputs) {
  return Optimizer::PassToken([=](spv_optimizer_t* optimizer) {
    if (preserve_interface) spvKitOptimizerPreserveInterface(optimizer);
    CreateAggressiveDCEPass().add_(optimizer);
    if (remove_outputs && !preserve_interface) spvKitOptimizerRequirePass(optimizer, "--eliminate-dead-outputs");
  });
}
inline Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface) {
  return CreateAggressiveDCEPass(preserve_interface, false);
}

// By SpecId, each value as text.
inline Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::string>& values) {
  return Optimizer::PassToken([=](spv_optimizer_t* optimizer) {
    std::vector<spv_kit_spec_value_t> list;
    for (const auto& value : values) list.push_back({value.first, value.second.c_str(), 0});
    spvKitOptimizerRegisterSpecDefaults(optimizer, list.data(), list.size());
  });
}
// By SpecId, each value as its words, the low one first.
inline Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::vector<uint32_t>>& values) {
  return Optimizer::PassToken([=](spv_optimizer_t* optimizer) {
    std::vector<spv_kit_spec_words_t> list;
    for (const auto& value : values) {
      const std::vector<uint32_t>& words = value.second;
      if (!words.empty()) list.push_back({value.first, words.data(), words.size()});
    }
    spvKitOptimizerRegisterSpecWords(optimizer, list.data(), list.size());
  });
}

inline Optimizer::PassToken CreateLoopFissionPass(size_t threshold) {
  return detail::Flag("--loop-fission=" + std::to_string(threshold));
}
inline Optimizer::PassToken CreateLoopFusionPass(size_t max_registers_per_loop) {
  return detail::Flag("--loop-fusion=" + std::to_string(max_registers_per_loop));
}
inline Optimizer::PassToken CreateLoopUnrollPass(bool fully_unroll, int factor = 0) {
  if (fully_unroll) return detail::Flag("--loop-unroll");
  return factor > 1 ? detail::Flag("--loop-unroll-partial=" + std::to_string(factor)) : CreateNullPass();
}
inline Optimizer::PassToken CreateScalarReplacementPass(uint32_t size_limit = 0) {
  return detail::Flag("--scalar-replacement=" + std::to_string(size_limit));
}
inline Optimizer::PassToken CreateReduceLoadSizePass(double load_replacement_threshold = 0.9) {
  // As an integer and an exponent, so that no locale can put a comma in it.
  return detail::Flag("--reduce-load-size=" + std::to_string(std::llround(load_replacement_threshold * 1e6)) + "e-6");
}
inline Optimizer::PassToken CreateStructPackingPass(const char* structToPack, const char* packingRule) {
  const std::string name = structToPack ? structToPack : "", rule = packingRule ? packingRule : "";
  return detail::Flag("--struct-packing=" + name + ":" + rule);
}
inline Optimizer::PassToken CreateSwitchDescriptorSetPass(uint32_t ds_from, uint32_t ds_to) {
  return detail::Flag("--switch-descriptorset=" + std::to_string(ds_from) + ":" + std::to_string(ds_to));
}
inline Optimizer::PassToken CreateModifyMaximalReconvergencePass(bool add) {
  return detail::Flag(add ? "--modify-maximal-reconvergence=add" : "--modify-maximal-reconvergence=remove");
}
inline Optimizer::PassToken CreateConvertToSampledImagePass(const std::vector<opt::DescriptorSetAndBinding>& pairs) {
  std::string flag = "--convert-to-sampled-image=";
  for (const auto& pair : pairs) flag += std::to_string(pair.descriptor_set) + ":" + std::to_string(pair.binding) + " ";
  return pairs.empty() ? CreateNullPass() : detail::Flag(flag);
}

// The first adds to the sets what a stage reads, and the second removes from the stage before it the stores that the
// sets lack when it runs. The sets must outlive the optimizer.
inline Optimizer::PassToken CreateAnalyzeLiveInputPass(
    std::unordered_set<uint32_t>* live_locs, std::unordered_set<uint32_t>* live_builtins) {
  return Optimizer::PassToken([=](spv_optimizer_t* optimizer) {
    spvKitOptimizerRegisterAnalyzeLiveInput(optimizer, detail::Wrap(live_locs), detail::Wrap(live_builtins));
  });
}
inline Optimizer::PassToken CreateEliminateDeadOutputStoresPass(
    std::unordered_set<uint32_t>* live_locs, std::unordered_set<uint32_t>* live_builtins) {
  return Optimizer::PassToken([=](spv_optimizer_t* optimizer) {
    spvKitOptimizerRegisterEliminateDeadOutputStores(optimizer, detail::Wrap(live_locs), detail::Wrap(live_builtins));
  });
}

}  // namespace spvtools

#endif
