// Assembles, optimizes and translates through the C++ interfaces.
#include <spirv-tools/optimizer.hpp>
#include <spirv_glsl.hpp>

#include "shader.h"

int main() {
  std::vector<uint32_t> words;
  if (!spvtools::SpirvTools(SPV_ENV_VULKAN_1_0).Assemble(SHADER, &words)) return 1;
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_0);
  optimizer.RegisterPerformancePasses();
  if (!optimizer.Run(words.data(), words.size(), &words)) return 2;
  spirv_cross::CompilerGLSL compiler(words);
  return compiler.compile().find("void main()") == std::string::npos ? 3 : 0;
}
