#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "weir/runtime/codec/cell.hpp"

namespace weir::runtime {

struct json_member {
  std::string_view key;
  cell value;
};

/// The members of the JSON object in a cell, in their order. They are valid as long as this and the cell are.
class json_object {
 public:
  /// A null cell has no members. Throws bad_value unless `value` is null or holds an object.
  explicit json_object(const cell& value);
  json_object(const json_object&) = delete;
  json_object& operator=(const json_object&) = delete;
  ~json_object();

  std::vector<json_member>& get_members();
  const std::vector<json_member>& get_members() const;

  /// The value of the last member named `key`. If there is none, a null cell whose `data` is null.
  cell find_value(std::string_view key) const;

  /// Leaves one member for each key, at the position of the first and with the value of the last.
  void remove_duplicate_keys();

  /// A parser and its output, which each thread recycles.
  struct parse_state;

 private:
  std::unique_ptr<parse_state> state_;
};

}  // namespace weir::runtime
