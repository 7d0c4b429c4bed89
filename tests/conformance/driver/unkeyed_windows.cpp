#include "window_functions.hpp"

conformance::rows conformance::add_window_all(const operation& op, const rows& input) {
  return with_windows(op, input.key_by(weir::runtime::whole_stream{}));
}
