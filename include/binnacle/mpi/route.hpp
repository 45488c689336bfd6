#pragma once

#include "binnacle/mpi/detail/by_rank.hpp"
#include "binnacle/mpi/exchange.hpp"

namespace binnacle {
namespace detail {

template <class Reader>
struct BinOfDestination {
  Reader destinations;
  int ranks;
  BINNACLE_INLINE int operator()(Count i) const {
    return bin_of_rank(destinations(i), ranks, true);
  }
};

template <class T, bool Contiguous>
inline constexpr bool is_repeatable<Computed<BinOfDestination<Span<T, Contiguous>>>> = true;

/// Finds ExchangePlan::still. Stayer k goes from `rows[k]` to row `first + k`. That shift can only
/// fall as k rises, since each row that leaves lowers it by one.
template <class Index>
struct FindStill {
  const Index* rows;
  Count stayers;
  Count first;
  Count* still;
  BINNACLE_INLINE void operator()(Count end) const {
    still[end] = first_where<Count>(
        0, stayers, [&](Count k) { return static_cast<Count>(rows[k]) >= first + k + end; });
  }
};

template <class Tuning, class Exec, class Destinations, class Key, class Memory, class Index>
void plan_route(Call<Exec>& call, const mpi::Communicator& comm, const Destinations& destinations,
                mpi::Exchange<Key, Memory, Index>& exchange) {
  auto& state = ExchangeAccess::emptied<Exec>(exchange);
  const int rank = comm.rank();
  const Count n = size_of(destinations);
  ExchangePlan plan{comm, ExchangePlan::route, {}, {}};
  comm.together([&] {
    call.template require_holds<Index>("the exchange", n - 1);
    Index* const order = call.prefix_of(state.sent_storage, "sent", n).data();
    using Bin = BinOfDestination<decltype(reader_of(destinations))>;
    const auto bins = computed(n, Bin{reader_of(destinations), comm.size()});
    const auto refuse = [&](Count row) {
      call.require(false, "on rank ", rank, ", the destination of row ", row, " is ",
                   integer_at(call, destinations, row), ", but must be -1 or a rank below ",
                   comm.size());
    };
    auto sent = order_by_rank<Tuning>(call, bins, comm.size(), order, refuse, rank);
    plan.before = {std::move(sent), n, AnyIndices::of(state.sent_storage)};
  });

  auto received = offsets_received(comm, plan.before.offsets);
  const Count m = received.back();
  const Count offset = sums_before(comm, {m})[0];
  comm.together([&] {
    call.template require_holds<Index>("the exchange", m - 1);
    Index* const rows = call.prefix_of(state.merged_storage, "merged", m).data();
    call.for_each("arrivals", m, Iota<Index>{rows});
    Count* const still = call.carve([](Arena& arena) { return arena.take<Count>(2); });
    call.for_each("still", 2,
                  FindStill<Index>{state.sent_storage.data() + plan.before.offsets[rank],
                                   plan.before.size_for(rank), received[rank], still});
    call.fetch(plan.still, still, 2);
  });
  plan.after = {std::move(received), m, AnyIndices::of(state.merged_storage)};
  state.planned = {state.sent_storage, state.merged_storage};
  state.plan = std::move(plan);
  state.offset = offset;
}

}  // namespace detail

namespace mpi {

/// Plans to send each particle to the rank that you name. Exchange::forward() then moves the
/// fields, and Exchange::back() returns them.
///
/// A rank's new rows are in the order of the ranks that they came from, itself among them. The rows
/// from one rank keep their order.
///
///     rank 1 before    a b c d e      with the destinations 1 1 2 -1 1
///     rank 1 after     P Q a b e R    P and Q came from rank 0, and R from rank 2
///
/// The exchange takes one index per particle before the move, and one per particle after it. The
/// workspace is at most that of bin(). The call is collective, and fences.
///
/// @param on The instance, or a Workspace.
/// @param comm The ranks.
/// @param destinations An input with an integer per particle. Each is a rank of `comm`, or -1 to
///   drop the particle. Any other number throws on every rank.
/// @param exchange Gets the plan, and grows if it must. It has no keys afterwards.
template <class On, class Destinations, class Key, class MemorySpace, class Index>
void route(On&& on, const Communicator& comm, const Destinations& destinations,
           Exchange<Key, MemorySpace, Index>& exchange) {
  using namespace detail;
  static_assert(are_integers<ExecOf<On>, Destinations>(),
                "binnacle::mpi::route: destinations must be a rank-1 View that the execution space "
                "can read, or computed(n, f), of integers");
  Call<ExecOf<On>> call("mpi::route", on);
  plan_route<TuningOf<On>>(call, comm, destinations, exchange);
}

}  // namespace mpi
}  // namespace binnacle
