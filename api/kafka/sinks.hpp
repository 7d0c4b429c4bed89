#pragma once

#include "weir/api/files/sinks.hpp"
#include "weir/api/kafka/topic.hpp"
#include "weir/runtime/kafka/kafka_sink.hpp"

namespace weir {
namespace detail {

/// Tells whether `function(record)` is an empty optional. Null if its result is no optional.
template <class T, class Function>
runtime::message_output::row_predicate make_null_test(const Function& function) {
  using result = std::remove_cvref_t<std::invoke_result_t<Function&, const T&>>;
  if constexpr (requires { requires std::same_as<result, std::optional<typename result::value_type>>; }) {
    return [function = function](const runtime::batch& rows, std::size_t row) mutable {
      return !std::invoke(function, runtime::as_records<T>(rows).records[row]).has_value();
    };
  } else {
    return nullptr;
  }
}

}  // namespace detail

/// Each of the last three is a function of the record, or null.
template <class Encoding, class KeyOf = std::nullptr_t, class Deletes = std::nullptr_t,
          class Describe = std::nullptr_t>
class kafka_sink {
 public:
  kafka_sink(runtime::kafka_sink_options options, Encoding encoding, KeyOf key_of = {}, Deletes deletes = {},
             Describe describe = {})
      : options_(std::move(options)),
        encoding_(std::move(encoding)),
        key_of_(std::move(key_of)),
        deletes_(std::move(deletes)),
        describe_(std::move(describe)) {}

  /// The key is a string as it is, a number as its digits, and a struct as JSON. An empty optional is no key.
  template <class Function>
  kafka_sink<Encoding, Function, Deletes, Describe> key(Function key_of) const {
    return {options_, encoding_, std::move(key_of), deletes_, describe_};
  }

  /// A record for which this is true becomes a tombstone for its key.
  template <class Function>
  kafka_sink<Encoding, KeyOf, Function, Describe> delete_if(Function deletes) const {
    return {options_, encoding_, key_of_, std::move(deletes), describe_};
  }

  /// Lets `describe(record, kafka_metadata&)` set each message's time, headers and topic.
  template <class Function>
  kafka_sink<Encoding, KeyOf, Deletes, Function> with_metadata(Function describe) const {
    return {options_, encoding_, key_of_, deletes_, std::move(describe)};
  }

  /// Publishes each checkpoint's records in a transaction, with a marker in `marker_topic`.
  kafka_sink exactly_once(std::string transactional_id_prefix = "weir",
                          std::string marker_topic = "weir-commits") const {
    kafka_sink changed = *this;
    changed.options_.guarantee = delivery::exactly_once;
    changed.options_.transactional_id_prefix = std::move(transactional_id_prefix);
    changed.options_.marker_topic = std::move(marker_topic);
    return changed;
  }

  /// A message that Kafka refuses for good is counted and passed to `report`, instead of ending the job.
  kafka_sink on_rejected(std::function<void(const rejected_record&)> report) const {
    kafka_sink changed = *this;
    changed.options_.on_rejected = std::move(report);
    return changed;
  }

  template <class T>
  runtime::node sink_node() const {
    runtime::message_output format{encoding_.template format<T>()};
    if constexpr (requires { encoding_.encode; })
      format.has_null_value = detail::make_null_test<T>(encoding_.encode);
    if constexpr (!std::is_null_pointer_v<KeyOf>) {
      format.key = detail::line_encoding<KeyOf>{key_of_}.template format<T>();
      format.has_null_key = detail::make_null_test<T>(key_of_);
    }
    if constexpr (!std::is_null_pointer_v<Deletes>) {
      static_assert(!std::is_null_pointer_v<KeyOf>, "a tombstone needs a key: call key(...) too");
      format.deletes = [deletes = deletes_](const runtime::batch& rows, std::size_t row) -> bool {
        return std::invoke(deletes, runtime::as_records<T>(rows).records[row]);
      };
    }
    if constexpr (!std::is_null_pointer_v<Describe>) {
      format.describe = [describe = describe_](const runtime::batch& rows, std::size_t row,
                                               kafka_metadata& to) {
        describe(runtime::as_records<T>(rows).records[row], to);
      };
    }
    return runtime::kafka_sink_node(std::move(format), options_);
  }

 private:
  runtime::kafka_sink_options options_;
  Encoding encoding_;
  KeyOf key_of_;
  Deletes deletes_;
  Describe describe_;
};

inline kafka_sink<detail::json_encoding> to_json_messages(const kafka_topic& topic) {
  return {{topic.all_properties(), topic.name}, {}};
}

inline kafka_sink<detail::csv_encoding> to_csv_messages(const kafka_topic& topic, csv_options options = {}) {
  return {{topic.all_properties(), topic.name}, {std::move(options)}};
}

/// Each message is the record itself, or the bytes that `encode(record)` returns. An empty optional is a
/// tombstone.
template <class Encode = std::identity>
kafka_sink<detail::line_encoding<Encode>> to_messages(const kafka_topic& topic, Encode encode = {}) {
  return {{topic.all_properties(), topic.name}, {std::move(encode)}};
}

}  // namespace weir
