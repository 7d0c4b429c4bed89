#include "targets.hpp"
#include "weir/actors/cluster/protocol.hpp"
#include "weir/runtime/batch/record_batch.hpp"
#include "weir/runtime/columns/column_batch.hpp"
#include "weir/runtime/wire/envelope_codec.hpp"
#include "weir/runtime/wire/pieces.hpp"

namespace weir::fuzz {
namespace {

const runtime::batch_pool& wire_pool(unsigned choice) {
  using runtime::sql_type;
  using runtime::type_kind;
  using nested = std::pair<std::string, std::vector<std::optional<std::int32_t>>>;
  static const std::array pools{runtime::batch_pool(runtime::record_batch<double>::type()),
                                runtime::batch_pool(runtime::record_batch<nested>::type()),
                                runtime::batch_pool(runtime::column_batch::type(
                                    {{type_kind::bigint}, sql_type::varchar(), sql_type::decimal(38)}))};
  return pools.at(choice % pools.size());
}

}  // namespace

/// The first byte chooses the layer: pieces, control messages, or batches of one of three types.
void wire_decoder(std::string_view input) {
  if (input.empty()) return;
  const unsigned choice = static_cast<unsigned char>(input.front()) % 5U;
  byte_reader in(input.substr(1));
  try {
    if (choice == 0) {
      runtime::piece_joiner joiner;
      while (!in.at_end()) joiner.add(std::string(in.read_text()));
    } else if (choice == 1) {
      actors::protocol::read(in);
    } else if (const auto rows = runtime::read_envelope(in, wire_pool(choice)).rows) {
      // Reads every row, as its consumer would.
      byte_writer out;
      rows->write_rows(out, 0, rows->size());
    }
  } catch (const error&) {
    return;
  }
}

}  // namespace weir::fuzz
