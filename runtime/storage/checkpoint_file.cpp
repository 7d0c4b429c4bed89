#include "weir/runtime/storage/checkpoint_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/io/descriptor.hpp"

namespace weir::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "WEIRCKPT";
/// The magic, the checksum, the size of the index and the version.
constexpr std::size_t header_size = 32;
/// The checksum covers the header from here on, and the index.
constexpr std::size_t checked_from = 16;

void write_index(byte_writer& out, const checkpoint& contents, const checkpoint_history& history) {
  out.write(contents.id, contents.finished, history.origin, history.last_output);
  out.write_size(contents.operators.size());
  for (const auto& [id, state] : contents.operators) {
    out.write(id, state.name, state.kind, state.has_state, state.acts_on_commit, state.settings, state.shape,
              state.signature);
    out.write_size(state.parts.size());
    for (const state_part& part : state.parts) {
      const counters& counts = part.counts;
      out.write(part.keys.first, part.keys.last, part.watermark, part.final, counts.records_in,
                counts.records_out, counts.largest_lateness);
      // As a list, so that causes can be added without a new version.
      out.write(std::vector(counts.left_out_by_cause.begin(), counts.left_out_by_cause.end()));
      out.write(std::uint64_t{part.bytes->size()}, hash_bytes(*part.bytes));
    }
  }
}

class file_reader {
 public:
  explicit file_reader(const fs::path& path) : path_(path), file_(descriptor::open(path, O_RDONLY)) {
    unread_ = file_.status().st_size;
    const std::string header = read(header_size);
    byte_reader fields(header);
    if (fields.read_raw(magic.size()) != magic) fail("it does not start as a checkpoint does");
    found_.checksum = fields.read<std::uint64_t>();
    checked_ = header.substr(checked_from) + read(fields.read<std::uint64_t>());
    if (hash_bytes(checked_) != found_.checksum) fail("the checksum of its index does not match");
    const auto version = found_.contents.format_version = fields.read<std::uint64_t>();
    if (version > current_format_version) {
      throw checkpoint_error(fmt::format("'{}' has format version {}, and this Weir reads only up to {}",
                                         path_.native(), version, current_format_version));
    }
    index_ = byte_reader(std::string_view(checked_).substr(header_size - checked_from));
    index_.read(found_.contents.id, found_.contents.finished, found_.history.origin,
                found_.history.last_output);
  }

  const checkpoint_file& head() const { return found_; }

  checkpoint_file read_all() {
    for (auto left = index_.read_size(); left > 0; --left) {
      operator_state& state = found_.contents.operators[index_.read<std::string>()];
      index_.read(state.name, state.kind, state.has_state, state.acts_on_commit, state.settings, state.shape);
      if (found_.contents.format_version > 1) index_.read(state.signature);
      for (auto parts = index_.read_size(); parts > 0; --parts) state.parts.push_back(read_part(state.name));
    }
    if (unread_ > 0) fail("it is longer than its index says");
    return std::move(found_);
  }

 private:
  state_part read_part(const std::string& owner) {
    state_part part;
    counters& counts = part.counts;
    index_.read(part.keys.first, part.keys.last, part.watermark, part.final, counts.records_in,
                counts.records_out, counts.largest_lateness);
    const auto left_out = index_.read<std::vector<std::uint64_t>>();
    std::copy_n(left_out.begin(), std::min(left_out.size(), counts.left_out_by_cause.size()),
                counts.left_out_by_cause.begin());
    part.bytes = std::make_shared<const std::string>(read(index_.read<std::uint64_t>()));
    if (hash_bytes(*part.bytes) != index_.read<std::uint64_t>())
      fail("the checksum of the state of '" + owner + "' does not match");
    return part;
  }

  std::string read(std::uint64_t size) {
    if (size > unread_) fail("it ends early");
    std::string bytes;
    bytes.reserve(size);
    prefer_huge_pages(bytes.data(), size);
    bytes.resize(size);
    if (read_at(file_, path_, offset_, bytes.data(), size) != size) fail("it ends early");
    offset_ += size;
    unread_ -= size;
    return bytes;
  }

  [[noreturn]] void fail(const std::string& why) const {
    throw damage_error(fmt::format("'{}' is damaged: {}", path_.native(), why));
  }

  fs::path path_;
  descriptor file_;
  std::uint64_t offset_ = 0;
  std::uint64_t unread_ = 0;
  std::string checked_;
  byte_reader index_{""};
  checkpoint_file found_;
};

}  // namespace

void write_checkpoint(const fs::path& path, const checkpoint& contents, const checkpoint_history& history) {
  byte_writer index;
  write_index(index, contents, history);
  byte_writer checked;
  checked.write(std::uint64_t{index.size()}, current_format_version);
  checked.write_raw(index.view().data(), index.size());
  byte_writer start;
  start.write_raw(magic.data(), magic.size());
  start.write(hash_bytes(checked.view()));

  descriptor file = descriptor::open(path, O_WRONLY | O_CREAT | O_EXCL);
  write_all(file, path, start.take() + checked.take());
  for (const auto& entry : contents.operators) {
    for (const state_part& part : entry.second.parts) write_all(file, path, *part.bytes);
  }
  file.sync(path);
  file.close(path);
}

checkpoint_file read_checkpoint(const fs::path& path) { return file_reader(path).read_all(); }

checkpoint_file read_checkpoint_head(const fs::path& path) { return file_reader(path).head(); }

}  // namespace weir::runtime
