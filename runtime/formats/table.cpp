#include "weir/runtime/formats/table.hpp"

#include <fmt/format.h>

#include "weir/runtime/formats/cell_encoder.hpp"

namespace weir::runtime {
namespace {

/// The columns that `text` takes on a terminal, which fmt knows only as the padding that it leaves out.
std::size_t display_width(const std::string& text) {
  const std::size_t ample = 2 * text.size() + 1;
  return ample - (fmt::formatted_size("{:<{}}", text, ample) - text.size());
}

class table_encoder final : public cell_encoder {
 public:
  explicit table_encoder(std::shared_ptr<const row_writer> rows)
      : cell_encoder(std::move(rows)), layout_(columns_.size()) {}

 private:
  /// A longer value sticks out rather than widen its column.
  static constexpr std::size_t max_width = 60;

  struct column_layout {
    std::size_t width = 0;
    bool numeric = false;
    std::vector<std::string> shown;
  };

  void write_rows(std::size_t count, std::string& out) override {
    bool widened = false;
    for (std::size_t i = 0; i < layout_.size(); ++i) widened |= lay_out(i, count);
    if (widened) {
      if (has_heading_) out += '\n';
      write_line(out, [&](std::size_t i) { return printable(names()[i]); });
      write_line(out, [&](std::size_t i) { return std::string(layout_[i].width, '-'); });
      has_heading_ = true;
    }
    for (std::size_t row = 0; row < count; ++row)
      write_line(out, [&](std::size_t i) { return layout_[i].shown[row]; });
  }

  /// Returns whether the column became wider.
  bool lay_out(std::size_t index, std::size_t count) {
    column_layout& column = layout_[index];
    column.shown.clear();
    std::size_t needed = display_width(printable(names()[index]));
    for (std::size_t row = 0; row < count; ++row) {
      const cell value = columns_[index][row];
      column.numeric |= value.kind == cell_kind::bare;
      column.shown.push_back(value.is_null() ? "NULL" : printable(value.text()));
      needed = std::max(needed, std::min(display_width(column.shown.back()), max_width));
    }
    if (needed <= column.width) return false;
    // Leave room to grow, so that the heading seldom comes again.
    column.width = needed + (has_heading_ ? needed / 2 : 2);
    return true;
  }

  template <class TextOf>
  void write_line(std::string& out, TextOf text_of) const {
    for (std::size_t i = 0; i < layout_.size(); ++i) {
      const std::string text = text_of(i);
      const std::string gap(layout_[i].width - std::min(layout_[i].width, display_width(text)), ' ');
      if (i > 0) out += "  ";
      if (layout_[i].numeric) out += gap;
      out += text;
      if (!layout_[i].numeric && i + 1 < layout_.size()) out += gap;
    }
    out += '\n';
  }

  std::vector<column_layout> layout_;
  bool has_heading_ = false;
};

}  // namespace

output_format table_output(std::shared_ptr<const row_writer> rows) {
  return {".txt", [rows = std::move(rows)] { return std::make_unique<table_encoder>(rows); }};
}

}  // namespace weir::runtime
