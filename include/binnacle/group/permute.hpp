#pragma once

#include "binnacle/group/detail/permuter.hpp"
#include "binnacle/group/fields.hpp"

namespace binnacle {
namespace detail {

template <class On, class Permutation, class... Each>
void permute_fields(const char* name, bool inverse, On& on, const Permutation& permutation,
                    const Each&... each) {
  using Exec = ExecOf<On>;
  static_assert(are_readable_indices<Exec, Permutation>(),
                "binnacle::permute, unpermute: the permutation must be a rank-1 View of integers "
                "that the execution space can read, such as bins.permutation");
  Call<Exec> call(name, on);
  const auto& fields = fields_of<Exec>(each...);
  Permuter<TuningOf<On>, Exec>(call, AnyIndices::of(permutation), size_of(permutation), inverse,
                               FieldList::of(call, fields))
      .run();
}

}  // namespace detail

/// Reorders fields so that `new(i) = old(permutation(i))` for the first `permutation.size()` rows;
/// later rows stay. The permutation may name any rows of the fields, and a row more than once. The
/// fields are Views and field()s, which move in place, or one Fields.
template <class On, class Permutation, class... Each>
void permute(On&& on, const Permutation& permutation, const Each&... fields) {
  detail::permute_fields("permute", false, on, permutation, fields...);
}

/// Undoes permute: `new(permutation(i)) = old(i)`. No row may be named twice, and the rows that are
/// not named stay.
template <class On, class Permutation, class... Each>
void unpermute(On&& on, const Permutation& permutation, const Each&... fields) {
  detail::permute_fields("unpermute", true, on, permutation, fields...);
}

}  // namespace binnacle
