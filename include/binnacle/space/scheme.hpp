// The header that version 1.0.0 had for Scheme.
#pragma once

#include "binnacle/mesh/options.hpp"
