#include "syntax.h"

#include <cstdlib>

#include "instructions/half.h"
#include "memory.h"

namespace machine {
namespace {

bool unwrap(std::string& text, std::string_view open, std::string_view close) {
  if (!text.starts_with(open) || !text.ends_with(close)) return false;
  text = text.substr(open.size(), text.size() - open.size() - close.size());
  return true;
}

bool starts_with_digit(std::string_view text) {
  return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

bool parse_special(const std::string& text, Operand& operand) {
  struct Register {
    const char* name;
    u32 index, count;
  };
  static constexpr Register kRegisters[] = {
      {"vcc", kVcc, 2},
      {"vcc_lo", kVcc, 1},
      {"vcc_hi", kVcc + 1, 1},
      {"exec", kExec, 2},
      {"exec_lo", kExec, 1},
      {"exec_hi", kExec + 1, 1},
      {"m0", kM0, 1},
      {"src_scc", kScc, 1},
      {"flat_scratch", kFlatScratch, 2},
      {"flat_scratch_lo", kFlatScratch, 1},
      {"flat_scratch_hi", kFlatScratch + 1, 1},
  };
  for (const Register& special : kRegisters) {
    if (text != special.name) continue;
    operand.kind = Operand::kScalar;
    operand.index = special.index;
    operand.count = special.count;
    return true;
  }
  if (text == "off") return true;
  if (text == "src_shared_base") {
    operand.integer = u64{kSharedAperture} << 32;
  } else if (text == "src_private_base") {
    operand.integer = u64{kPrivateAperture} << 32;
  } else if (text != "null") {
    return false;
  }
  operand.kind = Operand::kInteger;
  return true;
}

// Such as "v3", "s[4:7]" or "a[0:15]".
void parse_register(const std::string& text, Operand& operand) {
  const char file = text[0];
  if (file != 'v' && file != 's' && file != 'a') throw Unsupported{};
  std::string range = text.substr(1);
  const size_t colon = unwrap(range, "[", "]") ? range.find(':') : range.npos;
  const i64 first = parse_integer(range.substr(0, colon));
  const i64 last = colon == range.npos ? first : parse_integer(range.substr(colon + 1));
  if (first < 0 || last < first || last >= (file == 's' ? kVcc : kFirstAccumulator))
    throw Unsupported{};
  operand.kind = file == 's' ? Operand::kScalar : Operand::kVector;
  operand.index = first + (file == 'a' ? kFirstAccumulator : 0);
  operand.count = last - first + 1;
}

Operand parse_operand(std::string text) {
  Operand operand;
  const bool negative_number = text.starts_with('-') && starts_with_digit(text.substr(1));
  operand.negated = unwrap(text, "neg(", ")") || (!negative_number && unwrap(text, "-", ""));
  operand.absolute = unwrap(text, "|", "|");
  operand.sign_extended = unwrap(text, "sext(", ")");
  operand.high_half = unwrap(text, "", ".h");
  unwrap(text, "", ".l");
  unwrap(text, "lit(", ")");
  if (!starts_with_digit(text) && !text.starts_with('-')) {
    if (!parse_special(text, operand)) parse_register(text, operand);
  } else if (const size_t point = text.find('.'); point != text.npos) {
    // strtod would follow the program's locale, which may have a decimal comma.
    const size_t decimals = text.erase(point, 1).size() - point;
    operand.kind = Operand::kFloat;
    operand.real = std::strtod(format("%se-%zu", text.c_str(), decimals).c_str(), nullptr);
  } else {
    operand.kind = Operand::kInteger;
    operand.integer = parse_integer(text);
  }
  return operand;
}

}  // namespace

i64 parse_integer(const std::string& text) {
  char* end;
  const i64 value = std::strtoull(text.c_str(), &end, 0);
  if (text.empty() || *end) throw Unsupported{};
  return value;
}

std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words;
  for (size_t start, end = 0; (start = text.find_first_not_of(" ,", end)) != text.npos;) {
    end = text.find_first_of(" ,", start);
    words.emplace_back(text.substr(start, end - start));
  }
  return words;
}

std::vector<std::string> arguments_in(std::string_view call) {
  const size_t open = call.find_first_of("([");
  if (open == call.npos) throw Unsupported{};
  return words_in(call.substr(open + 1, call.size() - open - 2));
}

u64 Operand::bits(Type type) const {
  if (kind == kFloat) {
    if (is_wide(type)) return std::bit_cast<u64>(real);
    if (type == Type::kF16 || type == Type::kF16Pair) return to_half(real);
    return std::bit_cast<u32>(float(real));
  }
  if (kind != kInteger) throw Unsupported{};
  // Constants from -16 to 64 are part of the instruction. The others are 32-bit literals.
  const bool literal = integer > 64 && integer <= 0xffffffff;
  if (literal && type == Type::kF64) return u64(integer) << 32;
  if (literal && type == Type::kI64) return i32(integer);
  return is_wide(type) || type == Type::kBit ? integer : u32(integer);
}

ScalarSource::ScalarSource(const Operand& operand, Type type) {
  if (operand.kind == Operand::kScalar) {
    index_ = operand.index;
    mask_ = low_bits(operand.count == 1 ? 32 : 64);
  } else {
    constant_ = operand.bits(type);
  }
}

Syntax::Syntax(Family family, std::string_view text, u64 next_address)
    : family(family), next_address(next_address) {
  name = text.substr(0, text.find(' '));
  text.remove_prefix(name.size());
  for (const char* suffix : {"dpp", "sdwa", "e32", "e64"}) {
    if (unwrap(name, "", std::string("_") + suffix) && encoding.empty()) encoding = suffix;
  }
  // Commas separate the operands, and spaces the modifiers after them.
  std::string word;
  bool is_operand = true;
  int depth = 0;
  for (const char character : std::string(text) + ' ') {
    depth += (character == '(' || character == '[') - (character == ')' || character == ']');
    if (depth > 0 || (character != ' ' && character != ',')) {
      word += character;
    } else if (!word.empty()) {
      (is_operand ? operands_ : modifiers_).push_back(word);
      word.clear();
      is_operand = character == ',';
    }
  }
}

const std::string& Syntax::text(size_t operand) const {
  if (operand >= operands_.size()) throw Unsupported{};
  return operands_[operand];
}

Operand Syntax::operand(size_t index) const { return parse_operand(text(index)); }

u32 Syntax::vector_register(size_t index) const {
  const Operand found = operand(index);
  if (found.kind != Operand::kVector || found.high_half) throw Unsupported{};
  return found.index;
}

u32 Syntax::scalar_destination(size_t index) const {
  if (text(index) == "null") return kDiscard;
  const Operand found = operand(index);
  if (found.kind != Operand::kScalar) throw Unsupported{};
  return found.index;
}

u64 Syntax::branch_target(size_t index) const {
  return next_address + 4 * i64{i16(parse_integer(text(index)))};
}

std::optional<std::string> Syntax::take(std::string_view modifier) {
  for (auto found = modifiers_.begin(); found != modifiers_.end(); ++found) {
    const size_t colon = found->find(':');
    if (std::string_view(*found).substr(0, colon) != modifier) continue;
    std::string value = colon == found->npos ? "" : found->substr(colon + 1);
    modifiers_.erase(found);
    return value;
  }
  return std::nullopt;
}

i64 Syntax::take_number(std::string_view modifier, i64 absent) {
  const auto value = take(modifier);
  return value ? parse_integer(*value) : absent;
}

std::optional<u32> Syntax::take_list(std::string_view modifier, u32 bits) {
  const auto list = take(modifier);
  if (!list) return std::nullopt;
  u32 packed = 0, shift = 0;
  for (const std::string& item : arguments_in(*list)) {
    packed |= parse_integer(item) << shift;
    shift += bits;
  }
  return packed;
}

void Syntax::require_all_used() const {
  if (!modifiers_.empty()) throw Unsupported{};
}

}  // namespace machine
