// The header that version 1.0.0 had for deposit.
#pragma once

#include "binnacle/mesh/deposit.hpp"
