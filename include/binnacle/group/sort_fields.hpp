// The forms of sort_by_key that take several values, or values of any rank.
#pragma once

#include <tuple>

#include "binnacle/group/detail/mover.hpp"
#include "binnacle/group/fields.hpp"
#include "binnacle/sort/sort.hpp"

namespace binnacle {
namespace detail {

/// Sorts the keys with their positions, and then gathers the fields.
template <class Tuning, class Index, class Exec, class Keys>
void sort_fields_by(Call<Exec>& call, const Keys& keys, const MovingFields& fields,
                    const SortOptions& options) {
  const Count n = size_of(keys);
  const auto order = order_of<ValueOf<Keys>>(call, options);
  if (n == 0) return;
  WordSpan<Index, 1> positions;
  const auto take_positions = [&](Arena& arena) { return positions.data = arena.take<Index>(n); };
  const auto take_sort = [&](Arena& arena) {
    auto buffers = in_place(arena, n, span_as<StoredKey<ValueOf<Keys>>>(keys), positions);
    buffers.values.start = Buffer::input;
    return std::pair(buffers, Sorter<Tuning, decltype(buffers)>(call.exec(), arena, n, order,
                                                                options.algorithm));
  };
  Mover<Tuning, Exec> mover(call, fields, n);
  call.carve(take_positions,
             std::max(bytes_for(take_sort), mover.bytes_within(call.room_above(take_positions))));
  const typename Call<Exec>::Hold hold(call);
  const auto [buffers, sorter] = call.carve(take_sort);
  sorter.run(call, buffers);
  mover.carve();
  mover.run({AnyIndices::of_array(positions.data), {}, {n}});
}

template <class On, class Keys, class... Each>
void sort_fields(On& on, const Keys& keys, const SortOptions& options, const Each&... each) {
  using Exec = ExecOf<On>;
  static_assert(are_sortable_keys<Exec, Keys>(),
                "binnacle::sort_by_key: keys must be a writable rank-1 View of integers, floats or "
                "doubles that the execution space can reach");
  Call<Exec> call("sort_by_key", on);
  const Count n = size_of(keys);
  const auto& list = fields_of<Exec>(each...);
  const MovingFields fields(call, FieldList::of(call, list), "keys", n, {n, n});
  fields.require_apart(call, "keys", Footprint::of(keys), true);
  if (n <= largest<std::uint32_t>) {
    sort_fields_by<TuningOf<On>, std::uint32_t>(call, keys, fields, options);
  } else {
    sort_fields_by<TuningOf<On>, std::uint64_t>(call, keys, fields, options);
  }
}

template <class On, class Keys, class Arguments, std::size_t... Index>
void sort_fields_with_options_last(On& on, const Keys& keys, const Arguments& arguments,
                                   std::index_sequence<Index...> /*fields*/) {
  sort_fields(on, keys, std::get<sizeof...(Index)>(arguments), std::get<Index>(arguments)...);
}

template <class F>
inline constexpr bool moves_as_field<AdaptedField<F>> = true;
template <class Space>
inline constexpr bool moves_as_field<Fields<Space>> = true;

}  // namespace detail

/// Sorts keys in place, and moves the rows of a field or of a Fields list with them. The sort is
/// stable.
///
/// The workspace per key is 4 B, plus the larger of two amounts. One is a key and 4 B, and the
/// other is what permute() takes. The call does not fence.
///
/// @param on The instance, or a Workspace.
/// @param keys A writable View of rank 1, of integers, floats or doubles.
/// @param values A View, a result of field(), or a Fields list. A View of rank 1 has one value per
///   key. Any other field has at least `keys.size()` rows, and later rows stay as they are.
/// @param options The direction, the bit window and the hint `algorithm`.
template <class On, class Keys, class Values,
          std::enable_if_t<detail::moves_as_field<Values>, int> = 0>
void sort_by_key(On&& on, const Keys& keys, const Values& values, const SortOptions& options = {}) {
  detail::sort_fields(on, keys, options, values);
}

/// Sorts keys in place, and moves the rows of several fields with them. It is like the form of
/// sort_by_key() for a Fields list in all else.
///
/// @param on The instance, or a Workspace.
/// @param keys A writable View of rank 1, of integers, floats or doubles.
/// @param first A field with at least `keys.size()` rows.
/// @param second Another such field.
/// @param more Any further fields. The last argument may be a SortOptions.
template <class On, class Keys, class First, class Second, class... More,
          std::enable_if_t<!std::is_convertible_v<Second, SortOptions>, int> = 0>
void sort_by_key(On&& on, const Keys& keys, const First& first, const Second& second,
                 const More&... more) {
  if constexpr ((std::is_same_v<More, SortOptions> || ...)) {
    detail::sort_fields_with_options_last(on, keys, std::tie(first, second, more...),
                                          std::make_index_sequence<sizeof...(More) + 1>{});
  } else {
    detail::sort_fields(on, keys, {}, first, second, more...);
  }
}

}  // namespace binnacle
