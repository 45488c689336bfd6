#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "binnacle/group/fields.hpp"
#include "binnacle/mpi/detail/cuts.hpp"
#include "binnacle/mpi/detail/field_exchange.hpp"
#include "binnacle/mpi/detail/redistribute.hpp"
#include "binnacle/mpi/owners.hpp"

namespace binnacle {
namespace detail {
struct ExchangeAccess;
}

namespace mpi {

/// The ranks from `first` to `last`, both included.
struct RankRange {
  int first;  ///< The lowest rank of the range.
  int last;   ///< The highest rank of the range.
};

/// The plan by which fields move between ranks. A sort over the ranks or route() fills it, and
/// forward() then moves the fields. A sort also leaves this rank's keys in it. With two ranks:
///
///                       rank 0    rank 1
///     keys to sort      7 2       9 4 1
///     keys()            1 2 4     7 9
///     size_before()     2         3
///     size()            3         2
///     offset()          0         3
///
/// Keep an Exchange from step to step, since its storage only grows. It can be moved, but not
/// copied. A call that throws after it has begun to fill the exchange leaves it empty.
///
/// @tparam Key The type of a sort's keys: an integer, a float or a double.
/// @tparam MemorySpace Where the keys and the plan are. The instance must be able to reach it.
/// @tparam Index An integer type that can hold the number of one rank's particles.
template <class Key = std::uint64_t,
          class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space, class Index = int>
class Exchange {
  static_assert(detail::is_key<Key> && detail::is_index<Index>,
                "binnacle::mpi::Exchange: a key is an integer, a float or a double, and the index "
                "type an integer");

 public:
  /// Makes an empty exchange.
  Exchange() = default;
  /// Takes the plan and the storage of `other`, and leaves that empty.
  Exchange(Exchange&& other) noexcept : state_(std::exchange(other.state_, {})) {}
  /// Takes the plan and the storage of `other`, and leaves that empty.
  Exchange& operator=(Exchange&& other) noexcept {
    state_ = std::exchange(other.state_, {});
    return *this;
  }

  /// This rank's keys, in sorted order. The next sort overwrites them. After a route there are
  /// none.
  Kokkos::View<const Key*, MemorySpace> keys() const { return state_.keys; }
  /// The number of this rank's particles after the move.
  std::int64_t size() const { return state_.plan ? state_.plan->after.rows : 0; }
  /// The number of this rank's particles before the move.
  std::int64_t size_before() const { return state_.plan ? state_.plan->before.rows : 0; }
  /// The number of particles on the lower ranks after the move.
  std::int64_t offset() const { return state_.offset; }

  /// Makes room, so that no sort or route within this size makes the exchange grow. The room is one
  /// key and two indices per particle. The present keys and plan stay valid.
  ///
  /// The call is not collective, and fences only if it has to replace storage.
  ///
  /// @param on The instance, or a Workspace.
  /// @param n The most particles that this rank holds, before a move or after it.
  template <class On>
  void reserve(On&& on, std::int64_t n) {
    const detail::Call<detail::ExecOf<On>> call("mpi::Exchange::reserve", on);
    call.require(n >= 0, "the number of particles is ", n);
    call.template require_holds<Index>("the exchange", n - 1);
    call.prefix_of(state_.key_storage, "keys", n);
    call.prefix_of(state_.sent_storage, "sent", n);
    call.prefix_of(state_.merged_storage, "merged", n);
  }

  /// Finds the first and the last rank that hold a key after a sort. Ranks between those two may be
  /// empty.
  ///
  /// If no rank holds the key, both are the rank of the next key. If there is no next key, both are
  /// the rank of the last key. If there are no keys at all, both are 0.
  ///
  ///     keys on ranks 0, 1, 2    2 5 | 5 5 | 8 9
  ///     ranks_of(5)              {0, 1}
  ///     ranks_of(6)              {2, 2}
  ///
  /// The call is not collective. It throws if a route has filled the exchange.
  ///
  /// @param key The key. Only the bits that were sorted are compared.
  RankRange ranks_of(Key key) const {
    require_keys("binnacle::mpi::Exchange::ranks_of");
    const auto& holders = state_.holders;
    if (holders.empty()) return {0, 0};
    const std::uint64_t bits = state_.order(detail::bit_cast<Stored>(key));
    const auto first = std::partition_point(holders.begin(), holders.end() - 1,
                                            [&](const Holder& h) { return h.highest < bits; });
    const auto end = std::partition_point(first + 1, holders.end(),
                                          [&](const Holder& h) { return h.lowest <= bits; });
    return {first->rank, (end - 1)->rank};
  }

  /// Returns an Owners, which gives `ranks_of(key).first` in a kernel. The result stays valid when
  /// the exchange is filled again or destroyed.
  ///
  /// The call allocates 32 B per rank, and fences. It is not collective. It throws if a route has
  /// filled the exchange.
  ///
  /// @param on The instance, or a Workspace.
  template <class On>
  Owners<Key, MemorySpace> owners(On&& on) const {
    const detail::Call<detail::ExecOf<On>> call("mpi::Exchange::owners", on);
    require_keys(call.name());
    return {call, state_.order, state_.holders, state_.plan ? state_.plan->comm.rank() : 0};
  }

  /// Moves fields to their new ranks. The first size_before() rows of each field go into the first
  /// size() rows. A sort or a route must have filled the exchange.
  ///
  /// After a route, the workspace has a row for each particle that leaves or arrives. Fields that
  /// move in place may add 256 KiB per CPU thread, or 12 MiB on a GPU. After a sort, it has up to 1
  /// MiB and two buffers of m half rows, where m is the larger of the two sizes. A half row counts
  /// as 64 B at most. If a workspace's limit is too small for that, the ranks move a part of each
  /// row at a time.
  ///
  /// The call is collective. It fences before it sends, but only enqueues the last writes to the
  /// fields.
  ///
  /// @param on The instance, or a Workspace.
  /// @param fields Views and results of field(), or else one Fields list. All ranks give the same
  ///   fields, which share their messages. A field that moves in place needs enough rows for both
  ///   sizes.
  template <class On, class... Each>
  void forward(On&& on, const Each&... fields) const {
    move("mpi::forward", detail::Direction::forward, on, fields...);
  }

  /// Returns rows to the rank and the row that they came from, which undoes forward(). The first
  /// size() rows of each field go into the first size_before() rows.
  ///
  /// A row that a route dropped is unspecified in a field that moves in place. In a View that is
  /// only a target, such a row is not written.
  ///
  /// The call is collective. It takes memory and fences as forward() does.
  ///
  /// @param on The instance, or a Workspace.
  /// @param fields As for forward().
  template <class On, class... Each>
  void back(On&& on, const Each&... fields) const {
    move("mpi::back", detail::Direction::back, on, fields...);
  }

 private:
  friend struct detail::ExchangeAccess;
  using Stored = detail::StoredKey<Key>;
  using Holder = detail::KeyHolder;

  template <class On, class... Each>
  void move(const char* name, detail::Direction direction, On& on, const Each&... each) const {
    using namespace detail;
    Call<ExecOf<On>> call(name, on);
    call.require(state_.plan.has_value(), "no sort has filled the exchange, and no route");
    move_fields<TuningOf<On>, MemorySpace>(call, *state_.plan, direction, each...);
  }

  void require_keys(const std::string& call) const {
    detail::require(!state_.plan || state_.plan->kind == detail::ExchangePlan::sort, call,
                    "a route has filled the exchange, so it has no keys");
  }

  struct State {
    Kokkos::View<Key*, MemorySpace> key_storage;
    Kokkos::View<Index*, MemorySpace> sent_storage;
    Kokkos::View<Index*, MemorySpace> merged_storage;
    Kokkos::View<Key*, MemorySpace> keys;
    /// These keep the plan's arrays alive when the storage is replaced.
    std::array<Kokkos::View<Index*, MemorySpace>, 2> planned;
    std::optional<detail::ExchangePlan> plan;
    detail::KeyOrder<Stored> order{};
    /// The ranks that are not empty.
    std::vector<Holder> holders;
    std::int64_t offset = 0;
  };
  State state_;
};

}  // namespace mpi

namespace detail {

struct ExchangeAccess {
  template <class AnyExchange>
  static const ExchangePlan& plan_of(const AnyExchange& exchange) {
    return *exchange.state_.plan;
  }

  /// Empties an exchange, but for its storage, and returns its state.
  template <class Exec, class Key, class Memory, class Index>
  static auto& emptied(mpi::Exchange<Key, Memory, Index>& exchange) {
    static_assert(Kokkos::SpaceAccessibility<Exec, Memory>::accessible,
                  "binnacle::mpi::Exchange: the execution space must be able to reach it");
    auto& state = exchange.state_;
    state = {state.key_storage, state.sent_storage, state.merged_storage, {}, {}, {}, {}, {}, 0};
    return state;
  }

  /// Collective. `count()` checks the input and returns its size. `sort(keys, permutation)` sorts
  /// it into those two arrays, and returns the order.
  template <class Tuning, class Exec, class Key, class Memory, class Index, class Weights,
            class CountInput, class Sort>
  static void fill(Call<Exec>& call, const mpi::Communicator& comm,
                   mpi::Exchange<Key, Memory, Index>& exchange,
                   const mpi::Balance<Weights>& balance, const CountInput& count,
                   const Sort& sort) {
    static_assert(are_weights<Exec, Weights>(),
                  "binnacle::mpi::Balance: weights must be a rank-1 View that the execution space "
                  "can read, or computed(n, f), of numbers");
    using Stored = StoredKey<Key>;
    auto& state = emptied<Exec>(exchange);
    const auto stored_keys = [&](Count size) {
      return span_as<Stored>(call.prefix_of(state.key_storage, "keys", size));
    };

    Count n = 0;
    comm.together([&] {
      n = count();
      call.template require_holds<Index>("the exchange", n - 1);
      const Span<Stored> keys = stored_keys(n);
      state.order = sort(keys, words_of(call.prefix_of(state.sent_storage, "sent", n)));
    });
    const auto* const sorted = stored_keys(n).data;
    auto sent =
        find_cuts<Tuning>(call, comm, sorted, n, state.order, state.sent_storage.data(), balance);
    auto received = offsets_received(comm, sent);
    const Count m = received.back();
    redistribute<Tuning>(call, comm, sent, received, state.order, sorted,
                         decltype(words_of(state.merged_storage)){}, true, [&] {
                           call.template require_holds<Index>("the exchange", m - 1);
                           const Span<Stored> keys = stored_keys(m);
                           return std::pair(
                               keys, words_of(call.prefix_of(state.merged_storage, "merged", m)));
                         });

    PlanSide after{std::move(received), m, AnyIndices::of(state.merged_storage), true};
    comm.together([&] {
      if (4 * after.size_for(comm.rank()) < m) return;
      invert_in_place(call, state.merged_storage.data(), m);
      after.inverted = false;
    });
    state.keys = call.prefix_of(state.key_storage, "keys", m);
    state.planned = {state.sent_storage, state.merged_storage};
    state.plan = {comm,
                  ExchangePlan::sort,
                  {std::move(sent), n, AnyIndices::of(state.sent_storage)},
                  std::move(after)};
    const auto bits_at = [&](Count i) -> std::uint64_t {
      return m == 0 ? 0 : state.order(call.fetch(stored_keys(m).data + i));
    };
    for (const KeyHolder& holder :
         all_gather(comm, KeyHolder{bits_at(0), bits_at(m - 1), m, comm.rank()})) {
      if (holder.size > 0) state.holders.push_back(holder);
      if (holder.rank < comm.rank()) state.offset += holder.size;
    }
  }
};

}  // namespace detail
}  // namespace binnacle
