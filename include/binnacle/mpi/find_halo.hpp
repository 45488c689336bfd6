#pragma once

#include "binnacle/mpi/detail/ghost_search.hpp"
#include "binnacle/mpi/halo.hpp"

namespace binnacle::mpi {

/// Finds the particles of other ranks that are close to this rank's, and plans to copy them here as
/// ghosts. Halo::gather() then makes the copies.
///
/// Every particle of another rank that is within `radius` of one of this rank's becomes a ghost
/// here, once. The ghosts from one rank are in the order of their rows there. A ghost has the
/// position of its owner, so on a periodic axis it is the nearest image that is close.
///
/// The particles may be divided among the ranks in any way. The workspace is about 20 B per
/// particle, and 150 B more for each that lies near another rank's particles. The call is
/// collective, and fences.
///
/// @param on The instance, or a Workspace.
/// @param comm The ranks.
/// @param positions The positions of this rank's own particles, without ghosts. Computed positions
///   must be pure, because they are evaluated more than once.
/// @param box A box of 2 or 3 dimensions, as for cell_list(). All ranks give the same one.
/// @param radius The largest distance that counts as close, as for cell_list(). All ranks give the
///   same one.
/// @param halo Gets the plan, and grows if it must.
template <class On, class Positions, int D, class MemorySpace>
void find_halo(On&& on, const Communicator& comm, const Positions& positions, const Box<D>& box,
               double radius, Halo<MemorySpace>& halo) {
  using namespace detail;
  using Exec = ExecOf<On>;
  static_assert(D == 2 || D == 3, "binnacle::mpi::find_halo: the box has 2 or 3 dimensions");
  static_assert(are_positions<Exec, Positions, D>(),
                "binnacle::mpi::find_halo: positions must be an (n, D) View, columns() or "
                "computed(n, f), of floats or doubles that the execution space can read");
  Call<Exec> call("mpi::find_halo", on);
  HaloAccess::clear<Exec>(halo);
  const auto points = [&] { return points_of<D>(call.name(), positions); };
  comm.together([&] {
    require_halo_rows(call, points().n);
    // The table refuses a box or a radius that no search can serve.
    static_cast<void>(CellTable<D>(call.name(), box, radius, 0));
  });
  require_same(call, comm, "box or radius", settings_of(box, setting_of(radius)));
  GhostSearch<TuningOf<On>, Exec, decltype(points()), D>(call, comm, points(), box, radius)
      .fill(halo);
}

}  // namespace binnacle::mpi
