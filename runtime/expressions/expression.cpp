#include "weir/runtime/expressions/expression.hpp"

#include <algorithm>

#include <boost/algorithm/hex.hpp>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/call.hpp"

namespace weir::runtime {
namespace {

std::string in_quotes(std::string_view text) {
  std::string result = "'";
  for (const char byte : text) result.append(byte == '\'' ? 2 : 1, byte);
  return result + "'";
}

std::string literal_text(const expression& literal) {
  const sql_type& type = literal.type;
  std::string text = value_text(literal.value, type, {});
  if (is_null(literal.value)) return text;
  if (type.is_text()) return in_quotes(text);
  if (type.is_binary()) return 'X' + in_quotes(boost::algorithm::hex(text));
  if (type.is_interval()) {
    return "INTERVAL " + in_quotes(text) +
           (type.is(type_kind::interval_months) ? " YEAR TO MONTH" : " DAY TO SECOND");
  }
  if (!type.is_temporal()) return text;
  const std::string name = type.text();
  return name.substr(0, name.find('(')) + " " + in_quotes(text);
}

bool is_infix(const expression& node) {
  return node.is_call() && node.arguments.size() >= 2 &&
         (!characters::is_letter(node.name[0]) || node.name == "AND" || node.name == "OR" ||
          node.name.ends_with("DISTINCT FROM"));
}

std::string operand_text(const expression& node) {
  return is_infix(node) ? '(' + expression_text(node) + ')' : expression_text(node);
}

}  // namespace

expression_ptr make_column(std::size_t index, sql_type type, std::string name) {
  return std::make_shared<const expression>(expression{
      .is = expression::form::column, .type = std::move(type), .index = index, .name = std::move(name)});
}

bool same_expression(const expression& a, const expression& b) {
  if (&a == &b) return true;
  if (a.is != b.is || a.size != b.size || a.type != b.type) return false;
  if (a.is_column()) return a.index == b.index;
  if (a.is_literal()) return a.value == b.value;
  return a.name == b.name &&
         std::equal(a.arguments.begin(), a.arguments.end(), b.arguments.begin(), b.arguments.end(),
                    [](const expression_ptr& x, const expression_ptr& y) { return same_expression(*x, *y); });
}

std::string format_value(const sql_value& value, const sql_type& type) {
  constexpr std::size_t max_bytes = 100;
  return printable(literal_text({.type = type, .value = value}), max_bytes);
}

std::string expression_text(const expression& root) {
  if (root.is_column()) return root.name.empty() ? '$' + std::to_string(root.index) : root.name;
  if (root.is_literal()) return literal_text(root);
  if (root.is_call("CAST") || root.is_call("TRY_CAST")) {
    return root.name + "(" + expression_text(*root.arguments[0]) + " AS " + root.type.text() + ")";
  }
  if (root.name.starts_with("IS ") && root.arguments.size() == 1) {
    return operand_text(*root.arguments[0]) + " " + root.name;
  }
  const bool infix = is_infix(root);
  std::string text;
  for (const expression_ptr& argument : root.arguments) {
    if (!text.empty()) text += infix ? " " + root.name + " " : ", ";
    text += infix ? operand_text(*argument) : expression_text(*argument);
  }
  return infix ? text : root.name + "(" + text + ")";
}

void visit_expression(const expression& root, const std::function<void(const expression&)>& visit) {
  visit(root);
  for (const expression_ptr& argument : root.arguments) visit_expression(*argument, visit);
}

expression_ptr rewrite_expression(const expression_ptr& root,
                                  const std::function<expression_ptr(const expression_ptr&)>& replace) {
  if (expression_ptr replaced = replace(root)) return replaced;
  if (!root->is_call()) return root;
  expression rebuilt = *root;
  for (expression_ptr& argument : rebuilt.arguments) argument = rewrite_expression(argument, replace);
  return rebuilt.arguments == root->arguments ? root : functions::finish_call(std::move(rebuilt));
}

expression_ptr substitute_columns(const expression_ptr& root, std::span<const expression_ptr> columns) {
  return rewrite_expression(root, [columns](const expression_ptr& node) {
    return node->is_column() ? columns[node->index] : nullptr;
  });
}

}  // namespace weir::runtime
