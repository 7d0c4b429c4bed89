#include "weir/runtime/source/watermarking.hpp"

#include "weir/runtime/source/watermark_generator.hpp"

namespace weir::runtime {
namespace {

class watermarking final : public stream_operator {
 public:
  watermarking(operator_context& context, std::unique_ptr<stream_operator> stamps,
               const watermark_policy& policy)
      : stream_operator(context), stamps_(std::move(stamps)), policy_(policy) {}

  void open() override {
    stamps_->open();
    if (generator_.watermark() != min_time) out().add_mark(generator_.watermark());
  }

  step take(input& in) override {
    // Earlier watermarks measured other timestamps, unless they are the only ones. The end stays the end.
    if (policy_.lag) in.marks = in.marks.last(!in.marks.empty() && in.marks.back().time == max_time ? 1 : 0);
    const step result = stamps_->take(in);
    generator_.apply(policy_, out().main());
    return result;
  }

  step finish() override {
    if (generator_.watermark() != max_time) out().add_mark(max_time);
    return step::done;
  }

  void snapshot(byte_writer& out) override { out.write(generator_); }

  void restore(std::span<byte_reader> parts) override {
    if (context().restarts_alone) return parts.front().read(generator_);
    if (parts.size() == context().job.instances) return parts[context().job.instance].read(generator_);
    // Rows now take other paths, so only the slowest watermark is still safe.
    for (byte_reader& part : parts) {
      auto stored = part.read<watermark_generator>();
      if (&part == parts.data() || stored.watermark() < generator_.watermark())
        generator_ = std::move(stored);
    }
  }

 private:
  std::unique_ptr<stream_operator> stamps_;
  watermark_policy policy_;
  watermark_generator generator_;
};

}  // namespace

std::unique_ptr<stream_operator> add_watermarks(operator_context& context,
                                                std::unique_ptr<stream_operator> stamps,
                                                const watermark_policy& policy) {
  return std::make_unique<watermarking>(context, std::move(stamps), policy);
}

}  // namespace weir::runtime
