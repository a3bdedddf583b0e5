// The containers of the C++ interface, which are the standard library's.

#ifndef SPIRV_CROSS_CONTAINERS_HPP
#define SPIRV_CROSS_CONTAINERS_HPP

// Clients rely on getting all of these from here.
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <stack>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "spirv_cross_error_handling.hpp"

namespace SPIRV_CROSS_NAMESPACE {

#ifdef SPIRV_CROSS_FORCE_STL_TYPES

template <typename T, size_t N = 8>
using SmallVector = std::vector<T>;

#else

// A type of its own, so that a client can overload on it and on std::vector. No elements are stored in place.
template <typename T, size_t N = 8>
class SmallVector : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  SmallVector() = default;

  template <typename U, size_t Count>
  explicit SmallVector(const U (&elements)[Count]) : std::vector<T>(elements, elements + Count) {}
};

#endif

template <typename T>
using Vector = SmallVector<T, 0>;

template <typename T>
using VectorView = std::vector<T>;

}  // namespace SPIRV_CROSS_NAMESPACE

#endif
