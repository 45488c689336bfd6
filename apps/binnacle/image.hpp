// A PNG of projected density.
#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "binnacle/hdf5/file.hpp"

namespace cli {

/// It looks along z, or along an axis of zero extent.
class Image {
 public:
  /// `name` is for error messages.
  explicit Image(std::string name) : name_(std::move(name)) {}

  /// The first call fixes what is shown: this box, in cells of this level or as fine as fits.
  void frame(const binnacle::hdf5::Domain& box, int level);

  void add(const std::array<double, 3>& point, double amount);

  /// A line that gives the colour scale.
  std::string caption() const;
  /// The bytes of the file.
  std::string png() const;

 private:
  /// The horizontal or the vertical of the picture.
  struct Side {
    int axis = 0;
    double lower = 0;
    double extent = 0;
    std::size_t pixels = 0;
    std::size_t bins = 0;
  };

  /// The least and the greatest of the amounts that are shown.
  std::pair<double, double> range() const;

  std::string name_;
  std::array<Side, 2> sides_;
  std::vector<double> amounts_;
};

}  // namespace cli
