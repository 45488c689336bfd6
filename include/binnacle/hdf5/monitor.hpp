// For a program that guards itself against damaged files. HDF5 trusts the parts of a file that have
// no checksum, so damage there can crash it or make it loop. Only another process can then stop the
// program and clean up, and a Monitor hears what that process needs to know.
#pragma once

#include <string>

namespace binnacle::hdf5 {

/// Its members are called on the thread that calls binnacle::hdf5. They must not throw.
class Monitor {
 public:
  /// What HDF5 may be doing between `enter` and `leave`. These spans nest.
  enum class Work {
    anything,  ///< no span includes a wait for another rank
    filters    ///< decoding or encoding chunks
  };

  virtual ~Monitor() = default;

  virtual void enter(Work) {}
  virtual void leave(Work) {}

  /// A call of HDF5 has returned.
  virtual void step() {}

  /// From now on, one call of HDF5 may do such work on this many bytes.
  virtual void expect(Work, double /*bytes*/) {}

  /// A file of this name may be made, and would stay if the process were killed.
  virtual void temporary(const std::string& /*path*/) {}
};

/// Installs a monitor for the whole process, as HDF5's own state is. Null removes it.
void set_monitor(Monitor* monitor);

}  // namespace binnacle::hdf5
