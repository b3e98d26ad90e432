// Vector comparisons. v_cmp_* writes a lane mask, and v_cmpx_* writes EXEC.
#include "vector.h"

namespace machine {
namespace {

// A predicate is the set of outcomes that make it true. These lists are in the order of those sets.
enum Outcome : u32 { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };
constexpr const char* kIntegerPredicates = "f lt eq le gt ne ge t";
constexpr const char* kFloatPredicates = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru";

void add_both(const std::string& predicate, const char* type, const Operation& operation) {
  add(format("v_cmp_%s_%s v_cmpx_%s_%s", predicate.c_str(), type, predicate.c_str(), type),
      operation);
}

template <class T>
void define_for_type(const char* type, const char* narrow_type = nullptr) {
  const Operation compare = per_lane([](T a, T b, u32 outcomes) {
    const u32 outcome = a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered;
    return (outcome & outcomes) != 0;
  });
  u32 outcomes = 0;
  for (const std::string& predicate :
       words_in(std::is_integral_v<T> ? kIntegerPredicates : kFloatPredicates)) {
    add_both(predicate, type, compare.with_constant(outcomes));
    if (narrow_type)
      add_both(predicate, narrow_type,
               compare.narrowed().with_source(2, Type::kU32).with_constant(outcomes));
    ++outcomes;
  }
}

// The bits of `classes`, from the lowest: signalling NaN, quiet NaN, -infinity, -normal, -denormal,
// -0, +0, +denormal, +normal, +infinity.
template <u32 kExponentBits, u32 kMantissaBits, class Bits>
bool is_in_class(Bits bits, u32 classes) {
  constexpr Bits kInfinity = low_bits(kExponentBits) << kMantissaBits,
                 kNormal = Bits{1} << kMantissaBits;
  const Bits magnitude = bits & Bits(low_bits(kExponentBits + kMantissaBits));
  const u32 rank = (magnitude > 0) + (magnitude >= kNormal) + (magnitude >= kInfinity);
  const u32 position = magnitude > kInfinity ? (magnitude & kNormal / 2) != 0
                       : bits != magnitude   ? 5 - rank
                                             : 6 + rank;
  return classes >> position & 1;
}

}  // namespace

void define_comparisons() {
  define_for_type<u32>("u32", "u16");
  define_for_type<i32>("i32", "i16");
  define_for_type<float>("f32", "f16");
  define_for_type<u64>("u64");
  define_for_type<i64>("i64");
  define_for_type<double>("f64");
  add_both("class", "f16",
           per_lane([](u32 a, u32 classes) { return is_in_class<5, 10>(a, classes); }).narrowed());
  add_both("class", "f32",
           per_lane([](u32 a, u32 classes) { return is_in_class<8, 23>(a, classes); }));
  add_both("class", "f64", per_lane([](u64 a, u32 classes) {
                             return is_in_class<11, 52>(a, classes);
                           }).with_source(0, Type::kF64));
}

}  // namespace machine
