#include <algorithm>
#include <chrono>
#include <exception>
#include <optional>
#include <thread>

#include "binnacle/mpi/group_by.hpp"
#include "binnacle/mpi/sort.hpp"
#include "ranks.hpp"

namespace cli {
namespace {

namespace mpi = binnacle::mpi;

constexpr std::size_t message_bytes = std::size_t{1} << 22;

/// A rank's rows of its two shared cells, one after the other.
struct SharedRows {
  SharedCell first;
  SharedCell last;

  KOKKOS_FUNCTION std::int64_t past_first(std::int64_t i) const { return i - first.rows.end; }
};

struct SharedId {
  SharedRows rows;
  KOKKOS_FUNCTION int operator()(std::int64_t i) const {
    return rows.past_first(i) < 0 ? rows.first.first_rank : rows.last.first_rank;
  }
};

struct SharedValue {
  SharedRows rows;
  WeightedValue value;
  KOKKOS_FUNCTION double operator()(std::int64_t i) const {
    return value(rows.past_first(i) < 0 ? i : rows.last.rows.begin + rows.past_first(i));
  }
};

/// Rows move in place, since a rank has as many before the sort as after it.
class MpiShuffle : public Shuffle {
 public:
  MpiShuffle(const Ranks& ranks, const mpi::Communicator& comm, const Numbers& keys, Rows share,
             const binnacle::SortOptions& window)
      : ranks_(ranks), share_(share) {
    mpi::sort_permutation(Exec(), comm, keys, exchange_, window);
  }

  SortedKeys keys() const { return exchange_.keys(); }

  Indices permutation() override {
    Numbers rows;
    ranks_.together([&] { rows = row_numbers(share_); });
    forward<std::uint64_t>(rows.data(), sizeof(std::uint64_t));
    ranks_.together([&] { permutation_ = to_host(rows); });
    return {permutation_.data(), share_.size()};
  }

  void hand_over(std::byte* share, std::size_t row_bytes, const BlockUser& use) override {
    using Bytes = Kokkos::View<char*>;
    const OnHost<Bytes> on_host(reinterpret_cast<char*>(share), row_bytes * share_.size());
    Bytes rows;
    ranks_.together(
        [&] { rows = Kokkos::create_mirror_view_and_copy(Bytes::memory_space(), on_host); });
    if (row_bytes % sizeof(std::uint64_t) == 0) {
      forward<std::uint64_t>(rows.data(), row_bytes);
    } else if (row_bytes % sizeof(std::uint32_t) == 0) {
      forward<std::uint32_t>(rows.data(), row_bytes);
    } else {
      forward<std::uint8_t>(rows.data(), row_bytes);
    }
    Kokkos::deep_copy(on_host, rows);
    ranks_.in_turn(share, share_.size(), row_bytes, use);
  }

  Table arrange(std::int64_t columns, const Reader& read) override {
    Table values;
    ranks_.together([&] {
      values = allocate<Table>("values", share_.size(), columns);
      const auto fill = [&](Rows rows) {
        read(Table(values.data() + rows.begin * columns, rows.size(), columns), rows.begin);
      };
      for_each_block(Rows{0, share_.size()}, fill, block_rows);
    });
    forward<double>(values.data(), sizeof(double) * columns);
    return values;
  }

 private:
  template <class Word>
  void forward(void* rows, std::size_t row_bytes) const {
    binnacle::Fields<> fields;
    fields.add(Kokkos::View<Word**, Kokkos::LayoutRight>(static_cast<Word*>(rows), share_.size(),
                                                         row_bytes / sizeof(Word)));
    // Eight bytes of each row go at a time, through one buffer out and one in.
    binnacle::Workspace<Exec> workspace(Exec(), 16 * share_.size() + message_bytes);
    exchange_.forward(workspace, fields);
    Exec().fence();
  }

  const Ranks& ranks_;
  Rows share_;
  mpi::Exchange<std::uint64_t, Exec::memory_space, std::uint32_t> exchange_;
  OnHost<Numbers> permutation_;
};

MPI_Comm start_mpi() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  return MPI_COMM_WORLD;
}

class MpiRanks : public Ranks {
 public:
  int rank() const override { return comm_.rank(); }
  int size() const override { return comm_.size(); }
  void together(const std::function<void()>& work) const override { comm_.together(work); }

  void in_turn(const void* rows, std::int64_t count, std::size_t row_bytes, const BlockUser& use,
               bool whole) const override {
    const std::vector<std::int64_t> counts = all(count);
    const auto most = std::max<std::int64_t>(*std::max_element(counts.begin(), counts.end()), 1);
    const auto at_once = whole ? most : std::min<std::int64_t>(most, message_bytes / row_bytes + 1);
    const auto* const own = static_cast<const std::byte*>(rows);
    std::vector<std::byte> block;
    on_leader([&] { block.resize(at_once * row_bytes); });

    // After a failure the leader still receives, or the others would wait for ever.
    std::exception_ptr failure;
    const auto try_to_use = [&](Rows range, const std::byte* bytes) {
      try {
        if (!failure) use(range, bytes);
      } catch (...) {
        failure = std::current_exception();
      }
    };
    if (leads()) try_to_use({0, count}, own);
    std::int64_t first = counts[0];
    for (int from = 1; from < size(); first += counts[from++]) {
      if (!leads() && from != rank()) continue;
      const auto pass = [&](Rows range) {
        const auto transfer = [&](Rows bytes) {
          const auto length = static_cast<int>(bytes.size());
          if (leads()) {
            MPI_Recv(&block[bytes.begin], length, MPI_BYTE, from, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
          } else {
            MPI_Ssend(own + range.begin * row_bytes + bytes.begin, length, MPI_BYTE, 0, 0,
                      MPI_COMM_WORLD);
          }
        };
        for_each_block(Rows{0, range.size() * static_cast<std::int64_t>(row_bytes)}, transfer,
                       2 * message_bytes);
        if (leads()) try_to_use({first + range.begin, first + range.end}, block.data());
      };
      for_each_block(Rows{0, counts[from]}, pass, at_once);
    }
    together([&] {
      if (failure) std::rethrow_exception(failure);
    });
  }

  std::unique_ptr<Shuffle> sort(const Numbers& keys, Rows share,
                                const binnacle::SortOptions& window,
                                SortedKeys& sorted) const override {
    auto shuffle = std::make_unique<MpiShuffle>(*this, comm_, keys, share, window);
    sorted = shuffle->keys();
    return shuffle;
  }

  std::vector<double> sum_shared(const WeightedValue& value, const SharedCell& first,
                                 const SharedCell& last) const override {
    const SharedRows rows{first, last};
    const std::int64_t count = first.rows.size() + last.rows.size();
    binnacle::GroupOptions options;
    options.reproducible = options.sorted = true;
    const auto groups = mpi::group_by(Exec(), comm_, binnacle::computed(count, SharedId{rows}),
                                      binnacle::computed(count, SharedValue{rows, value}),
                                      binnacle::Sum{}, options);
    const auto ids = to_host(groups.keys);
    const auto results = to_host(groups.results);
    std::vector<double> sums(static_cast<std::size_t>(size()));
    for (std::size_t i = 0; i < ids.size(); ++i) sums[ids(i)] = results(i);
    // Each sum is on one rank, and this keeps its bits.
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), size(), MPI_UINT64_T, MPI_BOR, comm_.get());
    return sums;
  }

  Outcome end(bool has_failed) const override {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::seconds(20);
    const int own = has_failed ? rank() : size();
    int first_failed = own;
    // No other collective call uses this communicator, so none is confused with it.
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(&own, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), is_done == 0;) {
      if (has_failed && Clock::now() > deadline) return Outcome::failed_here;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    MPI_Finalize();
    if (first_failed == size()) return Outcome::succeeded;
    return first_failed == rank() ? Outcome::failed_here : Outcome::failed_elsewhere;
  }

 private:
  void gather_all(void* values, std::size_t bytes_each) const override {
    const auto bytes = static_cast<int>(bytes_each);
    MPI_Allgather(MPI_IN_PLACE, bytes, MPI_BYTE, values, bytes, MPI_BYTE, comm_.get());
  }

  mpi::Communicator comm_{start_mpi()};
};

}  // namespace

std::unique_ptr<Ranks> mpi_ranks() { return std::make_unique<MpiRanks>(); }

}  // namespace cli
