// Where a dataset's bytes are, and how they are encoded.
#pragma once

#include <string>
#include <vector>

#include "hdf5/base/blocks.hpp"
#include "hdf5/base/node.hpp"

namespace binnacle::hdf5::detail {

struct Filter {
  H5Z_filter_t id = 0;
  std::string name;
  unsigned flags = 0;
  std::vector<unsigned> parameters;
};

std::vector<Filter> filters_of(hid_t creation);

/// Throws an Error that names the first of the dataset's filters that HDF5 cannot run.
void require_filters(const Node& dataset);

bool is_virtual(hid_t creation);
bool is_external(hid_t creation);

/// Looks at all that the dataset is stored in, and returns how that is chunked. It is an Error if a
/// file is missing, which HDF5 would hide behind fill values, or if the shape is past memory and
/// far past what is stored.
Chunking verify_storage(const Node& dataset);

/// Tells the monitor, if the dataset has filters, how large a chunk they have to work on.
void note_filters(const Node& dataset);

}  // namespace binnacle::hdf5::detail
