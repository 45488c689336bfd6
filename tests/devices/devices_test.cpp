// What a CPU can show about GPUs: that every kernel fits each card, and that the tuning for GPUs
// without warp operations gives right results at its real team sizes.
#include "devices/launcher.hpp"

// The launcher comes first.
#include "contracts/call_list.hpp"
#include "mesh/reference_mesh.hpp"
#include "sort/check_sort.hpp"

using namespace test;

namespace {

template <int Lanes>
struct ListedWarp {
  static constexpr int lanes = Lanes;
  static constexpr bool look_back_proven = Lanes == 32;
  using Mask = std::conditional_t<(Lanes > 32), std::uint64_t, std::uint32_t>;
};

/// Several teams share a stream, as they do on a device.
struct Portable : detail::PortableTuning {
  static Size wave(const Exec& /*exec*/) { return 3; }
};

}  // namespace

namespace binnacle::detail {
template <>
struct PartitionTuning<Portable> : PartitionTuning<PortableTuning> {};
template <>
struct SortTuning<Portable> : SortTuning<PortableTuning> {};
template <>
struct GroupTuning<Portable> : GroupTuning<PortableTuning> {};
template <>
struct MeshTuning<Portable> : MeshTuning<PortableTuning> {};
}  // namespace binnacle::detail

namespace {

using PortablePartition = detail::PartitionTuning<Portable>;
using PortableSort = detail::SortTuning<Portable>;

enum class Tuning { host, portable, nvidia, amd };
Tuning chosen = Tuning::host;

/// Compiles `call` for every tuning, and runs it with the chosen one.
const auto on_every_tuning = [](const auto& call) {
  return [call](Workspace* workspace, const Exec& /*instance*/, Data& data) {
    using detail::GpuTuning;
    using detail::Tuned;
    switch (chosen) {
      case Tuning::host:
        return call(*workspace, data);
      case Tuning::portable:
        return call(Tuned<Portable, Exec>{*workspace}, data);
      case Tuning::nvidia:
        return call(Tuned<GpuTuning<ListedWarp<32>>, Exec>{*workspace}, data);
      case Tuning::amd:
        return call(Tuned<GpuTuning<ListedWarp<64>>, Exec>{*workspace}, data);
    }
  };
};

template <int Bytes>
struct Wide {
  std::uint64_t words[Bytes / 8];
};

struct ByFirstWord {
  template <class Key>
  bool operator()(const Key& a, const Key& b) const {
    return a.words[0] < b.words[0];
  }
};

/// The rows of the call list have common types. These have the ones that take the most scratch.
const auto with_wide_types = on_every_tuning([](auto&& on, Data& /*data*/) {
  const Array<std::uint64_t> wide;
  const Array<int> ints;
  binnacle::sort_by_key(on, Array<std::uint32_t>(), wide);
  binnacle::sort_by_key(on, wide, wide);
  binnacle::segmented_sort_by_key(on, ints, wide, wide);
  binnacle::bin(on, ints, wide, wide);
  binnacle::regroup(on, ints, wide, wide);
  binnacle::merge_sort_by_key(on, Array<Wide<16>>(), wide, ByFirstWord{});
  binnacle::merge_sort_by_key(on, Array<Wide<32>>(), wide, ByFirstWord{});
  const Array<Kokkos::Array<double, 64>> rows("rows", 0);
  binnacle::segmented_reduce(on, ints, rows, rows, binnacle::Sum{});
  binnacle::group_reduce(on, ints, rows, rows, binnacle::Max{});
});

struct Zero {
  int operator()(Size /*i*/) const { return 0; }
};

/// The call stops at the workspace's limit, so its Views need no memory behind them.
std::size_t bytes_to_bin(Tuning tuning, Data& data, bool computed, Size n, Size bins) {
  const auto nowhere = [](std::uintptr_t place, Size size) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return Array<int>(reinterpret_cast<int*>(place << 40), size);
  };
  const auto call = on_every_tuning([&](auto&& on, Data& /*data*/) {
    const auto permutation = nowhere(1, n);
    const auto offsets = nowhere(2, bins + 1);
    if (computed) return binnacle::bin(on, binnacle::computed(n, Zero{}), permutation, offsets);
    binnacle::bin(on, nowhere(3, n), permutation, offsets);
  });
  Workspace workspace(Exec(), 0);
  chosen = tuning;
  try {
    call(&workspace, Exec(), data);
  } catch (const binnacle::WorkspaceTooSmall& error) {
    return error.bytes_needed();
  }
  return 0;
}

/// From NVIDIA's CUDA C++ Programming Guide and AMD's ROCm documentation. All have teams of up to
/// 1024 threads.
struct Card {
  const char* name;
  int lanes;
  /// For a multiprocessor, which AMD calls a compute unit.
  int threads;
  std::size_t scratch;
  /// For a team.
  std::size_t team_scratch;
};
constexpr Card cards[] = {
    {"V100", 32, 2048, 96 << 10, 48 << 10},  {"T4", 32, 1024, 64 << 10, 48 << 10},
    {"A100", 32, 2048, 164 << 10, 48 << 10}, {"L4", 32, 1536, 100 << 10, 48 << 10},
    {"H100", 32, 2048, 228 << 10, 48 << 10}, {"MI250", 64, 2048, 64 << 10, 64 << 10},
    {"MI300", 64, 2048, 64 << 10, 64 << 10}};

/// Kokkos keeps 8 bytes for each thread, and 24 more.
std::size_t scratch_of_team(const detail::TeamNeeds& needs) {
  return needs.scratch_bytes + 8 * needs.threads + 24;
}

int teams_that_fit(const Card& card, const detail::TeamNeeds& needs) {
  return std::min<int>(card.threads / needs.threads, card.scratch / scratch_of_team(needs));
}

void check_on_nvidia(const Card& card, const detail::TeamNeeds& needs) {
  // The program may have been built for any card.
  for (const int capacity : {1024, 1536, 2048}) {
    CAPTURE(capacity);
    const detail::Bounds bounds = detail::cuda_bounds(needs, capacity);
    REQUIRE((needs.threads <= bounds.threads && bounds.threads <= 1024));
    REQUIRE(bounds.threads * bounds.occupancy <= capacity);
    // Otherwise the launcher asks the device, and falls back to a single team.
    if (!bounds.may_be_refused) REQUIRE(bounds.occupancy <= teams_that_fit(card, needs));
  }
}

}  // namespace

TEST_CASE("every kernel of every tuning fits the published limits of each GPU") {
  static_cast<void>(std::function<void(Workspace*, const Exec&, Data&)>(with_wide_types));
  for (const Card& card : cards) {
    int checked = 0;
    for (const auto& [name, lanes, needs] : compiled_kernels()) {
      if (needs.threads == 1 || (lanes != 1 && lanes != card.lanes)) continue;
      CAPTURE(card.name, std::string(name), needs.threads, needs.resident, needs.scratch_bytes);
      checked += lanes == card.lanes ? 1 : 0;
      REQUIRE(needs.fits_every_gpu());
      REQUIRE(needs.threads <= (lanes == 1 ? 256 : 1024));
      REQUIRE(scratch_of_team(needs) <= card.team_scratch);
      REQUIRE(teams_that_fit(card, needs) >= 1);
      if (card.lanes == 32) {
        check_on_nvidia(card, needs);
      } else {
        // A compute unit has four SIMD units, and the compiler must be able to meet the request.
        const detail::Bounds bounds = detail::hip_bounds(needs, card.lanes);
        REQUIRE(bounds.threads == needs.threads);
        REQUIRE(4 * (bounds.occupancy - 1) * card.lanes <
                teams_that_fit(card, needs) * needs.threads);
      }
    }
    REQUIRE(checked > 50);
  }
}

TEST_CASE("on an H100 every kernel gets the teams that its tuning asks for") {
  const Card& h100 = cards[4];
  int checked = 0;
  for (const auto& [name, lanes, needs] : compiled_kernels()) {
    if (lanes != 32) continue;
    CAPTURE(std::string(name), needs.threads, needs.resident, needs.scratch_bytes);
    const detail::Bounds bounds = detail::cuda_bounds(needs, h100.threads);
    REQUIRE(bounds.threads * bounds.occupancy == needs.threads * needs.resident);
    REQUIRE(needs.resident <= teams_that_fit(h100, needs));
    ++checked;
  }
  REQUIRE(checked > 50);
}

TEST_CASE("every kernel of the host fits the 32 KiB of scratch that Kokkos 5 gives it") {
  int checked = 0;
  for (const auto& [name, lanes, needs] : compiled_kernels()) {
    CAPTURE(std::string(name));
    if (needs.threads > 1) continue;
    REQUIRE(needs.scratch_bytes <= 32 << 10);
    ++checked;
  }
  REQUIRE(checked > 50);
}

TEST_CASE("with the tuning for other GPUs every call gives what it gives on the host") {
  for (const PublicCall& call : list_calls(on_every_tuning)) {
    CAPTURE(call.name, call.variant);
    const auto result_with = [&](Tuning tuning) {
      Data data(3 * PortablePartition::PassShape<4>::tile + 1);
      Workspace workspace;
      chosen = tuning;
      call(workspace, data);
      return data.snapshot();
    };
    REQUIRE((result_with(Tuning::portable) == result_with(Tuning::host)));
  }
}

TEST_CASE("with every tuning bin keeps its memory contract for any number of bins") {
  Data data(1000);
  for (const Tuning tuning : {Tuning::host, Tuning::portable, Tuning::nvidia, Tuning::amd}) {
    for (const bool computed : {false, true}) {
      for (const double bins_per_row : {1.0 / 32, 0.1, 1.0, 3.0}) {
        std::size_t smaller = 0;
        for (Size n = 1'000'000; n < 700'000'000; n += n / 7) {
          CAPTURE(tuning, computed, bins_per_row, n);
          const auto bins = static_cast<Size>(bins_per_row * static_cast<double>(n));
          const std::size_t needed = bytes_to_bin(tuning, data, computed, n, bins);
          REQUIRE(static_cast<double>(needed) <= 12.5 * static_cast<double>(n) + (4 << 20));
          REQUIRE(needed >= std::max<std::size_t>(1, std::exchange(smaller, needed)));
        }
      }
    }
  }
}

TEST_CASE("the tuning for other GPUs sorts through two levels of splits") {
  Fixture<Portable> f;
  const Size n = (PortableSort::bucket_mean_limit + 1) << PortablePartition::digit_bits;
  check_sort_by_key(f.on, random_bits<std::uint64_t>(f.random, n, 2));
}

TEST_CASE("the tuning for other GPUs deposits") {
  Fixture<Portable> f;
  const Size n = 10'000;
  const binnacle::Grid<3> grid{{{{0, 0, 0}}, {{20, 9, 33}}, {{true, false, true}}}, {{20, 9, 33}}};
  const auto points = eighths(f.random, n, grid);
  const auto weights = random_below<double>(f.random, n, 9, -2);
  const auto memory = to_device(points);
  const auto field = poisoned<double>(grid.num_cells());
  binnacle::deposit(f.on, Kokkos::View<double* [3], Kokkos::LayoutRight, Memory>(memory.data(), n),
                    to_device(weights), grid, field);
  REQUIRE_HOLDS(field, ReferenceMesh<3>{grid, {}}.deposit(points, weights));
}
