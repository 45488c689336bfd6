#pragma once

namespace binnacle {

/// How a deposit shares a particle's weight among cells.
enum class Scheme {
  nearest_cell,   ///< all to the particle's cell
  cloud_in_cell,  ///< shared linearly among the 2^D cells whose centres surround it
};

}  // namespace binnacle
