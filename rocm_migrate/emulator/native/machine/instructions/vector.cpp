// Decodes the operands and modifiers that all vector arithmetic shares.
#include <algorithm>
#include <map>

#include "vector_step.h"

namespace machine {
namespace {

// For the halves of v_dual_* instructions, which are looked up by their ordinary names.
std::map<std::string, Operation>& operations() {
  static auto& table = *new std::map<std::string, Operation>;
  return table;
}

const Row* constant_rows(u64 value) {
  static auto& constants = *new std::map<u64, std::array<Row, 2>>;
  const auto [found, added] = constants.try_emplace(value);
  if (added) {
    std::ranges::fill(found->second[0].lanes, u32(value));
    std::ranges::fill(found->second[1].lanes, u32(value >> 32));
  }
  return found->second.data();
}

Type narrow(Type type) {
  switch (type) {
    case Type::kU32: return Type::kU16;
    case Type::kI32: return Type::kI16;
    case Type::kF32: return Type::kF16;
    default: return type;
  }
}

Field natural_field(Type type, bool high_half) {
  if (!is_narrow(type)) return {};
  return {u8(high_half ? 16 : 0), 16, type == Type::kI16};
}

// SDWA's BYTE_n, WORD_n or DWORD.
std::optional<Field> take_selection(Syntax& syntax, std::string_view modifier) {
  const auto name = syntax.take(modifier);
  if (!name || *name == "DWORD") return std::nullopt;
  const u8 bits = name->starts_with("BYTE_") ? 8 : 16;
  return Field{u8(bits * parse_integer(name->substr(5))), bits};
}

VectorSource make_source(const Operand& operand, Type type, std::optional<Field> selected = {}) {
  VectorSource source;
  source.type = type;
  if (type == Type::kBit || operand.kind == Operand::kScalar) {
    source.kind = type == Type::kBit ? VectorSource::kMask : VectorSource::kScalar;
    source.scalar = {operand, type};
  } else if (operand.kind == Operand::kVector) {
    source.index = operand.index;
  } else {
    source.kind = VectorSource::kConstant;
    source.constant = constant_rows(operand.bits(type));
  }
  if (operand.high_half && !is_narrow(type)) throw Unsupported{};
  source.field = natural_field(type, operand.high_half);
  if (selected && selected->bits == source.field.bits) {
    source.field.shift = selected->shift;
  } else if (selected) {
    source.field = {selected->shift, selected->bits, operand.sign_extended};
  }
  const u32 sign = is_narrow(type) ? 0x8000 : type == Type::kF16Pair ? 0x80008000 : 0x80000000;
  source.cleared = operand.absolute ? sign : 0;
  source.flipped = operand.negated ? sign : 0;
  // A byte that is sign-extended into an unsigned 16-bit source stops at bit 15.
  if (type == Type::kU16 && source.field.is_signed) source.cleared |= 0xffff0000;
  source.modified = source.field.bits < 32 || source.cleared || source.flipped;
  return source;
}

void take_result_modifiers(Syntax& syntax, const Operation& operation, VectorStep& step) {
  VectorResult& result = step.result;
  const bool is_float =
      result.type == Type::kF16 || result.type == Type::kF32 || result.type == Type::kF64;
  if (is_float) result.scale = float(syntax.take_number("mul", 1)) / syntax.take_number("div", 1);
  if (syntax.take_flag("clamp")) {
    if (is_float || is_narrow(result.type)) {
      result.clamp = true;
    } else if (operation.saturating) {
      step.compute = operation.saturating;
    } else {
      throw Unsupported{};
    }
  }
  result.modified = result.field.bits < 32 || result.clamp || result.scale != 1;
}

// Returns the number of operands that the destinations take up.
size_t decode_destinations(Syntax& syntax, const Operation& operation, bool high_half,
                           VectorResult& result) {
  size_t next = 0;
  result.type = operation.result;
  result.writes_exec = syntax.name.starts_with("v_cmpx_");
  if (operation.result != Type::kBit) {
    const Operand operand = syntax.operand(next++);
    if (operand.kind != Operand::kVector) throw Unsupported{};
    if ((high_half || operand.high_half) && !is_narrow(result.type)) throw Unsupported{};
    result.index = operand.index;
    result.field = natural_field(result.type, high_half || operand.high_half);
    result.field.is_signed = false;
    // On CDNA the older 16-bit instructions, which have a short encoding, clear the high half.
    const bool older =
        !syntax.encoding.empty() || syntax.name.find("_legacy_") != std::string::npos;
    result.keeps_rest = syntax.family == Family::kRdna || !older;
    if (const auto selected = take_selection(syntax, "dst_sel")) result.field = *selected;
    if (const auto unused = syntax.take("dst_unused")) {
      result.keeps_rest = *unused == "UNUSED_PRESERVE";
      result.field.is_signed = *unused == "UNUSED_SEXT";
    }
  }
  if (operation.writes_bits && !(result.writes_exec && syntax.family == Family::kRdna)) {
    result.mask_index = syntax.scalar_destination(next++);
    if (result.mask_index == kDiscard) result.mask_index = VectorResult::kNowhere;
  }
  return next;
}

VectorStep decode_step(Syntax& syntax, const Operation& operation) {
  VectorStep step{operation.compute, operation.source_count, {}, {}, {}};
  // op_sel has one bit for each source, and then one for the result.
  const u32 high_halves = syntax.take_list("op_sel").value_or(0);
  const u32 selectable = operation.source_count - (operation.sources[2] == Type::kBit);
  const bool high_result = high_halves >> selectable;
  size_t next = decode_destinations(syntax, operation, high_result, step.result);
  take_result_modifiers(syntax, operation, step);
  const u32 negate_low = syntax.take_list("neg_lo").value_or(0);
  const u32 negate_high = syntax.take_list("neg_hi").value_or(0);

  for (u32 index = 0; index < operation.source_count; ++index) {
    const Type type = operation.sources[index];
    const bool last = index + 1 == operation.source_count;
    Operand operand;
    if (last && operation.constant) {
      operand.kind = Operand::kInteger;
      operand.integer = *operation.constant;
    } else if (last && operation.accumulates) {
      operand = syntax.operand(0);
      operand.high_half |= high_result;
    } else if (type == Type::kBit && next == syntax.operand_count()) {
      operand = {.kind = Operand::kScalar, .index = kVcc};  // Implied in v_dual_cndmask_b32.
    } else {
      operand = syntax.operand(next++);
      operand.high_half |= index < selectable && high_halves >> index & 1;
    }
    const bool low = negate_low >> index & 1, high = negate_high >> index & 1;
    if (type == Type::kF32) {
      operand.negated ^= low;
      operand.absolute |= high;
    } else if (type != Type::kF16Pair && (low || high)) {
      throw Unsupported{};
    }
    VectorSource& source = step.sources[index];
    source = make_source(operand, type, take_selection(syntax, format("src%u_sel", index)));
    if (type == Type::kF16Pair && (low || high)) {
      source.flipped ^= u32{low} << 15 | u32{high} << 31;
      source.modified = true;
    }
  }
  if (next != syntax.operand_count()) throw Unsupported{};
  if (syntax.encoding == "dpp")
    step.pattern = std::make_shared<LanePattern>(decode_lane_pattern(syntax));
  return step;
}

// One 32-bit half of a 64-bit operand.
Operand half_of_pair(Operand operand, bool high) {
  if (operand.kind == Operand::kVector || operand.kind == Operand::kScalar) {
    operand.index += high;
    operand.count = 1;
  } else if (high) {
    operand = {.kind = Operand::kInteger, .integer = operand.integer < 0 ? -1 : 0};
  }
  return operand;
}

Action decode_packed(Syntax& syntax, const Operation& operation) {
  const u32 selections[] = {syntax.take_list("op_sel").value_or(0),
                            syntax.take_list("op_sel_hi").value_or(7)};
  const u32 negations[] = {syntax.take_list("neg_lo").value_or(0),
                           syntax.take_list("neg_hi").value_or(0)};
  const bool clamp = syntax.take_flag("clamp"), narrow = is_narrow(operation.result);
  VectorStep steps[2];
  for (const u32 half : {0, 1}) {
    VectorStep& step = steps[half];
    step = {operation.compute, operation.source_count, {}, {}, {}};
    step.result = {.type = operation.result,
                   .modified = narrow || clamp,
                   .field = narrow ? Field{u8(16 * half), 16} : Field{},
                   .keeps_rest = true,
                   .clamp = clamp,
                   .index = syntax.vector_register(0) + (narrow ? 0 : half)};
    for (u32 index = 0; index < operation.source_count; ++index) {
      const bool high = selections[half] >> index & 1;
      Operand operand = syntax.operand(operation.accumulates && index == 2 ? 0 : index + 1);
      if (narrow) {
        operand.high_half = high;
      } else {
        operand = half_of_pair(operand, high);
      }
      operand.negated = negations[half] >> index & 1;
      step.sources[index] = make_source(operand, operation.sources[index]);
    }
  }
  return run_together(steps[0], steps[1]);
}

// op_sel picks the half of each source that goes into each half of the result.
Action decode_packed_move(Syntax& syntax, const Operation& move) {
  const u32 selection = syntax.take_list("op_sel").value_or(0);
  syntax.take("op_sel_hi");
  VectorStep steps[2];
  for (const u32 half : {0, 1}) {
    steps[half] = {move.compute, 1, {}, {}, {}};
    steps[half].sources[0] =
        make_source(half_of_pair(syntax.operand(1 + half), selection >> half & 1), Type::kU32);
    steps[half].result.index = syntax.vector_register(0) + half;
  }
  return run_together(steps[0], steps[1]);
}

Action decode_mixed(Syntax& syntax, const Operation& operation) {
  const u32 high_halves = syntax.take_list("op_sel").value_or(0);
  const u32 are_halves = syntax.take_list("op_sel_hi").value_or(0);
  VectorStep step{operation.compute, 3, {}, {}, {}};
  step.result.type = operation.result;
  step.result.index = syntax.vector_register(0);
  step.result.field = natural_field(operation.result, syntax.name.ends_with("hi_f16"));
  step.result.keeps_rest = true;
  take_result_modifiers(syntax, operation, step);
  for (u32 index = 0; index < 3; ++index) {
    Operand operand = syntax.operand(index + 1);
    const bool is_half = are_halves >> index & 1;
    operand.high_half = is_half && high_halves >> index & 1;
    step.sources[index] = make_source(operand, is_half ? Type::kF16 : Type::kF32);
  }
  if (syntax.encoding == "dpp")
    step.pattern = std::make_shared<LanePattern>(decode_lane_pattern(syntax));
  return run_step(step);
}

VectorStep decode_half_of_dual(Syntax& syntax) {
  if (!syntax.name.starts_with("v_dual_")) throw Unsupported{};
  const auto found = operations().find("v_" + syntax.name.substr(7));
  if (found == operations().end()) throw Unsupported{};
  const VectorStep step = decode_step(syntax, found->second);
  syntax.require_all_used();
  return step;
}

}  // namespace

Operation Operation::narrowed() const {
  Operation copy = with_result(narrow(result));
  for (Type& type : copy.sources) type = narrow(type);
  return copy;
}

Operation Operation::with_result(Type type) const {
  Operation copy = *this;
  copy.result = type;
  return copy;
}

Operation Operation::with_source(size_t index, Type type) const {
  Operation copy = *this;
  copy.sources[index] = type;
  return copy;
}

Operation Operation::accumulating() const {
  Operation copy = *this;
  copy.accumulates = true;
  return copy;
}

Operation Operation::with_constant(u32 value) const {
  Operation copy = *this;
  copy.constant = value;
  return copy;
}

Action decode_vector(Syntax& syntax, const Operation& operation) {
  return run_step(decode_step(syntax, operation));
}

Action decode_dual(Syntax& first, Syntax& second) {
  return run_together(decode_half_of_dual(first), decode_half_of_dual(second));
}

void add(std::string_view names, const Operation& operation) {
  for (const std::string& name : words_in(names)) operations().emplace(name, operation);
  define(names, [=](Syntax& syntax) { return decode_vector(syntax, operation); });
}

void add_packed(std::string_view names, const Operation& operation) {
  define(names, [=](Syntax& syntax) {
    return operation.source_count == 1 ? decode_packed_move(syntax, operation)
                                       : decode_packed(syntax, operation);
  });
}

void add_mixed(std::string_view names, const Operation& operation) {
  define(names, [=](Syntax& syntax) { return decode_mixed(syntax, operation); });
}

}  // namespace machine
