#pragma once

#include "weir/runtime/join/pairing.hpp"

namespace weir {

template <class T, bool Timed = false>
class stream;

/// A stream whose records have event time.
template <class T>
using timed_stream = stream<T, true>;

template <class T, class KeyOf, bool Timed>
class keyed_stream;

template <class Left, class Right>
class connected_streams;

template <class Main, class Broadcast>
class broadcast_connection;

/// Stands for a co-group where a kind of join is expected.
struct co_grouping {};
template <join_kind Kind>
struct joining {};

template <class Mode, class Left, class Right>
class window_join_start;

}  // namespace weir
