// The large messages: every rank sends a stretch of one array to every other.
#pragma once

#include <vector>

#include "binnacle/core/call.hpp"
#include "binnacle/mpi/communicator.hpp"

namespace binnacle::detail {

/// The rows from `sent[r]` up to `sent[r + 1]` go to rank r. The rows that come from rank r arrive
/// from `received[r]` up to `received[r + 1]`.
class Transfer {
 public:
  Transfer(const mpi::Communicator& comm, const std::vector<Count>& sent,
           const std::vector<Count>& received)
      : comm_(comm), sent_(sent), received_(received) {}

  /// Makes room on the host for rows of up to `row_bytes`, so that run() cannot fail on one rank.
  template <class Exec>
  void reserve(const Call<Exec>& /*call*/, Count row_bytes) const {
    auto& shared = *comm_.shared_;
    const auto bytes = static_cast<std::size_t>((sent_.back() + received_.back()) * row_bytes);
    if (!staged<Exec>() || bytes <= shared.stage_bytes) return;
    const std::size_t capacity = grown_size(std::exchange(shared.stage_bytes, 0), bytes);
    shared.stage.reset();
    shared.stage.reset(new char[capacity]);
    shared.stage_bytes = capacity;
  }

  /// Collective. Waits for the instance, and returns once all has arrived.
  template <class Exec>
  void run(const Call<Exec>& call, const void* from, void* to, Count row_bytes) const {
    using Memory = typename Exec::memory_space;
    const auto* source = static_cast<const char*>(from);
    auto* target = static_cast<char*>(to);
    const int rank = comm_.rank();
    call.copy(target + received_[rank] * row_bytes, source + sent_[rank] * row_bytes,
              (sent_[rank + 1] - sent_[rank]) * row_bytes);
    if (!staged<Exec>()) {
      fence(call.exec(), call.label("send"));
      return send_and_receive(source, target, row_bytes);
    }
    char* const outgoing = comm_.shared_->stage.get();
    char* const incoming = outgoing + sent_.back() * row_bytes;
    for_other_ranks(sent_, row_bytes, [&](Count begin, Count bytes) {
      call.template copy<Kokkos::HostSpace, Memory>(outgoing + begin, source + begin, bytes);
    });
    fence(call.exec(), call.label("send"));
    send_and_receive(outgoing, incoming, row_bytes);
    for_other_ranks(received_, row_bytes, [&](Count begin, Count bytes) {
      call.template copy<Memory, Kokkos::HostSpace>(target + begin, incoming + begin, bytes);
    });
    fence(call.exec(), call.label("receive"));
  }

 private:
  template <class Exec>
  bool staged() const {
    return !runs_on_host<Exec> && !comm_.transport().gpu_aware;
  }

  /// Calls `body(begin, bytes)` for the stretch of the lower ranks, and for that of the higher.
  template <class Body>
  void for_other_ranks(const std::vector<Count>& offsets, Count row_bytes, const Body& body) const {
    const Count higher = offsets[comm_.rank() + 1];
    body(0, offsets[comm_.rank()] * row_bytes);
    body(higher * row_bytes, (offsets.back() - higher) * row_bytes);
  }

  // MPI counts in ints, so a stretch goes in pieces, which arrive in the order they were sent.
  void send_and_receive(const char* from, char* to, Count row_bytes) const {
    std::vector<MPI_Request> requests;
    const auto post = [&](const auto& start, auto* data, const std::vector<Count>& offsets,
                          int peer) {
      const Count most = comm_.transport().message_bytes;
      const Count end = offsets[peer + 1] * row_bytes;
      for (Count begin = offsets[peer] * row_bytes; begin < end; begin += most) {
        start(data + begin, static_cast<int>(min(most, end - begin)), MPI_BYTE, peer, 0,
              comm_.get(), &requests.emplace_back());
      }
    };
    // Each rank starts with its neighbour, so that they don't all queue at rank 0.
    const int ranks = comm_.size();
    for (int step = 1; step < ranks; ++step)
      post(MPI_Irecv, to, received_, (comm_.rank() + ranks - step) % ranks);
    for (int step = 1; step < ranks; ++step)
      post(MPI_Isend, from, sent_, (comm_.rank() + step) % ranks);
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  }

  const mpi::Communicator& comm_;
  const std::vector<Count>& sent_;
  const std::vector<Count>& received_;
};

}  // namespace binnacle::detail
