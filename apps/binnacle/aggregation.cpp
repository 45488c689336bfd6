#include "aggregation.hpp"

#include <filesystem>

namespace cli {

Aggregation::Aggregation(CLI::App& flags) {
  add_bounds(
      flags, "--region", region, false,
      "The cells span this, and other particles are left out; X0 > X1 crosses a periodic edge")
      ->type_name("X0,X1,Y0,Y1,Z0,Z1");
  add_list(flags, "--sum", sums, "F", "Add a field's sum; may be repeated");
  add_list(flags, "--mean", means, "F", "Add a field's mean; may be repeated");
  flags.add_option("--weight", weight, "Weight the means by a field, or by `mass`")
      ->type_name("F")
      ->needs("--mean");
  flags.add_option("--image", image, "Draw a picture")->type_name("PNG");
}

std::optional<hdf5::BytesWriter> Aggregation::begin_image(const hdf5::File& file,
                                                          const Output& output,
                                                          const Run& run) const {
  if (image.empty()) return std::nullopt;
  const auto canonical = [](const std::string& path) {
    std::error_code unknown;  // which the writer then reports
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, unknown), unknown);
  };
  if (!canonical(image).empty() && canonical(image) == canonical(output.path))
    throw hdf5::Error("the image " + image + " is the same file as " + output.path);
  return hdf5::BytesWriter(file, image, output.options(run));
}

std::string Aggregation::mention_of(std::int64_t left_out) const {
  if (left_out == 0 && region.empty()) return "";
  return "; " + std::to_string(left_out) + " are left out";
}

}  // namespace cli
