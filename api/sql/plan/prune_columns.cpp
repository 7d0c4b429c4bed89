#include <algorithm>
#include <numeric>

#include "weir/api/sql/plan/optimize.hpp"

namespace weir::sql::plan {
namespace {

using mask = std::vector<bool>;

bool any_from(const mask& used, std::size_t first) {
  return std::find(used.begin() + static_cast<std::ptrdiff_t>(first), used.end(), true) != used.end();
}

template <class T>
void keep_used(std::vector<T>& items, const mask& used, std::size_t first = 0) {
  std::vector<T> kept;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (used[first + i]) kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
}

/// What becomes of one node.
struct pruning {
  /// The columns that its readers need, and in the end those that it has.
  mask gives;
  /// Over all its inputs' columns.
  mask reads{};
  any_operation does{};
  /// It does nothing that anyone needs.
  bool skipped = false;
  node_ptr result{};
};

/// Drops the operator's own columns that nobody needs, and marks those that it gives all the same.
void narrow_operation(const node& old, pruning& pruned) {
  mask& gives = pruned.gives;
  const std::size_t passed = count_passed_columns(old);
  const auto always_gives = [&](std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) gives[i] = true;
  };
  std::visit(overloaded{
                 [&](scan& does) { keep_used(does.columns, gives); },
                 [&](values& does) {
                   for (expressions& row : does.rows) keep_used(row, gives);
                 },
                 [&](project& does) { keep_used(does.columns, gives); },
                 [&](aggregate& does) {
                   always_gives(0, does.keys.size());
                   always_gives(does.keys.size() + does.calls.size(), old.width());
                   keep_used(does.calls, gives, does.keys.size());
                 },
                 [&](watermark& does) { pruned.skipped = !gives[does.time->index]; },
                 [&](rank& does) { does.kept.numbered = any_from(gives, passed); },
                 [&](over& does) {
                   pruned.skipped = !does.calls.empty() && !any_from(gives, passed);
                   keep_used(does.calls, gives, passed);
                 },
                 [&](remember& does) {
                   pruned.skipped =
                       !does.as_upserts && !does.from_upserts && !any_from(gives, does.keys.size());
                 },
                 [&](sink&) { always_gives(0, old.width()); },
                 [&](auto&) { always_gives(passed, old.width()); },
             },
             pruned.does);
}

class pruner {
 public:
  std::vector<node_ptr> run(const std::vector<node_ptr>& sinks) {
    const std::vector<node_ptr> order = in_order(sinks);
    for (const node_ptr& each : order) nodes_[each.get()].gives.resize(each->width());
    for (auto each = order.rbegin(); each != order.rend(); ++each) find_needs(**each);
    for (const node_ptr& each : order) rebuild(*each);
    std::vector<node_ptr> pruned;
    for (const node_ptr& root : sinks) pruned.push_back(nodes_[root.get()].result);
    return pruned;
  }

 private:
  void find_needs(const node& old) {
    pruning& pruned = nodes_[&old];
    pruned.does = old.does;
    narrow_operation(old, pruned);
    pruned.reads.resize(count_input_columns(old));
    std::copy_n(pruned.gives.begin(), count_passed_columns(old), pruned.reads.begin());
    if (!pruned.skipped) {
      for_each_expression(pruned.does, [&](const expression_ptr& value) {
        runtime::visit_expression(*value, [&](const runtime::expression& part) {
          if (part.is_column()) pruned.reads[part.index] = true;
        });
      });
    }
    std::copy_n(pruned.reads.begin(), count_passed_columns(old), pruned.gives.begin());
    std::size_t first = 0;
    for (const node_ptr& input : old.inputs) {
      mask& needed = nodes_[input.get()].gives;
      for (std::size_t i = 0; i < needed.size(); ++i) needed[i] = needed[i] || pruned.reads[first + i];
      if (old.as<union_all>() == nullptr) first += input->width();
    }
  }

  /// The new form of `old`, with exactly the columns that one reader needs.
  node_ptr input_for(const node& old, const mask& reads, std::size_t first) {
    const pruning& has = nodes_[&old];
    node narrowed{project{}, {has.result}, {}, old.at, false, old.updates};
    std::size_t position = 0;
    for (std::size_t i = 0; i < old.width(); ++i) {
      if (reads[first + i]) {
        std::get<project>(narrowed.does).columns.push_back(has.result->column(position));
        narrowed.fields.push_back(old.fields[i]);
      }
      if (has.gives[i]) ++position;
    }
    return narrowed.width() == position ? has.result : std::make_shared<node>(std::move(narrowed));
  }

  void rebuild(const node& old) {
    pruning& pruned = nodes_[&old];
    node made{pruned.does, {}, old.fields, old.at, old.retracts, old.updates};
    keep_used(made.fields, pruned.gives);
    // These choose their own columns, so they need no narrowing below them.
    const bool picks = old.as<project>() != nullptr || old.as<aggregate>() != nullptr;
    const mask& present = picks ? nodes_[old.inputs[0].get()].gives : pruned.reads;
    std::size_t first = 0;
    for (const node_ptr& input : old.inputs) {
      made.inputs.push_back(input_for(*input, present, first));
      if (old.as<union_all>() == nullptr) first += input->width();
    }
    if (pruned.skipped) {
      pruned.result = made.inputs.front();
      return;
    }
    std::vector<std::size_t> position(present.size());
    std::exclusive_scan(present.begin(), present.end(), position.begin(), std::size_t{0});
    for_each_expression(made.does, [&](expression_ptr& value) {
      value = renumber(value, [&](std::size_t i) { return position[i]; });
    });
    const bool is_idle = made.passes_all() && made.names() == made.inputs[0]->names();
    pruned.result = is_idle ? made.inputs[0] : std::make_shared<node>(std::move(made));
  }

  std::map<const node*, pruning> nodes_;
};

}  // namespace

std::vector<node_ptr> prune_columns(const std::vector<node_ptr>& sinks) { return pruner().run(sinks); }

}  // namespace weir::sql::plan
