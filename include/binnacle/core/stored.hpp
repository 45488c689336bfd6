#pragma once

#include "binnacle/core/call.hpp"
#include "binnacle/core/span.hpp"

namespace binnacle::detail {

template <class Input>
struct Evaluate {
  Input input;
  ValueOf<Input>* to;
  BINNACLE_INLINE void operator()(Count i) const { to[i] = input(i); }
};

/// Keys or ids that will be read more than once. A View serves as it is, and a computed input is
/// evaluated once, into a temporary.
template <class Input>
class Stored {
 public:
  Stored(Arena& arena, const Input& input)
      : input_(&input), copy_(arena.take<ValueOf<Input>>(is_computed<Input> ? size_of(input) : 0)) {}

  /// To be called once.
  template <class Exec>
  auto reader([[maybe_unused]] const Call<Exec>& call) const {
    if constexpr (is_computed<Input>) {
      call.for_each("evaluate", size_of(*input_), Evaluate<Input>{*input_, copy_});
      return Span<const ValueOf<Input>>{copy_};
    } else {
      return reader_of(*input_);
    }
  }

 private:
  const Input* input_;
  ValueOf<Input>* copy_;
};

}  // namespace binnacle::detail
