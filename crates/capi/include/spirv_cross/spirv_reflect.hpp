// Reflection as JSON.

#ifndef SPIRV_CROSS_REFLECT_HPP
#define SPIRV_CROSS_REFLECT_HPP

#include "spirv_glsl.hpp"

namespace SPIRV_CROSS_NAMESPACE {

class CompilerReflection : public CompilerGLSL {
 public:
  explicit CompilerReflection(std::vector<uint32_t> words) : CompilerGLSL(std::move(words), SPVC_BACKEND_JSON) {}
  CompilerReflection(const uint32_t* words, size_t count)
      : CompilerReflection(std::vector<uint32_t>(words, words + count)) {}
  explicit CompilerReflection(const ParsedIR& parsed) : CompilerGLSL(parsed, SPVC_BACKEND_JSON) {}

  void set_format(const std::string& format) {
    if (format != "json") SPIRV_CROSS_THROW("the only format of reflection is json, and not " + format);
  }

  std::string compile() override { return finish_translation(); }
};

}  // namespace SPIRV_CROSS_NAMESPACE

#endif
