// Dropping rows, while the others keep their order.
#pragma once

#include "binnacle/core/detail/ids.hpp"
#include "binnacle/group/detail/compact_in_place.hpp"
#include "binnacle/group/detail/mover.hpp"
#include "binnacle/group/fields.hpp"

namespace binnacle {
namespace detail {

/// Compacts by a list of the kept rows, which serves every field on every device.
template <class Tuning, class Index, class Exec, class Keep>
Count compact_by_list(Call<Exec>& call, const Keep& keep, Count n, const MovingFields& fields) {
  const auto describe = [&](Arena& arena) {
    return std::pair(Span<Index>{arena.take<Index>(n)}, Selection<Tuning>(call.exec(), arena, n));
  };
  Mover<Tuning, Exec> mover(call, fields, n);
  const auto [indices, selection] =
      call.carve(describe, mover.bytes_within(call.room_above(describe)));
  const typename Call<Exec>::Hold hold(call);
  const Count kept = call.fetch(selection.list(call, keep, indices));
  mover.carve();
  if (kept == n) return kept;
  mover.run({AnyIndices::of_array(indices.data), {}, {kept}});
  fence(call.exec(), call.label("moved"));
  return kept;
}

}  // namespace detail

/// Lists the numbers of the rows whose flag is true, in ascending order.
///
/// The workspace is 1 B per row. The call fences.
///
/// @param on The instance, or a Workspace.
/// @param keep An input with the flag of each row: bools, integers or enums. Each flag is read
///   once.
/// @param indices Gets the numbers at its front, and its other elements stay. It has at least as
///   many integers as `keep` has flags.
/// @return How many rows were listed.
template <class On, class Keep, class Indices>
std::int64_t select(On&& on, const Keep& keep, const Indices& indices) {
  using namespace detail;
  using Exec = ExecOf<On>;
  static_assert(are_ids<Exec, Keep>(),
                "binnacle::select: keep must be a rank-1 View that the execution space can read, "
                "or computed(n, f), of bools, integers or enums");
  static_assert(are_writable_indices<Exec, Indices>(),
                "binnacle::select: indices must be a writable rank-1 View of integers that the "
                "execution space can reach");
  Call<Exec> call("select", on);
  const Count n = size_of(keep);
  call.require(size_of(indices) >= n, "indices has ", indices.size(), " elements, but keep has ",
               n);
  call.template require_holds<ValueOf<Indices>>("indices", n - 1);
  require_apart(call, "indices", indices, "keep", keep);
  const auto selection =
      call.carve([&](Arena& arena) { return Selection<TuningOf<On>>(call.exec(), arena, n); });
  return call.fetch(selection.list(call, reader_of(as_integers(keep)), span_of(indices)));
}

/// Moves the rows whose flag is true to the front of the fields, and keeps their order. The other
/// rows below `keep.size()` are unspecified afterwards. Later rows stay as they are.
///
///     keep          1  0  1  1  0
///     rows before   a  b  c  d  e
///     rows after    a  c  d  ?  ?      the call returns 3
///
/// The workspace is 5 B per row, plus that of permute(). On CUDA it is only 1 B per row if all
/// fields are Views. The call fences.
///
/// @param on The instance, or a Workspace.
/// @param keep An input with the flag of each row: bools, integers or enums. Each flag is read
///   once, before any row moves. So `keep` may be one of the fields, or be computed from one.
/// @param each The fields, or one Fields list of fields that move in place. Each has at least as
///   many rows as `keep` has flags.
/// @return How many rows were kept.
template <class On, class Keep, class... Each>
std::int64_t compact(On&& on, const Keep& keep, const Each&... each) {
  using namespace detail;
  using Exec = ExecOf<On>;
  using Tuning = TuningOf<On>;
  static_assert(are_ids<Exec, Keep>(),
                "binnacle::compact: keep must be a rank-1 View that the execution space can read, "
                "or computed(n, f), of bools, integers or enums");
  Call<Exec> call("compact", on);
  const Count n = size_of(keep);
  const auto& list = fields_of<Exec>(each...);
  const MovingFields fields(call, FieldList::of(call, list), "keep", n, {n, n});
  fields.require_in_place(call);
  const auto flags = reader_of(as_integers(keep));
  if constexpr (Tuning::teams_may_wait) {
    if (fields.list.adapted.empty())
      return compact_columns<Tuning>(call, flags, n, fields.in_place);
  }
  return n <= largest<std::uint32_t>
             ? compact_by_list<Tuning, std::uint32_t>(call, flags, n, fields)
             : compact_by_list<Tuning, Count>(call, flags, n, fields);
}

}  // namespace binnacle
