#pragma once

#include "weir/runtime/files/byte_stream.hpp"
#include "weir/runtime/files/file_sink.hpp"

namespace weir::runtime {

/// By its extension.
compression compression_of(const std::filesystem::path& path);
std::string_view extension_of(compression method);

std::unique_ptr<byte_stream> decompress(std::unique_ptr<byte_stream> from, compression method);

/// One whole gzip member or zstd frame. A file may be any number of them, end to end, so it can be cut
/// back to the end of any.
std::string compress(std::string bytes, compression method);

}  // namespace weir::runtime
