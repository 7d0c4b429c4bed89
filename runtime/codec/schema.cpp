#include "weir/runtime/codec/schema.hpp"

#include <algorithm>

#include <boost/core/demangle.hpp>

#include "weir/runtime/core/error.hpp"

namespace weir {
namespace runtime {
namespace {

std::string spell(const schema& shape) {
  if (shape.parts.empty() || shape.type == "struct") return shape.type;
  std::string text;
  for (const schema& part : shape.parts) text += (text.empty() ? "" : ", ") + spell(part);
  return shape.type + "<" + text + ">";
}

std::string extend(const std::string& path, const schema& part) {
  if (part.field.empty()) return path;
  return path.empty() ? part.field : path + "." + part.field;
}

void match(const schema& stored, const schema& current, const std::string& path, field_layouts& layouts);

void match_fields(const schema& stored, const schema& current, const std::string& path,
                  field_layouts& layouts) {
  std::vector<std::size_t> order;
  for (const schema& part : stored.parts) {
    const auto found = std::ranges::find(current.parts, part.field, &schema::field);
    if (found == current.parts.end()) {
      throw checkpoint_error("field '" + extend(path, part) + "' is stored but no longer declared");
    }
    match(part, *found, extend(path, part), layouts);
    order.push_back(static_cast<std::size_t>(found - current.parts.begin()));
  }
  if (order.size() != current.parts.size() || !std::ranges::is_sorted(order)) {
    layouts.emplace_back(current.identity, std::move(order));
  }
}

void match(const schema& stored, const schema& current, const std::string& path, field_layouts& layouts) {
  if (stored.type == "struct" && current.type == "struct")
    return match_fields(stored, current, path, layouts);
  if (stored.type != current.type || stored.parts.size() != current.parts.size()) {
    throw checkpoint_error((path.empty() ? "its state" : "field '" + path + "'") + " is stored as " +
                           spell(stored) + " but is now " + spell(current));
  }
  for (std::size_t i = 0; i < stored.parts.size(); ++i) {
    match(stored.parts[i], current.parts[i], extend(path, current.parts[i]), layouts);
  }
}

void read_schema(byte_reader& in, schema& shape, int depth) {
  constexpr int max_depth = 100;
  if (depth > max_depth) byte_reader::fail("a type is nested too deeply");
  shape.type = in.read_text();
  shape.field = in.read_text();
  shape.parts.clear();
  for (auto left = in.read_size(); left > 0; --left) read_schema(in, shape.parts.emplace_back(), depth + 1);
}

}  // namespace

schema schema::named(std::string name) && {
  field = std::move(name);
  return std::move(*this);
}

std::optional<std::string> find_obstacle(const schema& shape) {
  if (!shape.obstacle.empty()) return shape.obstacle;
  for (const schema& part : shape.parts) {
    if (auto obstacle = find_obstacle(part)) return obstacle;
  }
  return std::nullopt;
}

field_layouts match_schemas(const schema& stored, const schema& current) {
  field_layouts layouts;
  match(stored, current, "", layouts);
  return layouts;
}

schema frozen(schema shape) {
  if (shape.type == "struct") {
    shape.type = "struct of";
    for (const schema& part : shape.parts) shape.type += " " + part.field;
  }
  for (schema& part : shape.parts) part = frozen(std::move(part));
  return shape;
}

schema index_fields(schema shape) {
  if (shape.type != "struct") return shape;
  for (std::size_t i = 0; i < shape.parts.size(); ++i) shape.parts[i].field = std::to_string(i);
  return shape;
}

schema index_all_fields(schema shape) {
  for (schema& part : shape.parts) part = index_all_fields(std::move(part));
  return index_fields(std::move(shape));
}

std::string type_name(const std::type_info& type) { return boost::core::demangle(type.name()); }

}  // namespace runtime

void codec<schema>::write(byte_writer& out, const schema& shape) {
  out.write_text(shape.type);
  out.write_text(shape.field);
  out.write_size(shape.parts.size());
  for (const schema& part : shape.parts) write(out, part);
}

void codec<schema>::read(byte_reader& in, schema& shape) { runtime::read_schema(in, shape, 0); }

}  // namespace weir
