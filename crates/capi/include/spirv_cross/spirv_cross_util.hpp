// Two edits that many hosts make.

#ifndef SPIRV_CROSS_UTIL_HPP
#define SPIRV_CROSS_UTIL_HPP

#include "spirv_cross.hpp"

namespace spirv_cross_util {

// Names the input or output at a location, so that two stages agree where OpenGL matches by name. A structure's type
// and members must agree too, and are named after the location and their indices.
inline void rename_interface_variable(
    SPIRV_CROSS_NAMESPACE::Compiler& compiler,
    const SPIRV_CROSS_NAMESPACE::SmallVector<SPIRV_CROSS_NAMESPACE::Resource>& resources, uint32_t location,
    const std::string& name) {
  using namespace SPIRV_CROSS_NAMESPACE;
  for (const Resource& resource : resources) {
    const bool is_there = compiler.has_decoration(resource.id, DecorationLocation) &&
                          compiler.get_decoration(resource.id, DecorationLocation) == location;
    if (!is_there) continue;
    compiler.set_name(resource.id, name);
    const SPIRType& type = compiler.get_type(resource.base_type_id);
    if (type.basetype != SPIRType::Struct) continue;
    compiler.set_name(type.self, join("SPIRV_Cross_Interface_Location", location));
    for (uint32_t member = 0; member < type.member_types.size(); member++) {
      compiler.set_member_name(type.self, member, join("InterfaceMember", member));
    }
  }
}

// Gives each variable from build_combined_image_samplers the set and the binding of its image.
inline void inherit_combined_sampler_bindings(SPIRV_CROSS_NAMESPACE::Compiler& compiler) {
  using namespace SPIRV_CROSS_NAMESPACE;
  for (const CombinedImageSampler& pair : compiler.get_combined_image_samplers()) {
    for (Decoration decoration : {DecorationDescriptorSet, DecorationBinding}) {
      if (!compiler.has_decoration(pair.image_id, decoration)) continue;
      compiler.set_decoration(pair.combined_id, decoration, compiler.get_decoration(pair.image_id, decoration));
    }
  }
}

}  // namespace spirv_cross_util

#endif
