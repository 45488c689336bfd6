#pragma once

#include "binnacle/team/detail/tuning.hpp"

namespace binnacle::detail {

template <class Tuning, class Body>
struct StreamEach {
  using Stream = typename Tuning::Stream;
  using Shape = detail::Shape<typename Stream::Warp, Stream::threads, 2, 3>;
  using Scratch = NoScratch;
  static constexpr bool even_shares = true;
  Body body;
  Count n;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, NoScratch& /*scratch*/) const {
    const Count end = share_of<Shape>(team, n, 1);
    BINNACLE_NO_UNROLL
    for (Count i = share_of<Shape>(team, n, 0) + team.team_rank(); i < end; i += Shape::threads)
      body(i);
  }
};

/// As Call::for_each, but a GPU thread takes many indices. That is faster for a very light body. It
/// is far faster when the call's gate is shut, since fewer threads start only to return.
template <class Tuning, class Exec, class Body>
void stream_each(const Call<Exec>& call, const char* phase, Count n, const Body& body) {
  using Kernel = StreamEach<Tuning, Body>;
  const Count teams = Tuning::for_host ? stream_teams<Tuning>(call.exec(), n)
                                       : min(ceil_div<Count>(n, Kernel::Shape::tile),
                                             12 * Tuning::wave(call.exec()));
  call.teams(phase, teams, Kernel{body, n});
}

}  // namespace binnacle::detail
