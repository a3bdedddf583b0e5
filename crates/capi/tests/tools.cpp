// libspirv.hpp, optimizer.hpp and linker.hpp, with our headers and library or the reference's.

#include <sstream>

#include "check.h"
#include "spirv-tools/linker.hpp"
#include "spirv-tools/optimizer.hpp"

using namespace spvtools;
using Words = std::vector<uint32_t>;

static int errors;

static void CountErrors(spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
  errors += level == SPV_MSG_ERROR && message[0];
}

static Words Assemble(const char* text, spv_target_env env = SPV_ENV_VULKAN_1_0) {
  Words words;
  CHECK(SpirvTools(env).Assemble(text, &words));
  return words;
}

static bool Has(const Words& words, const char* text) {
  std::string listing;
  CHECK(SpirvTools(SPV_ENV_UNIVERSAL_1_6).Disassemble(words, &listing));
  return listing.find(text) != std::string::npos;
}

static void Tools() {
  SpirvTools tools(SPV_ENV_VULKAN_1_0);
  tools.SetMessageConsumer(CountErrors);
  Words words = Assemble(SHADER);
  std::string listing;
  CHECK(tools.IsValid() && tools.Validate(words) && tools.Disassemble(words.data(), words.size(), &listing));
  printf("%s", listing.c_str());
  CHECK(!tools.Assemble("OpWrong", 7, &words) && errors == 1 && tools.Validate(words.data(), words.size()));
  CHECK(!tools.Validate(Assemble(TIGHT_VECTOR)) && errors == 2);

  uint32_t bound = 0, instructions = 0;
  auto header = [&](spv_endianness_t, const spv_parsed_header_t& it) { return bound = it.bound, SPV_SUCCESS; };
  auto instruction = [&](const spv_parsed_instruction_t&) { return ++instructions, SPV_SUCCESS; };
  CHECK(tools.Parse(words, header, instruction));
  printf("bound %u, %u instructions\n", bound, instructions);
}

static void Switches() {
  const struct {
    void (ValidatorOptions::*set)(bool);
    spv_target_env env;
    const char* text;
  } switches[] = {
      {&ValidatorOptions::SetRelaxStructStore, SPV_ENV_UNIVERSAL_1_0, UNLIKE_STORE},
      {&ValidatorOptions::SetRelaxLogicalPointer, SPV_ENV_UNIVERSAL_1_0, POINTER_IN_VARIABLE},
      {&ValidatorOptions::SetBeforeHlslLegalization, SPV_ENV_UNIVERSAL_1_0, POINTER_IN_VARIABLE},
      {&ValidatorOptions::SetRelaxBlockLayout, SPV_ENV_VULKAN_1_0, TIGHT_VECTOR},
      {&ValidatorOptions::SetUniformBufferStandardLayout, SPV_ENV_VULKAN_1_0, TIGHT_ARRAY},
      {&ValidatorOptions::SetScalarBlockLayout, SPV_ENV_VULKAN_1_0, TIGHT_ARRAY},
      {&ValidatorOptions::SetWorkgroupScalarBlockLayout, SPV_ENV_VULKAN_1_2, TIGHT_WORKGROUP},
      {&ValidatorOptions::SetSkipBlockLayout, SPV_ENV_VULKAN_1_0, TIGHT_VECTOR},
      {&ValidatorOptions::SetAllowLocalSizeId, SPV_ENV_VULKAN_1_1, SIZE_BY_ID},
      {&ValidatorOptions::SetAllowOffsetTextureOperand, SPV_ENV_VULKAN_1_0, FETCH_WITH_OFFSET},
      {&ValidatorOptions::SetAllowVulkan32BitBitwise, SPV_ENV_VULKAN_1_0, WIDE_BIT_COUNT},
  };
  for (const auto& it : switches) {
    const Words words = Assemble(it.text, it.env);
    SpirvTools tools(it.env);
    ValidatorOptions options;
    options.SetFriendlyNames(false);
    CHECK(!tools.Validate(words.data(), words.size(), options));
    (options.*it.set)(true);
    CHECK(tools.Validate(words.data(), words.size(), options));
    options.SetUniversalLimit(spv_validator_limit_max_id_bound, 2);
    CHECK(!tools.Validate(words.data(), words.size(), options));
  }
}

static void DescriptorLayouts() {
  const struct {
    void (ValidatorOptions::*set)(uint32_t, uint32_t);
    const char* text;
  } heaps[] = {
      {&ValidatorOptions::SetBufferDescriptorLayout, BUFFER_HEAP},
      {&ValidatorOptions::SetImageDescriptorLayout, IMAGE_HEAP},
      {&ValidatorOptions::SetSamplerDescriptorLayout, SAMPLER_HEAP},
  };
  for (const auto& it : heaps) {
    const Words words = Assemble(it.text, SPV_ENV_VULKAN_1_4);
    for (uint32_t size : {16u, 32u}) {
      ValidatorOptions options;
      (options.*it.set)(size, 8);
      CHECK(SpirvTools(SPV_ENV_VULKAN_1_4).Validate(words.data(), words.size(), options) == (size == 16));
    }
  }
}

// The input is the output.
static Words After(Optimizer::PassToken pass, Words words = Assemble(SHADER)) {
  Optimizer optimizer(SPV_ENV_VULKAN_1_1);
  optimizer.SetMessageConsumer(CountErrors);
  CHECK(optimizer.RegisterPass(std::move(pass)).GetPassNames().size() >= 1);
  CHECK(optimizer.Run(words.data(), words.size(), &words) && SpirvTools(SPV_ENV_VULKAN_1_2).Validate(words));
  return words;
}

static void Passes() {
  Optimizer::PassToken (*const plain[])() = {
      CreateAggressiveDCEPass, CreateAmdExtToKhrPass, CreateBlockMergePass, CreateCCPPass, CreateCFGCleanupPass,
      CreateCanonicalizeIdsPass, CreateCodeSinkingPass, CreateCombineAccessChainsPass, CreateCompactIdsPass,
      CreateConvertRelaxedToHalfPass, CreateConvertToUntypedPass, CreateCopyPropagateArraysPass,
      CreateDeadBranchElimPass,
      CreateDeadInsertElimPass, CreateDeadVariableEliminationPass, CreateDescriptorArrayScalarReplacementPass,
      CreateDescriptorCompositeScalarReplacementPass, CreateDescriptorScalarReplacementPass,
      CreateEliminateDeadConstantPass, CreateEliminateDeadFunctionsPass, CreateEliminateDeadInputComponentsPass,
      CreateEliminateDeadInputComponentsSafePass, CreateEliminateDeadMembersPass,
      CreateEliminateDeadOutputComponentsPass, CreateFixFuncCallArgumentsPass, CreateFixStorageClassPass,
      CreateFlattenDecorationPass, CreateFoldSpecConstantOpAndCompositePass, CreateFreezeSpecConstantValuePass,
      CreateGraphicsRobustAccessPass, CreateIfConversionPass, CreateInlineExhaustivePass, CreateInlineOpaquePass,
      CreateInsertExtractElimPass, CreateInterfaceVariableScalarReplacementPass, CreateInterpolateFixupPass,
      CreateInvocationInterlockPlacementPass, CreateLegalizeMultidimArrayPass, CreateLocalAccessChainConvertPass,
      CreateLocalMultiStoreElimPass, CreateLocalRedundancyEliminationPass, CreateLocalSingleBlockLoadStoreElimPass,
      CreateLocalSingleStoreElimPass, CreateLoopInvariantCodeMotionPass, CreateLoopPeelingPass,
      CreateLoopUnswitchPass, CreateMergeReturnPass, CreateNullPass, CreateOpExtInstWithForwardReferenceFixupPass,
      CreatePrivateToLocalPass, CreatePropagateLineInfoPass, CreateRedundancyEliminationPass,
      CreateRedundantLineInfoElimPass, CreateRelaxFloatOpsPass, CreateRemoveDontInlinePass,
      CreateRemoveDuplicatesPass, CreateRemoveUnusedInterfaceVariablesPass,
      CreateReplaceDescArrayAccessUsingVarIndexPass, CreateReplaceInvalidOpcodePass,
      CreateResolveBindingConflictsPass, CreateSSARewritePass, CreateSimplificationPass,
      CreateSplitCombinedImageSamplerPass, CreateSpreadVolatileSemanticsPass, CreateStrengthReductionPass,
      CreateStripDebugInfoPass, CreateStripNonSemanticInfoPass, CreateStripReflectInfoPass,
      CreateTrimCapabilitiesPass, CreateUnifyConstantPass, CreateUpgradeMemoryModelPass, CreateVectorDCEPass,
      CreateWorkaround1209Pass, CreateWrapOpKillPass,
  };
  for (auto create : plain) CHECK(Has(After(create(), Assemble(SHADER, SPV_ENV_VULKAN_1_1)), "OpStore"));
  Optimizer::PassToken with_arguments[] = {
      CreateLoopFissionPass(4),      CreateLoopFusionPass(4),        CreateLoopUnrollPass(true),
      CreateLoopUnrollPass(false, 2), CreateScalarReplacementPass(), CreateReduceLoadSizePass(),
      CreateStructPackingPass("Data", "std140"),                    CreateModifyMaximalReconvergencePass(false),
  };
  for (auto& pass : with_arguments) CHECK(Has(After(std::move(pass)), "OpStore"));

  CHECK(!Has(After(CreateStripDebugInfoPass()), "OpName") && Has(After(CreateCCPPass()), "%int_5"));
  CHECK(Has(After(CreateSwitchDescriptorSetPass(0, 5)), "DescriptorSet 5"));
  CHECK(Has(After(CreateAggressiveDCEPass(true)), "Input") && !Has(After(CreateAggressiveDCEPass(false, true)), "Input"));
  const std::unordered_map<uint32_t, std::string> texts{{7, "-4"}};
  const std::unordered_map<uint32_t, Words> bits{{7, {9}}};
  CHECK(Has(After(CreateSetSpecConstantDefaultValuePass(texts)), "OpSpecConstant %int -4"));
  CHECK(Has(After(CreateSetSpecConstantDefaultValuePass(bits)), "OpSpecConstant %int 9"));
  const std::unordered_map<uint32_t, Words> data{{0, {7, 8, 9, 10}}};
  const Words with_data = Assemble(
      COMPUTE("OpCapability ConstantDataKHR\nOpExtension \"SPV_KHR_constant_data\"", ONE_INVOCATION)
      "OpDecorate %data SpecId 0\n"
      MAIN("%four = OpConstant %int 4\n%array = OpTypeArray %int %four\n%data = OpSpecConstantDataKHR %array 1 2 3 4", ""));
  CHECK(Has(After(CreateSetSpecConstantDefaultValuePass(data), with_data), " 7 8 9 10"));

  std::unordered_set<uint32_t> locations, built_ins;
  CHECK(!Has(After(CreateEliminateDeadOutputStoresPass(&locations, &built_ins)), "OpStore"));
  After(CreateAnalyzeLiveInputPass(&locations, &built_ins),
        Assemble("OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\" %in\n"
                 "OpExecutionMode %main OriginUpperLeft\nOpDecorate %in Location 0\nOpDecorate %in Flat\n" MAIN(
                     "%input = OpTypePointer Input %int\n%in = OpVariable %input Input", "%x = OpLoad %int %in")));
  CHECK(locations.size() == 1 && locations.count(0));
  printf("%zu live built-ins\n", built_ins.size());
  CHECK(Has(After(CreateEliminateDeadOutputStoresPass(&locations, &built_ins)), "OpStore"));
}

static void Pipelines() {
  using Add = Optimizer& (Optimizer::*)(bool);
  const Add all[] = {&Optimizer::RegisterPerformancePasses, &Optimizer::RegisterSizePasses,
                     &Optimizer::RegisterLegalizationPasses};
  const Words words = Assemble(SHADER);
  Words out;
  for (Add add : all) {
    for (bool preserves : {false, true}) {
      Optimizer optimizer(SPV_ENV_VULKAN_1_0);
      optimizer.SetMessageConsumer(CountErrors);
      CHECK((optimizer.*add)(preserves).Run(words.data(), words.size(), &out));
      CHECK(!Has(out, "OpIAdd") && Has(out, "Input") == preserves);
    }
  }

  Optimizer optimizer(SPV_ENV_UNIVERSAL_1_0);
  optimizer.SetMessageConsumer(CountErrors);
  optimizer.SetTargetEnv(SPV_ENV_VULKAN_1_0);
  errors = 0;
  CHECK(optimizer.consumer() && optimizer.FlagHasValidForm("--any") && !optimizer.FlagHasValidForm("-x") && errors == 1);
  CHECK(optimizer.RegisterPassFromFlag("--ccp") && !optimizer.RegisterPassesFromFlags({"--strip-debug", "--wrong"}));
  for (const char* name : optimizer.GetPassNames()) printf("%s\n", name);
  std::ostringstream listings, times;
  optimizer.RegisterPerformancePasses().SetPrintAll(&listings).SetTimeReport(&times).SetValidateAfterAll(true);
  OptimizerOptions options;
  options.set_preserve_bindings(true);
  options.set_preserve_spec_constants(true);
  options.set_max_id_bound(1000);
  CHECK(optimizer.Run(words.data(), words.size(), &out, options) && Has(out, "Binding") && Has(out, "SpecId"));
  CHECK(listings.str().find("OpIAdd") != std::string::npos);

  const Words tight = Assemble(TIGHT_VECTOR);
  ValidatorOptions rules;
  optimizer.SetValidateAfterAll(false);
  CHECK(!optimizer.Run(tight.data(), tight.size(), &out, rules, false));
  CHECK(optimizer.Run(tight.data(), tight.size(), &out, rules, true));
  rules.SetSkipBlockLayout(true);
  options.set_run_validator(true);
  options.set_validator_options(rules);
  CHECK(optimizer.Run(tight.data(), tight.size(), &out, options));
}

static void Linking() {
  Context first(SPV_ENV_UNIVERSAL_1_0);
  first.SetMessageConsumer(CountErrors);
  Context context(std::move(first));
  first = std::move(context);
  context = std::move(first);
  CHECK(context.CContext() && !first.CContext());

  const Words user = Assemble(LINKED("Import", "")), library = Assemble(LINKED("Export", "%one"));
  Words out;
  errors = 0;
  printf("unresolved: %d\n", Link(context, {user}, &out));
  CHECK(errors == 1 && Link(context, {user, library}, &out) == SPV_SUCCESS && !Has(out, "Import"));
  LinkerOptions options;
  options.SetAllowPartialLinkage(true);
  options.SetVerifyIds(true);
  const uint32_t* starts[] = {user.data()};
  const size_t sizes[] = {user.size()};
  CHECK(Link(context, starts, sizes, 1, &out, options) == SPV_SUCCESS && Has(out, "Import"));

  Context newest(SPV_ENV_UNIVERSAL_1_3);
  const std::vector<Words> mixed{user, Assemble(LINKED("Export", "%one"), SPV_ENV_UNIVERSAL_1_3)};
  CHECK(Link(newest, mixed, &out, options) != SPV_SUCCESS);
  options.SetUseHighestVersion(true);
  options.SetCreateLibrary(true);
  options.SetAllowPtrTypeMismatch(true);
  CHECK(Link(newest, mixed, &out, options) == SPV_SUCCESS && out[1] == 0x10300 && Has(out, "Export"));
  CHECK(options.GetAllowPartialLinkage() && options.GetVerifyIds() && options.GetUseHighestVersion());
  CHECK(options.GetCreateLibrary() && options.GetAllowPtrTypeMismatch());

  LinkerOptions variants;
  variants.SetInFiles({"base.spv", "fast.spv"});
  variants.SetFnVarTargetsCsv("module,target,features\nfast.spv,4,9/10\n");
  variants.SetFnVarArchitecturesCsv("module,category,family,op,architecture\nfast.spv,1,2,170,3\n");
  variants.SetHasFnVarCapabilities(true);
  CHECK(variants.GetInFiles().size() == 2 && variants.GetHasFnVarCapabilities());
  CHECK(variants.GetFnVarTargetsCsv() != variants.GetFnVarArchitecturesCsv());
  const Words version = Assemble(START "OpDecorate %main LinkageAttributes \"f\" Export\n" MAIN("", ""));
  CHECK(Link(context, {version, version}, &out, variants) == SPV_SUCCESS);
  CHECK(Has(out, "OpSpecConstantTargetINTEL %bool 4 9 10") && Has(out, "OpSpecConstantArchitectureINTEL %bool 1 2 170 3"));
}

int main() {
  Tools();
  Switches();
  DescriptorLayouts();
  Passes();
  Pipelines();
  Linking();
}
