#pragma once

#include "weir/api/testing/test_harness.hpp"
#include "weir/weir.hpp"
