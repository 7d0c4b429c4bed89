#include "weir/runtime/relational/shown_keys.hpp"

#include "weir/runtime/batch/record_batch.hpp"
#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/relational/records.hpp"

namespace weir::runtime::relational {

key_reader key_reader_for(const expressions& key, const session_zone& zone) {
  return [key, zone](const batch& rows, std::size_t row) {
    const packed_key& packed = as_records<keyed_row>(rows).records[row].key;
    shown_key shown{hash_key(packed), {}};
    field_reader fields(packed);
    for (const expression_ptr& part : key) {
      if (&part != key.data()) shown.text += ", ";
      shown.text += value_text(fields.next().value(part->type.stored_as()), part->type, zone);
    }
    return shown;
  };
}

}  // namespace weir::runtime::relational
