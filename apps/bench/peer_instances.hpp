// Included by an implementation of peers.hpp, after its definitions.
#pragma once

namespace bench {

template void PeerPairs<std::uint32_t, std::uint32_t>::radix_sort(int);
template void PeerPairs<std::uint64_t, std::uint32_t>::radix_sort(int);
template void PeerPairs<std::uint32_t, double>::radix_sort(int);
template void PeerPairs<std::uint64_t, std::uint32_t>::merge_sort();
template void PeerPairs<int, int>::merge_sort();
template void PeerPairs<float, float>::merge_sort();
template void PeerPairs<double, double>::merge_sort();
template void PeerPairs<std::uint32_t, std::uint32_t>::segmented_sort(const Array<int>&);
template struct PeerRunSums<std::uint32_t>;
template struct PeerRunSums<std::uint64_t>;

}  // namespace bench
