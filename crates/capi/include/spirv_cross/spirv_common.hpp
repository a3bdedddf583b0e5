// The values that the compilers give out: ids, sets of bits, types, constants and entry points.

#ifndef SPIRV_CROSS_COMMON_HPP
#define SPIRV_CROSS_COMMON_HPP

#ifndef SPV_ENABLE_UTILITY_CODE
#define SPV_ENABLE_UTILITY_CODE
#endif

#ifdef SPIRV_CROSS_SPV_HEADER_NAMESPACE_OVERRIDE
#define SPIRV_CROSS_SPV_HEADER_NAMESPACE SPIRV_CROSS_SPV_HEADER_NAMESPACE_OVERRIDE
#define spv SPIRV_CROSS_SPV_HEADER_NAMESPACE_OVERRIDE
#include "spirv.hpp"
#undef spv
#else
#define SPIRV_CROSS_SPV_HEADER_NAMESPACE spv
#include "spirv.hpp"
#endif

#include <cmath>
#include <locale>
#include <set>
#include <sstream>

#include "spirv_cross_containers.hpp"

namespace SPIRV_CROSS_NAMESPACE {

using namespace SPIRV_CROSS_SPV_HEADER_NAMESPACE;

// A set of decorations, execution modes or other small numbers.
class Bitset {
 public:
  Bitset() = default;
  explicit Bitset(uint64_t first_64) {
    for (uint32_t bit = 0; bit < 64; bit++) {
      if (first_64 >> bit & 1) set(bit);
    }
  }

  bool get(uint32_t bit) const { return bits_.count(bit) != 0; }
  void set(uint32_t bit) { bits_.insert(bit); }
  void clear(uint32_t bit) { bits_.erase(bit); }
  void reset() { bits_.clear(); }
  bool empty() const { return bits_.empty(); }

  // The bits below 64.
  uint64_t get_lower() const {
    uint64_t first_64 = 0;
    for (uint32_t bit : bits_) {
      if (bit < 64) first_64 |= uint64_t(1) << bit;
    }
    return first_64;
  }

  void merge_or(const Bitset& other) { bits_.insert(other.bits_.begin(), other.bits_.end()); }
  void merge_and(const Bitset& other) {
    for_each_bit([&](uint32_t bit) {
      if (!other.get(bit)) clear(bit);
    });
  }

  bool operator==(const Bitset& other) const { return bits_ == other.bits_; }
  bool operator!=(const Bitset& other) const { return bits_ != other.bits_; }

  // In rising order. `visit` may change the set.
  template <typename Visitor>
  void for_each_bit(const Visitor& visit) const {
    for (uint32_t bit : std::vector<uint32_t>(bits_.begin(), bits_.end())) visit(bit);
  }

 private:
  std::set<uint32_t> bits_;
};

// Writes its arguments one after another, whatever the locale.
template <typename... Parts>
std::string join(Parts&&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(std::numeric_limits<float>::max_digits10);
  (void)std::initializer_list<int>{((void)(text << parts), 0)...};
  return text.str();
}

inline std::string merge(const SmallVector<std::string>& parts, const char* separator = ", ") {
  std::string text;
  for (size_t index = 0; index < parts.size(); index++) text += (index ? separator : "") + parts[index];
  return text;
}

template <typename Integer, typename std::enable_if<!std::is_floating_point<Integer>::value, int>::type = 0>
std::string convert_to_string(const Integer& value) {
  return std::to_string(value);
}

class FloatFormatter {
 public:
  virtual ~FloatFormatter() = default;
  virtual std::string format_float(float value) = 0;
  virtual std::string format_double(double value) = 0;
};

// What an id stands for.
enum Types {
  TypeNone,
  TypeType,
  TypeVariable,
  TypeConstant,
  TypeFunction,
  TypeFunctionPrototype,
  TypeBlock,
  TypeExtension,
  TypeExpression,
  TypeConstantOp,
  TypeCombinedImageSampler,
  TypeAccessChain,
  TypeUndef,
  TypeString,
  TypeDebugLocalVariable,
  TypeCount
};

// An id converts to and from a number and a plain `ID`, but not to an id of another kind.
template <Types Kind>
class TypedID {
 public:
  TypedID() = default;
  TypedID(uint32_t number) : number_(number) {}

  template <Types Other, typename std::enable_if<Kind == TypeNone || Other == TypeNone, int>::type = 0>
  TypedID(const TypedID<Other>& other) : number_(uint32_t(other)) {}

  operator uint32_t() const { return number_; }

 private:
  uint32_t number_ = 0;
};

using ID = TypedID<TypeNone>;
using TypeID = TypedID<TypeType>;
using VariableID = TypedID<TypeVariable>;
using ConstantID = TypedID<TypeConstant>;
using FunctionID = TypedID<TypeFunction>;
using BlockID = TypedID<TypeBlock>;

struct IVariant {
  ID self = 0;
};

// An array or a pointer has the fields of what is in it, `self` included, and `parent_type` leads one level inwards.
struct SPIRType : IVariant {
  enum { type = TypeType };

  enum BaseType {
    Unknown,
    Void,
    Boolean,
    SByte,
    UByte,
    Short,
    UShort,
    Int,
    UInt,
    Int64,
    UInt64,
    AtomicCounter,
    Half,
    Float,
    Double,
    Struct,
    Image,
    SampledImage,
    Sampler,
    AccelerationStructure,
    RayQuery,
    CoopVecNV,
    ControlPointArray,
    Interpolant,
    Char,
    MeshGridProperties,
    BFloat16,
    FloatE4M3,
    FloatE5M2,
    Tensor,
    DescriptorHeapBuffer
  };

  struct ImageType {
    TypeID type;
    Dim dim;
    bool depth;
    bool arrayed;
    bool ms;
    uint32_t sampled;
    ImageFormat format;
    AccessQualifier access;
  };

  explicit SPIRType(Op opcode) : op(opcode) {}

  Op op;
  BaseType basetype = Unknown;
  uint32_t width = 0;
  uint32_t vecsize = 1;
  uint32_t columns = 1;

  // Innermost first. Each is a length, 0 if there is none, or the id of a constant if it is not literal.
  SmallVector<uint32_t> array;
  SmallVector<bool> array_size_literal;

  uint32_t pointer_depth = 0;
  bool pointer = false;
  bool forward_pointer = false;
  StorageClass storage = StorageClassGeneric;

  // The operands of the types that extensions add.
  union {
    struct {
      uint32_t use_id, rows_id, columns_id, scope_id;
    } cooperative;
    struct {
      uint32_t component_type_id, component_count_id;
    } coopVecNV;
    struct {
      uint32_t type, rank, shape;
    } tensor;
    struct {
      StorageClass storage;
    } descriptor_heap_buffer;
  } ext = {};

  SmallVector<TypeID> member_types;
  ImageType image = {};
  // Always 0: no structure stands in for another.
  TypeID type_alias = 0;
  TypeID parent_type = 0;
};

inline bool type_is_floating_point(const SPIRType& type) {
  const SPIRType::BaseType base = type.basetype;
  return (base >= SPIRType::Half && base <= SPIRType::Double) ||
         (base >= SPIRType::BFloat16 && base <= SPIRType::FloatE5M2);
}

inline bool type_is_integral(const SPIRType& type) {
  return type.basetype >= SPIRType::SByte && type.basetype <= SPIRType::UInt64;
}

inline SPIRType::BaseType to_signed_basetype(uint32_t width) {
  if (width == 8) return SPIRType::SByte;
  if (width == 16) return SPIRType::Short;
  if (width == 32) return SPIRType::Int;
  if (width == 64) return SPIRType::Int64;
  SPIRV_CROSS_THROW(join("no integer type has ", width, " bits"));
}

// Each unsigned type follows its signed one.
inline SPIRType::BaseType to_unsigned_basetype(uint32_t width) {
  return static_cast<SPIRType::BaseType>(to_signed_basetype(width) + 1);
}

namespace detail {

// A float with a sign bit, whose highest exponent is an ordinary one.
inline float finite_float(uint32_t bits, int exponent_width, int fraction_width) {
  const uint32_t fraction = bits & ((1u << fraction_width) - 1);
  const int exponent = int(bits >> fraction_width) & ((1 << exponent_width) - 1);
  const int bias = (1 << (exponent_width - 1)) - 1;
  const uint32_t significand = exponent == 0 ? 2 * fraction : fraction + (1u << fraction_width);
  const float magnitude = std::ldexp(float(significand), exponent - bias - fraction_width);
  return bits >> (exponent_width + fraction_width) & 1 ? -magnitude : magnitude;
}

}  // namespace detail

// A scalar, a vector or a matrix has its value in `m`. An array or a structure has `subconstants`.
struct SPIRConstant : IVariant {
  enum { type = TypeConstant };

  union Constant {
    // The first member is the one that gets zeroed, so it is the widest.
    uint64_t u64;
    int64_t i64;
    double f64;
    uint32_t u32;
    int32_t i32;
    float f32;
  };

  struct ConstantVector {
    Constant r[4] = {};
    // The components that are specialization constants.
    ID id[4];
    uint32_t vecsize = 1;
  };

  struct ConstantMatrix {
    ConstantVector c[4];
    // The columns that are specialization constants.
    ID id[4];
    uint32_t columns = 1;
  };

  SPIRConstant() = default;
  explicit SPIRConstant(uint32_t type_id) : constant_type(type_id) {}
  SPIRConstant(TypeID type_id, uint32_t bits, bool is_specialized)
      : constant_type(type_id), specialization(is_specialized) {
    m.c[0].r[0].u32 = bits;
  }
  SPIRConstant(TypeID type_id, uint64_t bits, bool is_specialized)
      : constant_type(type_id), specialization(is_specialized) {
    m.c[0].r[0].u64 = bits;
  }

  static float f16_to_f32(uint16_t bits) {
    const float finite = detail::finite_float(bits, 5, 10);
    if ((bits & 0x7fff) < 0x7c00) return finite;
    return std::copysign((bits & 0x7fff) == 0x7c00 ? INFINITY : NAN, finite);
  }

  // This format has no infinity.
  static float fe4m3_to_f32(uint8_t bits) { return (bits & 0x7f) == 0x7f ? NAN : detail::finite_float(bits, 4, 3); }

  uint32_t scalar(uint32_t column = 0, uint32_t row = 0) const { return at(column, row).u32; }
  int8_t scalar_i8(uint32_t column = 0, uint32_t row = 0) const { return int8_t(scalar(column, row)); }
  uint8_t scalar_u8(uint32_t column = 0, uint32_t row = 0) const { return uint8_t(scalar(column, row)); }
  int16_t scalar_i16(uint32_t column = 0, uint32_t row = 0) const { return int16_t(scalar(column, row)); }
  uint16_t scalar_u16(uint32_t column = 0, uint32_t row = 0) const { return uint16_t(scalar(column, row)); }
  int32_t scalar_i32(uint32_t column = 0, uint32_t row = 0) const { return at(column, row).i32; }
  int64_t scalar_i64(uint32_t column = 0, uint32_t row = 0) const { return at(column, row).i64; }
  uint64_t scalar_u64(uint32_t column = 0, uint32_t row = 0) const { return at(column, row).u64; }
  float scalar_f16(uint32_t column = 0, uint32_t row = 0) const { return f16_to_f32(scalar_u16(column, row)); }
  float scalar_f32(uint32_t column = 0, uint32_t row = 0) const { return at(column, row).f32; }
  double scalar_f64(uint32_t column = 0, uint32_t row = 0) const { return at(column, row).f64; }
  float scalar_floate4m3(uint32_t column = 0, uint32_t row = 0) const { return fe4m3_to_f32(scalar_u8(column, row)); }

  // E5M2 is the upper byte of a half.
  float scalar_bf8(uint32_t column = 0, uint32_t row = 0) const {
    return f16_to_f32(uint16_t(scalar_u8(column, row) << 8));
  }

  // A bfloat16 is the upper half of a float.
  float scalar_bf16(uint32_t column = 0, uint32_t row = 0) const {
    const uint32_t bits = scalar(column, row) << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
  }

  uint32_t specialization_constant_id(uint32_t column, uint32_t row) const { return m.c[column].id[row]; }
  uint32_t specialization_constant_id(uint32_t column) const { return m.id[column]; }

  const ConstantVector& vector() const { return m.c[0]; }
  uint32_t vector_size() const { return vector().vecsize; }
  uint32_t columns() const { return m.columns; }

  void make_null(const SPIRType& shape) {
    m = ConstantMatrix();
    m.columns = shape.columns;
    for (ConstantVector& column : m.c) column.vecsize = shape.vecsize;
  }

  bool constant_is_null() const {
    uint64_t bits = 0;
    for (const ConstantVector& column : m.c) {
      for (const Constant& component : column.r) bits |= component.u64;
    }
    return bits == 0 && !specialization && subconstants.empty();
  }

  TypeID constant_type = 0;
  ConstantMatrix m;
  bool specialization = false;
  bool is_used_as_array_length = false;
  SmallVector<ConstantID> subconstants;
  // Whether its one subconstant fills all its elements.
  bool replicated = false;

 private:
  const Constant& at(uint32_t column, uint32_t row) const { return m.c[column].r[row]; }
};

struct SPIREntryPoint {
  struct WorkgroupSize {
    // From the `WorkgroupSize` built-in, or else from `LocalSize`.
    uint32_t x = 0, y = 0, z = 0;
    // From `LocalSizeId`.
    uint32_t id_x = 0, id_y = 0, id_z = 0;
    // The constant that is that built-in.
    uint32_t constant = 0;
  };

  SPIREntryPoint() = default;
  SPIREntryPoint(FunctionID function, ExecutionModel stage, const std::string& module_name)
      : self(function), name(module_name), orig_name(module_name), model(stage) {}

  FunctionID self = 0;
  // After a translation, the function's name in the text.
  std::string name;
  std::string orig_name;
  ExecutionModel model = ExecutionModelMax;
  SmallVector<VariableID> interface_variables;

  // Its execution modes, and then their operands.
  Bitset flags;
  WorkgroupSize workgroup_size;
  uint32_t invocations = 0;
  uint32_t output_vertices = 0;
  uint32_t output_primitives = 0;
  // From the id of a type to that of the constant with its flags.
  std::unordered_map<uint32_t, uint32_t> fp_fast_math_defaults;
  bool signed_zero_inf_nan_preserve_8 = false;
  bool signed_zero_inf_nan_preserve_16 = false;
  bool signed_zero_inf_nan_preserve_32 = false;
  bool signed_zero_inf_nan_preserve_64 = false;
};

using VariableTypeRemapCallback =
    std::function<void(const SPIRType& type, const std::string& variable_name, std::string& type_name)>;

// The set and the binding that stand for the push constants.
static const uint32_t ResourceBindingPushConstantDescriptorSet = ~0u;
static const uint32_t ResourceBindingPushConstantBinding = 0;

}  // namespace SPIRV_CROSS_NAMESPACE

namespace std {

template <SPIRV_CROSS_NAMESPACE::Types Kind>
struct hash<SPIRV_CROSS_NAMESPACE::TypedID<Kind>> {
  size_t operator()(uint32_t id) const noexcept { return hash<uint32_t>()(id); }
};

}  // namespace std

#endif
