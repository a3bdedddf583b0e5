// What spirv-kit offers in C beyond libspirv.h, under the same rules. Null options are the defaults.

#ifndef SPIRV_KIT_SPIRV_TOOLS_SPIRV_KIT_H
#define SPIRV_KIT_SPIRV_TOOLS_SPIRV_KIT_H

#include "libspirv.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void (
    *spv_kit_message_fn_t)(void* user, spv_message_level_t level, const char* source, const spv_position_t* position,
    const char* message);
// Gets a piece of text, which no zero byte follows.
typedef void (*spv_kit_write_fn_t)(void* user, const char* text, size_t length);

// The consumer gets each message of a call that has no diagnostic, and every warning.
void spvKitContextSetMessageConsumer(spv_context context, spv_kit_message_fn_t consumer, void* user);

// The optimizer.

void spvKitOptimizerSetMessageConsumer(spv_optimizer_t* optimizer, spv_kit_message_fn_t consumer, void* user);
void spvKitOptimizerSetTargetEnv(spv_optimizer_t* optimizer, spv_target_env env);
// No pass of this optimizer will remove a variable from an entry point's interface.
void spvKitOptimizerPreserveInterface(spv_optimizer_t* optimizer);
void spvKitOptimizerSetValidateAfterAll(spv_optimizer_t* optimizer, bool on);
// `write` gets the module as text before each pass, and after the last.
void spvKitOptimizerSetPrintAll(spv_optimizer_t* optimizer, spv_kit_write_fn_t write, void* user);
// `write` gets a table of the time that each pass took.
void spvKitOptimizerSetTimeReport(spv_optimizer_t* optimizer, spv_kit_write_fn_t write, void* user);
// The name of a pass, which lives as long as the optimizer, or null after the last.
const char* spvKitOptimizerPassName(const spv_optimizer_t* optimizer, size_t index);

// The default of one specialization constant: as text, or if that is null, as bits.
typedef struct spv_kit_spec_value_t {
  uint32_t spec_id;
  const char* text;
  uint64_t bits;
} spv_kit_spec_value_t;

// The default of one specialization constant of any length, as its words, the low one first.
typedef struct spv_kit_spec_words_t {
  uint32_t spec_id;
  const uint32_t* words;
  size_t count;
} spv_kit_spec_words_t;

// A set of the caller's, which must live as long as the optimizer. `read` copies at most `room` members, and gives the
// size of the set.
typedef struct spv_kit_set_t {
  void* user;
  void (*insert)(void* user, uint32_t member);
  size_t (*read)(void* user, uint32_t* members, size_t room);
} spv_kit_set_t;

// These add a pass. If its arguments are wrong, every later run fails and says why.
void spvKitOptimizerRequirePass(spv_optimizer_t* optimizer, const char* flag);
void spvKitOptimizerRegisterNullPass(spv_optimizer_t* optimizer);
void spvKitOptimizerRegisterSpecDefaults(spv_optimizer_t* optimizer, const spv_kit_spec_value_t* values, size_t count);
void spvKitOptimizerRegisterSpecWords(spv_optimizer_t* optimizer, const spv_kit_spec_words_t* values, size_t count);
// Adds to the sets the inputs that a stage reads.
void spvKitOptimizerRegisterAnalyzeLiveInput(
    spv_optimizer_t* optimizer, spv_kit_set_t locations, spv_kit_set_t built_ins);
// Removes the stores to outputs that the sets lack at the time of the run.
void spvKitOptimizerRegisterEliminateDeadOutputStores(
    spv_optimizer_t* optimizer, spv_kit_set_t locations, spv_kit_set_t built_ins);

// The linker.

typedef struct spv_kit_linker_options_t* spv_kit_linker_options;

typedef struct spv_kit_link_input_t {
  const uint32_t* words;
  size_t word_count;
  const char* name;  // What messages and tables of variants call it; may be null.
} spv_kit_link_input_t;

spv_kit_linker_options spvKitLinkerOptionsCreate(void);
void spvKitLinkerOptionsDestroy(spv_kit_linker_options options);
// Exports stay exported.
void spvKitLinkerOptionsSetCreateLibrary(spv_kit_linker_options options, bool on);
// Checks that each id of the result has one definition.
void spvKitLinkerOptionsSetVerifyIds(spv_kit_linker_options options, bool on);
// An import that nothing exports stays an import.
void spvKitLinkerOptionsSetAllowPartialLinkage(spv_kit_linker_options options, bool on);
// Versions may differ, and the result has the highest.
void spvKitLinkerOptionsSetUseHighestVersion(spv_kit_linker_options options, bool on);
// Pointer parameters may point to other types than an import says.
void spvKitLinkerOptionsSetAllowPointerMismatch(spv_kit_linker_options options, bool on);
// Leaves out what no entry point reaches.
void spvKitLinkerOptionsSetOnlyNeeded(spv_kit_linker_options options, bool on);
// The text of a table with the header module,target,features.
void spvKitLinkerOptionsSetVariantTargets(spv_kit_linker_options options, const char* csv);
// The text of a table with the header module,category,family,op,architecture.
void spvKitLinkerOptionsSetVariantArchitectures(spv_kit_linker_options options, const char* csv);
// A variant needs the capabilities that it declares.
void spvKitLinkerOptionsSetVariantCapabilities(spv_kit_linker_options options, bool on);

spv_result_t spvKitLink(
    spv_const_context context, const spv_kit_link_input_t* inputs, size_t count, spv_kit_linker_options options,
    spv_binary* linked, spv_diagnostic* diagnostic);

// The reducer and the fuzzer. The context's environment says what is valid. If the input of a search fails its test,
// the result is SPV_FAILED_MATCH.

typedef struct spv_kit_test_t {
  bool (*is_interesting)(void* user, const uint32_t* words, size_t word_count);
  void* user;
} spv_kit_test_t;

void spvKitReducerOptionsSetValidatorOptions(spv_reducer_options options, spv_const_validator_options rules);
void spvKitFuzzerOptionsSetValidatorOptions(spv_fuzzer_options options, spv_const_validator_options rules);

// Removes all that the test can do without.
spv_result_t spvKitReduce(
    spv_const_context context, const uint32_t* words, size_t word_count, spv_const_reducer_options options,
    spv_kit_test_t test, spv_binary* reduced, spv_diagnostic* diagnostic);
// Makes a variant that computes the same. `new_record`, which may be null, gets the steps that made it, as JSON.
spv_result_t spvKitFuzz(
    spv_const_context context, const uint32_t* words, size_t word_count, spv_const_fuzzer_options options,
    spv_binary* variant, spv_text* new_record, spv_diagnostic* diagnostic);
// Makes the variant of a record again.
spv_result_t spvKitReplay(
    spv_const_context context, const uint32_t* words, size_t word_count, spv_const_fuzzer_options options,
    const char* record, spv_binary* variant, spv_text* new_record, spv_diagnostic* diagnostic);
// Drops the steps of a record that the test can do without.
spv_result_t spvKitShrink(
    spv_const_context context, const uint32_t* words, size_t word_count, spv_const_fuzzer_options options,
    const char* record, spv_kit_test_t test, spv_binary* variant, spv_text* new_record, spv_diagnostic* diagnostic);

#ifdef __cplusplus
}
#endif

#endif
