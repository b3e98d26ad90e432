// The parsed text of one instruction.
#pragma once

#include <optional>
#include <string_view>

#include "wave.h"

namespace machine {

// Thrown while decoding anything that the emulator does not know.
struct Unsupported {};

enum class Type : u8 {
  kU32,
  kI32,
  kF32,
  kU64,
  kI64,
  kF64,
  kU16,
  kI16,
  kF16,
  kF16Pair,
  kBit,  // One bit for each lane, in scalar registers.
};

constexpr bool is_wide(Type type) {
  return type == Type::kU64 || type == Type::kI64 || type == Type::kF64;
}
constexpr bool is_narrow(Type type) {
  return type == Type::kU16 || type == Type::kI16 || type == Type::kF16;
}

struct Operand {
  enum Kind : u8 { kVector, kScalar, kInteger, kFloat, kOff };

  // The bits of a constant, which depend on the type that the instruction expects.
  u64 bits(Type type) const;

  Kind kind = kOff;
  u32 index = 0, count = 1;  // Of registers.
  i64 integer = 0;
  double real = 0;
  bool negated = false, absolute = false, sign_extended = false, high_half = false;
};

// A scalar register or a constant, ready to read.
class ScalarSource {
 public:
  ScalarSource() = default;
  ScalarSource(const Operand& operand, Type type);

  u64 read(const Wave& wave) const { return (wave.pair(index_) & mask_) | constant_; }

 private:
  u32 index_ = 0;
  u64 mask_ = 0, constant_ = 0;
};

class Syntax {
 public:
  Syntax(Family family, std::string_view text, u64 next_address);

  size_t operand_count() const { return operands_.size(); }
  const std::string& text(size_t operand) const;
  Operand operand(size_t index) const;
  u32 vector_register(size_t index) const;
  u32 scalar_destination(size_t index) const;
  ScalarSource scalar_source(size_t index, Type type = Type::kU32) const {
    return {operand(index), type};
  }
  u64 branch_target(size_t index) const;

  // Each of these marks a modifier as used. A modifier that nothing uses is Unsupported.
  std::optional<std::string> take(std::string_view modifier);
  bool take_flag(std::string_view modifier) { return take(modifier).has_value(); }
  i64 take_number(std::string_view modifier, i64 absent = 0);
  // A list such as [1,0,1], packed into `bits` bits for each item, the first item lowest.
  std::optional<u32> take_list(std::string_view modifier, u32 bits = 1);
  void require_all_used() const;

  Family family;
  std::string name;
  std::string encoding;  // The suffix of the name: "e32", "e64", "sdwa", "dpp" or "".
  u64 next_address;

 private:
  std::vector<std::string> operands_, modifiers_;
};

i64 parse_integer(const std::string& text);

// Splits at spaces and commas.
std::vector<std::string> words_in(std::string_view text);

// "hwreg(A, 0, 2)" gives A, 0 and 2.
std::vector<std::string> arguments_in(std::string_view call);

}  // namespace machine
