#pragma once

// Needs the library weir::tcp.
#include "weir/api/tcp/tcp.hpp"
