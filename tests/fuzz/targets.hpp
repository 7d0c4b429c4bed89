#pragma once

#include <string_view>

/// Each takes any bytes. It may refuse them with the error that users would see; all else is a fault.
namespace weir::fuzz {

void sql_front_end(std::string_view input);
void csv_reader(std::string_view input);
void snapshot_decoder(std::string_view input);
void wire_decoder(std::string_view input);

}  // namespace weir::fuzz
