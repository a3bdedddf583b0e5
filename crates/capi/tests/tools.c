// libspirv.h, with our library or the reference's. Each argument is a module whose parse is printed as a checksum.

#include "check.h"
#include "spirv-tools/libspirv.h"

static spv_binary assemble(spv_target_env env, const char* text) {
  spv_context context = spvContextCreate(env);
  spv_binary binary = NULL;
  spv_diagnostic diagnostic = NULL;
  spv_result_t result = spvTextToBinary(context, text, strlen(text), &binary, &diagnostic);
  if (diagnostic) spvDiagnosticPrint(diagnostic);
  CHECK(result == SPV_SUCCESS && !diagnostic);
  spvContextDestroy(context);
  return binary;
}

static spv_result_t validate(spv_target_env env, const char* text, spv_validator_options options) {
  spv_context context = spvContextCreate(env);
  spv_binary binary = assemble(env, text);
  spv_const_binary_t module = {binary->code, binary->wordCount};
  spv_diagnostic diagnostic = NULL;
  spv_result_t result = spvValidateWithOptions(context, options, &module, &diagnostic);
  CHECK((result == SPV_SUCCESS) == (diagnostic == NULL));
  spvDiagnosticDestroy(diagnostic);
  spvBinaryDestroy(binary);
  spvContextDestroy(context);
  return result;
}

static void names(void) {
  CHECK(*spvSoftwareVersionString() && strstr(spvSoftwareVersionDetailsString(), "SPIRV-Tools"));
  CHECK(strstr(spvTargetEnvDescription(SPV_ENV_VULKAN_1_1), "Vulkan 1.1"));
  const char* texts[] = {"vulkan1.1spv1.4", "vulkan1.1", "spv1.3 and more", "opencl2.0embedded", "opengl4.5", "vulkan", ""};
  for (size_t index = 0; index < sizeof texts / sizeof *texts; ++index) {
    spv_target_env env = SPV_ENV_MAX;
    bool known = spvParseTargetEnv(texts[index], &env);
    printf("%s: %d %d\n", texts[index], known, env);
  }
  for (uint32_t vulkan = 0; vulkan < 6; ++vulkan) {
    for (uint32_t spirv = 0; spirv < 8; ++spirv) {
      spv_target_env env = SPV_ENV_MAX;
      bool known = spvParseVulkanEnv(1 << 22 | vulkan << 12, 1 << 16 | spirv << 8, &env);
      printf("Vulkan 1.%u, SPIR-V 1.%u: %d %d\n", vulkan, spirv, known, env);
    }
  }
  CHECK(!strcmp(spvOpcodeString(0), "Nop") && !strcmp(spvOpcodeString(4416), "TerminateInvocation"));
  for (int type = 0; type < SPV_OPERAND_TYPE_NUM_OPERAND_TYPES; ++type) {
    printf("type %d: %d %d\n", type, spvOperandIsConcrete((spv_operand_type_t)type),
           spvOperandIsConcreteMask((spv_operand_type_t)type));
  }
}

static void text(void) {
  spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_0);
  spv_binary binary = assemble(SPV_ENV_UNIVERSAL_1_5, SHADER);
  binary->code[2] = 0;
  spv_diagnostic diagnostic = NULL;
  for (int bit = 0; bit <= 10; ++bit) {
    spv_text listing = NULL;
    CHECK(spvBinaryToText(context, binary->code, binary->wordCount, SPV_BIT(bit), &listing, &diagnostic) == SPV_SUCCESS);
    CHECK(!diagnostic && (!listing) == (SPV_BIT(bit) == SPV_BINARY_TO_TEXT_OPTION_PRINT));
    if (listing && SPV_BIT(bit) != SPV_BINARY_TO_TEXT_OPTION_COLOR) printf("%zu\n%s", listing->length, listing->str);
    spvTextDestroy(listing);
  }
  spv_text untouched = NULL;
  CHECK(spvBinaryToText(context, binary->code, 3, 0, &untouched, &diagnostic) == SPV_ERROR_INVALID_BINARY);
  CHECK(!untouched && diagnostic && !diagnostic->isTextSource);
  spvDiagnosticDestroy(diagnostic);
  spvBinaryDestroy(binary);

  const char numbered[] = "%7 = OpTypeVoid", wrong[] = "OpNop\n  OpWrong";
  uint32_t preserve = SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS;
  CHECK(spvTextToBinaryWithOptions(context, numbered, sizeof numbered, preserve, &binary, NULL) == SPV_SUCCESS);
  CHECK(binary->wordCount == 7 && binary->code[1] == 0x10000 && binary->code[6] == 7);
  spvBinaryDestroy(binary);
  binary = NULL;
  CHECK(spvTextToBinary(context, wrong, strlen(wrong), &binary, &diagnostic) == SPV_ERROR_INVALID_LOOKUP);
  CHECK(!binary && diagnostic->isTextSource && strstr(diagnostic->error, "OpWrong"));
  CHECK(diagnostic->position.line == 1 && diagnostic->position.column == 2 && diagnostic->position.index == 8);
  spvDiagnosticDestroy(diagnostic);
  CHECK(spvTextToBinary(context, NULL, 0, &binary, NULL) == SPV_ERROR_INVALID_TEXT);
  CHECK(spvTextToBinary(context, numbered, strlen(numbered), NULL, NULL) == SPV_ERROR_INVALID_POINTER);

  spv_position_t position = {1, 2, 3};
  diagnostic = spvDiagnosticCreate(&position, "a test prints this");
  CHECK(diagnostic->position.index == 3 && !strcmp(diagnostic->error, "a test prints this"));
  CHECK(spvDiagnosticPrint(diagnostic) == SPV_SUCCESS && spvDiagnosticPrint(NULL) == SPV_ERROR_INVALID_DIAGNOSTIC);
  spvDiagnosticDestroy(diagnostic);
  spvContextDestroy(context);
}

static void validation(void) {
  const struct {
    void (*set)(spv_validator_options, bool);
    spv_target_env env;
    const char* text;
  } switches[] = {
      {spvValidatorOptionsSetRelaxStoreStruct, SPV_ENV_UNIVERSAL_1_0, UNLIKE_STORE},
      {spvValidatorOptionsSetRelaxLogicalPointer, SPV_ENV_UNIVERSAL_1_0, POINTER_IN_VARIABLE},
      {spvValidatorOptionsSetBeforeHlslLegalization, SPV_ENV_UNIVERSAL_1_0, POINTER_IN_VARIABLE},
      {spvValidatorOptionsSetRelaxBlockLayout, SPV_ENV_VULKAN_1_0, TIGHT_VECTOR},
      {spvValidatorOptionsSetUniformBufferStandardLayout, SPV_ENV_VULKAN_1_0, TIGHT_ARRAY},
      {spvValidatorOptionsSetScalarBlockLayout, SPV_ENV_VULKAN_1_0, TIGHT_ARRAY},
      {spvValidatorOptionsSetWorkgroupScalarBlockLayout, SPV_ENV_VULKAN_1_2, TIGHT_WORKGROUP},
      {spvValidatorOptionsSetSkipBlockLayout, SPV_ENV_VULKAN_1_0, TIGHT_VECTOR},
      {spvValidatorOptionsSetAllowLocalSizeId, SPV_ENV_VULKAN_1_1, SIZE_BY_ID},
      {spvValidatorOptionsSetAllowOffsetTextureOperand, SPV_ENV_VULKAN_1_0, FETCH_WITH_OFFSET},
      {spvValidatorOptionsSetAllowVulkan32BitBitwise, SPV_ENV_VULKAN_1_0, WIDE_BIT_COUNT},
  };
  for (size_t index = 0; index < sizeof switches / sizeof *switches; ++index) {
    spv_validator_options options = spvValidatorOptionsCreate();
    spv_result_t strict = validate(switches[index].env, switches[index].text, options);
    switches[index].set(options, true);
    printf("switch %zu: %d\n", index, strict);
    CHECK(strict < 0 && validate(switches[index].env, switches[index].text, options) == SPV_SUCCESS);
    spvValidatorOptionsDestroy(options);
  }

  spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_0);
  spv_binary binary = assemble(SPV_ENV_VULKAN_1_0, SHADER);
  spv_const_binary_t module = {binary->code, binary->wordCount};
  CHECK(spvValidate(context, &module, NULL) == SPV_SUCCESS);
  CHECK(spvValidateBinary(context, binary->code, binary->wordCount - 1, NULL) < 0);
  spv_validator_options options = spvValidatorOptionsCreate();
  spvValidatorOptionsSetUniversalLimit(options, spv_validator_limit_max_struct_members, 0);
  for (int friendly = 0; friendly < 2; ++friendly) {
    spv_diagnostic diagnostic = NULL;
    spvValidatorOptionsSetFriendlyNames(options, friendly);
    CHECK(spvValidateWithOptions(context, options, &module, &diagnostic) < 0);
    printf("too many members at %zu\n", diagnostic->position.index);
    CHECK(!friendly || strstr(diagnostic->error, "%Data"));
    spvDiagnosticDestroy(diagnostic);
  }
  spvValidatorOptionsDestroy(options);
  spvBinaryDestroy(binary);
  spvContextDestroy(context);
}

static void descriptor_layouts(void) {
  const struct {
    void (*set)(spv_validator_options, uint32_t, uint32_t);
    const char* text;
  } heaps[] = {
      {spvValidatorOptionsSetBufferDescriptorLayout, BUFFER_HEAP},
      {spvValidatorOptionsSetImageDescriptorLayout, IMAGE_HEAP},
      {spvValidatorOptionsSetSamplerDescriptorLayout, SAMPLER_HEAP},
  };
  for (size_t index = 0; index < sizeof heaps / sizeof *heaps; ++index) {
    spv_validator_options options = spvValidatorOptionsCreate();
    heaps[index].set(options, 16, 8);
    CHECK(validate(SPV_ENV_VULKAN_1_4, heaps[index].text, options) == SPV_SUCCESS);
    heaps[index].set(options, 32, 8);
    CHECK(validate(SPV_ENV_VULKAN_1_4, heaps[index].text, options) < 0);
    spvValidatorOptionsDestroy(options);
  }
}

static int messages;

static void count_message(spv_message_level_t level, const char* source, const spv_position_t* position,
                          const char* message) {
  (void)source;
  messages += level == SPV_MSG_ERROR && position && message[0];
}

static bool has(spv_binary binary, uint32_t opcode) {
  for (size_t at = 5; at < binary->wordCount; at += binary->code[at] >> 16) {
    if ((binary->code[at] & 0xffff) == opcode) return true;
  }
  return false;
}

enum { kOpTypeStruct = 30, kOpSpecConstant = 50, kOpName = 5, kOpIAdd = 128 };

// Whether an opcode is left after a run, which takes the optimizer with it.
static bool leaves(spv_optimizer_t* optimizer, spv_optimizer_options options, uint32_t opcode) {
  spv_binary binary = assemble(SPV_ENV_VULKAN_1_0, SHADER), optimized = NULL;
  CHECK(spvOptimizerRun(optimizer, binary->code, binary->wordCount, &optimized, options) == SPV_SUCCESS);
  bool is_left = has(optimized, opcode);
  spvBinaryDestroy(optimized);
  spvBinaryDestroy(binary);
  spvOptimizerDestroy(optimizer);
  return is_left;
}

static spv_optimizer_t* with(void (*add)(spv_optimizer_t*)) {
  spv_optimizer_t* optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_0);
  spvOptimizerSetMessageConsumer(optimizer, count_message);
  if (add) add(optimizer);
  return optimizer;
}

static void optimization(void) {
  spv_optimizer_options options = spvOptimizerOptionsCreate();
  CHECK(leaves(with(NULL), options, kOpIAdd));
  CHECK(!leaves(with(spvOptimizerRegisterLegalizationPasses), options, kOpIAdd));
  CHECK(!leaves(with(spvOptimizerRegisterSizePasses), options, kOpTypeStruct));
  CHECK(!leaves(with(spvOptimizerRegisterPerformancePasses), options, kOpSpecConstant));
  spvOptimizerOptionsSetPreserveBindings(options, true);
  spvOptimizerOptionsSetPreserveSpecConstants(options, true);
  CHECK(leaves(with(spvOptimizerRegisterPerformancePasses), options, kOpTypeStruct));
  CHECK(leaves(with(spvOptimizerRegisterPerformancePasses), options, kOpSpecConstant));

  const char* flags[] = {"--strip-debug", "-O"};
  spv_optimizer_t* optimizer = with(NULL);
  CHECK(!spvOptimizerRegisterPassFromFlag(optimizer, "--no-such-pass") && messages == 1);
  CHECK(spvOptimizerRegisterPassesFromFlags(optimizer, flags, 1) && !leaves(optimizer, options, kOpName));
  optimizer = with(NULL);
  CHECK(spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(optimizer, flags, 2));
  CHECK(!leaves(optimizer, options, kOpIAdd));

  spv_binary binary = assemble(SPV_ENV_VULKAN_1_0, TIGHT_VECTOR), optimized = NULL;
  optimizer = with(NULL);
  printf("invalid input: %d\n", spvOptimizerRun(optimizer, binary->code, binary->wordCount, &optimized, options));
  CHECK(!optimized && messages == 2);
  spvOptimizerOptionsSetRunValidator(options, false);
  CHECK(spvOptimizerRun(optimizer, binary->code, binary->wordCount, &optimized, options) == SPV_SUCCESS);
  spvBinaryDestroy(optimized);
  spv_validator_options rules = spvValidatorOptionsCreate();
  spvValidatorOptionsSetRelaxBlockLayout(rules, true);
  spvOptimizerOptionsSetRunValidator(options, true);
  spvOptimizerOptionsSetValidatorOptions(options, rules);
  spvOptimizerOptionsSetMaxIdBound(options, kDefaultMaxIdBound);
  spvValidatorOptionsDestroy(rules);
  CHECK(spvOptimizerRun(optimizer, binary->code, binary->wordCount, &optimized, options) == SPV_SUCCESS);
  spvBinaryDestroy(optimized);
  spvBinaryDestroy(binary);
  spvOptimizerDestroy(optimizer);
  spvOptimizerOptionsDestroy(options);
}

typedef struct {
  uint32_t checksum, instructions, stop_at;
} Parse;

static void mix(Parse* parse, const uint32_t* values, size_t count) {
  for (size_t index = 0; index < count; ++index) parse->checksum = (parse->checksum ^ values[index]) * 16777619u;
}

static spv_result_t on_header(void* user, spv_endianness_t order, uint32_t magic, uint32_t version, uint32_t generator,
                              uint32_t bound, uint32_t reserved) {
  mix(user, (uint32_t[]){order, magic, version, generator, bound, reserved}, 6);
  return SPV_SUCCESS;
}

static spv_result_t on_instruction(void* user, const spv_parsed_instruction_t* it) {
  Parse* parse = user;
  mix(parse, it->words, it->num_words);
  mix(parse, (uint32_t[]){it->opcode, it->ext_inst_type, it->type_id, it->result_id, it->num_operands}, 5);
  for (const spv_parsed_operand_t* at = it->operands; at < it->operands + it->num_operands; ++at) {
    mix(parse, (uint32_t[]){at->offset, at->num_words, at->type, at->number_kind, at->number_bit_width}, 5);
    // The reference leaves the encoding unset for other operands.
    bool is_float = at->type == SPV_OPERAND_TYPE_TYPED_LITERAL_NUMBER && at->number_kind == SPV_NUMBER_FLOATING;
    uint32_t encoding = is_float ? at->fp_encoding : 0;
    mix(parse, &encoding, 1);
    if (getenv("SHOW_OPERANDS")) {
      printf("%s set %d: type %d, number %d %u %d\n", spvOpcodeString(it->opcode), it->ext_inst_type, at->type,
             at->number_kind, at->number_bit_width, encoding);
    }
  }
  return ++parse->instructions == parse->stop_at ? SPV_REQUESTED_TERMINATION : SPV_SUCCESS;
}

static void parse(const char* name, const uint32_t* words, size_t count, uint32_t stop_at) {
  spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
  Parse state = {0, 0, stop_at};
  spv_diagnostic diagnostic = NULL;
  spv_result_t result = spvBinaryParse(context, &state, words, count, on_header, on_instruction, &diagnostic);
  CHECK((result < 0) == (diagnostic != NULL));
  printf("%s: %d after %u instructions, %08x\n", name, result, state.instructions, state.checksum);
  spvDiagnosticDestroy(diagnostic);
  spvContextDestroy(context);
}

static void parsing(void) {
  spv_binary binary = assemble(SPV_ENV_VULKAN_1_0, SHADER);
  binary->code[2] = 0;
  parse("whole", binary->code, binary->wordCount, 0);
  parse("stopped", binary->code, binary->wordCount, 4);
  parse("cut", binary->code, 12, 0);
  for (size_t at = 0; at < binary->wordCount; ++at) binary->code[at] = __builtin_bswap32(binary->code[at]);
  parse("swapped", binary->code, 10, 0);
  spvBinaryDestroy(binary);

  // What no module of the corpus has.
  const char* const rare[] = {
      "%t = OpTypeFloat 6 Float6E2M3EXT %c = OpConstant %t 1",
      "%t = OpTypeFloat 6 Float6E3M2EXT %c = OpConstant %t 1",
      "%t = OpTypeFloat 4 Float4E2M1EXT %c = OpConstant %t 1",
      "%t = OpTypeFloat 8 Float8UnsignedE8M0EXT %c = OpConstant %t 1",
      "%t = OpTypeFloat 8 MXInt8EXT %c = OpConstant %t 1",
      "%s = OpExtInstImport \"NonSemantic.Graph.DebugInfo.1\" %t = OpTypeVoid %v = OpExtInst %t %s 1 %t %t",
      "%s = OpExtInstImport \"Arm.ExperimentalMLOperations.1\" %t = OpTypeVoid %v = OpExtInst %t %s CALL 1 %t",
      "%s = OpExtInstImport \"NonSemantic.DebugPrintf\" %t = OpTypeVoid %v = OpExtInst %t %s 1 %t",
      "%s = OpExtInstImport \"NonSemantic.Other\" %t = OpTypeVoid %v = OpExtInst %t %s 1",
  };
  for (size_t index = 0; index < sizeof rare / sizeof *rare; ++index) {
    binary = assemble(SPV_ENV_UNIVERSAL_1_6, rare[index]);
    binary->code[2] = 0;
    parse(rare[index], binary->code, binary->wordCount, 0);
    spvBinaryDestroy(binary);
  }
}

int main(int count, char** paths) {
  names();
  text();
  validation();
  descriptor_layouts();
  optimization();
  parsing();
  static uint32_t words[1 << 20];
  for (int index = 1; index < count; ++index) {
    FILE* file = fopen(paths[index], "rb");
    CHECK(file);
    parse(paths[index], words, fread(words, 4, 1 << 20, file), 0);
    fclose(file);
  }
  return 0;
}
