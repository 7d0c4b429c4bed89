#pragma once

// Needs the library weir::kafka.
#include "weir/api/kafka/sinks.hpp"
#include "weir/api/kafka/sources.hpp"
