// What only our library has, and what it does with arguments that the reference may crash on.

#include <thread>

#include "check.h"
#include "spirv-tools/linker.hpp"
#include "spirv-tools/mutate.hpp"
#include "spirv-tools/optimizer.hpp"

using namespace spvtools;
using Words = std::vector<uint32_t>;

static Words Assemble(const char* text) {
  Words words;
  CHECK(SpirvTools(SPV_ENV_VULKAN_1_0).Assemble(text, &words));
  return words;
}

static bool Has(const Words& words, const char* text) {
  std::string listing;
  CHECK(SpirvTools(SPV_ENV_VULKAN_1_0).Disassemble(words, &listing));
  return listing.find(text) != std::string::npos;
}

static void Reducing() {
  Context context(SPV_ENV_VULKAN_1_0);
  const Words shader = Assemble(SHADER);
  int tests = 0;
  auto adds = [&](const Words& words) { return ++tests, Has(words, "OpIAdd"); };
  Words reduced;
  CHECK(Reduce(context, shader, adds, &reduced) == SPV_SUCCESS && adds(reduced) && !Has(reduced, "OpStore"));
  CHECK(Reduce(context, shader, [](const Words&) { return false; }, &reduced) == SPV_FAILED_MATCH && adds(reduced));
  CHECK(Reduce(context, shader, nullptr, &reduced) == SPV_ERROR_INVALID_POINTER);

  ReducerOptions options;
  options.set_step_limit(1);
  options.set_fail_on_validation_error(true);
  tests = 0;
  CHECK(Reduce(context, shader, adds, &reduced, options) == SPV_SUCCESS && tests == 2);
  options.set_target_function(999);
  CHECK(Reduce(context, shader, adds, &reduced, options) == SPV_ERROR_INVALID_ID);

  ValidatorOptions rules;
  rules.SetSkipBlockLayout(true);
  options.set_target_function(0);
  auto any = [](const Words&) { return true; };
  CHECK(Reduce(context, Assemble(TIGHT_VECTOR), any, &reduced, options) < 0);
  options.set_validator_options(rules);
  CHECK(Reduce(context, Assemble(TIGHT_VECTOR), any, &reduced, options) == SPV_SUCCESS);
}

static void Fuzzing() {
  Context context(SPV_ENV_VULKAN_1_0);
  const Words shader = Assemble(SHADER);
  FuzzerOptions options;
  options.enable_all_passes();
  options.enable_fuzzer_pass_validation();
  options.enable_replay_validation();
  options.set_validator_options(ValidatorOptions());
  Variant first, second, again;
  CHECK(Fuzz(context, shader, &first, options) == SPV_SUCCESS);
  options.set_random_seed(5);
  CHECK(Fuzz(context, shader, &second, options) == SPV_SUCCESS && first.binary != second.binary);
  CHECK(Replay(context, shader, first.record, &again, options) == SPV_SUCCESS && again.binary == first.binary);
  CHECK(Replay(context, shader, "[]", &again, options) == SPV_ERROR_INVALID_VALUE && again.binary == first.binary);

  int tests = 0;
  auto grew = [&](const Words& words) { return ++tests, words.size() > shader.size(); };
  CHECK(Shrink(context, shader, first.record, grew, &again, options) == SPV_SUCCESS);
  CHECK(again.record.find("kind") == again.record.rfind("kind") && grew(again.binary));
  options.set_shrinker_step_limit(1);
  tests = 0;
  CHECK(Shrink(context, shader, first.record, grew, &again, options) == SPV_SUCCESS && tests == 2);
  options.set_replay_range(-1000);
  CHECK(Replay(context, shader, first.record, &again, options) == SPV_SUCCESS && again.binary == shader);
}

static void Optimizing() {
  Words words = Assemble(SHADER);
  const Words original = words;
  std::string said;
  Optimizer wrong(SPV_ENV_VULKAN_1_0);
  wrong.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&, const char* text) { said = text; });
  wrong.RegisterPass(CreateSetSpecConstantDefaultValuePass(std::unordered_map<uint32_t, std::string>{{7, "1 8:2"}}));
  CHECK(!wrong.Run(words.data(), words.size(), &words) && words == original && said.find("1 8:2") != std::string::npos);

  words = Assemble(COMPUTE("", ONE_INVOCATION "\nOpDecorate %v DescriptorSet 0\nOpDecorate %v Binding 3") MAIN(
      "%image = OpTypeImage %int 2D 0 0 0 1 Unknown\n%p = OpTypePointer UniformConstant %image\n"
      "%v = OpVariable %p UniformConstant", "%picture = OpLoad %image %v"));
  Optimizer optimizer(SPV_ENV_VULKAN_1_0);
  CHECK(optimizer.RegisterPass(CreateConvertToSampledImagePass({{0, 3}})).Run(words.data(), words.size(), &words));
  CHECK(Has(words, "OpTypeSampledImage"));

  LinkerOptions options;
  options.SetOnlyNeeded(true);
  CHECK(Link(Context(SPV_ENV_VULKAN_1_0), {original, Assemble(LINKED("Export", "%one"))}, &words, options) == SPV_SUCCESS);
  CHECK(options.GetOnlyNeeded() && !Has(words, "Private"));
}

static void WrongArguments() {
  const Words words = Assemble(SHADER);
  const auto no_env = static_cast<spv_target_env>(31);
  CHECK(!spvContextCreate(no_env) && !SpirvTools(SPV_ENV_WEBGPU_0).IsValid() && !*spvTargetEnvDescription(no_env));
  CHECK(!strcmp(spvOpcodeString(1 << 20), "unknown") && !spvParseTargetEnv(nullptr, nullptr));
  CHECK(spvValidateBinary(nullptr, words.data(), words.size(), nullptr) == SPV_ERROR_INVALID_TABLE);

  spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_0);
  spv_binary binary = nullptr;
  CHECK(spvValidate(context, nullptr, nullptr) == SPV_ERROR_INVALID_BINARY);
  CHECK(spvValidateBinary(context, nullptr, 9, nullptr) == SPV_ERROR_INVALID_BINARY);
  CHECK(spvBinaryToText(context, words.data(), words.size(), 0, nullptr, nullptr) == SPV_ERROR_INVALID_POINTER);
  CHECK(spvBinaryParse(context, nullptr, words.data(), words.size(), nullptr, nullptr, nullptr) == SPV_SUCCESS);
  CHECK(spvKitLink(context, nullptr, 0, nullptr, &binary, nullptr) < 0 && !binary);
  spvValidatorOptionsSetRelaxBlockLayout(nullptr, true);
  spvContextDestroy(context);
  spvContextDestroy(nullptr);

  spv_optimizer_t* optimizer = spvOptimizerCreate(no_env);
  CHECK(!spvOptimizerRegisterPassFromFlag(optimizer, nullptr) && !spvOptimizerRegisterPassFromFlag(nullptr, "-O"));
  CHECK(spvOptimizerRun(optimizer, words.data(), words.size(), &binary, nullptr) == SPV_ERROR_INVALID_VALUE && !binary);
  CHECK(spvOptimizerRun(optimizer, words.data(), words.size(), nullptr, nullptr) == SPV_ERROR_INVALID_POINTER);
  spvOptimizerDestroy(optimizer);
}

// SPIRV-Tools does not check a heap of tensors.
static void TensorLayouts() {
  const spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_4);
  std::vector<uint32_t> words;
  CHECK(tools.Assemble(TENSOR_HEAP, &words));
  spvtools::ValidatorOptions options;
  for (uint32_t size : {16u, 32u, 0u}) {
    options.SetTensorDescriptorLayout(size, 8);
    CHECK(tools.Validate(words.data(), words.size(), options) == (size <= 16));
  }
}

int main() {
  TensorLayouts();
  std::thread threads[] = {std::thread(Reducing), std::thread(Fuzzing), std::thread(Optimizing), std::thread(WrongArguments)};
  for (std::thread& thread : threads) thread.join();
}
