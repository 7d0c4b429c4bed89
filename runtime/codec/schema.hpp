#pragma once

#include <optional>
#include <string>
#include <typeinfo>
#include <vector>

#include "weir/runtime/codec/bytes.hpp"
#include "weir/runtime/codec/stored_names.hpp"

namespace weir {
namespace runtime {

/// The shape of a stored value. A checkpoint keeps it, so that a changed program is checked against it.
struct schema {
  /// "int64", "string", "list", "struct" and so on.
  std::string type;
  /// The parts of a compound type.
  std::vector<schema> parts{};
  /// The name of this part within its parent, if it has one.
  std::string field{};
  /// Not stored: which C++ type a "struct" is.
  type_id identity = nullptr;
  /// Not stored: why values of this type cannot be saved. Empty if they can.
  std::string obstacle{};

  schema named(std::string name) &&;
};

/// The first reason why some part of `shape` cannot be saved.
std::optional<std::string> find_obstacle(const schema& shape);

/// How to read values stored as `stored` into `current`. Structs may have gained fields or changed
/// their order. Any other change throws checkpoint_error, naming the field.
field_layouts match_schemas(const schema& stored, const schema& current);

/// The same shape, but any change to its structs is refused.
schema frozen(schema shape);

/// The same shape for a struct of the engine's own, with indices for the names of its fields. So its fields
/// may be renamed, and new ones appended.
schema index_fields(schema shape);
/// The same for all structs in a shape that holds no type of the user's.
schema index_all_fields(schema shape);

std::string type_name(const std::type_info& type);

}  // namespace runtime

using runtime::schema;

template <>
struct codec<schema> {
  static void write(byte_writer& out, const schema& shape);
  static void read(byte_reader& in, schema& shape);
};

}  // namespace weir
