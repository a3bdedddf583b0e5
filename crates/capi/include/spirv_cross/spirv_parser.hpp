// Reads a module once, for several compilers.

#ifndef SPIRV_CROSS_PARSER_HPP
#define SPIRV_CROSS_PARSER_HPP

#include "spirv_cross_parsed_ir.hpp"

namespace SPIRV_CROSS_NAMESPACE {

class Parser {
 public:
  Parser(std::vector<uint32_t> words) { parsed_.spirv = std::move(words); }
  Parser(const uint32_t* words, size_t count) { parsed_.spirv.assign(words, words + count); }

  void parse() {
    parsed_ = ParsedIR(parsed_.spirv, SPVC_BACKEND_NONE);
    parsed_.load_entry_points_and_sources();
  }

  ParsedIR& get_parsed_ir() { return parsed_; }

 private:
  ParsedIR parsed_;
};

}  // namespace SPIRV_CROSS_NAMESPACE

#endif
