// Copies types, constants and entry points out of a C compiler, and a client's changes to them back. Nothing here is
// for clients.

#ifndef SPIRV_KIT_SPIRV_CROSS_VALUES_HPP
#define SPIRV_KIT_SPIRV_CROSS_VALUES_HPP

#include <array>

#include "spirv_cross_handle.hpp"

namespace SPIRV_CROSS_NAMESPACE {
namespace detail {

inline SPIRType::ImageType load_image(spvc_type type, uint32_t sampled) {
  SPIRType::ImageType image;
  image.type = spvc_type_get_image_sampled_type(type);
  image.dim = static_cast<Dim>(spvc_type_get_image_dimension(type));
  image.depth = spvc_type_get_image_is_depth(type) != 0;
  image.arrayed = spvc_type_get_image_arrayed(type) != 0;
  image.ms = spvc_type_get_image_multisampled(type) != 0;
  image.sampled = sampled;
  image.format = static_cast<ImageFormat>(spvc_type_get_image_storage_format(type));
  image.access = static_cast<AccessQualifier>(spvc_type_get_image_access_qualifier(type));
  return image;
}

inline SPIRType load_type(Handle& handle, TypeID id) {
  const auto info = handle.fetch<spvc_kit_type_info>(spvc_kit_compiler_describe_type, id);
  const spvc_type source = handle.get(spvc_compiler_get_type_handle, id);
  // SPIRV-Cross tells an image with a sampler from one without by `basetype` alone.
  SPIRType type(info.op == SpvOpTypeSampledImage ? OpTypeImage : static_cast<Op>(info.op));
  type.self = spvc_type_get_base_type_id(source);
  type.basetype = static_cast<SPIRType::BaseType>(spvc_type_get_basetype(source));
  type.width = spvc_type_get_bit_width(source);
  type.vecsize = spvc_type_get_vector_size(source);
  type.columns = spvc_type_get_columns(source);
  for (unsigned dimension = 0; dimension < spvc_type_get_num_array_dimensions(source); dimension++) {
    type.array.push_back(spvc_type_get_array_dimension(source, dimension));
    type.array_size_literal.push_back(spvc_type_array_dimension_is_literal(source, dimension) != 0);
  }
  for (unsigned member = 0; member < spvc_type_get_num_member_types(source); member++) {
    type.member_types.push_back(spvc_type_get_member_type(source, member));
  }
  type.pointer_depth = info.pointer_depth;
  type.pointer = info.pointer_depth != 0;
  type.forward_pointer = info.is_forward_pointer != 0;
  type.storage = static_cast<StorageClass>(spvc_type_get_storage_class(source));
  type.parent_type = info.parent;
  type.image = load_image(source, info.image_sampled);
  static_assert(sizeof type.ext == sizeof info.operands, "the union is these operands");
  memcpy(&type.ext, info.operands, sizeof type.ext);
  return type;
}

inline SPIRConstant load_constant(Handle& handle, ConstantID id) {
  const auto info = handle.fetch<spvc_kit_constant_info>(spvc_kit_compiler_describe_constant, id);
  const spvc_constant source = handle.get(spvc_compiler_get_constant_handle, id);
  SPIRConstant constant(spvc_constant_get_type(source));
  constant.self = id;
  constant.specialization = info.is_specialization != 0;
  constant.replicated = info.is_replicated != 0;
  constant.is_used_as_array_length = info.is_array_length != 0;
  constant.m.columns = info.columns;
  for (unsigned column = 0; column < info.columns; column++) {
    SPIRConstant::ConstantVector& components = constant.m.c[column];
    constant.m.id[column] = info.column_ids[column];
    components.vecsize = info.rows;
    for (unsigned row = 0; row < info.rows; row++) {
      components.id[row] = info.component_ids[column][row];
      components.r[row].u64 = spvc_constant_get_scalar_u64(source, column, row);
    }
  }
  List<spvc_constant_id> parts = {};
  spvc_constant_get_subconstants(source, &parts.first, &parts.count);
  constant.subconstants.assign(parts.begin(), parts.end());
  return constant;
}

inline void store_changes(Handle& handle, const SPIRConstant& before, const SPIRConstant& after) {
  for (unsigned column = 0; column < before.columns(); column++) {
    for (unsigned row = 0; row < before.vector_size(); row++) {
      const uint64_t bits = after.scalar_u64(column, row);
      if (bits == before.scalar_u64(column, row)) continue;
      spvc_constant_set_scalar_u64(handle.get(spvc_compiler_get_constant_handle, before.self), column, row, bits);
    }
  }
  if (before.specialization && !after.specialization) {
    handle.call(spvc_compiler_unset_decoration, before.self, SpvDecorationSpecId);
  }
}

// The fields of an entry point that hold the operands of a mode. `Entry` is SPIREntryPoint, const or not.
template <typename Entry>
auto operand_fields(Entry& entry, uint32_t mode) -> std::vector<decltype(&entry.invocations)> {
  auto& size = entry.workgroup_size;
  if (mode == ExecutionModeLocalSize) return {&size.x, &size.y, &size.z};
  if (mode == ExecutionModeLocalSizeId) return {&size.id_x, &size.id_y, &size.id_z};
  if (mode == ExecutionModeInvocations) return {&entry.invocations};
  if (mode == ExecutionModeOutputVertices) return {&entry.output_vertices};
  if (mode == ExecutionModeOutputPrimitivesEXT) return {&entry.output_primitives};
  return {};
}

inline std::array<uint32_t, 3> operands_of(const SPIREntryPoint& entry, uint32_t mode) {
  std::array<uint32_t, 3> operands = {};
  size_t count = 0;
  for (const uint32_t* field : operand_fields(entry, mode)) operands[count++] = *field;
  return operands;
}

inline void add_mode(SPIREntryPoint& entry, const spvc_kit_execution_mode& declared) {
  const uint32_t mode = declared.mode;
  entry.flags.set(mode);
  const unsigned* operand = declared.operands;
  for (uint32_t* field : operand_fields(entry, mode)) *field = *operand++;
  if (mode == ExecutionModeFPFastMathDefault) entry.fp_fast_math_defaults[declared.operands[0]] = declared.operands[1];
  if (mode == ExecutionModeSignedZeroInfNanPreserve) {
    const unsigned width = declared.operands[0];
    if (width == 8) entry.signed_zero_inf_nan_preserve_8 = true;
    if (width == 16) entry.signed_zero_inf_nan_preserve_16 = true;
    if (width == 32) entry.signed_zero_inf_nan_preserve_32 = true;
    if (width == 64) entry.signed_zero_inf_nan_preserve_64 = true;
  }
}

inline void override_size(SPIREntryPoint::WorkgroupSize& size, const SPIRConstant& built_in) {
  size.constant = built_in.self;
  size.x = built_in.scalar(0, 0);
  size.y = built_in.scalar(0, 1);
  size.z = built_in.scalar(0, 2);
}

// A module's entry points, in its order.
struct EntryPoints {
  std::vector<SPIREntryPoint> all;
  // The index of the one that is translated.
  size_t current = 0;
};

inline EntryPoints load_entry_points(Handle& handle) {
  EntryPoints entries;
  for (const auto& info : handle.list<spvc_kit_entry_point_info>(spvc_kit_compiler_describe_entry_points)) {
    SPIREntryPoint entry(info.function, static_cast<ExecutionModel>(info.model), info.name);
    entry.interface_variables.assign(info.variables, info.variables + info.variable_count);
    for (size_t mode = 0; mode < info.mode_count; mode++) add_mode(entry, info.modes[mode]);
    if (info.workgroup_size) override_size(entry.workgroup_size, load_constant(handle, info.workgroup_size));
    if (info.is_current) {
      entry.name = handle.text(spvc_compiler_get_cleansed_entry_point_name, info.name, info.model);
      entries.current = entries.all.size();
    }
    entries.all.push_back(std::move(entry));
  }
  return entries;
}

// Stores the modes that differ, and says whether any does. The entry point is then the current one.
inline bool store_modes(Handle& handle, const SPIREntryPoint& before, const SPIREntryPoint& after) {
  bool is_changed = false;
  Bitset modes = before.flags;
  modes.merge_or(after.flags);
  modes.for_each_bit([&](uint32_t mode) {
    const std::array<uint32_t, 3> operands = operands_of(after, mode);
    if (before.flags.get(mode) == after.flags.get(mode) && operands_of(before, mode) == operands) return;
    is_changed = true;
    handle.call(spvc_compiler_set_entry_point, before.orig_name, before.model);
    if (after.flags.get(mode)) {
      handle.call(spvc_compiler_set_execution_mode_with_arguments, mode, operands[0], operands[1], operands[2]);
    } else {
      handle.call(spvc_compiler_unset_execution_mode, mode);
    }
  });
  return is_changed;
}

// Says whether anything was changed.
inline bool store_changes(Handle& handle, const EntryPoints& before, const std::vector<SPIREntryPoint>& after) {
  bool is_changed = false;
  for (size_t index = 0; index < after.size(); index++) {
    if (store_modes(handle, before.all[index], after[index])) is_changed = true;
  }
  if (is_changed) {
    const SPIREntryPoint& current = before.all[before.current];
    handle.call(spvc_compiler_set_entry_point, current.orig_name, current.model);
  }
  for (size_t index = 0; index < after.size(); index++) {
    const SPIREntryPoint& old = before.all[index];
    if (after[index].name == old.name) continue;
    handle.call(spvc_compiler_rename_entry_point, old.orig_name, after[index].name, old.model);
    is_changed = true;
  }
  return is_changed;
}

// The values that a compiler gives out by reference. They keep their addresses, and a client may write to the constants
// and the entry points.
class LentValues {
 public:
  const SPIRType& type(Handle& handle, TypeID id) {
    auto found = types_.find(id);
    if (found == types_.end()) found = types_.emplace(id, load_type(handle, id)).first;
    return found->second;
  }

  SPIRConstant& constant(Handle& handle, ConstantID id) {
    auto found = constants_.find(id);
    if (found == constants_.end()) found = constants_.emplace(id, load_constant(handle, id)).first;
    return found->second;
  }

  SPIRConstant& writable_constant(Handle& handle, ConstantID id) {
    SPIRConstant& lent = constant(handle, id);
    stored_constants_.emplace(id, lent);
    return lent;
  }

  std::vector<SPIREntryPoint>& entry_points(Handle& handle) {
    if (entry_points_.empty()) {
      stored_entry_points_ = load_entry_points(handle);
      entry_points_ = stored_entry_points_.all;
    }
    return entry_points_;
  }

  SPIREntryPoint& current_entry_point(Handle& handle) {
    if (entry_points(handle).empty()) SPIRV_CROSS_THROW("the module has no entry point");
    return entry_points_[stored_entry_points_.current];
  }

  // `entry` is one of `entry_points`.
  void make_current(Handle& handle, const SPIREntryPoint& entry) {
    store(handle);
    handle.call(spvc_compiler_set_entry_point, entry.orig_name, entry.model);
    stored_entry_points_.current = static_cast<size_t>(&entry - entry_points_.data());
  }

  // Tells the C compiler what the client has written. Call it before a function that reads constants or entry points.
  void store(Handle& handle) {
    for (auto& stored : stored_constants_) {
      const SPIRConstant& lent = constants_.at(stored.first);
      store_changes(handle, stored.second, lent);
      stored.second = lent;
    }
    if (store_changes(handle, stored_entry_points_, entry_points_)) reload_entry_points(handle);
  }

  // Call it after a function that changes an entry point.
  void reload_entry_points(Handle& handle) {
    if (entry_points_.empty()) return;
    stored_entry_points_ = load_entry_points(handle);
    std::copy(stored_entry_points_.all.begin(), stored_entry_points_.all.end(), entry_points_.begin());
  }

 private:
  std::unordered_map<uint32_t, SPIRType> types_;
  std::unordered_map<uint32_t, SPIRConstant> constants_;
  std::vector<SPIREntryPoint> entry_points_;
  // What the C compiler has of those that a client may write to.
  std::unordered_map<uint32_t, SPIRConstant> stored_constants_;
  EntryPoints stored_entry_points_;
};

}  // namespace detail
}  // namespace SPIRV_CROSS_NAMESPACE

#endif
