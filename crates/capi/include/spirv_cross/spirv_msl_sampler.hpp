// The samplers that MSL declares in its text. Clients get this through spirv_msl.hpp.

#ifndef SPIRV_KIT_SPIRV_MSL_SAMPLER_HPP
#define SPIRV_KIT_SPIRV_MSL_SAMPLER_HPP

#include "spirv_cross_handle.hpp"

namespace SPIRV_CROSS_NAMESPACE {

enum MSLSamplerCoord {
  MSL_SAMPLER_COORD_NORMALIZED = SPVC_MSL_SAMPLER_COORD_NORMALIZED,
  MSL_SAMPLER_COORD_PIXEL = SPVC_MSL_SAMPLER_COORD_PIXEL,
  MSL_SAMPLER_INT_MAX = 0x7fffffff
};

enum MSLSamplerFilter {
  MSL_SAMPLER_FILTER_NEAREST = SPVC_MSL_SAMPLER_FILTER_NEAREST,
  MSL_SAMPLER_FILTER_LINEAR = SPVC_MSL_SAMPLER_FILTER_LINEAR,
  MSL_SAMPLER_FILTER_INT_MAX = 0x7fffffff
};

enum MSLSamplerMipFilter {
  MSL_SAMPLER_MIP_FILTER_NONE = SPVC_MSL_SAMPLER_MIP_FILTER_NONE,
  MSL_SAMPLER_MIP_FILTER_NEAREST = SPVC_MSL_SAMPLER_MIP_FILTER_NEAREST,
  MSL_SAMPLER_MIP_FILTER_LINEAR = SPVC_MSL_SAMPLER_MIP_FILTER_LINEAR,
  MSL_SAMPLER_MIP_FILTER_INT_MAX = 0x7fffffff
};

enum MSLSamplerAddress {
  MSL_SAMPLER_ADDRESS_CLAMP_TO_ZERO = SPVC_MSL_SAMPLER_ADDRESS_CLAMP_TO_ZERO,
  MSL_SAMPLER_ADDRESS_CLAMP_TO_EDGE = SPVC_MSL_SAMPLER_ADDRESS_CLAMP_TO_EDGE,
  MSL_SAMPLER_ADDRESS_CLAMP_TO_BORDER = SPVC_MSL_SAMPLER_ADDRESS_CLAMP_TO_BORDER,
  MSL_SAMPLER_ADDRESS_REPEAT = SPVC_MSL_SAMPLER_ADDRESS_REPEAT,
  MSL_SAMPLER_ADDRESS_MIRRORED_REPEAT = SPVC_MSL_SAMPLER_ADDRESS_MIRRORED_REPEAT,
  MSL_SAMPLER_ADDRESS_INT_MAX = 0x7fffffff
};

enum MSLSamplerCompareFunc {
  MSL_SAMPLER_COMPARE_FUNC_NEVER = SPVC_MSL_SAMPLER_COMPARE_FUNC_NEVER,
  MSL_SAMPLER_COMPARE_FUNC_LESS = SPVC_MSL_SAMPLER_COMPARE_FUNC_LESS,
  MSL_SAMPLER_COMPARE_FUNC_LESS_EQUAL = SPVC_MSL_SAMPLER_COMPARE_FUNC_LESS_EQUAL,
  MSL_SAMPLER_COMPARE_FUNC_GREATER = SPVC_MSL_SAMPLER_COMPARE_FUNC_GREATER,
  MSL_SAMPLER_COMPARE_FUNC_GREATER_EQUAL = SPVC_MSL_SAMPLER_COMPARE_FUNC_GREATER_EQUAL,
  MSL_SAMPLER_COMPARE_FUNC_EQUAL = SPVC_MSL_SAMPLER_COMPARE_FUNC_EQUAL,
  MSL_SAMPLER_COMPARE_FUNC_NOT_EQUAL = SPVC_MSL_SAMPLER_COMPARE_FUNC_NOT_EQUAL,
  MSL_SAMPLER_COMPARE_FUNC_ALWAYS = SPVC_MSL_SAMPLER_COMPARE_FUNC_ALWAYS,
  MSL_SAMPLER_COMPARE_FUNC_INT_MAX = 0x7fffffff
};

enum MSLSamplerBorderColor {
  MSL_SAMPLER_BORDER_COLOR_TRANSPARENT_BLACK = SPVC_MSL_SAMPLER_BORDER_COLOR_TRANSPARENT_BLACK,
  MSL_SAMPLER_BORDER_COLOR_OPAQUE_BLACK = SPVC_MSL_SAMPLER_BORDER_COLOR_OPAQUE_BLACK,
  MSL_SAMPLER_BORDER_COLOR_OPAQUE_WHITE = SPVC_MSL_SAMPLER_BORDER_COLOR_OPAQUE_WHITE,
  MSL_SAMPLER_BORDER_COLOR_INT_MAX = 0x7fffffff
};

enum MSLFormatResolution {
  MSL_FORMAT_RESOLUTION_444 = SPVC_MSL_FORMAT_RESOLUTION_444,
  MSL_FORMAT_RESOLUTION_422 = SPVC_MSL_FORMAT_RESOLUTION_422,
  MSL_FORMAT_RESOLUTION_420 = SPVC_MSL_FORMAT_RESOLUTION_420,
  MSL_FORMAT_RESOLUTION_INT_MAX = 0x7fffffff
};

enum MSLChromaLocation {
  MSL_CHROMA_LOCATION_COSITED_EVEN = SPVC_MSL_CHROMA_LOCATION_COSITED_EVEN,
  MSL_CHROMA_LOCATION_MIDPOINT = SPVC_MSL_CHROMA_LOCATION_MIDPOINT,
  MSL_CHROMA_LOCATION_INT_MAX = 0x7fffffff
};

enum MSLComponentSwizzle {
  MSL_COMPONENT_SWIZZLE_IDENTITY = SPVC_MSL_COMPONENT_SWIZZLE_IDENTITY,
  MSL_COMPONENT_SWIZZLE_ZERO = SPVC_MSL_COMPONENT_SWIZZLE_ZERO,
  MSL_COMPONENT_SWIZZLE_ONE = SPVC_MSL_COMPONENT_SWIZZLE_ONE,
  MSL_COMPONENT_SWIZZLE_R = SPVC_MSL_COMPONENT_SWIZZLE_R,
  MSL_COMPONENT_SWIZZLE_G = SPVC_MSL_COMPONENT_SWIZZLE_G,
  MSL_COMPONENT_SWIZZLE_B = SPVC_MSL_COMPONENT_SWIZZLE_B,
  MSL_COMPONENT_SWIZZLE_A = SPVC_MSL_COMPONENT_SWIZZLE_A,
  MSL_COMPONENT_SWIZZLE_INT_MAX = 0x7fffffff
};

enum MSLSamplerYCbCrModelConversion {
  MSL_SAMPLER_YCBCR_MODEL_CONVERSION_RGB_IDENTITY = SPVC_MSL_SAMPLER_YCBCR_MODEL_CONVERSION_RGB_IDENTITY,
  MSL_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_IDENTITY = SPVC_MSL_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_IDENTITY,
  MSL_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_BT_709 = SPVC_MSL_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_BT_709,
  MSL_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_BT_601 = SPVC_MSL_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_BT_601,
  MSL_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_BT_2020 = SPVC_MSL_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_BT_2020,
  MSL_SAMPLER_YCBCR_MODEL_CONVERSION_INT_MAX = 0x7fffffff
};

enum MSLSamplerYCbCrRange {
  MSL_SAMPLER_YCBCR_RANGE_ITU_FULL = SPVC_MSL_SAMPLER_YCBCR_RANGE_ITU_FULL,
  MSL_SAMPLER_YCBCR_RANGE_ITU_NARROW = SPVC_MSL_SAMPLER_YCBCR_RANGE_ITU_NARROW,
  MSL_SAMPLER_YCBCR_RANGE_INT_MAX = 0x7fffffff
};

struct MSLConstexprSampler {
  MSLSamplerCoord coord = MSL_SAMPLER_COORD_NORMALIZED;
  MSLSamplerFilter min_filter = MSL_SAMPLER_FILTER_NEAREST;
  MSLSamplerFilter mag_filter = MSL_SAMPLER_FILTER_NEAREST;
  MSLSamplerMipFilter mip_filter = MSL_SAMPLER_MIP_FILTER_NONE;
  MSLSamplerAddress s_address = MSL_SAMPLER_ADDRESS_CLAMP_TO_EDGE;
  MSLSamplerAddress t_address = MSL_SAMPLER_ADDRESS_CLAMP_TO_EDGE;
  MSLSamplerAddress r_address = MSL_SAMPLER_ADDRESS_CLAMP_TO_EDGE;
  MSLSamplerCompareFunc compare_func = MSL_SAMPLER_COMPARE_FUNC_NEVER;
  MSLSamplerBorderColor border_color = MSL_SAMPLER_BORDER_COLOR_TRANSPARENT_BLACK;
  float lod_clamp_min = 0.0f;
  float lod_clamp_max = 1000.0f;
  int max_anisotropy = 1;

  // The Y'CbCr conversion.
  uint32_t planes = 0;
  MSLFormatResolution resolution = MSL_FORMAT_RESOLUTION_444;
  MSLSamplerFilter chroma_filter = MSL_SAMPLER_FILTER_NEAREST;
  MSLChromaLocation x_chroma_offset = MSL_CHROMA_LOCATION_COSITED_EVEN;
  MSLChromaLocation y_chroma_offset = MSL_CHROMA_LOCATION_COSITED_EVEN;
  MSLComponentSwizzle swizzle[4] = {};
  MSLSamplerYCbCrModelConversion ycbcr_model = MSL_SAMPLER_YCBCR_MODEL_CONVERSION_RGB_IDENTITY;
  MSLSamplerYCbCrRange ycbcr_range = MSL_SAMPLER_YCBCR_RANGE_ITU_FULL;
  uint32_t bpc = 8;

  // Which of the fields above count.
  bool compare_enable = false;
  bool lod_clamp_enable = false;
  bool anisotropy_enable = false;
  bool ycbcr_conversion_enable = false;

  bool swizzle_is_identity() const { return count(MSL_COMPONENT_SWIZZLE_IDENTITY) == 4; }
  bool swizzle_has_one_or_zero() const {
    return count(MSL_COMPONENT_SWIZZLE_ZERO) + count(MSL_COMPONENT_SWIZZLE_ONE) != 0;
  }

 private:
  ptrdiff_t count(MSLComponentSwizzle wanted) const { return std::count(swizzle, swizzle + 4, wanted); }
};

namespace detail {

template <typename Field, typename Value>
void assign(Field& field, Value value) {
  field = to_c<Field>(value);
}

inline spvc_msl_constexpr_sampler c_sampler(const MSLConstexprSampler& sampler) {
  spvc_msl_constexpr_sampler state;
  assign(state.coord, sampler.coord);
  assign(state.min_filter, sampler.min_filter);
  assign(state.mag_filter, sampler.mag_filter);
  assign(state.mip_filter, sampler.mip_filter);
  assign(state.s_address, sampler.s_address);
  assign(state.t_address, sampler.t_address);
  assign(state.r_address, sampler.r_address);
  assign(state.compare_func, sampler.compare_func);
  assign(state.border_color, sampler.border_color);
  assign(state.lod_clamp_min, sampler.lod_clamp_min);
  assign(state.lod_clamp_max, sampler.lod_clamp_max);
  assign(state.max_anisotropy, sampler.max_anisotropy);
  assign(state.compare_enable, sampler.compare_enable);
  assign(state.lod_clamp_enable, sampler.lod_clamp_enable);
  assign(state.anisotropy_enable, sampler.anisotropy_enable);
  return state;
}

inline spvc_msl_sampler_ycbcr_conversion c_conversion(const MSLConstexprSampler& sampler) {
  spvc_msl_sampler_ycbcr_conversion conversion;
  assign(conversion.planes, sampler.planes);
  assign(conversion.resolution, sampler.resolution);
  assign(conversion.chroma_filter, sampler.chroma_filter);
  assign(conversion.x_chroma_offset, sampler.x_chroma_offset);
  assign(conversion.y_chroma_offset, sampler.y_chroma_offset);
  assign(conversion.ycbcr_model, sampler.ycbcr_model);
  assign(conversion.ycbcr_range, sampler.ycbcr_range);
  assign(conversion.bpc, sampler.bpc);
  for (size_t index = 0; index < 4; index++) assign(conversion.swizzle[index], sampler.swizzle[index]);
  return conversion;
}

}  // namespace detail
}  // namespace SPIRV_CROSS_NAMESPACE

#endif
