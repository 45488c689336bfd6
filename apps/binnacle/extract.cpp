#include "command.hpp"

namespace cli {
namespace {

class Extract : public Command {
 public:
  explicit Extract(CLI::App& app)
      : Command(app, "extract", "Copy the particles of a region out of a sorted file",
                "  binnacle extract sorted.hdf5 core.hdf5 --region=-1,1,-1,1,-1,1\n"
                "  binnacle extract sorted.hdf5 edge.hdf5 --region 0.9,0.1,0,1,0,1") {
    add_bounds(flags, "--region", region_, false,
               "[X0, X1) on each axis; X0 > X1 crosses a periodic edge")
        ->type_name("X0,X1,Y0,Y1,Z0,Z1")
        ->required();
  }

  void work(const Run& run) const override {
    run.report.begin("extract");
    const hdf5::Extraction result =
        hdf5::extract(input_.path, output_.path, region_, input_.options, output_.options(run));
    run.report.warn(result.warnings);
    run.report.note(std::to_string(result.rows_written) + " particles in the region, of " +
                    std::to_string(result.rows_read) + " rows read");
  }

 private:
  Input input_{flags};
  Output output_{flags};
  std::vector<double> region_;
};

}  // namespace

std::unique_ptr<Command> extract_command(CLI::App& app) { return std::make_unique<Extract>(app); }

}  // namespace cli
