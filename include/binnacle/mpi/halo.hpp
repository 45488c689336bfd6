#pragma once

#include <optional>
#include <utility>

#include "binnacle/mpi/detail/by_rank.hpp"
#include "binnacle/mpi/detail/join_ghosts.hpp"

namespace binnacle {
namespace detail {
struct HaloAccess;
}

namespace mpi {

/// The plan of a rank's ghosts, which are copies of particles that other ranks own. find_halo() or
/// make_halo() fills it.
///
/// A rank with n particles of its own keeps its ghosts in the rows from n up to n + size(). They
/// are in the order of their owners' ranks. On rank 1 of 3, with n = 3 and size() = 3:
///
///     row      0 1 2 | 3 4 5
///     owner    1 1 1 | 0 0 2
///
/// n + size() must be below 2^31, and so must the number of ghosts that a rank sends. The plan
/// names rows, so fill it again after anything has reordered them.
///
/// Keep a Halo from step to step, since its storage only grows. It holds 4 B per ghost here, and 8
/// B per ghost sent. It can be moved, but not copied. A call that throws while it fills the halo
/// leaves it empty.
///
/// @tparam MemorySpace Where the plan is. The instance must be able to reach it.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
class Halo {
 public:
  /// Makes an empty halo.
  Halo() = default;
  /// Takes the plan and the storage of `other`, and leaves that empty.
  Halo(Halo&& other) noexcept : state_(std::exchange(other.state_, {})) {}
  /// Takes the plan and the storage of `other`, and leaves that empty.
  Halo& operator=(Halo&& other) noexcept {
    state_ = std::exchange(other.state_, {});
    return *this;
  }

  /// The number of this rank's ghosts.
  std::int64_t size() const { return state_.plan ? state_.plan->after.size() : 0; }

  /// Copies the owners' rows of each field to the rows of their ghosts. No other row is written.
  /// The halo must have been filled.
  ///
  /// The workspace has a row for each ghost that this rank sends or receives. If a workspace's
  /// limit is too small for that, the ranks move a part of each row at a time.
  ///
  /// The call is collective. It fences before it sends, but only enqueues the last writes to the
  /// fields.
  ///
  /// @param on The instance, or a Workspace.
  /// @param fields Views and results of field() with at least n + size() rows, or else one Fields
  ///   list. All ranks give the same fields, which share their messages.
  template <class On, class... Each>
  void gather(On&& on, const Each&... fields) const {
    using namespace detail;
    Call<ExecOf<On>> call("mpi::gather", on);
    move_fields<TuningOf<On>, MemorySpace>(call, plan(call), Direction::forward, fields...);
  }

  /// Joins the ghosts' rows of each field into their owners' rows. The ghosts' rows stay as they
  /// are. The halo must have been filled.
  ///
  /// A row takes its ghosts in the order of their ranks, so the result has the same bits on every
  /// run.
  ///
  /// The call is collective. It takes memory and fences as gather() does, but never moves a row in
  /// parts. It throws WorkspaceTooSmall instead.
  ///
  /// @param on The instance, or a Workspace.
  /// @param op Sum, Min, Max or an operator of your own. It must take the elements of every field.
  /// @param fields Views and results of field() with at least n + size() rows. All ranks give the
  ///   same fields. A Fields list is not allowed.
  template <class On, class Op, class... Each>
  void scatter(On&& on, const Op& op, const Each&... fields) const {
    using namespace detail;
    using Exec = ExecOf<On>;
    static_assert(
        !(is_field_list<Each> || ...),
        "binnacle::mpi::Halo::scatter: takes Views and field()s, since a Fields list does "
        "not know the types that the operator must join");
    static_assert(Kokkos::SpaceAccessibility<Exec, MemorySpace>::accessible,
                  "binnacle::mpi::Halo::scatter: the execution space must be able to reach it");
    Call<Exec> call("mpi::scatter", on);
    const auto all = fields_of<Exec>(fields...);
    const FieldList& list = FieldList::of(call, all);
    const FieldExchange<TuningOf<On>, Exec> exchange(call, plan(call), Direction::join, list);
    const ReturnedGhosts ghosts{state_.rows.data(), state_.by_row.data(),
                                state_.plan->before.size(), exchange.collect(),
                                exchange.record().bytes()};
    if (ghosts.size == 0) return;
    [[maybe_unused]] int number = 0;
    (join_ghosts(call, exchange, list, number++, fields, op, ghosts), ...);
  }

 private:
  friend struct detail::HaloAccess;

  template <class Exec>
  const detail::ExchangePlan& plan(const detail::Call<Exec>& call) const {
    call.require(state_.plan.has_value(), "neither find_halo nor make_halo has filled the halo");
    return *state_.plan;
  }

  struct State {
    /// The plan's two lists, and the places of the first in the order of their rows.
    Kokkos::View<int*, MemorySpace> rows;
    Kokkos::View<int*, MemorySpace> ghosts;
    Kokkos::View<int*, MemorySpace> by_row;
    std::optional<detail::ExchangePlan> plan;
  };
  State state_;
};

}  // namespace mpi

namespace detail {

/// Pairs of a row and a rank on which it is to be a ghost. The ranks come from bin_of_rank().
template <class Memory>
struct GhostPairs {
  using Ids = Kokkos::View<const int*, Memory, Kokkos::MemoryUnmanaged>;
  Count size = 0;
  int* rows = nullptr;
  int* ranks = nullptr;
  /// The pairs, rank by rank.
  int* order = nullptr;

  template <class Exec>
  static GhostPairs carve(Call<Exec>& call, Count size) {
    call.require(size <= largest<int>, "a rank would send ", size, " ghosts, but the most is ",
                 largest<int>);
    return call.carve([&](Arena& arena) {
      return GhostPairs{size, arena.take<int>(size), arena.take<int>(size), arena.take<int>(size)};
    });
  }

  /// Fills `order`, and returns the offsets of the ranks in it. `refuse` is that of
  /// order_by_rank().
  template <class Tuning, class Exec, class Refuse>
  std::vector<Count> sort(Call<Exec>& call, int num_ranks, const Refuse& refuse) const {
    return order_by_rank<Tuning>(call, Ids(ranks, size), num_ranks, order, refuse);
  }
};

template <class Memory>
struct ListGhostRows {
  GhostPairs<Memory> pairs;
  int* rows;
  BINNACLE_INLINE void operator()(Count place) const {
    rows[place] = pairs.rows[pairs.order[place]];
  }
};

template <class Exec>
void require_halo_rows(const Call<Exec>& call, Count rows) {
  call.require(rows >= 0 && rows <= largest<int>, "a rank would have ", rows,
               " particles and ghosts, but a halo takes from 0 to ", largest<int>);
}

struct HaloAccess {
  template <class Exec, class Memory>
  static void clear(mpi::Halo<Memory>& halo) {
    static_assert(Kokkos::SpaceAccessibility<Exec, Memory>::accessible,
                  "binnacle::mpi::Halo: the execution space must be able to reach it");
    halo.state_.plan.reset();
  }

  /// Collective. `pairs` are sorted, with the offsets `sent`, and the call holds them.
  template <class Tuning, class Exec, class Memory>
  static void fill(Call<Exec>& call, const mpi::Communicator& comm, mpi::Halo<Memory>& halo,
                   Count n, const GhostPairs<typename Exec::memory_space>& pairs,
                   std::vector<Count> sent) {
    using Pairs = GhostPairs<typename Exec::memory_space>;
    auto& state = halo.state_;
    auto received = offsets_received(comm, sent);
    const Count given = sent.back();
    const Count ghosts = received.back();
    comm.together([&] {
      require_halo_rows(call, n + ghosts);
      int* const rows = call.prefix_of(state.rows, "rows", given).data();
      call.for_each("rows", given, ListGhostRows<typename Exec::memory_space>{pairs, rows});
      order_by_bin<Tuning>(call, typename Pairs::Ids(rows, given), n,
                           call.prefix_of(state.by_row, "by_row", given).data());
      call.for_each("ghosts", ghosts,
                    Iota<int>{call.prefix_of(state.ghosts, "ghosts", ghosts).data(), n});
      fence(call.exec(), call.label("planned"));
    });
    state.plan = {comm,
                  ExchangePlan::halo,
                  {std::move(sent), n, AnyIndices::of(state.rows)},
                  {std::move(received), n + ghosts, AnyIndices::of(state.ghosts)}};
  }
};

template <class Memory, class Rows, class Ranks>
struct ReadGhostPairs {
  GhostPairs<Memory> pairs;
  Rows rows;
  Ranks ranks;
  Count n;
  int num_ranks;
  BINNACLE_INLINE void operator()(Count k) const {
    const auto row = rows(k);
    const bool is_row = static_cast<std::uint64_t>(row) < static_cast<std::uint64_t>(n);
    pairs.rows[k] = static_cast<int>(row);
    pairs.ranks[k] = is_row ? bin_of_rank(ranks(k), num_ranks, false) : num_ranks + 1;
  }
};

}  // namespace detail

namespace mpi {

/// Fills a Halo from your own list of ghosts. This rank's row `rows(k)` becomes a ghost on rank
/// `ranks(k)`.
///
/// The ghosts from one rank are in the order of its list. A pair may occur more than once. It may
/// also name this rank itself, as for periodic images.
///
///     rank 0 has the particles    a b c
///     its rows                    2 0 2
///     its ranks                   1 1 2
///     ghosts from rank 0          c a on rank 1, and c on rank 2
///
/// The workspace is 8 B per particle, 12 B per pair, and that of bin() for as many ids. The call is
/// collective, and fences.
///
/// @param on The instance, or a Workspace.
/// @param comm The ranks.
/// @param n The number of this rank's own particles.
/// @param rows An input of integers from 0 up to `n`, which is excluded.
/// @param ranks An input of as many integers. Each is a rank of `comm`.
/// @param halo Gets the plan, and grows if it must.
template <class On, class Rows, class Ranks, class MemorySpace>
void make_halo(On&& on, const Communicator& comm, std::int64_t n, const Rows& rows,
               const Ranks& ranks, Halo<MemorySpace>& halo) {
  using namespace detail;
  using Exec = ExecOf<On>;
  using Memory = typename Exec::memory_space;
  static_assert(are_integers<Exec, Rows>() && are_integers<Exec, Ranks>(),
                "binnacle::mpi::make_halo: rows and ranks must be rank-1 Views that the execution "
                "space can read, or computed(n, f), of integers");
  Call<Exec> call("mpi::make_halo", on);
  HaloAccess::clear<Exec>(halo);
  GhostPairs<Memory> pairs;
  std::optional<typename Call<Exec>::Hold> hold;
  std::vector<Count> sent;
  comm.together([&] {
    require_halo_rows(call, n);
    call.require_size("ranks", ranks.size(), "rows", size_of(rows));
    call.expect_unknown_nesting();
    pairs = GhostPairs<Memory>::carve(call, size_of(rows));
    hold.emplace(call);
    call.for_each("pairs", pairs.size,
                  ReadGhostPairs<Memory, decltype(reader_of(rows)), decltype(reader_of(ranks))>{
                      pairs, reader_of(rows), reader_of(ranks), n, comm.size()});
    sent = pairs.template sort<TuningOf<On>>(call, comm.size(), [&](Count k) {
      call.require(false, "on rank ", comm.rank(), ", entry ", k, " names row ",
                   integer_at(call, rows, k), " and rank ", integer_at(call, ranks, k),
                   ", but there are ", n, " rows and ", comm.size(), " ranks");
    });
  });
  HaloAccess::fill<TuningOf<On>>(call, comm, halo, n, pairs, std::move(sent));
}

}  // namespace mpi
}  // namespace binnacle
