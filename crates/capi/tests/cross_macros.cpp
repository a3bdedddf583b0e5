// SPIRV-Cross's C++ interface in C++11, in namespaces of the client's choice, and without exceptions.

#define SPIRV_CROSS_EXCEPTIONS_TO_ASSERTIONS
#define SPIRV_CROSS_FORCE_STL_TYPES
#define SPIRV_CROSS_NAMESPACE_OVERRIDE engine_cross
#define SPIRV_CROSS_SPV_HEADER_NAMESPACE_OVERRIDE engine_spv

// These fail to compile if a header uses the usual names.
int spirv_cross;
int spv;

#include <csignal>
#include <spirv_cross_util.hpp>
#include <spirv_hlsl.hpp>
#include <spirv_msl.hpp>
#include <spirv_parser.hpp>
#include <spirv_reflect.hpp>

#include "check.h"

int main() {
  using namespace engine_spv;
  const uint32_t one_word = 1 << WordCountShift;
  const uint32_t words[] = {
      MagicNumber, 0x10000, 0, 2, 0,
      2 * one_word + OpCapability, CapabilityShader,
      3 * one_word + OpMemoryModel, AddressingModelLogical, MemoryModelGLSL450,
      2 * one_word + OpTypeBool, 1,
  };
  const engine_cross::CompilerMSL compiler(words, sizeof words / sizeof *words);
  const std::vector<Capability>& capabilities = compiler.get_declared_capabilities();
  CHECK(capabilities.size() == 1 && compiler.get_type(1).basetype == engine_cross::SPIRType::Boolean);

  std::signal(SIGABRT, [](int) { _Exit(0); });
  compiler.get_constant(1);
  CHECK(!"an error ends the program");
}
