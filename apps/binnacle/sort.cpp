#include <algorithm>

#include "order.hpp"

namespace cli {
namespace {

using hdf5::detail::RowPieces;

/// The finest level that has 64 particles a cell on average.
int default_level(const hdf5::Set& set) {
  int level = 0;
  for (std::int64_t cells = set.count / 64; (cells >>= set.dimension) > 0;) ++level;
  return level;
}

void move_rows(Job& job, const hdf5::Set& set, Shuffle& shuffle) {
  const Rows share = job.ranks.share(set.count);
  std::optional<RowPieces> pieces;
  Kokkos::View<char*, Kokkos::HostSpace> room;
  job.ranks.together([&] {
    pieces.emplace(job.file, set, job.writer ? &*job.writer : nullptr);
    room = allocate<decltype(room)>("share", pieces->widest_row() * share.size());
  });
  auto* const rows = reinterpret_cast<std::byte*>(room.data());
  for (std::size_t piece = 0; piece < pieces->size(); ++piece) {
    job.ranks.together([&] { pieces->read(piece, share, rows); });
    shuffle.hand_over(rows, pieces->row_bytes(piece), [&](Rows range, const std::byte* block) {
      pieces->write(piece, range, block);
    });
  }
  room = {};

  const Indices permutation = shuffle.permutation();
  const auto write = [&](Rows range, const std::byte* block) {
    pieces->write_rest({reinterpret_cast<const std::uint64_t*>(block), range.size()}, range.begin);
  };
  job.ranks.in_turn(permutation.data, permutation.rows, sizeof(std::uint64_t), write, true);
}

}  // namespace

void sort(const Arguments& arguments, const Ranks& ranks, Report& report) {
  Job job(arguments, ranks, report);
  for (const hdf5::Set& set : job.file.sets()) {
    std::size_t widest = 0;
    ranks.together([&] { widest = RowPieces(job.file, set, nullptr).widest_row(); });
    const auto bytes_to_move = static_cast<double>(widest + sizeof(std::uint64_t));
    job.require_feasible(set, arguments.level.value_or(0), std::max(bytes_to_order, bytes_to_move));
  }
  report.begin("copy");
  job.begin_output(arguments, hdf5::Writer::Contents::everything);
  for (const hdf5::Set& set : job.file.sets()) {
    OrderOptions options;
    if (arguments.curve == "hilbert") options.curve = binnacle::Curve::hilbert;
    options.level = arguments.level.value_or(default_level(set));
    const auto shuffle = find_order(job, set, options).shuffle;
    report.begin("write");
    move_rows(job, set, *shuffle);
  }
  job.commit();
}

}  // namespace cli
