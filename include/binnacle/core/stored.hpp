#pragma once

#include "binnacle/core/call.hpp"
#include "binnacle/core/span.hpp"

namespace binnacle::detail {

template <class Reader>
struct Evaluate {
  Reader reader;
  typename Reader::value_type* to;
  BINNACLE_INLINE void operator()(Count i) const { to[i] = reader(i); }
};

/// Keys or ids that will be read more than once, as a contiguous array. A View that is one serves
/// as it is, and any other input is evaluated once, into a temporary.
template <class Input>
class Stored {
  using Reader = decltype(reader_of(std::declval<Input>()));
  using Array = Span<const ValueOf<Input>>;
  static constexpr bool copied = !std::is_same_v<Reader, Array>;

 public:
  Stored(Arena& arena, const Input& input)
      : input_(&input), copy_(arena.take<ValueOf<Input>>(copied ? size_of(input) : 0)) {}

  /// To be called once.
  template <class Exec>
  Array reader([[maybe_unused]] const Call<Exec>& call) const {
    if constexpr (copied) {
      call.for_each("evaluate", size_of(*input_), Evaluate<Reader>{reader_of(*input_), copy_});
      return {copy_};
    } else {
      return reader_of(*input_);
    }
  }

 private:
  const Input* input_;
  ValueOf<Input>* copy_;
};

}  // namespace binnacle::detail
