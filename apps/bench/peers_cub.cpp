#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <stdexcept>

#include "peers.hpp"

namespace bench {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// `algorithm(pointer, bytes, stream)` sets the bytes that it needs when the pointer is null.
template <class Algorithm>
void with_temporary(Array<char>& temporary, const Algorithm& algorithm) {
  const cudaStream_t stream = Exec().cuda_stream();
  std::size_t bytes = temporary.size();
  if (bytes == 0) {
    check(algorithm(nullptr, bytes, stream));
    temporary = array<char>(bytes + 1);
  }
  check(algorithm(temporary.data(), bytes, stream));
}

template <class Key, class Value, class Algorithm>
void with_double_buffers(PeerPairs<Key, Value>& pairs, const Algorithm& algorithm) {
  cub::DoubleBuffer<Key> keys(pairs.data.keys.data(), pairs.spare.keys.data());
  cub::DoubleBuffer<Value> values(pairs.data.values.data(), pairs.spare.values.data());
  const int n = static_cast<int>(pairs.data.keys.size());
  with_temporary(pairs.temporary, [&](void* pointer, std::size_t& bytes, cudaStream_t stream) {
    return algorithm(pointer, bytes, keys, values, n, stream);
  });
  if (keys.selector == 1) std::swap(pairs.data.keys, pairs.spare.keys);
  if (values.selector == 1) std::swap(pairs.data.values, pairs.spare.values);
}

template <class Key>
struct Shifted {
  int shift;
  KOKKOS_FUNCTION Key operator()(Key key) const { return key >> shift; }
};

}  // namespace

const std::string vendor = "CUB";

template <class Key, class Value>
void PeerPairs<Key, Value>::radix_sort(int end_bit) {
  with_double_buffers(*this, [&](void* pointer, std::size_t& bytes, auto& keys, auto& values, int n,
                                 cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(pointer, bytes, keys, values, n, 0, end_bit, stream);
  });
}

template <class Key, class Value>
void PeerPairs<Key, Value>::merge_sort() {
  with_temporary(temporary, [&](void* pointer, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceMergeSort::StableSortPairs(
        pointer, bytes, data.keys.data(), data.values.data(), static_cast<int>(data.keys.size()),
        OwnLess{}, stream);
  });
}

template <class Key, class Value>
void PeerPairs<Key, Value>::segmented_sort(const Array<int>& offsets) {
  with_double_buffers(*this, [&](void* pointer, std::size_t& bytes, auto& keys, auto& values, int n,
                                 cudaStream_t stream) {
    return cub::DeviceSegmentedSort::StableSortPairs(pointer, bytes, keys, values, n,
                                                     static_cast<int>(offsets.size()) - 1,
                                                     offsets.data(), offsets.data() + 1, stream);
  });
}

void PeerScan::run(const Array<int>& counts, const Array<int>& sums) {
  with_temporary(temporary, [&](void* pointer, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceScan::ExclusiveSum(pointer, bytes, counts.data(), sums.data(),
                                         static_cast<int>(counts.size()), stream);
  });
}

template <class Key>
void PeerRunSums<Key>::run(const Pairs<Key, double>& sorted, int shift) {
  const auto reduce = [&](auto keys) {
    with_temporary(temporary, [&](void* pointer, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceReduce::ReduceByKey(
          pointer, bytes, keys, sums.keys.data(), sorted.values.data(), sums.values.data(),
          count.data(), cuda::std::plus<>{}, static_cast<int>(sorted.keys.size()), stream);
    });
  };
  if (shift == 0) return reduce(sorted.keys.data());
  reduce(thrust::make_transform_iterator(sorted.keys.data(), Shifted<Key>{shift}));
}

}  // namespace bench

#include "peer_instances.hpp"
