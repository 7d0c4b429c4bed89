#include "weir/runtime/files/compression.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {
namespace {

/// zlib's way to ask for the gzip container.
constexpr int gzip_window_bits = MAX_WBITS + 16;

void point_at(z_stream& stream, std::span<const char> in, std::span<char> out) {
  stream.next_in = reinterpret_cast<const Bytef*>(in.data());
  stream.avail_in = static_cast<uInt>(in.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
}

class decompressed_stream : public converted_stream {
 protected:
  using converted_stream::converted_stream;

  std::optional<std::string> check_end(std::size_t /*unused_count*/) const final {
    return within_frame_ ? std::optional("the compressed file is cut short") : std::nullopt;
  }

  bool within_frame_ = false;
};

class gzip_stream final : public decompressed_stream {
 public:
  explicit gzip_stream(std::unique_ptr<byte_stream> from) : decompressed_stream(std::move(from)) {
    if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  }
  ~gzip_stream() override { inflateEnd(&stream_); }

 private:
  std::size_t convert(std::span<char>& in, std::span<char> out) override {
    if (in.empty() && !within_frame_) return 0;
    point_at(stream_, in, out);
    const int result = inflate(&stream_, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      throw data_error(std::string("not valid gzip: ") +
                       (stream_.msg != nullptr ? stream_.msg : zError(result)));
    }
    in = in.last(stream_.avail_in);
    const std::size_t made = out.size() - stream_.avail_out;
    within_frame_ = result != Z_STREAM_END;
    if (!within_frame_) inflateReset(&stream_);
    return made;
  }

  z_stream stream_{};
};

class zstd_stream final : public decompressed_stream {
 public:
  explicit zstd_stream(std::unique_ptr<byte_stream> from) : decompressed_stream(std::move(from)) {
    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~zstd_stream() override { ZSTD_freeDCtx(context_); }

 private:
  std::size_t convert(std::span<char>& in, std::span<char> out) override {
    // zstd fails after a few calls that make no progress, as when a writer pauses within a frame.
    if (in.empty() && !may_have_output_) return 0;
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context_, &to, &from);
    if (ZSTD_isError(result) != 0)
      throw data_error(std::string("not valid zstd: ") + ZSTD_getErrorName(result));
    in = in.subspan(from.pos);
    within_frame_ = result != 0;
    may_have_output_ = within_frame_ && to.pos > 0;
    return to.pos;
  }

  ZSTD_DCtx* context_ = ZSTD_createDCtx();
  bool may_have_output_ = false;
};

std::string gzip(std::string_view bytes) {
  constexpr int default_memory_level = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, default_memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> release(&stream, &deflateEnd);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  point_at(stream, bytes, packed);
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) throw error("gzip could not compress the output");
  packed.resize(stream.total_out);
  return packed;
}

std::string zstd(std::string_view bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), &ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t size =
      ZSTD_compress2(context.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw error(std::string("zstd: ") + ZSTD_getErrorName(size));
  packed.resize(size);
  return packed;
}

}  // namespace

compression compression_of(const std::filesystem::path& path) {
  const std::filesystem::path extension = path.extension();
  if (extension == ".gz" || extension == ".gzip") return compression::gzip;
  return extension == ".zst" || extension == ".zstd" ? compression::zstd : compression::none;
}

std::string_view extension_of(compression method) {
  return method == compression::gzip ? ".gz" : method == compression::zstd ? ".zst" : "";
}

std::unique_ptr<byte_stream> decompress(std::unique_ptr<byte_stream> from, compression method) {
  if (method == compression::gzip) return std::make_unique<gzip_stream>(std::move(from));
  if (method == compression::zstd) return std::make_unique<zstd_stream>(std::move(from));
  return from;
}

std::string compress(std::string bytes, compression method) {
  if (method == compression::none) return bytes;
  return method == compression::gzip ? gzip(bytes) : zstd(bytes);
}

}  // namespace weir::runtime
