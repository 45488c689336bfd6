#pragma once

#include "binnacle/core/detail/ids.hpp"
#include "binnacle/group/detail/binner.hpp"
#include "binnacle/group/detail/mover.hpp"
#include "binnacle/group/detail/regroup_maps.hpp"
#include "binnacle/group/fields.hpp"

namespace binnacle {
namespace detail {

template <class Tuning, class Exec, class Ids, class Offsets>
void regroup_fields(Call<Exec>& call, const Ids& ids, const Offsets& offsets, Count num_bins,
                    const MovingFields& fields) {
  using Index = UnsignedOfSize<max<std::size_t>(sizeof(typename Offsets::value_type), 4)>;
  using Sparse = MoverSort<Tuning, KeyOfIds<Ids>, Index>;
  const Count n = size_of(ids);
  const Count stray = stray_key<Ids>(num_bins);

  // The list of moves stays in the workspace while it is found, and then while the fields move. The
  // carve reserves room for both ways of finding it, so that no smaller call has to allocate.
  Binner<Tuning, Exec, Ids, WordSpan<Index, 1>, Offsets> binner(call, ids, num_bins,
                                                                Algorithm::automatic);
  Mover<Tuning, Exec> mover(call, fields, n);
  const auto take_sparse = [&](Arena& arena) {
    return Sparse(call.exec(), arena, n, min(stray, Sparse::most_bins(n)));
  };
  const auto take_moves = [&](Arena& arena) {
    return std::tuple{arena.take<Index>(n), arena.take<Index>(n), arena.take<Count>(1)};
  };
  const std::size_t room = call.room_above(take_moves);
  const auto [places, sources, count] =
      call.carve(take_moves, std::max({binner.bytes(), mover.bytes_within(room),
                                       Sparse::most_bins(n) < 0 ? 0 : bytes_for(take_sparse)}));
  const typename Call<Exec>::Hold hold(call);

  RowMap map{AnyIndices::of_array(sources), {}, {n}};
  if (stray <= Sparse::most_bins(n) && n <= longest_short_sort) {
    map = call.carve(take_sparse).run(call, ids, offsets, num_bins, places, sources, count);
  } else {
    binner.run({places}, offsets);
    const KeepStayers<Tuning, Index, Offsets> kernel{n, num_bins, offsets, {places}, {sources}};
    call.for_each("stayers", kernel.threads(), kernel);
  }
  mover.carve();
  mover.run(map);
}

}  // namespace detail

/// Groups the rows of fields by bin, in place, and moves only the rows that must move. Afterwards
/// bin b is the rows from `offsets(b)` up to `offsets(b + 1)`.
///
/// A row that already lies in its bin's new range stays. The bin's other rows take its free places,
/// in ascending order. So the result is the same on every back end, but it is not stable:
///
///     ids           0  1  0  0  1  1  1
///     rows before   a  b  c  d  e  f  g
///     rows after    a  d  c  b  e  f  g      only b and d have moved
///     offsets       0        3           7
///
/// With 32-bit offsets, the workspace per row is 8 B, plus the larger of 17 B and what permute()
/// takes. A CPU also takes 0.6 MB per thread. The call does not fence.
///
/// @param on The instance, or a Workspace.
/// @param ids An input with the bin of each row: integers, bools or enums. The rows whose id names
///   no bin are stray, and form one more bin, the last. Every id is read before any row moves. So
///   `ids` may be one of the fields, or be computed from one.
/// @param offsets Gets where each bin begins, and then where the stray rows begin. So its size is
///   one more than the number of bins, which must be below 2^32. Its integer type must be able to
///   hold the number of ids.
/// @param each The fields, or one Fields list of fields that move in place. Each has at least
///   `ids.size()` rows, and later rows stay as they are.
template <class On, class Ids, class Offsets, class... Each>
void regroup(On&& on, const Ids& ids, const Offsets& offsets, const Each&... each) {
  using namespace detail;
  using Exec = ExecOf<On>;
  static_assert(are_ids<Exec, Ids>(),
                "binnacle::regroup: ids must be a rank-1 View that the execution space can read, "
                "or computed(n, f), of integers, bools or enums");
  static_assert(are_writable_indices<Exec, Offsets>(),
                "binnacle::regroup: offsets must be a writable rank-1 View of integers that the "
                "execution space can reach");
  Call<Exec> call("regroup", on);
  const Count n = size_of(ids);
  require_num_bins(call, size_of(offsets) - 1);
  call.template require_holds<ValueOf<Offsets>>("offsets", n);
  require_apart(call, "offsets", offsets, "ids", ids);
  const auto& list = fields_of<Exec>(each...);
  const MovingFields fields(call, FieldList::of(call, list), "ids", n, {n, n});
  fields.require_in_place(call);
  fields.require_apart(call, "offsets", Footprint::of(offsets), true);
  regroup_fields<TuningOf<On>>(call, as_integers(ids), span_of(offsets), size_of(offsets) - 1,
                               fields);
}

}  // namespace binnacle
