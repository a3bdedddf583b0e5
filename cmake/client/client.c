// Assembles and translates through the C interfaces.
#include <spirv-tools/libspirv.h>
#include <spirv_cross_c.h>
#include <string.h>

#include "shader.h"

int main(void) {
  spv_context tools = spvContextCreate(SPV_ENV_VULKAN_1_0);
  spv_binary binary = NULL;
  if (spvTextToBinary(tools, SHADER, strlen(SHADER), &binary, NULL) != SPV_SUCCESS) return 1;

  spvc_context cross = NULL;
  spvc_parsed_ir module = NULL;
  spvc_compiler compiler = NULL;
  const char* text = NULL;
  if (spvc_context_create(&cross) != SPVC_SUCCESS) return 2;
  if (spvc_context_parse_spirv(cross, binary->code, binary->wordCount, &module) != SPVC_SUCCESS) return 3;
  if (spvc_context_create_compiler(cross, SPVC_BACKEND_GLSL, module, SPVC_CAPTURE_MODE_COPY, &compiler) != SPVC_SUCCESS) return 4;
  if (spvc_compiler_compile(compiler, &text) != SPVC_SUCCESS || !strstr(text, "void main()")) return 5;

  spvc_context_destroy(cross);
  spvBinaryDestroy(binary);
  spvContextDestroy(tools);
  return 0;
}
