// A PNG of one number per bin.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "binnacle/hdf5/file.hpp"

namespace cli {

/// It is filled either by `frame` and `add`, or by `show`. Of the two axes that it does not look
/// along, the first runs to the right and the second up.
class Image {
 public:
  /// The values at the two ends of the colours. The scale is logarithmic if both are positive.
  using Range = std::pair<double, double>;

  /// `name` is for error messages.
  explicit Image(std::string name) : name_(std::move(name)) {}

  /// Begins a picture of projected density, which looks along z or along an axis of zero extent.
  /// The first call fixes what is shown: this box, in cells of this level or as fine as fits.
  void frame(const binnacle::hdf5::Domain& box, int level);

  void add(const std::array<double, 3>& point, double amount);

  /// Shows a quantity of a grid. `values` has one for each cell across the line of sight, with the
  /// first axis running fastest. Without a range, the colours span them all.
  void show(const std::string& quantity, const binnacle::hdf5::Domain& box,
            const std::array<int, 3>& cells, int along, const double* values,
            const std::optional<Range>& range);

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

  /// Gives the sides their axes and extents, and pixels in proportion to those.
  void look(const binnacle::hdf5::Domain& box, int along, double longest_pixels);

  /// The given range, or else that of the finite amounts, if there are any. Zeros count only beside
  /// negative amounts.
  std::optional<Range> range() const;

  std::string name_;
  std::string quantity_ = "projected density";
  double bin_area_ = 1;  ///< divides the amounts in the caption
  std::optional<Range> range_;
  std::array<Side, 2> sides_;
  std::vector<double> amounts_;
};

}  // namespace cli
