#include "weir/runtime/files/block_reader.hpp"

#include <cstring>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/formats/scanning.hpp"

namespace weir::runtime {
namespace {

constexpr std::size_t small_read = std::size_t{32} << 10U;

std::string_view view(const buffer<char>& text) { return {text.data(), text.size()}; }

void drop_front(buffer<char>& text, std::size_t count) {
  std::memmove(text.data(), text.data() + count, text.size() - count);
  text.truncate(text.size() - count);
}

/// Returns the size of UTF-8's byte order mark, if `text` starts with it.
std::size_t check_first_bytes(std::string_view text, const option_names& names) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw data_error("the text is UTF-16, not UTF-8; set the option " +
                     names.get_name("encoding", "encoding") + " to UTF-16");
  }
  if (text.starts_with("\x1f\x8b") || text.starts_with("\x28\xb5\x2f\xfd")) {
    throw data_error(
        "the input is compressed; give it a name that ends in .gz or .zst, or decompress it first");
  }
  return text.starts_with("\xef\xbb\xbf") ? 3 : 0;
}

void set_aside(std::string_view text, std::string cause, block_reader::block& found) {
  bad_record& bad = found.refused.emplace();
  bad.line = found.skipped.lines;
  bad.offset = found.skipped.bytes;
  bad.cause = std::move(cause);
  bad.text = text.substr(0, small_read);
}

}  // namespace

block_reader::block_reader(std::unique_ptr<byte_stream> bytes, std::shared_ptr<decoder> format,
                           const decode_limits& limits, const option_names& names, const file_position& start)
    : bytes_(std::move(bytes)),
      format_(std::move(format)),
      limits_(limits),
      names_(names),
      start_offset_(start.offset),
      ends_mid_line_(start.ends_mid_line) {}

block_reader::block block_reader::next(buffer<char>& text, std::size_t size, bool may_grow) {
  text.reserve(carried_.size() + size + text_padding);
  text.resize_for_overwrite(carried_.size());
  carried_.copy(text.data(), carried_.size());

  block found;
  std::size_t whole = 0;
  if ((has_head_ || read_head(text, may_grow, found)) && !skip_rest_of_line(text, found)) {
    while ((whole = format_->whole_records(view(text))) == 0) {
      // A record at the limit may yet be followed by a CR and its LF.
      if (text.size() > limits_.record_bytes + 1) {
        // An unclosed quote is the likeliest cause, and the decoder can tell that from the first line.
        whole = format_->resumes_at_next_line() ? view(text).find('\n') + 1 : 0;
        if (whole == 0) skip_long_record(text, found);
        break;
      }
      if (!read_more(text, size)) {
        found.last = !may_grow;
        if (found.last) check_stream_end();
        if (found.last && !text.empty()) ends_mid_line_ = !view(text).ends_with('\n');
        const auto fault = found.last ? format_->fault_at_end(view(text)) : std::nullopt;
        whole = found.last && !fault ? text.size() : 0;
        if (fault) {
          set_aside(view(text), *fault, found);
          if (!limits_.stop_at_bad_record) found.skipped.add({text.size(), count_bytes(view(text), '\n')});
        }
        break;
      }
    }
  }
  carried_.assign(text.data() + whole, found.last ? 0 : text.size() - whole);
  found.ends_mid_line = ends_mid_line_;
  text.truncate(whole);
  return found;
}

std::optional<block_reader::block> block_reader::refuse_partial_line(std::string cause) {
  if (carried_.empty() || carried_.ends_with('\n')) return std::nullopt;
  block found;
  set_aside(carried_, std::move(cause), found);
  found.skipped = {carried_.size(), count_bytes(carried_, '\n')};
  found.ends_mid_line = ends_mid_line_ = true;
  carried_.clear();
  return found;
}

void block_reader::check_stream_end() const {
  if (const auto cause = bytes_->get_end_error()) throw data_error(*cause);
}

/// Consumes what was appended to a line that has already been read as a record. False if there is nothing.
bool block_reader::skip_rest_of_line(buffer<char>& text, block& found) {
  if (!ends_mid_line_) return false;
  if (text.empty() && !read_more(text, small_read)) return false;
  const std::string_view rest = first_line(view(text));
  ends_mid_line_ = !rest.ends_with('\n');
  if (!trim_back(rest).empty()) {
    set_aside(trim_back(rest),
              "this text was appended to a line that had already been read without a line ending", found);
    found.last = limits_.stop_at_bad_record;
  }
  found.skipped.add({rest.size(), ends_mid_line_ ? 0U : 1U});
  drop_front(text, rest.size());
  return true;
}

bool block_reader::read_more(buffer<char>& text, std::size_t size) {
  // A long record doubles the text up to the limit, so that it is not searched too many times.
  size = std::max(size,
                  std::min(text.size(), limits_.record_bytes - std::min(limits_.record_bytes, text.size())));
  text.reserve(text.size() + size + text_padding);
  const std::size_t got = bytes_->read({text.end(), size});
  text.resize_for_overwrite(text.size() + got);
  return got > 0;
}

bool block_reader::read_head(buffer<char>& text, bool may_grow, block& found) {
  std::optional<text_extent> head;
  std::size_t mark = 0;
  while (!head) {
    const bool at_end = !read_more(text, small_read);
    if (at_end && may_grow) return false;
    if (at_end) check_stream_end();
    if (!at_end && text.size() < 3 && std::string_view("\xef\xbb").starts_with(view(text))) continue;
    mark = check_first_bytes(view(text), names_);
    const bool too_long = text.size() > limits_.record_bytes;
    const std::string_view start = view(text).substr(mark);
    head = format_->read_head(too_long && !at_end ? start.substr(0, start.rfind('\n') + 1) : start,
                              at_end || too_long);
  }
  has_head_ = true;
  head->bytes += mark;
  found.skips_head = start_offset_ == 0;
  if (found.skips_head) found.skipped = *head;
  discard(text, start_offset_ == 0 ? head->bytes : start_offset_);
  return true;
}

void block_reader::discard(buffer<char>& text, std::uint64_t count) {
  while (count > text.size()) {
    count -= text.size();
    text.clear();
    if (bytes_->seek_ahead(count)) return;
    if (!read_more(text, small_read)) throw error("the file has become shorter");
  }
  drop_front(text, count);
}

void block_reader::skip_long_record(buffer<char>& text, block& found) {
  if (!format_->resumes_at_next_line()) throw data_error(record_too_long(limits_.record_bytes, names_));
  set_aside(view(text), record_too_long(limits_.record_bytes, names_), found);
  found.last = limits_.stop_at_bad_record;
  while (!found.last) {
    const std::string_view line = first_line(view(text));
    const bool ended = line.ends_with('\n');
    found.skipped.add({line.size(), ended ? 1U : 0U});
    drop_front(text, line.size());
    if (ended || !read_more(text, small_read)) break;
  }
}

}  // namespace weir::runtime
