// How a vector instruction is defined: by a function that says what one lane computes.
//
//   add("v_mul_f32", [](float a, float b) { return a * b; });
//
// The function's signature gives the types of the operands. Constants, modifiers, SDWA, DPP and
// EXEC are the same for every instruction, and vector_step.h deals with them.
#pragma once

#include <type_traits>
#include <utility>

#include "../decoder.h"

namespace machine {

// A lane's bit of a mask such as VCC, as a source or a result.
struct Bit {
  u32 value;  // 0 or 1.
};

// The result of an instruction that also writes a mask.
template <class T>
struct WithBit {
  T value;
  bool bit;
};

// Two halves in one register. They differ from a u32 only in how a constant is read.
struct HalfPair {
  u32 bits;
};

using RowFunction = void (*)(const Row* a, const Row* b, const Row* c, Row* result, Row* bits,
                             u32 lanes);

struct Operation {
  // The same on 16-bit operands, which are widened before the function sees them.
  Operation narrowed() const;
  Operation with_result(Type type) const;
  Operation with_source(size_t index, Type type) const;
  // The destination is also the last source, as in v_fmac_f32.
  Operation accumulating() const;
  // The last source is this constant, and does not appear in the text.
  Operation with_constant(u32 value) const;

  RowFunction compute;
  Type result;
  bool writes_bits;
  u32 source_count;
  std::array<Type, 3> sources;
  bool accumulates = false;
  std::optional<u32> constant = std::nullopt;
  RowFunction saturating = nullptr;  // Replaces `compute` when a 32-bit integer has `clamp`.
};

void add(std::string_view names, const Operation& operation);

// Adds v_pk_* instructions, which do `operation` on each half of their operands.
void add_packed(std::string_view names, const Operation& operation);

// Adds v_fma_mix*, whose sources are each a float or a half.
void add_mixed(std::string_view names, const Operation& operation);

Action decode_vector(Syntax& syntax, const Operation& operation);
Action decode_dual(Syntax& first, Syntax& second);

namespace detail {

template <class T>
constexpr Type type_of() {
  if (std::is_same_v<T, Bit> || std::is_same_v<T, bool>) return Type::kBit;
  if (std::is_same_v<T, HalfPair>) return Type::kF16Pair;
  if (std::is_floating_point_v<T>) return sizeof(T) == 8 ? Type::kF64 : Type::kF32;
  if (std::is_signed_v<T>) return sizeof(T) == 8 ? Type::kI64 : Type::kI32;
  return sizeof(T) == 8 ? Type::kU64 : Type::kU32;
}

template <class T>
[[gnu::always_inline]] inline T load(const Row* rows, size_t lane) {
  if constexpr (sizeof(T) == 8) {
    return __builtin_bit_cast(T, rows[0].lanes[lane] | u64{rows[1].lanes[lane]} << 32);
  } else if constexpr (std::is_class_v<T>) {
    return T{rows[0].lanes[lane]};
  } else {
    return __builtin_bit_cast(T, rows[0].lanes[lane]);
  }
}

template <class T>
struct Result {
  static constexpr Type kType = type_of<T>();
  static constexpr bool kWritesBits = std::is_same_v<T, bool>;
  [[gnu::always_inline]] static void store(T value, Row* rows, Row* bits, size_t lane) {
    if constexpr (kWritesBits) {
      bits->lanes[lane] = -u32{value};
    } else if constexpr (sizeof(T) == 8) {
      rows[0].lanes[lane] = __builtin_bit_cast(u64, value);
      rows[1].lanes[lane] = __builtin_bit_cast(u64, value) >> 32;
    } else {
      rows[0].lanes[lane] = __builtin_bit_cast(u32, value);
    }
  }
};

template <class T>
struct Result<WithBit<T>> {
  static constexpr Type kType = type_of<T>();
  static constexpr bool kWritesBits = true;
  [[gnu::always_inline]] static void store(WithBit<T> result, Row* rows, Row* bits, size_t lane) {
    Result<T>::store(result.value, rows, bits, lane);
    Result<bool>::store(result.bit, rows, bits, lane);
  }
};

template <class Function, class R, class... Sources, size_t... kIndex>
Operation operation_of(R (Function::*)(Sources...) const, std::index_sequence<kIndex...>) {
  const RowFunction compute = [](const Row* a, const Row* b, const Row* c, Row* result, Row* bits,
                                 u32 lanes) {
    FOR_EACH_LANE(lane, lanes) {
      const R value = Function()(load<Sources>(kIndex == 0 ? a : kIndex == 1 ? b : c, lane)...);
      Result<R>::store(value, result, bits, lane);
    }
  };
  return {compute,
          Result<R>::kType,
          Result<R>::kWritesBits,
          sizeof...(Sources),
          {type_of<Sources>()...}};
}

template <class Function, class R, class... Sources>
Operation operation_of(R (Function::*call)(Sources...) const) {
  return operation_of(call, std::index_sequence_for<Sources...>());
}

}  // namespace detail

// Turns a lambda for one lane into an operation on whole rows.
template <class Function>
Operation per_lane(Function) {
  return detail::operation_of(&Function::operator());
}

template <class Function>
void add(std::string_view names, Function function) {
  add(names, per_lane(function));
}

}  // namespace machine
