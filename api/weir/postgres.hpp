#pragma once

// Needs the library weir::postgres.
#include "weir/api/postgres/postgres.hpp"
