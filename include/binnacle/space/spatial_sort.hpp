#pragma once

#include "binnacle/sort/detail/index_sort.hpp"
#include "binnacle/space/curve_keys.hpp"

namespace binnacle {

struct SpatialOptions {
  Curve curve = Curve::morton;
  /// Points in one cell of this level keep their order. -1 is the finest level.
  int level = -1;
  /// A hint that most points are in order already.
  bool nearly_sorted = false;
};

namespace detail {

/// Returns the order that the keys are in.
template <class Tuning, class Exec, class Points, int D, class KeySpan, class IndexSpan>
auto sort_points(Call<Exec>& call, const Points& points, const Box<D>& box, const KeySpan& keys,
                 const IndexSpan& permutation, const SpatialOptions& options) {
  using Key = typename KeySpan::value_type;
  constexpr int finest = curve_bits<Key, D>;
  require_valid(call.name(), box);
  call.require(options.level >= -1 && options.level <= finest, "level is ", options.level,
               ", but the finest is ", finest);
  // One bit above the curve's tells the non-finite points from the last cell.
  const int coarser = options.level == -1 ? 0 : finest - options.level;
  const auto order = KeyOrder<Key>::template of<Key>(D * coarser, D * finest + 1, false);
  if (points.n == 0) return order;

  SortOptions hints;
  hints.nearly_sorted = options.nearly_sorted;
  using Sort = IndexSort<Tuning, KeySpan, IndexSpan>;
  const Sort sorter = call.carve([&](Arena& arena) {
    return Sort(call.exec(), arena, points.n, order, hints, keys, true, permutation);
  });
  using KeyAt = CurveKeyAt<Key, Points, D>;
  sorter.run(call, PendingKeys<KeyAt, Points::repeatable>{KeyAt(points, box, options.curve)});
  return order;
}

}  // namespace detail

/// Fills `permutation` with the stable order of the points along the curve through `box`, and
/// `keys` with their whole keys in that order. Non-finite points come last.
template <class On, class Positions, int D, class Keys, class Permutation>
void spatial_sort(On&& on, const Positions& positions, const Box<D>& box, const Keys& keys,
                  const Permutation& permutation, const SpatialOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  static_assert(
      are_positions<Exec, Positions, D>(),
      "binnacle::spatial_sort: positions must be an (n, D) View, columns() or computed(n, f), of "
      "floats or doubles that the execution space can read, with the box's D");
  static_assert(are_curve_keys<Exec, Keys>(),
                "binnacle::spatial_sort: keys must be a writable rank-1 View of unsigned integers "
                "of 32 or 64 bits that the execution space can reach");
  static_assert(are_writable_indices<Exec, Permutation>(),
                "binnacle::spatial_sort: the permutation must be a writable rank-1 View of "
                "integers that the execution space can reach");
  Call<Exec> call("spatial_sort", on);
  const auto points = points_of<D>(call.name(), positions);
  call.require_size("keys", keys.size(), "positions", points.n);
  call.require_size("permutation", permutation.size(), "positions", points.n);
  call.template require_holds<ValueOf<Permutation>>("permutation", points.n - 1);
  require_apart(call, "keys", keys, "positions", positions, "permutation", permutation);
  require_apart(call, "permutation", permutation, "positions", positions);
  sort_points<TuningOf<On>>(call, points, box, span_as<StoredKey<ValueOf<Keys>>>(keys),
                            words_of(permutation), options);
}

}  // namespace binnacle
