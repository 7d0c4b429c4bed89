#include "weir/runtime/regex/backtracking_regex.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/core.h>
#include <pcre2.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/regex/character_sets.hpp"

namespace weir::runtime::regex {
namespace {

/// For each start position.
constexpr std::uint32_t max_match_steps = 10'000'000;
constexpr std::uint32_t max_stack_mebibytes = 32;

template <class T>
using pcre2_handle = std::unique_ptr<T, void (*)(T*)>;

template <class T>
pcre2_handle<T> make_handle(T* allocated, void (*deleter)(T*)) {
  if (allocated == nullptr) throw std::bad_alloc();
  return {allocated, deleter};
}

PCRE2_SPTR to_code_units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

std::string describe_pcre2_error(int code) {
  std::array<char, 256> message{};
  pcre2_get_error_message(code, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
  return message.data();
}

/// One thread's PCRE2 context, and what the callouts of its current search need.
class match_state {
 public:
  match_state() {
    pcre2_set_match_limit(context.get(), max_match_steps);
    pcre2_set_heap_limit(context.get(), max_stack_mebibytes << 10U);
    pcre2_jit_stack_assign(context.get(), nullptr, jit_stack_.get());
    pcre2_set_callout(
        context.get(),
        [](pcre2_callout_block* block, void* self) {
          return static_cast<match_state*>(self)->evaluate_callout(*block) ? 0 : 1;
        },
        this);
  }

  const pcre2_handle<pcre2_match_context> context =
      make_handle(pcre2_match_context_create(nullptr), pcre2_match_context_free);
  search_request request;
  std::vector<std::size_t> look_behind_ends;

 private:
  bool evaluate_callout(const pcre2_callout_block& block) {
    const std::string_view name(reinterpret_cast<const char*>(block.callout_string),
                                block.callout_string_length);
    std::size_t number = 0;
    std::from_chars(name.begin() + 1, name.end(), number);
    // The block's own subject may be only the part of the text that is valid UTF-8.
    const std::size_t position = block.subject + block.current_position - to_code_units(request.text);
    switch (static_cast<callout_kind>(name[0])) {
      case callout_kind::word_boundary:
        return is_word_boundary(request.text, position, number == 1);
      case callout_kind::not_word_boundary:
        return !is_word_boundary(request.text, position, number == 1);
      case callout_kind::previous_match_end:
        return position == request.previous_end;
      case callout_kind::look_behind_start:
        look_behind_ends[number] = position;
        return true;
      case callout_kind::look_behind_end:
        return position == look_behind_ends[number];
      case callout_kind::ascii_back_reference: {
        const std::string_view group(
            reinterpret_cast<const char*>(block.subject) + block.offset_vector[2 * number],
            block.offset_vector[2 * number + 1] - block.offset_vector[2 * number]);
        const auto to_lower = characters::ascii_lower;
        return group.size() <= position &&
               std::ranges::equal(group, request.text.substr(position - group.size(), group.size()), {},
                                  to_lower, to_lower);
      }
    }
    return false;
  }

  /// Null where PCRE2 has no JIT compiler.
  const pcre2_handle<pcre2_jit_stack> jit_stack_{
      pcre2_jit_stack_create(32U << 10U, max_stack_mebibytes << 20U, nullptr), pcre2_jit_stack_free};
};

pcre2_code* compile_translation(const translated_pattern& translation, int& error_code) {
  // Automatic possessification assumes that a callout never fails.
  const std::uint32_t options =
      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | (translation.has_callouts ? PCRE2_NO_AUTO_POSSESS : 0);
  PCRE2_SIZE error_offset = 0;
  return pcre2_compile(to_code_units(translation.pcre2_source), translation.pcre2_source.size(), options,
                       &error_code, &error_offset, nullptr);
}

}  // namespace

struct backtracking_regex::program {
  pcre2_handle<pcre2_code> code;
};

backtracking_regex::backtracking_regex(std::string_view pattern, const translated_pattern& translation)
    : pattern_(pattern), look_behind_count_(translation.look_behind_count) {
  int error_code = 0;
  pcre2_code* code = compile_translation(translation, error_code);
  if (error_code == PCRE2_ERROR_PATTERN_TOO_LARGE)
    code = compile_translation(translate_pattern(pattern, true), error_code);
  if (code == nullptr) throw_pattern_error(pattern, "is not supported: " + describe_pcre2_error(error_code));
  // If this fails, PCRE2 interprets the pattern.
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
  program_ = std::make_shared<const program>(make_handle(code, pcre2_code_free));
}

bool backtracking_regex::search(const search_request& request, java_regex::group_span groups) const {
  thread_local match_state state;
  state.request = request;
  state.look_behind_ends.resize(look_behind_count_);
  const pcre2_code* code = program_->code.get();
  const auto match = make_handle(pcre2_match_data_create_from_pattern(code, nullptr), pcre2_match_data_free);
  const int result = pcre2_match(code, to_code_units(request.text), request.text.size(), request.start,
                                 request.is_full_match ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0, match.get(),
                                 state.context.get());
  if (result == PCRE2_ERROR_NOMATCH) return false;
  if (result < 0) {
    const std::string cause = result == PCRE2_ERROR_MATCHLIMIT
                                  ? fmt::format("the limit of {} backtracking steps", max_match_steps)
                              : result == PCRE2_ERROR_JIT_STACKLIMIT || result == PCRE2_ERROR_HEAPLIMIT
                                  ? fmt::format("the backtracking stack limit of {} MiB", max_stack_mebibytes)
                                  : fmt::format("a limit of PCRE2 ({})", describe_pcre2_error(result));
    throw_pattern_error(pattern_, fmt::format("exceeds {} on '{}'; make its repetitions possessive, as in "
                                              "'a++', or remove the nested ones",
                                              cause, printable(request.text, 60)));
  }
  const PCRE2_SIZE* offsets = pcre2_get_ovector_pointer(match.get());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const bool is_set = std::cmp_less(i, result) && offsets[2 * i] != PCRE2_UNSET;
    groups[i] = is_set ? request.text.substr(offsets[2 * i], offsets[2 * i + 1] - offsets[2 * i])
                       : std::string_view();
  }
  return true;
}

}  // namespace weir::runtime::regex
