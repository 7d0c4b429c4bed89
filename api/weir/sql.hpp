#pragma once

#include "weir/api/sql/typed/sql_session.hpp"
#include "weir/weir.hpp"
