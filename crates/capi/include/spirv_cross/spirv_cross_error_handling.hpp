// The namespace of the C++ interface, and how it reports an error.

#ifndef SPIRV_CROSS_ERROR_HANDLING
#define SPIRV_CROSS_ERROR_HANDLING

#include <stdio.h>
#include <stdlib.h>

#include <stdexcept>
#include <string>

#ifdef SPIRV_CROSS_NAMESPACE_OVERRIDE
#define SPIRV_CROSS_NAMESPACE SPIRV_CROSS_NAMESPACE_OVERRIDE
#else
#define SPIRV_CROSS_NAMESPACE spirv_cross
#endif

#define SPIRV_CROSS_NOEXCEPT noexcept

#if __cplusplus >= 201402L
#define SPIRV_CROSS_DEPRECATED(reason) [[deprecated(reason)]]
#else
#define SPIRV_CROSS_DEPRECATED(reason)
#endif

namespace SPIRV_CROSS_NAMESPACE {

class CompilerError : public std::runtime_error {
 public:
  explicit CompilerError(const std::string& message) : std::runtime_error(message) {}
  explicit CompilerError(const char* message) : std::runtime_error(message) {}
};

[[noreturn]] inline void report_and_abort(const std::string& message) {
  fprintf(stderr, "error: %s\n", message.c_str());
  abort();
}

}  // namespace SPIRV_CROSS_NAMESPACE

// Where exceptions are unwanted or turned off, an error ends the program.
#if defined(SPIRV_CROSS_EXCEPTIONS_TO_ASSERTIONS) || \
    !(defined(__cpp_exceptions) || defined(__EXCEPTIONS) || defined(_CPPUNWIND))
#define SPIRV_CROSS_THROW(message) ::SPIRV_CROSS_NAMESPACE::report_and_abort(message)
#else
#define SPIRV_CROSS_THROW(message) throw ::SPIRV_CROSS_NAMESPACE::CompilerError(message)
#endif

#endif
