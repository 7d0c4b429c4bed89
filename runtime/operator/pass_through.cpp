#include "weir/runtime/operator/pass_through.hpp"

namespace weir::runtime {
namespace {

class pass_through final : public stream_operator {
 public:
  using stream_operator::stream_operator;

  step take(input& in) override {
    pass_on(in, out());
    return step::done;
  }
};

}  // namespace

void pass_on(input& in, outbox& out) {
  if (in.owned) {
    out.replace_main(std::move(in.rows));
  } else {
    out.main().append(*in.rows, all_rows(in.rows->size()), false);
  }
  out.main().marks.assign(in.marks.begin(), in.marks.end());
}

std::unique_ptr<stream_operator> make_pass_through(operator_context& context) {
  return std::make_unique<pass_through>(context);
}

}  // namespace weir::runtime
