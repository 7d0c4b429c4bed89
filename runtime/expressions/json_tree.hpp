#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/runtime/columns/fields.hpp"

namespace weir::runtime::functions {

/// A JSON value whose numbers keep their digits.
struct json_tree {
  enum class kind : std::uint8_t { null, truth, number, string, array, object };

  kind is = kind::null;
  /// Of a scalar; a string's is without quotes and escapes.
  std::string text{};
  std::vector<json_tree> items{};
  /// Its name within an object.
  std::string key{};

  /// Nothing for text that is not JSON.
  static std::optional<json_tree> parse(std::string_view text);
  static json_tree from_sql(packed_field value, const sql_type& type);

  bool is_scalar() const { return is < kind::array; }

  /// With no spaces and with keys in order, as Flink writes it.
  void write(std::string& out) const;
};

/// A JSON path such as `lax $.a[0]['b c']`, with wildcards, `..`, slices, lists and `length()`.
class json_path {
 public:
  /// Throws value_error.
  explicit json_path(std::string_view text);

  bool is_lax() const { return lax_; }

  /// Nothing if it is absent or null. A path that can match several values gives an array of them.
  std::optional<json_tree> find(const json_tree& root) const;

 private:
  struct step {
    /// With none of these three it takes every item.
    std::vector<std::string> keys{};
    std::vector<std::int64_t> indexes{};
    std::optional<std::pair<std::int64_t, std::int64_t>> slice{};
    bool at_any_depth = false;

    void collect(const json_tree& from, std::vector<const json_tree*>& found) const;
  };

  static bool take_brackets(std::string_view& text, step& next);

  std::vector<step> steps_;
  bool lax_ = false;
  bool counts_ = false;
};

}  // namespace weir::runtime::functions
