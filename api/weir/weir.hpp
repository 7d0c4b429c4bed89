#pragma once

#include "weir/api/connectors/resumable_source.hpp"
#include "weir/api/connectors/sinks.hpp"
#include "weir/api/connectors/sources.hpp"
#include "weir/api/connectors/staged_sink.hpp"
#include "weir/api/files/sinks.hpp"
#include "weir/api/files/sources.hpp"
#include "weir/api/job/job.hpp"
#include "weir/api/joins/window_joins.hpp"
#include "weir/api/streams/keyed_stream.hpp"
