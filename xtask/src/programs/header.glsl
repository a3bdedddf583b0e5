#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_maximal_reconvergence : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require

layout(local_size_x = 4) in;
layout(constant_id = 0) const int SPECIAL = 3;
#define ME gl_LocalInvocationIndex

layout(binding = 0) readonly buffer Inputs { int inputs[64]; };
// Each invocation writes only its own row of an array. The totals are written by atomics alone.
layout(binding = 1) buffer Outputs { uint results[4]; ivec4 cells[4][4]; uint totals[2]; uint own[4]; };
// The halves start out as small integers, and so as subnormals: they are stored and copied, and never computed with.
layout(binding = 2) buffer Small { uint8_t bytes[4][4]; int16_t shorts[4][4]; float16_t halves[4][4]; };
layout(binding = 3, r32ui) coherent uniform uimageBuffer texels;
layout(binding = 4) uniform usamplerBuffer palette;

// The host passes the address of this buffer, which is never used through its binding.
layout(binding = 5) buffer Addressed { int unused; };
layout(buffer_reference) buffer Row { int values[4]; };
layout(push_constant) uniform Push { int table[4]; layout(offset = 120) Row address; };
#define LINKED address
#define ROW(n) Row(uint64_t(address) + 16ul * uint64_t((n) & 3))

uint hash = 1u;

// Both work at medium precision on values that it holds exactly, and give a result of full precision.
highp int relaxed_int(mediump int small) { mediump int scaled = small * 3 + 1; return scaled; }
highp float relaxed_float(mediump float a, mediump float b) { mediump float sum = a + b; return sum; }
float precise_float(float a, float b) { precise float result = a * b + a; return result; }
