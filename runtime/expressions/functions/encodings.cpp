#include <array>
#include <charconv>

#include <boost/algorithm/hex.hpp>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/columns/base64.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/call.hpp"
#include "weir/runtime/expressions/function_table.hpp"
#include "weir/runtime/expressions/java_format.hpp"

namespace weir::runtime::functions {
namespace {

using text = std::string_view;

std::string digest(text bytes, const EVP_MD* algorithm) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), hash.data(), &size, algorithm, nullptr) != 1) {
    throw value_error(fmt::format("OpenSSL does not offer {}", EVP_MD_name(algorithm)));
  }
  std::string digits;
  boost::algorithm::hex_lower(hash.begin(), hash.begin() + size, std::back_inserter(digits));
  return digits;
}

template <const EVP_MD* (*Algorithm)()>
expression_ptr hash(call& c) {
  return c.applies(sql_type::fixed_char(2 * EVP_MD_size(Algorithm())),
                   [algorithm = Algorithm()](byte_view bytes) { return digest(bytes, algorithm); });
}

std::string sha2(byte_view bytes, std::int64_t bits) {
  switch (bits) {
    case 224:
      return digest(bytes, EVP_sha224());
    case 256:
      return digest(bytes, EVP_sha256());
    case 384:
      return digest(bytes, EVP_sha384());
    case 512:
      return digest(bytes, EVP_sha512());
    default:
      throw value_error("SHA2 has 224, 256, 384 or 512 bits");
  }
}

icu::UnicodeString to_utf16(text s) {
  return icu::UnicodeString::fromUTF8({s.data(), static_cast<std::int32_t>(s.size())});
}

/// Java's hashCode; for text, Flink takes its magnitude.
expression_ptr hash_code(call& c) {
  if (c.type(0).is_integer()) {
    return c.applies([folds = c.type(0).is(type_kind::bigint)](std::int64_t value) {
      return static_cast<std::int32_t>(folds ? value ^ (value >> 32U) : value);
    });
  }
  return c.applies([](text s) {
    const icu::UnicodeString units = to_utf16(s);
    std::uint32_t hash = 0;
    for (std::int32_t i = 0; i < units.length(); ++i) hash = 31 * hash + units[i];
    return static_cast<std::int32_t>(static_cast<std::int32_t>(hash) < 0 ? 0 - hash : hash);
  });
}

std::int32_t code_point(text s) { return s.empty() ? 0 : to_utf16(characters::first(s, 1)).char32At(0); }

std::string character(std::int64_t code) {
  std::string encoded;
  return code < 0 ? encoded : icu::UnicodeString(static_cast<UChar32>(code % 256)).toUTF8String(encoded);
}

std::string binary_digits(std::int64_t value) {
  return fmt::format("{:b}", static_cast<std::uint64_t>(value));
}
std::string hex_of_number(std::int64_t value) {
  return fmt::format("{:X}", static_cast<std::uint64_t>(value));
}
std::string hex_of_bytes(byte_view bytes) { return boost::algorithm::hex(std::string(bytes)); }

std::optional<char> hex_byte(text digits) {
  std::uint8_t byte = 0;
  if (digits.size() != 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end())
    return std::nullopt;
  return static_cast<char>(byte);
}

std::optional<std::string> unhex(text digits) {
  // In Flink an odd first digit gives a zero byte.
  std::string bytes(digits.size() % 2, '\0');
  for (std::size_t i = digits.size() % 2; i < digits.size(); i += 2) {
    const auto byte = hex_byte(digits.substr(i, 2));
    if (!byte) return std::nullopt;
    bytes += *byte;
  }
  return bytes;
}

std::string encode_base64(byte_view bytes) { return to_base64(bytes); }

std::string decode_base64(byte_view encoded) {
  auto bytes = from_base64(encoded);
  if (!bytes) throw value_error(fmt::format("'{}' is not Base64", printable(encoded, 60)));
  return std::move(*bytes);
}

std::string url_encode(text s) {
  std::string encoded;
  for (const char byte : s) {
    if (characters::is_letter(byte) || characters::is_digit(byte) || text(".-*_").contains(byte)) {
      encoded += byte;
    } else {
      encoded += byte == ' ' ? "+" : fmt::format("%{:02X}", static_cast<std::uint8_t>(byte));
    }
  }
  return encoded;
}

std::string convert_charset(text bytes, text from, text to) {
  for (const text charset : {from, to}) {
    static constexpr std::array<text, 6> known{"UTF-8",  "US-ASCII", "ISO-8859-1",
                                               "UTF-16", "UTF-16BE", "UTF-16LE"};
    if (std::find(known.begin(), known.end(), characters::ascii_upper(charset)) == known.end()) {
      throw value_error(fmt::format("'{}' is not UTF-8, US-ASCII, ISO-8859-1, UTF-16, UTF-16BE or UTF-16LE",
                                    printable(charset, 40)));
    }
  }
  check_text_size(bytes.size());
  std::string converted(3 * bytes.size() + 4, '\0');
  UErrorCode status = U_ZERO_ERROR;
  // Java's UTF-16 is big-endian after a byte order mark, which ICU calls version 1 of UTF-16BE.
  const std::string target = characters::ascii_upper(to) == "UTF-16" ? "UTF-16BE,version=1" : std::string(to);
  converted.resize(ucnv_convert(target.c_str(), std::string(from).c_str(), converted.data(),
                                static_cast<std::int32_t>(converted.size()),
                                bytes.empty() ? "" : bytes.data(), static_cast<std::int32_t>(bytes.size()),
                                &status));
  return converted;
}

std::string encode(text s, text charset) {
  std::string bytes = convert_charset(s, "UTF-8", charset);
  if (characters::ascii_upper(charset).starts_with("UTF")) return bytes;
  // For a character that the charset lacks, ICU writes SUB and Java a question mark.
  for (char& byte : bytes) {
    if (characters::take(s) != "\x1a" && byte == '\x1a') byte = '?';
  }
  return bytes;
}

std::string decode(byte_view bytes, text charset) { return convert_charset(bytes, charset, "UTF-8"); }

std::optional<std::string> url_decode(text s) {
  std::string bytes;
  for (std::size_t i = 0; i < s.size(); i += s[i] == '%' ? 3 : 1) {
    const auto byte = s[i] == '%' ? hex_byte(s.substr(i + 1, 2)) : s[i] == '+' ? ' ' : s[i];
    if (!byte) return std::nullopt;
    bytes += *byte;
  }
  std::string repaired;
  return to_utf16(bytes).toUTF8String(repaired);
}

expression_ptr print_formatted(call& c) {
  c.take<text>(0);
  std::vector<format_argument> arguments;
  for (std::size_t i = 1; i < c.size(); ++i) arguments.push_back({{}, c.type(i)});
  return c.returns(string_type, by_row(1, [arguments, zone = c.catalog.zone](const row_arguments& row,
                                                                             column& out) mutable {
                     for (std::size_t i = 1; i < row.size(); ++i) arguments[i - 1].value = row.value(i);
                     const auto printed = java_format(row.text(0), arguments, zone);
                     printed ? out.push(*printed) : out.push_null();
                   }));
}

constexpr function_entry encodings_entries[] = {
    {"MD5", 1, 1, "MD5(s)", "The hash, in hexadecimal digits.", hash<EVP_md5>},
    {"SHA1", 1, 1, "SHA1(s)", "Likewise.", hash<EVP_sha1>},
    {"SHA224", 1, 1, "SHA224(s)", "Likewise.", hash<EVP_sha224>},
    {"SHA256", 1, 1, "SHA256(s)", "Likewise.", hash<EVP_sha256>},
    {"SHA384", 1, 1, "SHA384(s)", "Likewise.", hash<EVP_sha384>},
    {"SHA512", 1, 1, "SHA512(s)", "Likewise.", hash<EVP_sha512>},
    {"SHA2", 2, 2, "SHA2(s, bits)", "One of the four above.", plain<sha2>},
    {"HASH_CODE", 1, 1, "HASH_CODE(x)", "Flink's INT hash of text or an integer.", hash_code},
    {"ASCII", 1, 1, "ASCII(s)", "The code point of the first character, or 0.", plain<code_point>},
    {"CHR", 1, 1, "CHR(n)", "The character with the code n modulo 256.", plain<character>},
    {"BIN", 1, 1, "BIN(n)", "Binary digits.", plain<binary_digits>},
    {"HEX", 1, 1, "HEX(x)", "Hexadecimal digits of an integer, or of the bytes of text.",
     [](call& c) { return c.type(0).is_integer() ? c.applies(hex_of_number) : c.applies(hex_of_bytes); }},
    {"UNHEX", 1, 1, "UNHEX(s)", "Hexadecimal digits as BYTES, or NULL.",
     [](call& c) { return c.applies(bytes_type, unhex); }},
    {"TO_BASE64", 1, 1, "TO_BASE64(s)", "Encodes Base64.", plain<encode_base64>},
    {"FROM_BASE64", 1, 1, "FROM_BASE64(s)", "Decodes Base64.", plain<decode_base64>},
    {"URL_ENCODE", 1, 1, "URL_ENCODE(s)", "Encodes text as an HTML form does.", plain<url_encode>},
    {"URL_DECODE", 1, 1, "URL_DECODE(s)", "The reverse, or NULL.", plain<url_decode>},
    {"ENCODE", 2, 2, "ENCODE(s, charset)",
     "Text as BYTES in UTF-8, US-ASCII, ISO-8859-1, UTF-16, UTF-16BE or UTF-16LE.",
     [](call& c) { return c.applies(bytes_type, encode); }},
    {"DECODE", 2, 2, "DECODE(bytes, charset)", "The reverse.", plain<decode>},
    {"PRINTF", 1, many, "PRINTF(format, x, ...)",
     "Java's `%s`, `%b`, `%d`, `%o`, `%x`, `%f` and `%e`; NULL if they do not fit the values.",
     print_formatted},
};

}  // namespace

function_section encoding_functions() { return {"Hashes and encodings", encodings_entries}; }

}  // namespace weir::runtime::functions
