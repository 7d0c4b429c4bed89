#pragma once

#include "weir/api/files/sinks.hpp"
#include "weir/api/files/sources.hpp"
#include "weir/runtime/tcp/tcp.hpp"

/// The text sources and sinks, with a server in place of a path.
namespace weir {

inline tcp_address tcp(std::string host, std::uint16_t port) { return {std::move(host), port}; }

template <class T>
class tcp_source {
 public:
  using record_type = T;

  /// Reads from the server what `like` would read from a file.
  tcp_source(tcp_address server, const file_source<T>& like)
      : format_(like.format()), options_{std::move(server)} {}

  /// Ends the stream when the server closes the connection, instead of connecting again.
  tcp_source until_closed() const { return with(&tcp_source::options_, &tcp_options::until_closed, true); }

  /// A number in a time field counts this unit since 1970.
  tcp_source epoch_unit(duration unit) const {
    return with(&tcp_source::records_, &runtime::record_options::epoch_unit, unit);
  }

  tcp_source max_record_bytes(std::size_t limit) const {
    return with(&tcp_source::options_, &tcp_options::max_record_bytes, limit);
  }

  /// A record that cannot be read is counted and passed to `report`, instead of ending the job.
  tcp_source on_bad_record(std::function<void(const bad_record&)> report) const {
    return with(&tcp_source::options_, &tcp_options::on_bad_record, std::move(report));
  }

  runtime::node source_node() const { return runtime::tcp_source_node(format_(records_), options_); }

 private:
  using tcp_options = runtime::tcp_source_options;

  tcp_source with(auto group, auto member, auto value) const {
    tcp_source changed = *this;
    changed.*group.*member = std::move(value);
    return changed;
  }

  typename file_source<T>::format_maker format_;
  tcp_options options_;
  runtime::record_options records_;
};

template <class T>
tcp_source<T> csv(tcp_address server, const csv_options& options = {}) {
  return {std::move(server), csv<T>("", options)};
}

template <class T>
tcp_source<T> json_lines(tcp_address server) {
  return {std::move(server), json_lines<T>("")};
}

template <class T = std::string>
tcp_source<T> lines(tcp_address server) {
  return {std::move(server), lines<T>("")};
}

template <std::invocable<std::string_view> Decode>
auto lines(tcp_address server, Decode decode) {
  return tcp_source(std::move(server), lines("", std::move(decode)));
}

template <class Encoding>
struct tcp_sink {
  tcp_address server;
  Encoding encoding;

  template <class T>
  runtime::node sink_node() const {
    return runtime::tcp_sink_node(encoding.template format<T>(), server);
  }
};

/// With a header on each connection, unless the options say `csv_header::absent`.
inline tcp_sink<detail::csv_encoding> to_csv(tcp_address server, csv_options options = {}) {
  if (options.header == csv_header::detect) options.header = csv_header::present;
  return {std::move(server), {std::move(options)}};
}

inline tcp_sink<detail::json_encoding> to_json_lines(tcp_address server) { return {std::move(server), {}}; }

template <class Encode = std::identity>
tcp_sink<detail::line_encoding<Encode>> to_lines(tcp_address server, Encode encode = {}) {
  return {std::move(server), {std::move(encode)}};
}

}  // namespace weir
