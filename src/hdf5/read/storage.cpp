#include "hdf5/read/storage.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>

#include "hdf5/base/system.hpp"
#include "hdf5/base/values.hpp"

namespace binnacle::hdf5::detail {
namespace {

namespace fs = std::filesystem;

/// The source of a virtual dataset's mapping, looked for in HDF5's order.
Node virtual_source(const Node& dataset, const std::string& file, const std::string& path) {
  const fs::path folder = fs::path(dataset.home()).parent_path();
  const std::vector<std::string> places = {file == "." ? fs::path(dataset.home()) : folder / file,
                                           file, folder / fs::path(file).filename()};
  for (const std::string& place : places) {
    if (file_id(place)) return Node::open(place).at(path);
  }
  throw Error(file + " is missing, and the virtual dataset " + dataset.path() + " needs it");
}

/// Adds the files behind `dataset` to `files`, and returns the bytes that they hold for it.
double survey(const Node& dataset, std::vector<std::string>& files, int depth) {
  constexpr int deepest = 8;
  if (depth > deepest) throw Error(dataset.path() + " is a cycle of virtual datasets");
  const Handle creation(H5Dget_create_plist(dataset));
  files.push_back(dataset.home());
  double stored = 0;

  std::size_t mappings = 0;
  if (is_virtual(creation)) check(H5Pget_virtual_count(creation, &mappings));
  for (std::size_t i = 0; i < mappings; ++i) {
    const std::string file = text_from(
        [&](char* to, std::size_t size) { return H5Pget_virtual_filename(creation, i, to, size); });
    const std::string path = text_from(
        [&](char* to, std::size_t size) { return H5Pget_virtual_dsetname(creation, i, to, size); });
    // A pattern stands for as many sources as exist.
    if ((file + path).find("%b") != std::string::npos) continue;
    stored += survey(virtual_source(dataset, file, path), files, depth + 1);
  }

  const auto externals = static_cast<unsigned>(check(H5Pget_external_count(creation)));
  for (unsigned i = 0; i < externals; ++i) {
    std::array<char, PATH_MAX> name{};
    check(H5Pget_external(creation, i, name.size() - 1, name.data(), nullptr, nullptr));
    std::error_code missing;
    stored += static_cast<double>(fs::file_size(name.data(), missing));
    if (missing) {
      throw Error(dataset.path() + " is stored in " + name.data() + ": " + missing.message());
    }
    files.emplace_back(name.data());
  }
  if (externals > 0 || mappings > 0) return stored;
  // A corrupt header may claim more than its file has.
  return static_cast<double>(
      std::min<std::uintmax_t>(H5Dget_storage_size(dataset), fs::file_size(dataset.home())));
}

}  // namespace

std::vector<Filter> filters_of(hid_t creation) {
  std::vector<Filter> filters(static_cast<std::size_t>(check(H5Pget_nfilters(creation))));
  for (unsigned i = 0; i < filters.size(); ++i) {
    Filter& filter = filters[i];
    std::array<char, 80> name{};
    std::size_t count = 256;
    filter.parameters.resize(count);
    filter.id = check(H5Pget_filter2(creation, i, &filter.flags, &count, filter.parameters.data(),
                                     name.size() - 1, name.data(), nullptr));
    filter.parameters.resize(count);
    filter.name = name.data();
  }
  return filters;
}

void require_filters(const Node& dataset) {
  for (const Filter& filter : filters_of(Handle(H5Dget_create_plist(dataset)))) {
    if (H5Zfilter_avail(filter.id) > 0) continue;
    throw Error(dataset.path() + " needs HDF5 filter " + std::to_string(filter.id) +
                (filter.name.empty() ? "" : " (" + filter.name + ")") +
                ", which is not installed: set HDF5_PLUGIN_PATH to the folder of its plugin");
  }
}

Shape chunk_of(hid_t creation) {
  if (check(H5Pget_layout(creation)) != H5D_CHUNKED) return {};
  Shape chunk(H5S_MAX_RANK);
  chunk.resize(static_cast<std::size_t>(check(H5Pget_chunk(creation, H5S_MAX_RANK, chunk.data()))));
  return chunk;
}

bool is_virtual(hid_t creation) { return check(H5Pget_layout(creation)) == H5D_VIRTUAL; }

bool is_external(hid_t creation) { return check(H5Pget_external_count(creation)) > 0; }

std::vector<std::string> verify_storage(const Node& dataset) {
  // Deflate cannot do better than 1032 to 1.
  constexpr double best_compression = 2000;
  std::vector<std::string> files;
  const double stored = survey(dataset, files, 0);
  auto claimed = static_cast<double>(size_of(dataset.type()));
  for (const hsize_t extent : dataset.shape()) claimed *= static_cast<double>(extent);
  if (claimed > best_compression * stored) {
    require_memory(claimed, "the shape of " + dataset.path() + ", which is not backed by data,");
  }
  note_bytes(claimed);
  return files;
}

}  // namespace binnacle::hdf5::detail
