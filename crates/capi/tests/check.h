// What the test programs share. Each prints only what must be the same with any library.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition); \
      exit(1);                                                                \
    }                                                                         \
  } while (0)

#define START "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n"

// Writes 2 + 3 to an output, and has a binding and a specialization constant that nothing uses.
#define SHADER                                                                                                     \
  "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Vertex %main \"main\" %out %in\n"              \
  "OpName %main \"main\"\nOpName %Data \"Data\"\nOpDecorate %out Location 0\nOpDecorate %in Location 0\n"          \
  "OpDecorate %Data Block\nOpMemberDecorate %Data 0 Offset 0\nOpDecorate %data DescriptorSet 0\n"                  \
  "OpDecorate %data Binding 0\nOpDecorate %count SpecId 7\n%void = OpTypeVoid\n%action = OpTypeFunction %void\n"   \
  "%int = OpTypeInt 32 1\n%two = OpConstant %int 2\n%three = OpConstant %int 3\n%count = OpSpecConstant %int 1\n"  \
  "%Data = OpTypeStruct %int\n%uniform = OpTypePointer Uniform %Data\n%data = OpVariable %uniform Uniform\n"       \
  "%output = OpTypePointer Output %int\n%out = OpVariable %output Output\n%input = OpTypePointer Input %int\n"     \
  "%in = OpVariable %input Input\n%main = OpFunction %void None %action\n%entry = OpLabel\n"                       \
  "%sum = OpIAdd %int %two %three\nOpStore %out %sum\nOpReturn\nOpFunctionEnd\n"

#define LINKED(kind, initializer)                                                                   \
  START "OpDecorate %v LinkageAttributes \"v\" " kind "\n%int = OpTypeInt 32 0\n"                   \
        "%one = OpConstant %int 1\n%pointer = OpTypePointer Private %int\n"                         \
        "%v = OpVariable %pointer Private " initializer "\n"

// For each switch of the validator, a module that is valid only with it.
#define BLOCK(class_, types, decorations)                                                                           \
  "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Vertex %main \"main\"\n"                        \
  "OpDecorate %B Block\nOpDecorate %b DescriptorSet 0\nOpDecorate %b Binding 0\nOpMemberDecorate %B 0 Offset 0\n"   \
  decorations "\n%void = OpTypeVoid\n%action = OpTypeFunction %void\n%float = OpTypeFloat 32\n"                     \
  "%int = OpTypeInt 32 0\n%two = OpConstant %int 2\n%vec3 = OpTypeVector %float 3\n" types "\n"                     \
  "%pointer = OpTypePointer " class_ " %B\n%b = OpVariable %pointer " class_ "\n"                                   \
  "%main = OpFunction %void None %action\n%entry = OpLabel\nOpReturn\nOpFunctionEnd\n"
#define TIGHT_VECTOR BLOCK("Uniform", "%B = OpTypeStruct %float %vec3", "OpMemberDecorate %B 1 Offset 4")
#define TIGHT_ARRAY \
  BLOCK("Uniform", "%row = OpTypeArray %float %two\n%B = OpTypeStruct %row", "OpDecorate %row ArrayStride 4")
#define POINTER_IN_VARIABLE                                                                        \
  START "%int = OpTypeInt 32 0\n%p = OpTypePointer Private %int\n%pp = OpTypePointer Private %p\n" \
        "%v = OpVariable %pp Private\n"
#define MAIN(declarations, body)                                                                         \
  "%void = OpTypeVoid\n%action = OpTypeFunction %void\n%int = OpTypeInt 32 0\n%one = OpConstant %int 1\n" \
  declarations "\n%main = OpFunction %void None %action\n%entry = OpLabel\n" body "\nOpReturn\nOpFunctionEnd\n"
#define COMPUTE(capabilities, mode) \
  "OpCapability Shader\n" capabilities "\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n" mode "\n"
#define ONE_INVOCATION "OpExecutionMode %main LocalSize 1 1 1"
#define UNLIKE_STORE                                                                                               \
  START MAIN("%A = OpTypeStruct %int\n%B = OpTypeStruct %int\n%b = OpConstantNull %B\n%p = OpTypePointer Function %A", \
             "%v = OpVariable %p Function\nOpStore %v %b")
#define SIZE_BY_ID COMPUTE("", "OpExecutionModeId %main LocalSizeId %one %one %one") MAIN("", "")
#define WIDE_BIT_COUNT                         \
  COMPUTE("OpCapability Int64", ONE_INVOCATION) \
  MAIN("%long = OpTypeInt 64 0\n%big = OpConstant %long 1", "%count = OpBitCount %int %big")
#define FETCH_WITH_OFFSET                                                                             \
  COMPUTE("OpCapability ImageGatherExtended\nOpCapability Sampled1D", ONE_INVOCATION)                 \
  "OpDecorate %texture DescriptorSet 0\nOpDecorate %texture Binding 0\n"                              \
  MAIN("%ivec4 = OpTypeVector %int 4\n%image = OpTypeImage %int 1D 0 0 0 1 Unknown\n"                 \
       "%p = OpTypePointer UniformConstant %image\n%texture = OpVariable %p UniformConstant",         \
       "%picture = OpLoad %image %texture\n%texel = OpImageFetch %ivec4 %picture %one Offset %one")
#define TIGHT_WORKGROUP                                                                                        \
  "OpCapability Shader\nOpCapability WorkgroupMemoryExplicitLayoutKHR\n"                                       \
  "OpExtension \"SPV_KHR_workgroup_memory_explicit_layout\"\nOpMemoryModel Logical GLSL450\n"                  \
  "OpEntryPoint GLCompute %main \"main\" %v\n" ONE_INVOCATION "\nOpDecorate %B Block\n"                        \
  "OpMemberDecorate %B 0 Offset 0\nOpMemberDecorate %B 1 Offset 4\n"                                           \
  MAIN("%ivec4 = OpTypeVector %int 4\n%B = OpTypeStruct %int %ivec4\n%p = OpTypePointer Workgroup %B\n"        \
       "%v = OpVariable %p Workgroup", "")

// Reads descriptors of one type from a heap, 16 bytes apart.
#define HEAP(capabilities, built_in, type)                                                                        \
  "OpCapability Shader\nOpCapability UntypedPointersKHR\nOpCapability DescriptorHeapEXT\n" capabilities           \
  "\nOpExtension \"SPV_KHR_untyped_pointers\"\nOpExtension \"SPV_EXT_descriptor_heap\"\n"                         \
  "OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\" %heap\n" ONE_INVOCATION "\n"              \
  "OpDecorate %heap BuiltIn " built_in "\nOpDecorateId %table ArrayStrideIdEXT %stride\n"                         \
  MAIN("%stride = OpConstant %int 16\n%descriptor = " type "\n%table = OpTypeRuntimeArray %descriptor\n"          \
       "%pointer = OpTypeUntypedPointerKHR UniformConstant\n%heap = OpUntypedVariableKHR %pointer UniformConstant", \
       "%second = OpUntypedAccessChainKHR %pointer %table %heap %one")
#define BUFFER_HEAP HEAP("", "ResourceHeapEXT", "OpTypeBufferEXT StorageBuffer")
#define IMAGE_HEAP HEAP("", "ResourceHeapEXT", "OpTypeImage %int 2D 0 0 0 1 Unknown")
#define SAMPLER_HEAP HEAP("", "SamplerHeapEXT", "OpTypeSampler")
#define TENSOR_HEAP \
  HEAP("OpCapability TensorsARM\nOpExtension \"SPV_ARM_tensors\"", "ResourceHeapEXT", "OpTypeTensorARM %int %one")
