#include "image.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>

namespace cli {
namespace {

using Colour = std::array<std::uint8_t, 3>;

std::uint8_t to_srgb(double linear) {
  linear = std::clamp(linear, 0.0, 1.0);
  const double encoded =
      linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
  return static_cast<std::uint8_t>(std::lround(255 * encoded));
}

/// From near black through violet and orange to pale yellow, for t in [0, 1]. It is a spiral in
/// Ottosson's Oklab space, in which equal steps of t are equal steps of perceived lightness.
Colour colour_at(double t) {
  const double lightness = 0.12 + 0.86 * t;
  const double chroma = 0.03 + 0.14 * std::sin(3.0 * t);
  const double hue = 4.75 + 3.45 * t;
  const double a = chroma * std::cos(hue);
  const double b = chroma * std::sin(hue);
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  return {to_srgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
          to_srgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
          to_srgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

/// Shade 0 is for empty bins, and the faintest others stand clear of it.
class Shading {
 public:
  explicit Shading(const Image::Range& range)
      : is_logarithmic_(range.first > 0),
        least_(height_of(range.first)),
        span_(height_of(range.second) - least_) {}

  std::uint8_t operator()(double amount) const {
    constexpr double faintest = 24;
    if (!std::isfinite(amount) || (is_logarithmic_ && amount <= 0)) return 0;
    const double share = span_ > 0 ? std::clamp((height_of(amount) - least_) / span_, 0.0, 1.0) : 1;
    return static_cast<std::uint8_t>(std::lround(faintest + (255 - faintest) * share));
  }

 private:
  /// Halves keep the span of a linear scale from overflowing.
  double height_of(double amount) const { return is_logarithmic_ ? std::log(amount) : amount / 2; }

  bool is_logarithmic_;
  double least_;
  double span_;
};

}  // namespace

void Image::look(const binnacle::hdf5::Domain& box, int along, double longest_pixels) {
  sides_[0].axis = along == 0 ? 1 : 0;
  sides_[1].axis = along == 2 ? 1 : 2;
  for (Side& side : sides_) {
    side.lower = box.lower[side.axis];
    side.extent = box.upper[side.axis] - side.lower;
  }
  const double longest = std::max(sides_[0].extent, sides_[1].extent);
  if (!std::isfinite(longest)) {
    throw binnacle::hdf5::Error("cannot draw " + name_ +
                                ": the box is wider than the largest double; give a --box");
  }
  for (Side& side : sides_) {
    const double share = std::max(longest > 0 ? side.extent / longest : 0, 0.25);
    side.pixels = static_cast<std::size_t>(std::lround(share * longest_pixels));
  }
}

void Image::frame(const binnacle::hdf5::Domain& box, int level) {
  if (!amounts_.empty()) return;
  const auto is_flat = [&](int axis) { return box.upper[axis] == box.lower[axis]; };
  look(box, is_flat(2) ? 2 : is_flat(1) ? 1 : is_flat(0) ? 0 : 2, 1024);
  for (Side& side : sides_) {
    side.bins = 1;
    for (int l = 0; l < level && side.extent > 0 && 2 * side.bins <= side.pixels; ++l)
      side.bins *= 2;
    if (side.extent > 0) bin_area_ *= side.extent / static_cast<double>(side.bins);
  }
  amounts_.resize(sides_[0].bins * sides_[1].bins);
}

void Image::show(const std::string& quantity, const binnacle::hdf5::Domain& box,
                 const std::array<int, 3>& cells, int along, const double* values,
                 const std::optional<Range>& range) {
  // The cells of the finer side each get the same whole number of pixels, if that side is the
  // longer.
  const int most = std::max(cells[(along + 1) % 3], cells[(along + 2) % 3]);
  look(box, along, std::min(most * std::ceil(512.0 / most), 4096.0));
  for (Side& side : sides_) {
    side.bins = cells[side.axis];
    side.pixels = std::max(side.pixels, side.bins);
  }
  amounts_.assign(values, values + sides_[0].bins * sides_[1].bins);
  quantity_ = quantity;
  range_ = range;
}

void Image::add(const std::array<double, 3>& point, double amount) {
  const auto bin = [&](const Side& side) {
    const auto bins = static_cast<double>(side.bins);
    const double place = side.extent > 0 ? (point[side.axis] - side.lower) / side.extent * bins : 0;
    return static_cast<std::size_t>(place > 0 ? std::min(place, bins - 1) : 0);
  };
  amounts_[bin(sides_[1]) * sides_[0].bins + bin(sides_[0])] += std::abs(amount);
}

std::optional<Image::Range> Image::range() const {
  if (range_) return range_;
  Range range{HUGE_VAL, -HUGE_VAL};
  bool has_zeros = false;
  for (const double amount : amounts_) {
    has_zeros = has_zeros || amount == 0;
    if (amount == 0 || !std::isfinite(amount)) continue;
    range = {std::min(range.first, amount), std::max(range.second, amount)};
  }
  if (range.first > range.second) return std::nullopt;
  if (has_zeros) range.second = std::max(range.second, 0.0);
  return range;
}

std::string Image::png() const {
  std::vector<std::uint8_t> of_bins(amounts_.size());
  if (const std::optional<Range> shown = range())
    std::transform(amounts_.begin(), amounts_.end(), of_bins.begin(), Shading(*shown));

  const Side& across = sides_[0];
  const Side& up = sides_[1];
  std::vector<std::size_t> columns(across.pixels);
  for (std::size_t x = 0; x < across.pixels; ++x) columns[x] = x * across.bins / across.pixels;
  std::vector<std::uint8_t> shades;
  shades.reserve(across.pixels * up.pixels);
  for (std::size_t y = up.pixels; y-- > 0;) {
    const std::uint8_t* const row = &of_bins[y * up.bins / up.pixels * across.bins];
    for (const std::size_t column : columns) shades.push_back(row[column]);
  }
  std::array<Colour, 256> palette{};
  for (std::size_t i = 0; i < palette.size(); ++i)
    palette[i] = colour_at(static_cast<double>(i) / 255);

  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.width = static_cast<png_uint_32>(across.pixels);
  header.height = static_cast<png_uint_32>(up.pixels);
  header.format = PNG_FORMAT_RGB_COLORMAP;
  header.flags = PNG_IMAGE_FLAG_FAST;
  header.colormap_entries = palette.size();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&header, bytes.data(), &size, 0, shades.data(), 0,
                                palette.data()) == 0) {
    throw binnacle::hdf5::Error("cannot write " + name_ + ": " + header.message);
  }
  bytes.resize(size);
  return bytes;
}

std::string Image::caption() const {
  const std::optional<Range> shown = range();
  if (!shown) return "image: empty";
  std::array<char, 96> ends{};
  std::snprintf(ends.data(), ends.size(), " from %.3g to %.3g, on a %s scale",
                shown->first / bin_area_, shown->second / bin_area_,
                shown->first > 0 ? "log" : "linear");
  return "image: " + quantity_ + ends.data();
}

}  // namespace cli
