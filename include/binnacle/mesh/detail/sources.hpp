// The particles of a deposit, and the two sources of their terms: weights that a spline shares out,
// and the user's own stencil.
#pragma once

#include <cmath>

#include "binnacle/mesh/stencil.hpp"

namespace binnacle::detail {

/// The n particles from `first` on. A *row* counts from there.
template <class Points, int D>
struct Particles {
  Points points;
  Count first;
  Count n;
  /// If it has components, it stands in for the points. Any after the first D are the weights.
  Table<double> copy{};
  /// If not null, the order in which to take the rows.
  const std::uint32_t* order = nullptr;

  /// These must have no order.
  Particles part(Count begin, Count most) const {
    Particles some{points, first + begin, min(most, n - begin), copy};
    some.copy.data += begin * copy.row_stride;
    return some;
  }

  BINNACLE_INLINE Count row_at(Count place) const {
    return order == nullptr ? place : known_global(order)[place];
  }

  BINNACLE_HOT Point<D> point(Count row) const {
    if (BINNACLE_LIKELY(copy.components == 0)) return points(first + row);
    Point<D> copied;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) copied[axis] = copy(row, axis);
    return copied;
  }

  /// Asks for a point that will soon be read.
  BINNACLE_INLINE void read_ahead(Count row) const {
    if constexpr (Points::repeatable) {
      if (copy.components == 0) return points.read_ahead(first + row);
    }
    for (int c = 0; c < copy.components; ++c) prefetch(&copy(row, c));
  }
};

template <class Values>
struct Clouds {
  static constexpr bool has_rows = are_rows<Values>;
  /// The components that are read at once.
  static constexpr int batch =
      has_rows ? LargestTerms::count : min(Values::width, LargestTerms::count);
  Values weights;

  BINNACLE_INLINE int components() const { return components_of(weights); }

  /// Reads the batch that begins with component `begin`. Those past the last are 0.
  template <class Points, int D>
  BINNACLE_HOT void read(const Particles<Points, D>& particles, Count row, int begin,
                         double (&values)[batch]) const {
    if (!BINNACLE_LIKELY(particles.copy.components <= D)) {
      BINNACLE_UNROLL
      for (int k = 0; k < batch; ++k)
        values[k] = begin + k < components() ? particles.copy(row, D + begin + k) : 0;
    } else if constexpr (has_rows) {
      BINNACLE_UNROLL
      for (int k = 0; k < batch; ++k)
        values[k] = begin + k < components()
                        ? weights.load(particles.first + row, 0, begin + k).parts[0]
                        : 0;
    } else {
      const auto block = weights.load(particles.first + row, 0, 0);
      BINNACLE_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int c = Values::width == batch ? k : begin + k;
        values[k] = c < Values::width ? pick(block.parts, c) : 0;
      }
    }
  }
};

template <class F>
struct OwnStencil {
  F f;
  int reach;
};

template <class Source>
inline constexpr bool is_own_stencil = false;
template <class F>
inline constexpr bool is_own_stencil<OwnStencil<F>> = true;

/// All that a deposit reads.
template <class Points, class AnySource, int D>
struct Deposit {
  using Source = AnySource;
  static constexpr int dimension = D;
  static constexpr bool repeatable = Points::repeatable;
  Particles<Points, D> particles;
  Source source;
  Mesh<D> mesh;
  FieldLayout<D> layout;

  Deposit part(Count begin, Count most) const {
    return {particles.part(begin, most), source, mesh, layout};
  }

  /// The distance from the first sample that a particle may touch along an axis to the last.
  int span() const {
    if constexpr (is_own_stencil<Source>) {
      return 2 * source.reach;
    } else {
      return mesh.width() - 1;
    }
  }

  /// The terms of a particle per component, if it adds once to each sample that it may touch.
  double terms() const { return std::pow(span() + 1.0, D); }

  BINNACLE_HOT bool locate(Count row, Footing<D>& footing) const {
    return mesh.locate(particles.point(row), footing);
  }

  /// Runs the user's stencil on a row, unless that is stray.
  BINNACLE_INLINE void call_stencil(Count row, const AnyTotals& totals) const {
    Footing<D> footing;
    if (!locate(row, footing)) return;
    const Stencil<D> stencil(footing, source.reach, layout, totals);
    source.f(particles.first + row, stencil);
  }
};

/// The number of the region or stretch that a row is in, or `stray`.
template <class AnyDeposit, class Division>
struct PlaceOfRow {
  AnyDeposit deposit;
  Division division;
  int stray;

  BINNACLE_HOT int operator()(Count row) const {
    Footing<AnyDeposit::dimension> footing;
    return deposit.locate(row, footing) ? division.of(footing, deposit.layout) : stray;
  }
};

template <class Points, int D>
struct CopyPoints {
  Particles<Points, D> particles;
  Table<double> copy;
  BINNACLE_INLINE void operator()(Count row) const {
    const Point<D> point = particles.point(row);
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) copy(row, axis) = point[axis];
  }
};

/// Up to `most` particles from `begin` on, whose points may be read again and again. Computed
/// points that have no copy yet are evaluated once, into `copy`.
template <class Exec, class Points, class Source, int D>
Deposit<Points, Source, D> repeatable_part([[maybe_unused]] const Call<Exec>& call,
                                           const Deposit<Points, Source, D>& whole, Count begin,
                                           Count most, [[maybe_unused]] const Table<double>& copy) {
  auto part = whole.part(begin, most);
  if constexpr (!Points::repeatable) {
    if (part.particles.copy.components > 0) return part;
    call.for_each("points", part.particles.n, CopyPoints<Points, D>{part.particles, copy});
    part.particles.copy = copy;
  }
  return part;
}

/// A term of a cloud is `outer_share * inner_share`. In three dimensions, those are `x * z` and
/// `y * weight`. A kernel may therefore swap the first axis with the last, and get the same bits.
template <int D>
BINNACLE_INLINE double outer_share([[maybe_unused]] double first, double last) {
  if constexpr (D > 1) last = rounded_product(first, last);
  return last;
}

template <int D>
BINNACLE_INLINE double inner_share([[maybe_unused]] double middle, double weight) {
  if constexpr (D > 2) weight = rounded_product(middle, weight);
  return weight;
}

}  // namespace binnacle::detail
