#include "weir/runtime/columns/base64.hpp"

#include <openssl/evp.h>

namespace weir::runtime {
namespace {

/// Runs one of OpenSSL's two block functions. Nothing if it fails.
std::optional<std::string> recode(int (*convert)(unsigned char*, const unsigned char*, int),
                                  std::string_view from) {
  std::string to(2 * from.size() + 4, '\0');
  const int size =
      convert(reinterpret_cast<unsigned char*>(to.data()),
              reinterpret_cast<const unsigned char*>(from.data()), static_cast<int>(from.size()));
  if (size < 0) return std::nullopt;
  to.resize(size);
  return to;
}

}  // namespace

std::string to_base64(std::string_view bytes) { return recode(EVP_EncodeBlock, bytes).value_or(""); }

std::optional<std::string> from_base64(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('=') + 1);
  if (text.size() % 4 == 1 || text.find_first_of("= \t\r\n") != std::string_view::npos) return std::nullopt;
  auto bytes = recode(EVP_DecodeBlock, std::string(text).append((4 - text.size() % 4) % 4, '='));
  // OpenSSL decodes the padding as zeros.
  if (bytes) bytes->resize(text.size() * 3 / 4);
  return bytes;
}

}  // namespace weir::runtime
