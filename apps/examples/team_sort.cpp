// A team primitive inside a kernel of the user's. The docs quote what lies between the [markers].
#include <Kokkos_Core.hpp>
#include <binnacle/team/radix_sort.hpp>
#include <iostream>

using Exec = Kokkos::DefaultExecutionSpace;
constexpr int threads = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible ? 1 : 128;

// [team]
using Shape = binnacle::TeamShape<Exec, threads, 512 / threads>;
using Sort = binnacle::TeamRadixSort<Shape, int>;
using Policy = Kokkos::TeamPolicy<Exec>;

void sort_each_row(const Kokkos::View<int * [Shape::tile]>& rows) {
  Policy policy(static_cast<int>(rows.extent(0)), Shape::threads, 1);
  policy.set_scratch_size(0, Kokkos::PerTeam(binnacle::team_scratch_bytes<Sort::Scratch>));
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(const Policy::member_type& team) {
        const int row = team.league_rank();
        auto& scratch = binnacle::team_scratch<Sort::Scratch>(team);
        scratch.tile.load(team, Shape::tile, [&](int i) { return rows(row, i); });
        Sort::sort(team, scratch, Shape::tile);
        for (int i = team.team_rank(); i < Shape::tile; i += Shape::threads)
          rows(row, i) = scratch.tile.key(i);
      });
}
// [team]

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::View<int * [Shape::tile]> rows("rows", 3);
  const auto host = Kokkos::create_mirror_view(rows);
  for (int i = 0; i < Shape::tile; ++i) host(1, i) = i * 37 % Shape::tile;
  Kokkos::deep_copy(rows, host);
  sort_each_row(rows);
  Kokkos::deep_copy(host, rows);
  for (int i = 0; i < Shape::tile; ++i) {
    if (host(1, i) != i) return 1;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
