// A PNG of projected density.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "binnacle/hdf5/file.hpp"
#include "hdf5/base/pending_file.hpp"

namespace cli {

/// It looks along z, or along an axis of zero extent. It gets its name in `commit`.
class Image {
 public:
  Image(const std::string& path, bool replace) : file_(path, replace) {}

  /// The first call fixes what is shown: this box, in cells of this level or as fine as fits.
  void frame(const binnacle::hdf5::Domain& box, int level);

  void add(const std::array<double, 3>& point, double amount);

  /// Returns a line that gives the colour scale.
  std::string write();
  void commit() { file_.commit(); }

 private:
  /// The horizontal or the vertical of the picture.
  struct Side {
    int axis = 0;
    double lower = 0;
    double extent = 0;
    std::size_t pixels = 0;
    std::size_t bins = 0;
  };

  binnacle::hdf5::detail::PendingFile file_;
  std::array<Side, 2> sides_;
  std::vector<double> amounts_;
};

}  // namespace cli
