#include "decoder.h"

#include <map>

#include "comgr.h"
#include "instructions/vector.h"

namespace machine {
namespace {

std::map<std::string, Decoder, std::less<>>& decoders() {
  static auto& table = *new std::map<std::string, Decoder, std::less<>>;
  return table;
}

void define_all() {
  define_control();
  define_scalar();
  define_integer();
  define_floating();
  define_conversions();
  define_comparisons();
  define_dot_products();
  define_cross_lane();
  define_transfers();
  define_atomics();
}

Action decode_or_refuse(Family family, const std::string& text, u64 next_address) {
  try {
    return decode_text(family, text, next_address);
  } catch (const Unsupported&) {
    return [text](Wave&) {
      throw Trouble{Stop::kUnchecked,
                    format("uses the instruction `%s`, which the emulator lacks", text.c_str())};
    };
  }
}

}  // namespace

void define(std::string_view names, Decoder decoder) {
  for (const std::string& name : words_in(names)) decoders()[name] = decoder;
}

Action decode_text(Family family, std::string_view text, u64 next_address) {
  if (decoders().empty()) define_all();
  if (const size_t split = text.find(" :: "); split != text.npos) {
    Syntax first(family, text.substr(0, split), 0), second(family, text.substr(split + 4), 0);
    return decode_dual(first, second);
  }
  Syntax syntax(family, text, next_address);
  const auto found = decoders().find(syntax.name);
  if (found == decoders().end()) throw Unsupported{};
  Action action = found->second(syntax);
  if (action) syntax.require_all_used();
  return action;
}

Instruction decode(const Target& target, std::span<const std::byte> code) {
  // Instructions that do nothing here, such as waits, cost no time once they join the next one.
  for (u32 skipped = 0;;) {
    const auto [text, size] = comgr::disassemble(target, code.subspan(skipped));
    if (text.empty()) {
      throw Trouble{Stop::kUnchecked, "reached bytes that ROCm's disassembler cannot decode"};
    }
    skipped += size;
    const u64 end = address_of(code.data()) + skipped;
    if (Action action = decode_or_refuse(family_of(target), text, end))
      return {std::move(action), end};
  }
}

}  // namespace machine
