#include "image.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>

namespace cli {
namespace {

constexpr std::size_t longest_side = 1024;
constexpr std::size_t shortest_side = 256;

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

bool is_shown(double amount) { return amount > 0 && std::isfinite(amount); }

}  // namespace

void Image::frame(const binnacle::hdf5::Domain& box, int level) {
  if (!amounts_.empty()) return;
  const auto extent = [&](int axis) { return box.upper[axis] - box.lower[axis]; };
  const int along = extent(2) == 0 ? 2 : extent(1) == 0 ? 1 : extent(0) == 0 ? 0 : 2;
  sides_[0].axis = along == 0 ? 1 : 0;
  sides_[1].axis = along == 2 ? 1 : 2;
  const double longest = std::max(extent(sides_[0].axis), extent(sides_[1].axis));
  if (!std::isfinite(longest)) {
    throw binnacle::hdf5::Error("cannot draw " + name_ +
                                ": the box is wider than the largest double; give a --box");
  }
  for (Side& side : sides_) {
    side.lower = box.lower[side.axis];
    side.extent = extent(side.axis);
    const double share = longest > 0 ? side.extent / longest : 0;
    side.pixels =
        std::max(static_cast<std::size_t>(std::lround(share * longest_side)), shortest_side);
    side.bins = 1;
    for (int l = 0; l < level && side.extent > 0 && 2 * side.bins <= side.pixels; ++l)
      side.bins *= 2;
  }
  amounts_.resize(sides_[0].bins * sides_[1].bins);
}

void Image::add(const std::array<double, 3>& point, double amount) {
  const auto bin = [&](const Side& side) {
    const auto bins = static_cast<double>(side.bins);
    const double place = side.extent > 0 ? (point[side.axis] - side.lower) / side.extent * bins : 0;
    return static_cast<std::size_t>(place > 0 ? std::min(place, bins - 1) : 0);
  };
  amounts_[bin(sides_[1]) * sides_[0].bins + bin(sides_[0])] += std::abs(amount);
}

std::pair<double, double> Image::range() const {
  double least = HUGE_VAL;
  double most = 0;
  for (const double amount : amounts_) {
    if (!is_shown(amount)) continue;
    least = std::min(least, amount);
    most = std::max(most, amount);
  }
  return {least, most};
}

std::string Image::png() const {
  const std::pair<double, double> shown = range();
  // Shade 0 is for empty bins, and the faintest others stand clear of it.
  constexpr double faintest = 24;
  const double span = std::log(shown.second) - std::log(shown.first);
  const auto shade_of = [&](double amount) {
    if (!is_shown(amount)) return std::uint8_t{0};
    const double share = span > 0 ? (std::log(amount) - std::log(shown.first)) / span : 1;
    return static_cast<std::uint8_t>(std::lround(faintest + (255 - faintest) * share));
  };

  const Side& across = sides_[0];
  const Side& up = sides_[1];
  std::vector<std::uint8_t> shades;
  shades.reserve(across.pixels * up.pixels);
  for (std::size_t y = up.pixels; y-- > 0;) {
    const double* row = &amounts_[y * up.bins / up.pixels * across.bins];
    for (std::size_t x = 0; x < across.pixels; ++x) {
      shades.push_back(shade_of(row[x * across.bins / across.pixels]));
    }
  }
  std::array<Colour, 256> palette{};
  for (std::size_t i = 0; i < palette.size(); ++i)
    palette[i] = colour_at(static_cast<double>(i) / 255);

  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.width = static_cast<png_uint_32>(across.pixels);
  header.height = static_cast<png_uint_32>(up.pixels);
  header.format = PNG_FORMAT_RGB_COLORMAP;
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
  const auto [least, most] = range();
  if (most == 0) return "image: empty";
  double area = 1;
  for (const Side& side : sides_) {
    if (side.extent > 0) area *= side.extent / static_cast<double>(side.bins);
  }
  std::array<char, 96> line{};
  std::snprintf(line.data(), line.size(),
                "image: projected density from %.3g to %.3g, on a log scale", least / area,
                most / area);
  return line.data();
}

}  // namespace cli
