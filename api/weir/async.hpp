#pragma once

/// `map_async` and `flat_map_async`, on Boost.Asio. Link weir::async.
#include "weir/api/async/async_steps.hpp"
#include "weir/weir.hpp"
