// The particle sets of an HDF5 file. hdf5.hpp reads them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace binnacle::mpi {
class Communicator;
}

namespace binnacle::hdf5 {

namespace detail {
class Input;
}

/// A file cannot be read or written. The message names the cause, and may quote names from the
/// file.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Overrides of what a file says. Each is the command-line flag of its name.
struct ReadOptions {
  std::vector<std::string> sets;        ///< paths of sets, or of groups above them; empty for all
  std::vector<std::string> positions;   ///< one field of 2 or 3 components, or a field an axis
  std::string mass;                     ///< a field, or the mass of every particle
  std::vector<double> box;              ///< lower and upper of each axis, or one side from 0
  std::optional<std::string> periodic;  ///< the letters of the periodic axes
  std::optional<std::int64_t> frame;    ///< counted from 0, or from the end if negative
  /// Whether a particle whose position is not finite counts as dead, and not as an Error.
  bool skip_invalid = false;
  /// The axis of the positions' datasets that runs over the particles, counted from 0. It is for
  /// files of plain columns, since the other formats fix it.
  std::optional<int> particle_axis = std::nullopt;
};

/// Something that every particle of a set has.
struct Field {
  std::string name;
  std::string type;             ///< as stored: "f32", "u64", "string", ...
  std::int64_t components = 0;  ///< numbers a particle; 0 if the field is not numeric
};

/// The fields that have a meaning for binnacle, whatever a format calls them.
enum class Role { positions, mass, velocity, alive };

/// One group of particles.
struct Set {
  std::string path;
  std::int64_t count = 0;
  int dimension = 3;                  ///< 2 or 3; the second coordinate of a 1-D set is 0
  std::string axes;                   ///< the letters of the axes that the file has
  std::int64_t step = 0;              ///< sets of one step share their open axes
  std::optional<std::int64_t> frame;  ///< the frame that is read, where datasets have a time axis
  std::int64_t num_frames = 1;
  std::vector<Field> fields;

  /// What each role is read from, in the order of Role. The name is empty where there is no data.
  std::array<Field, 4> roles;

  /// The time and the number of the step, where the file states them. The time is in the file's
  /// units, and in seconds for openPMD.
  std::optional<double> time = std::nullopt;
  std::optional<std::int64_t> step_number = std::nullopt;

  /// In a file of plain columns, the axis of the positions' datasets that runs over the particles.
  /// It is given only if they are not simply one row per particle.
  std::optional<int> particle_axis = std::nullopt;

  const Field& role(Role which) const { return roles[static_cast<std::size_t>(which)]; }
  bool has(Role which) const { return !role(which).name.empty(); }
};

/// A box whose dimension is known only at run time. Entries past it are 0.
struct Domain {
  int dimension = 3;
  std::array<double, 3> lower{};
  std::array<double, 3> upper{};
  std::array<bool, 3> periodic{};
};

/// The live particles of a set that have no place in its box.
struct Strays {
  std::int64_t invalid = 0;  ///< those that ReadOptions::skip_invalid passes over
  std::int64_t outside = 0;  ///< those outside ReadOptions::box; 0 if that is not given
};

/// A particle file, or all the files of one snapshot, opened read-only. Copies share the file, and
/// serve one thread at a time.
class File {
 public:
  explicit File(const std::string& path, const ReadOptions& options = {});

  /// Collective. The ranks of `comm` share the file. Every call that takes it or something made
  /// from it is collective too, but for `read` and members that only describe, such as `sets`. Rank
  /// 0 alone writes. This needs binnacle::mpi.
  File(const mpi::Communicator& comm, const std::string& path, const ReadOptions& options = {});

  const std::string& format() const;

  /// The selected sets, in the format's order.
  const std::vector<Set>& sets() const;

  /// The box of a set. An open axis spans all the sets of that step. Their positions are read for
  /// that once, unless this process has the file to itself and has read them in order as
  /// Role::positions.
  Domain domain(const Set& set) const;

  /// Why `domain` has periodic axes that neither the file nor the options name; empty if it has
  /// none.
  std::string why_periodic(const Set& set) const;

  /// The box in which an earlier sort indexed the set, if there was one.
  std::optional<Domain> sorted_domain(const Set& set) const;

  /// Counts over all ranks. Like `domain`, it reads only positions that have not been read.
  Strays strays(const Set& set) const;

  /// What was odd about the file but did not stop the reading.
  const std::vector<std::string>& warnings() const;

 private:
  friend class detail::Input;
  std::shared_ptr<detail::Input> input_;
};

}  // namespace binnacle::hdf5
