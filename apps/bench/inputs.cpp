#include "inputs.hpp"

#include "binnacle/space/curve_keys.hpp"

namespace bench {

Positions positions_of(models::Model model, Size n) {
  Positions positions("positions", n);
  Kokkos::parallel_for(
      "bench::positions", Range(0, n), KOKKOS_LAMBDA(Size i) {
        const models::Vector position = models::particle(model, 1, i).position;
        for (int axis = 0; axis < 3; ++axis) positions(i, axis) = position[axis];
      });
  return positions;
}

binnacle::Box<3> box_of(models::Model model) {
  constexpr double cut = models::plummer_cut;
  if (model == models::Model::plummer) return {{{-cut, -cut, -cut}}, {{cut, cut, cut}}};
  return {{{0, 0, 0}}, {{1, 1, 1}}};
}

Array<std::uint64_t> morton_keys(models::Model model, Size n) {
  auto keys = array<std::uint64_t>(n);
  binnacle::curve_keys(Exec(), positions_of(model, n), box_of(model), keys);
  return keys;
}

Pairs<std::uint32_t, std::uint32_t> sorted_pairs(const Array<std::uint32_t>& keys) {
  const Size n = static_cast<Size>(keys.size());
  PeerPairs<std::uint32_t, std::uint32_t> pairs(n);
  pairs.data.assign({keys, tabulate<std::uint32_t>(n, Identity{})});
  pairs.radix_sort(32);
  return pairs.data;
}

Array<std::uint32_t> sorted_ids(Size n, int bits) {
  return sorted_pairs(tabulate<std::uint32_t>(n, RandomBits{bits})).keys;
}

Array<std::uint32_t> random_permutation(Size n) {
  return sorted_pairs(tabulate<std::uint32_t>(n, RandomBits{32, 9})).values;
}

}  // namespace bench
