#include "command.hpp"

namespace cli {
namespace {

class Extract : public Command {
 public:
  explicit Extract(CLI::App& app)
      : Command(app, "extract", "Copy the particles of a region or a sphere out of a file",
                "  binnacle extract sorted.hdf5 core.hdf5 --region=-1,1,-1,1,-1,1\n"
                "  binnacle extract sorted.hdf5 edge.hdf5 --region 0.9,0.1,0,1,0,1\n"
                "  binnacle extract snap.hdf5 halo.hdf5 --sphere 4,7,2,0.5 --fields Masses") {
    CLI::Option* const region = add_bounds(flags, "--region", options_.region, false,
                                           "[X0, X1) on each axis; X0 > X1 crosses a periodic edge")
                                    ->type_name("X0,X1,Y0,Y1,Z0,Z1");
    const auto set_sphere = [this](const std::vector<double>& numbers) {
      if (numbers.size() < 2 || numbers.size() > 4) {
        throw CLI::ValidationError("--sphere", "takes a number per axis, and then the radius");
      }
      options_.sphere = numbers;
    };
    flags.add_option_function<std::vector<double>>("--sphere", set_sphere, "A centre and a radius")
        ->allow_extra_args(false)
        ->delimiter(',')
        ->type_name("X,Y,Z,R")
        ->excludes(region);
    add_list(flags, "--fields", options_.fields, "F,...",
             "Keep only these, and what the format needs")
        ->delimiter(',');
    flags.callback([this] {
      if (options_.region.empty() && options_.sphere.empty()) {
        throw CLI::RequiredError("--region or --sphere");
      }
    });
  }

  void work(const Run& run) const override {
    run.report.begin("extract");
    const hdf5::Extraction result =
        hdf5::extract(input_.path, output_.path, options_, input_.options, output_.options(run));
    run.report.warn(with_flags(result.warnings));
    run.report.note(std::to_string(result.rows_written) + " particles in the " +
                    (options_.sphere.empty() ? "region" : "sphere") + ", of " +
                    std::to_string(result.rows_read) + " rows read");
    for (const std::string& note : result.notes) run.report.note(with_flags(note));
  }

 private:
  Input input_{flags};
  Output output_{flags};
  hdf5::ExtractOptions options_;
};

}  // namespace

std::unique_ptr<Command> extract_command(CLI::App& app) { return std::make_unique<Extract>(app); }

}  // namespace cli
