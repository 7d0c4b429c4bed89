#include "weir/runtime/formats/plain_json.hpp"

namespace weir::runtime::plain_json {

const char* read_word_or_nested(const char* text, cell& out, int depth) {
  if (*text == '{' || *text == '[') {
    constexpr int deepest = 16;
    const char* end =
        depth < deepest ? read_parts(text, depth, [](std::string_view, const cell&) {}) : nullptr;
    if (end != nullptr) out = cell({text, end}, cell_kind::nested);
    return end;
  }
  const std::string_view start(text, sizeof(std::uint64_t));
  if (start.starts_with("null")) {
    out = cell({text, text}, cell_kind::null);
    return text + 4;
  }
  const std::size_t size = start.starts_with("true") ? 4 : start.starts_with("false") ? 5 : 0;
  out = cell({text, size}, cell_kind::bare);
  return size == 0 ? nullptr : text + size;
}

}  // namespace weir::runtime::plain_json
