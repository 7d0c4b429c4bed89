#pragma once

#include "weir/api/kafka/topic.hpp"
#include "weir/runtime/formats/json.hpp"
#include "weir/runtime/formats/record_rows.hpp"
#include "weir/runtime/kafka/kafka_source.hpp"

namespace weir {

template <class T>
class kafka_source {
 public:
  using record_type = T;
  using annotation = std::function<void(T&, const kafka_message&)>;
  using decoder_maker =
      std::function<runtime::message_decoder(const runtime::record_options&, const annotation&)>;

  kafka_source(const kafka_topic& topic, decoder_maker make_decoder)
      : make_decoder_(std::move(make_decoder)), options_{topic.all_properties(), {topic.name}} {}

  /// Reads this topic too.
  kafka_source and_topic(std::string name) const {
    return with([&](kafka_source& changed) { changed.options_.topics.push_back(std::move(name)); });
  }

  /// Takes the topic's name as a regular expression, and reads every topic that it matches.
  kafka_source as_pattern() const {
    return with([](kafka_source& changed) {
      changed.options_.topic_pattern = changed.options_.topics.front();
      changed.options_.topics.erase(changed.options_.topics.begin());
    });
  }

  /// Commits the offsets in each checkpoint to this consumer group.
  kafka_source group(std::string id) const {
    return with([&](kafka_source& changed) { changed.options_.properties["group.id"] = std::move(id); });
  }

  /// Where to start if there is no checkpoint. The default is the earliest message.
  kafka_source from(kafka_position start) const {
    return with([&](kafka_source& changed) { changed.options_.start = std::move(start); });
  }

  /// Ends the stream there.
  kafka_source until(kafka_position end) const {
    return with([&](kafka_source& changed) { changed.options_.end = std::move(end); });
  }

  /// How often to look for new partitions. Zero is never.
  kafka_source discover_every(duration interval) const {
    return with([&](kafka_source& changed) { changed.options_.discovery_interval = interval; });
  }

  /// Lets `annotate(record, message)` copy the key, the time or a header into each record.
  kafka_source with_metadata(annotation annotate) const {
    return with([&](kafka_source& changed) { changed.annotate_ = std::move(annotate); });
  }

  /// A number in a time field counts this unit since 1970.
  kafka_source epoch_unit(duration unit) const {
    return with([&](kafka_source& changed) { changed.records_.epoch_unit = unit; });
  }

  /// A message that cannot be read is counted and passed to `report`, instead of ending the job.
  kafka_source on_bad_record(std::function<void(const bad_record&)> report) const {
    return with([&](kafka_source& changed) { changed.options_.on_bad_record = std::move(report); });
  }

  runtime::node source_node() const {
    const auto make = [make_decoder = make_decoder_, records = records_, annotate = annotate_] {
      return make_decoder(records, annotate);
    };
    return runtime::kafka_source_node({runtime::record_batch<T>::type(), make}, options_);
  }

 private:
  kafka_source with(const auto& change) const {
    kafka_source changed = *this;
    change(changed);
    return changed;
  }

  decoder_maker make_decoder_;
  runtime::kafka_source_options options_;
  runtime::record_options records_;
  annotation annotate_;
};

namespace detail {

template <class T>
runtime::message_decoder decode_text_messages(runtime::payload_reader reader,
                                              typename kafka_source<T>::annotation annotate) {
  return [reader = std::move(reader), annotate = std::move(annotate)](
             std::span<const kafka_message> given, runtime::batch& to,
             std::vector<runtime::message_fault>& faults, runtime::decode_report& report) mutable {
    reader.read_values(given, to, faults, report);
    for (std::size_t row = 0; annotate && row < to.size(); ++row)
      annotate(runtime::as_records<T>(to).records[row], given[reader.origins()[row]]);
  };
}

}  // namespace detail

/// Each message is a JSON object. Tombstones are skipped.
template <class T>
kafka_source<T> json_messages(const kafka_topic& topic) {
  return {topic, [](const runtime::record_options& records, const auto& annotate) {
            return detail::decode_text_messages<T>(
                {runtime::json_input(runtime::read_records<T, runtime::nesting::nested>(records)),
                 runtime::payload_reader::line_breaks::are_spaces},
                annotate);
          }};
}

/// Each message is a line of CSV, with the fields in their order. Tombstones are skipped.
template <class T>
kafka_source<T> csv_messages(const kafka_topic& topic, const runtime::csv_options& options = {}) {
  return {topic, [options](const runtime::record_options& records, const auto& annotate) {
            return detail::decode_text_messages<T>(
                {runtime::csv_input(runtime::read_records<T, runtime::nesting::flat>(records), options),
                 runtime::payload_reader::line_breaks::end_records},
                annotate);
          }};
}

/// Each message, tombstones too, as `decode(const kafka_message&)` reads it. An exception makes it a bad
/// record.
template <class Decode, class T = std::decay_t<std::invoke_result_t<Decode&, const kafka_message&>>>
kafka_source<T> messages(const kafka_topic& topic, Decode decode) {
  static_assert(!std::is_same_v<T, std::string_view> && !std::is_same_v<T, std::optional<std::string_view>>,
                "a view of the message would dangle: return a std::string");
  return {topic, [decode](const runtime::record_options& /*records*/, const auto& annotate) {
            return [decode = decode, annotate](std::span<const kafka_message> given, runtime::batch& to,
                                               std::vector<runtime::message_fault>& faults,
                                               runtime::decode_report& /*report*/) mutable {
              for (std::size_t i = 0; i < given.size(); ++i) {
                try {
                  T record = decode(given[i]);
                  if (annotate) annotate(record, given[i]);
                  runtime::as_records<T>(to).push(std::move(record), runtime::min_time);
                } catch (const std::bad_alloc&) {
                  throw;
                } catch (const std::exception& fault) {
                  faults.push_back({i, fault.what()});
                }
              }
            };
          }};
}

}  // namespace weir
