// A File on a communicator.
#include <algorithm>
#include <exception>
#include <typeinfo>

#include "binnacle/mpi/group_by.hpp"
#include "binnacle/mpi/sort.hpp"
#include "hdf5/read/input.hpp"
#include "hdf5/sets/exchanger.hpp"

namespace binnacle::hdf5 {
namespace detail {
namespace {

constexpr std::int64_t message_bytes = std::int64_t{1} << 22;

// These two list a rank's rows of its first split cell, and then those of its last.
struct OwnerOfSplitRow {
  SplitCells split;
  int rank;
  KOKKOS_FUNCTION int operator()(std::int64_t i) const {
    return i < split.first.end ? split.owner_of_first : rank;
  }
};

struct ValueOfSplitRow {
  SplitCells split;
  WeightedColumn column;
  KOKKOS_FUNCTION double operator()(std::int64_t i) const {
    return column(i < split.first.end ? i : split.last.begin + i - split.first.end);
  }
};

class MpiExchanger : public Exchanger {
 public:
  explicit MpiExchanger(mpi::Communicator comm) : comm_(std::move(comm)) {}

  Keys sort(const Exec& exec, const Keys& keys, const SortOptions& window) override {
    mpi::sort_permutation(exec, comm_, keys, exchange_, window);
    return exchange_.keys();
  }

  void forward(const Exec& exec, void* rows, std::size_t row_bytes) const override {
    Fields<> fields;
    const auto add_as = [&](auto word) {
      using Word = decltype(word);
      if (fields.size() > 0 || row_bytes % sizeof word != 0) return;
      fields.add(Kokkos::View<Word**, Kokkos::LayoutRight>(
          static_cast<Word*>(rows), exchange_.size(), row_bytes / sizeof word));
    };
    add_as(std::uint64_t());
    add_as(std::uint32_t());
    add_as(std::uint8_t());
    // Within this limit, eight bytes of each row go at a time, through one buffer out and one in.
    Workspace<Exec> workspace(exec, 16 * exchange_.size() + message_bytes);
    exchange_.forward(workspace, fields);
    binnacle::detail::fence(exec, "binnacle::hdf5::forward");
  }

  std::vector<double> sum_split_cells(const Exec& exec, const SplitCells& split,
                                      const WeightedColumn& column) const override {
    const std::int64_t count = split.first.size() + split.last.size();
    GroupOptions options;
    options.reproducible = options.sorted = true;
    const auto groups =
        mpi::group_by(exec, comm_, computed(count, OwnerOfSplitRow{split, comm_.rank()}),
                      computed(count, ValueOfSplitRow{split, column}), Sum{}, options);
    const binnacle::detail::Call<Exec> call("hdf5::split_cells", exec);
    std::vector<double> sums(static_cast<std::size_t>(comm_.size()));
    for (std::size_t i = 0; i < groups.keys.size(); ++i) {
      sums[call.fetch(groups.keys.data() + i)] = call.fetch(groups.results.data() + i);
    }
    // One rank has each sum, and the others have no bit set there.
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), comm_.size(), MPI_UINT64_T, MPI_BOR, comm_.get());
    return sums;
  }

 private:
  mpi::Communicator comm_;
  mpi::Exchange<std::uint64_t, Exec::memory_space, std::uint32_t> exchange_;
};

class MpiRanks : public Ranks {
 public:
  explicit MpiRanks(mpi::Communicator comm) : comm_(std::move(comm)) {}

  int rank() const override { return comm_.rank(); }
  int size() const override { return comm_.size(); }

  Rows share(std::int64_t count) const override {
    using binnacle::detail::share_begin;
    return {share_begin(count, size(), rank()), share_begin(count, size(), rank() + 1)};
  }

  void together(const std::function<void()>& work) const override {
    try {
      comm_.together(work);
    } catch (const std::runtime_error& error) {
      // Another rank's Error arrives as its base class.
      if (typeid(error) == typeid(std::runtime_error)) throw Error(error.what());
      throw;
    }
  }

  void add_up(std::int64_t* numbers, std::int64_t count) const override {
    MPI_Allreduce(MPI_IN_PLACE, numbers, static_cast<int>(count), MPI_INT64_T, MPI_SUM,
                  comm_.get());
  }

  void in_turn(const void* rows, std::int64_t count, std::size_t row_bytes, const BlockUser& use,
               bool in_one_block) const override {
    const std::vector<std::int64_t> counts = all(count);
    const auto stride = static_cast<std::int64_t>(row_bytes);
    auto most = std::max<std::int64_t>(*std::max_element(counts.begin(), counts.end()), 1);
    if (!in_one_block && stride > 0) most = std::min(most, message_bytes / stride + 1);
    const auto* const own = static_cast<const std::byte*>(rows);
    std::vector<std::byte> block;
    on_leader([&] { block.resize(size() > 1 ? most * stride : 0); });

    // After a failure the leader still receives, or the others would wait for ever.
    std::exception_ptr failure;
    const auto try_to_use = [&](Rows range, const std::byte* bytes) {
      try {
        if (rank() == 0 && !failure) use(range, bytes);
      } catch (...) {
        failure = std::current_exception();
      }
    };
    try_to_use({0, count}, own);
    std::int64_t first = counts[0];
    for (int from = 1; from < size(); first += counts[from++]) {
      if (rank() != 0 && rank() != from) continue;
      const auto pass = [&](Rows range) {
        const auto transfer = [&](Rows bytes) {
          const auto length = static_cast<int>(bytes.size());
          if (rank() == 0) {
            MPI_Recv(&block[bytes.begin], length, MPI_BYTE, from, 0, comm_.get(),
                     MPI_STATUS_IGNORE);
          } else {
            MPI_Ssend(own + range.begin * stride + bytes.begin, length, MPI_BYTE, 0, 0,
                      comm_.get());
          }
        };
        for_each_block({0, range.size() * stride}, transfer, 2 * message_bytes);
        try_to_use({first + range.begin, first + range.end}, block.data());
      };
      for_each_block({0, counts[from]}, pass, most);
    }
    together([&] {
      if (failure) std::rethrow_exception(failure);
    });
  }

  std::shared_ptr<Exchanger> new_exchanger() const override {
    return std::make_shared<MpiExchanger>(comm_);
  }

 private:
  void gather_all(void* values, std::size_t bytes_each) const override {
    const auto bytes = static_cast<int>(bytes_each);
    MPI_Allgather(MPI_IN_PLACE, bytes, MPI_BYTE, values, bytes, MPI_BYTE, comm_.get());
  }

  mpi::Communicator comm_;
};

}  // namespace
}  // namespace detail

File::File(const mpi::Communicator& comm, const std::string& path, const ReadOptions& options) {
  const auto ranks = std::make_shared<detail::MpiRanks>(comm);
  const auto open = [&] {
    if (!input_) input_ = detail::Input::open(path, options, ranks);
  };
  // The leader goes first, so that a file that crashes HDF5 does so on one rank.
  ranks->on_leader(open);
  ranks->together(open);
}

}  // namespace binnacle::hdf5
