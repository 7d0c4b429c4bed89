#include "weir/runtime/wire/build_id.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/io/descriptor.hpp"
#include "weir/runtime/state/key.hpp"

namespace weir::runtime {
namespace {

struct loaded_object {
  /// Empty for the executable.
  std::string_view path;
  /// Empty if it has none.
  std::string_view build_id;
};

std::string_view find_build_id_note(std::string_view notes, std::size_t alignment) {
  const auto skip = [&](std::size_t size) {
    notes.remove_prefix(std::min(notes.size(), (size + alignment - 1) / alignment * alignment));
  };
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    Elf64_Nhdr header;
    std::memcpy(&header, notes.data(), sizeof header);
    const bool is_build_id =
        header.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof header).starts_with("GNU");
    skip(sizeof header + header.n_namesz);
    if (is_build_id) return notes.substr(0, header.n_descsz);
    skip(header.n_descsz);
  }
  return {};
}

/// A callback of dl_iterate_phdr, which visits the executable first.
int collect_own_object(dl_phdr_info* info, std::size_t /*size*/, void* result) {
  auto& objects = *static_cast<std::vector<loaded_object>*>(result);
  const auto own_code = reinterpret_cast<std::uintptr_t>(&collect_own_object);
  loaded_object object{.path = info->dlpi_name, .build_id = {}};
  bool contains_weir = false;
  for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    const std::uintptr_t start = info->dlpi_addr + segment.p_vaddr;
    contains_weir |= segment.p_type == PT_LOAD && own_code - start < segment.p_memsz;
    if (segment.p_type != PT_NOTE || !object.build_id.empty()) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    const std::string_view notes(reinterpret_cast<const char*>(start), segment.p_memsz);
    object.build_id = find_build_id_note(notes, std::max<std::size_t>(segment.p_align, 4));
  }
  if (objects.empty() || contains_weir) objects.push_back(object);
  return contains_weir ? 1 : 0;
}

std::uint64_t hash_object_file(const std::filesystem::path& path) {
  try {
    const descriptor file = descriptor::open(path, O_RDONLY);
    std::string block(std::size_t{1} << 20U, '\0');
    std::uint64_t hash = 0;
    for (std::uint64_t offset = 0;
         const std::size_t size = read_at(file, path, offset, block.data(), block.size()); offset += size)
      hash = mix_bits(hash) + hash_bytes({block.data(), size});
    return hash;
  } catch (const error& failure) {
    throw pipeline_error(fmt::format(
        "a node of a cluster needs a build id, so link the program with -Wl,--build-id: {}", failure.what()));
  }
}

}  // namespace

std::string get_build_id() {
  std::vector<loaded_object> objects;
  // The callback runs under the loader's lock, and must not throw.
  objects.reserve(2);
  ::dl_iterate_phdr(&collect_own_object, &objects);
  std::string id;
  for (const auto& [path, build_id] : objects) {
    id += fmt::format("{:016x}", build_id.empty() ? hash_object_file(path.empty() ? "/proc/self/exe" : path)
                                                  : hash_bytes(build_id));
  }
  return id;
}

}  // namespace weir::runtime
