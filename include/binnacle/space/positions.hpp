// The forms that positions take: an (n, D) View, D separate Views, or a computed input that returns
// a Kokkos::Array; of float or double. In one dimension, a rank-1 View or computed numbers do too.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>

#include "binnacle/core/detail/floats.hpp"
#include "binnacle/core/detail/overlap.hpp"
#include "binnacle/core/head.hpp"
#include "binnacle/core/span.hpp"

namespace binnacle {
namespace detail {

template <class View, int D>
struct Columns {
  View views[D];
};

template <class T>
inline constexpr bool is_columns = false;
template <class View, int D>
inline constexpr bool is_columns<Columns<View, D>> = true;

template <class View, int D>
bool overlaps(const Footprint& footprint, const Columns<View, D>& given) {
  return std::any_of(given.views, given.views + D,
                     [&](const View& view) { return overlaps(footprint, view); });
}

}  // namespace detail

/// Makes positions in two dimensions from one rank-1 View per axis. The Views must have one type
/// and one size. The result shares their memory.
template <class View>
detail::Columns<View, 2> columns(const View& x, const View& y) {
  return {{x, y}};
}

/// Makes positions in three dimensions from one rank-1 View per axis. The Views must have one type
/// and one size. The result shares their memory.
template <class View>
detail::Columns<View, 3> columns(const View& x, const View& y, const View& z) {
  return {{x, y, z}};
}

/// Returns the first `n` positions of a result of columns(), which must have at least that many.
template <class View, int D>
auto head(const detail::Columns<View, D>& positions, std::int64_t n) {
  detail::Columns<decltype(head(positions.views[0], n)), D> first;
  for (int axis = 0; axis < D; ++axis) first.views[axis] = head(positions.views[axis], n);
  return first;
}

namespace detail {

template <int D>
using Point = Kokkos::Array<double, D>;

template <int D>
BINNACLE_INLINE bool is_finite_point(const Point<D>& point) {
  bool finite = true;
  for (int axis = 0; axis < D; ++axis) finite &= is_finite(point[axis]);
  return finite;
}

/// Stored positions of any layout.
template <class Real, int D>
struct StoredPoints {
  static constexpr bool repeatable = true;
  Count n;
  Span<const Real, false> axes[D];

  BINNACLE_INLINE Point<D> operator()(Count i) const {
    Point<D> point;
    for (int axis = 0; axis < D; ++axis) point[axis] = axes[axis](i);
    return point;
  }

  BINNACLE_INLINE void read_ahead(Count i) const {
    for (const auto& axis : axes) prefetch(axis.data + i * axis.stride);
  }
};

template <class F, int D>
struct ComputedPoints {
  static constexpr bool repeatable = false;
  Count n;
  F f;

  BINNACLE_INLINE Point<D> operator()(Count i) const {
    const auto given = f(i);
    Point<D> point;
    if constexpr (std::is_arithmetic_v<decltype(given)>) {
      static_assert(D == 1, "binnacle: computed positions must be Kokkos::Arrays of the grid's D");
      point[0] = given;
    } else {
      for (int axis = 0; axis < D; ++axis) point[axis] = given[axis];
    }
    return point;
  }
};

/// Says whether a type is `valid` as positions, and gives its `dimension`. That is 0 if it is known
/// only at run time.
template <class Exec, class Positions, class = void>
struct PositionTraits {
  static constexpr bool valid = false;
  static constexpr int dimension = 0;
};

template <class Exec, class View>
struct PositionTraits<Exec, View, std::enable_if_t<rank_of<View>() == 2>> {
  static constexpr bool valid = is_readable_view<Exec, View, 2>() && is_real<ValueOf<View>>;
  // The data type is Real**, Real*[D] or Real[N][D].
  using Data = typename View::data_type;
  static constexpr int dimension = std::extent_v < Data, std::rank_v<Data> == 2 ? 1 : 0 > ;
};

template <class Exec, class Input>
struct PositionTraits<Exec, Input,
                      std::enable_if_t<is_input<Exec, Input> && is_real<ValueOf<Input>>>> {
  static constexpr bool valid = true;
  static constexpr int dimension = 1;
};

template <class Exec, class View, int D>
struct PositionTraits<Exec, Columns<View, D>> {
  static constexpr bool valid = is_readable_view<Exec, View>() && is_real<ValueOf<View>>;
  static constexpr int dimension = D;
};

template <class Exec, class F>
struct PositionTraits<Exec, Computed<F>, std::enable_if_t<is_real<ValueOf<ValueOf<Computed<F>>>>>> {
  using Given = ValueOf<Computed<F>>;
  static constexpr bool valid = true;
  static constexpr int dimension = static_cast<int>(Given::size());
};

template <class Exec, class Positions, int D>
constexpr bool are_positions() {
  using Traits = PositionTraits<Exec, Positions>;
  return Traits::valid && (Traits::dimension == 0 || Traits::dimension == D);
}

/// The memory space of stored positions, and void for others.
template <class Positions, class = void>
struct MemoryOf {
  using type = void;
};
template <class View>
struct MemoryOf<View, std::enable_if_t<Kokkos::is_view<View>::value>> {
  using type = typename View::memory_space;
};
template <class View, int D>
struct MemoryOf<Columns<View, D>> : MemoryOf<View> {};

/// Positions as something with a size `n` that a kernel calls with an index.
template <int D, class View>
auto points_of(const std::string& call, const View& view) {
  require(view.extent(1) == D, call, "positions have ", view.extent(1), " coordinates, not ", D);
  StoredPoints<ValueOf<View>, D> points{static_cast<Count>(view.extent(0)), {}};
  for (int axis = 0; axis < D && points.n > 0; ++axis) {
    points.axes[axis] = {view.data() + (axis == 0 ? 0 : axis * view.stride(1)),
                         static_cast<Count>(view.stride(0))};
  }
  return points;
}

template <int D, class View>
auto points_of(const std::string& call, const Columns<View, D>& given) {
  StoredPoints<ValueOf<View>, D> points{size_of(given.views[0]), {}};
  for (int axis = 0; axis < D; ++axis) {
    const View& view = given.views[axis];
    require(size_of(view) == points.n, call, "column ", axis, " of the positions has ", view.size(),
            " elements, but the first has ", points.n);
    points.axes[axis] = {view.data(), static_cast<Count>(view.stride(0))};
  }
  return points;
}

template <int D, class F>
auto points_of(const std::string& /*call*/, const Computed<F>& given) {
  return ComputedPoints<F, D>{given.n, given.f};
}

}  // namespace detail
}  // namespace binnacle
