#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "aggregation.hpp"
#include "image.hpp"

namespace cli {
namespace {

/// The last axis of one cell, or else z.
int line_of_sight(const std::array<int, 3>& cells) {
  return cells[2] == 1 ? 2 : cells[1] == 1 ? 1 : cells[0] == 1 ? 0 : 2;
}

class Grid : public Command {
 public:
  explicit Grid(CLI::App& app)
      : Command(
            app, "grid", "Deposit the particles onto a dense grid, for viewers",
            "  binnacle grid snap.hdf5 cube.vtkhdf --cells 256 --image density.png\n"
            "  binnacle grid snap.hdf5 map.vtkhdf --cells 1,512,512 --region 0,5,10,20,10,20 \\\n"
            "      --mean Temperatures --weight mass --image map.png --show mean_Temperatures") {
    flags.add_option("--cells", options_.cells, "The cells per axis; an axis of 1 is projected")
        ->allow_extra_args(false)
        ->delimiter(',')
        ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
        ->type_name("N|NX,NY,NZ")
        ->required();
    using binnacle::Scheme;
    static const std::map<std::string, Scheme> schemes{{"ngp", Scheme::nearest_cell},
                                                       {"cic", Scheme::cloud_in_cell},
                                                       {"tsc", Scheme::triangular_cloud},
                                                       {"pcs", Scheme::piecewise_cubic}};
    const auto set_scheme = [this](const std::string& name) { options_.scheme = schemes.at(name); };
    flags.add_option_function<std::string>("--scheme", set_scheme, "The cloud (default cic)")
        ->check(CLI::IsMember(schemes));
    flags.add_option("--show", shown_, "The quantity to draw (default: density, or count)")
        ->type_name("Q")
        ->needs("--image");
    const auto set_range = [this](const std::vector<double>& range) {
      if (range.size() != 2 || !(range[0] < range[1]) || !std::isfinite(range[1] - range[0]))
        throw CLI::ValidationError("--range", "takes two finite numbers, the lower one first");
      range_.emplace(range[0], range[1]);
    };
    flags.add_option_function<std::vector<double>>("--range", set_range, "The ends of the colours")
        ->allow_extra_args(false)
        ->delimiter(',')
        ->type_name("LO,HI")
        ->needs("--image");
  }

  bool is_shared() const override { return true; }

  void work(const Run& run) const override {
    const hdf5::File file = input_.open(run);
    hdf5::GriddingOptions options = options_;
    options.region = asked_.region;
    options.sums = asked_.sums;
    options.means = asked_.means;
    options.weight = asked_.weight;
    options.progress = progress_of(run);
    const std::string shown = shown_among(hdf5::check_grid_sets(file, options));
    hdf5::GridWriter writer(file, output_.path, output_.options(run));
    std::optional<hdf5::BytesWriter> png = asked_.begin_image(file, output_, run);

    const hdf5::GriddedSets grid = hdf5::grid_sets(Kokkos::DefaultExecutionSpace(), file, options);
    run.report.warn(with_flags(grid.warnings()));
    for (const hdf5::Set& set : grid.sets()) input_.report_box(run, file, set);
    const auto [x, y, z] = grid.cells();
    run.report.note(std::to_string(grid.deposited()) + " particles on " + std::to_string(x) +
                    " by " + std::to_string(y) + " by " + std::to_string(z) + " cells" +
                    asked_.mention_of(grid.left_out()));
    if (png) {
      run.report.begin("image");
      png->commit([&] {
        const int along = line_of_sight(grid.cells());
        const hdf5::GriddedSets::Values values = grid.projected(shown, along);
        Image image(asked_.image);
        image.show(shown, grid.domain(), grid.cells(), along, values.data(), range_);
        run.report.note(image.caption());
        return image.png();
      });
    }
    run.report.begin("write");
    writer.commit(grid);
  }

 private:
  std::string shown_among(const std::vector<std::string>& names) const {
    const auto has = [&](const std::string& name) {
      return std::count(names.begin(), names.end(), name) > 0;
    };
    if (shown_.empty()) return has("density") ? "density" : "count";
    if (has(shown_)) return shown_;
    std::string list;
    for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
    throw hdf5::Error("the grid has no " + shown_ + " for --show; it has " + list);
  }

  Input input_{flags};
  Output output_{flags};
  Aggregation asked_{flags};
  hdf5::GriddingOptions options_;
  std::string shown_;
  std::optional<Image::Range> range_;
};

}  // namespace

std::unique_ptr<Command> grid_command(CLI::App& app) { return std::make_unique<Grid>(app); }

}  // namespace cli
