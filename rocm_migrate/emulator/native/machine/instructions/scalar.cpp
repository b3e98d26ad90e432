// Arithmetic on scalar registers, which hold one value for the whole wave.
#include "../decoder.h"
#include "bits.h"

namespace machine {
namespace {

// What an instruction gets: its sources, the old value of its destination, and the SCC flag.
struct Inputs {
  u64 a, b, old;
  u32& scc;
};

using In = const Inputs&;
using Compute = u64 (*)(In);

enum Form {
  kKeepsScc = 0,  // Unless the function sets it.
  kSccIfNonZero = 1,
  kSigned = 2,       // A 32-bit literal is sign-extended to 64 bits.
  kSignedShort = 4,  // The last operand is a signed 16-bit constant.
  kNoDestination = 8,
};

void add(std::string_view names, int form, Compute compute) {
  define(names, [=](Syntax& syntax) -> Action {
    const size_t first = form & kNoDestination ? 0 : 1;
    const u32 to = first ? syntax.scalar_destination(0) : kDiscard;
    // The last part of a name is the type of the sources.
    const bool wide_sources = syntax.name.ends_with("64");
    const bool wide = first && (to == kDiscard ? wide_sources : syntax.operand(0).count == 2);
    const Type type = !wide_sources ? Type::kU32 : form & kSigned ? Type::kI64 : Type::kU64;
    ScalarSource sources[2];
    if (syntax.operand_count() > first + 2) throw Unsupported{};
    for (size_t index = first; index < syntax.operand_count(); ++index) {
      Operand operand = syntax.operand(index);
      if (form & kSignedShort && index == 1) operand.integer = i16(operand.integer);
      sources[index - first] = {operand, type};
    }
    const u64 mask = low_bits(wide ? 64 : 32);
    return [=, a = sources[0], b = sources[1]](Wave& wave) {
      const u64 result = compute({a.read(wave), b.read(wave), wave.pair(to), wave.s[kScc]}) & mask;
      wave.s[to] = result;
      if (wide) wave.s[to + 1] = result >> 32;
      if (form & kSccIfNonZero) wave.s[kScc] = result != 0;
    };
  });
}

// "s_and s_or" gives "s_and_b32 s_and_b64 s_or_b32 s_or_b64".
std::string both_widths(std::string_view stems, const char* middle = "") {
  std::string names;
  for (const std::string& stem : words_in(stems)) {
    names += format("%s%s_b32 %s%s_b64 ", stem.c_str(), middle, stem.c_str(), middle);
  }
  return names;
}

u64 with_carry(u64 result, u32& scc) {
  scc = result >> 32 != 0;
  return result;
}

u64 with_overflow(i64 result, u32& scc) {
  scc = result != i32(result);
  return result;
}

u64 choose(bool first, In in) {
  in.scc = first;
  return first ? in.a : in.b;
}

// `control` has the field's offset in its low bits, and its width in bits 16 to 22.
template <class T>
u64 extract_field(T value, u64 control) {
  constexpr u32 kBits = sizeof(T) * 8;
  const u32 width = control >> 16 & 0x7f;
  value >>= control % kBits;
  if (width == 0) return 0;
  return width >= kBits ? value : T(value << (kBits - width)) >> (kBits - width);
}

void define_arithmetic() {
  add("s_add_u32", kKeepsScc, [](In in) { return with_carry(in.a + in.b, in.scc); });
  add("s_sub_u32", kKeepsScc, [](In in) { return with_carry(in.a - in.b, in.scc); });
  add("s_addc_u32", kKeepsScc, [](In in) { return with_carry(in.a + in.b + in.scc, in.scc); });
  add("s_subb_u32", kKeepsScc, [](In in) { return with_carry(in.a - in.b - in.scc, in.scc); });
  add("s_lshl1_add_u32", kKeepsScc, [](In in) { return with_carry((in.a << 1) + in.b, in.scc); });
  add("s_lshl2_add_u32", kKeepsScc, [](In in) { return with_carry((in.a << 2) + in.b, in.scc); });
  add("s_lshl3_add_u32", kKeepsScc, [](In in) { return with_carry((in.a << 3) + in.b, in.scc); });
  add("s_lshl4_add_u32", kKeepsScc, [](In in) { return with_carry((in.a << 4) + in.b, in.scc); });
  add("s_add_i32", kKeepsScc,
      [](In in) { return with_overflow(i64{i32(in.a)} + i32(in.b), in.scc); });
  add("s_sub_i32", kKeepsScc,
      [](In in) { return with_overflow(i64{i32(in.a)} - i32(in.b), in.scc); });
  add("s_addk_i32", kSignedShort,
      [](In in) { return with_overflow(i64{i32(in.old)} + i32(in.a), in.scc); });
  add("s_mul_i32", kKeepsScc, [](In in) { return in.a * in.b; });
  add("s_mulk_i32", kSignedShort, [](In in) { return in.old * in.a; });
  add("s_mul_hi_u32", kKeepsScc, [](In in) { return in.a * in.b >> 32; });
  add("s_mul_hi_i32", kKeepsScc, [](In in) -> u64 { return i64{i32(in.a)} * i32(in.b) >> 32; });
  add("s_min_i32", kKeepsScc, [](In in) { return choose(i32(in.a) < i32(in.b), in); });
  add("s_min_u32", kKeepsScc, [](In in) { return choose(in.a < in.b, in); });
  add("s_max_i32", kKeepsScc, [](In in) { return choose(i32(in.a) >= i32(in.b), in); });
  add("s_max_u32", kKeepsScc, [](In in) { return choose(in.a >= in.b, in); });
  add("s_abs_i32", kSccIfNonZero, [](In in) { return i32(in.a) < 0 ? -in.a : in.a; });
  add("s_absdiff_i32", kSccIfNonZero,
      [](In in) { return i32(in.a - in.b) < 0 ? in.b - in.a : in.a - in.b; });
}

void define_scalar_moves() {
  add(both_widths("s_mov"), kKeepsScc, [](In in) { return in.a; });
  add("s_movk_i32", kSignedShort, [](In in) { return in.a; });
  add(both_widths("s_cmov"), kKeepsScc, [](In in) { return in.scc ? in.a : in.old; });
  add("s_cmovk_i32", kSignedShort, [](In in) { return in.scc ? in.a : in.old; });
  add(both_widths("s_cselect"), kKeepsScc, [](In in) { return in.scc ? in.a : in.b; });
  add("s_sext_i32_i8", kKeepsScc, [](In in) -> u64 { return i8(in.a); });
  add("s_sext_i32_i16", kKeepsScc, [](In in) -> u64 { return i16(in.a); });
  add("s_pack_ll_b32_b16", kKeepsScc, [](In in) { return (in.a & 0xffff) | in.b << 16; });
  add("s_pack_lh_b32_b16", kKeepsScc, [](In in) { return (in.a & 0xffff) | (in.b & 0xffff0000); });
  add("s_pack_hl_b32_b16", kKeepsScc, [](In in) { return in.a >> 16 | in.b << 16; });
  add("s_pack_hh_b32_b16", kKeepsScc, [](In in) { return in.a >> 16 | (in.b & 0xffff0000); });

  // These add M0 to the number of the source or of the destination.
  define(both_widths("s_movrels s_movreld"), [](Syntax& syntax) -> Action {
    const bool reads = syntax.name.starts_with("s_movrels");
    const u32 to = syntax.scalar_destination(0), count = syntax.operand(0).count;
    const u32 from = reads ? syntax.scalar_destination(1) : 0;
    const ScalarSource source = syntax.scalar_source(1, count == 2 ? Type::kU64 : Type::kU32);
    return [=](Wave& wave) {
      const u64 index = u64{reads ? from : to} + wave.s[kM0];
      const bool inside = index + count <= kVcc;
      const u64 value = reads ? wave.pair(inside ? index : 0) : source.read(wave);
      if (reads || inside) std::memcpy(wave.s + (reads ? to : index), &value, count * 4);
    };
  });
}

void define_bit_operations() {
  add(both_widths("s_not"), kSccIfNonZero, [](In in) { return ~in.a; });
  add("s_lshl_b32", kSccIfNonZero, [](In in) { return in.a << in.b % 32; });
  add("s_lshl_b64", kSccIfNonZero, [](In in) { return in.a << in.b % 64; });
  add("s_lshr_b32", kSccIfNonZero, [](In in) { return in.a >> in.b % 32; });
  add("s_lshr_b64", kSccIfNonZero, [](In in) { return in.a >> in.b % 64; });
  add("s_ashr_i32", kSccIfNonZero, [](In in) -> u64 { return i32(in.a) >> in.b % 32; });
  add("s_ashr_i64", kSccIfNonZero | kSigned, [](In in) -> u64 { return i64(in.a) >> in.b % 64; });
  add("s_bfm_b32", kKeepsScc, [](In in) { return low_bits(in.a % 32) << in.b % 32; });
  add("s_bfm_b64", kKeepsScc, [](In in) { return low_bits(in.a % 64) << in.b % 64; });
  add("s_bfe_u32", kSccIfNonZero, [](In in) { return extract_field<u32>(in.a, in.b); });
  add("s_bfe_i32", kSccIfNonZero, [](In in) { return extract_field<i32>(in.a, in.b); });
  add("s_bfe_u64", kSccIfNonZero, [](In in) { return extract_field<u64>(in.a, in.b); });
  add("s_bfe_i64", kSccIfNonZero | kSigned, [](In in) { return extract_field<i64>(in.a, in.b); });
  add("s_brev_b32", kKeepsScc, [](In in) -> u64 { return reverse_bits(in.a); });
  add("s_brev_b64", kKeepsScc,
      [](In in) { return u64{reverse_bits(in.a)} << 32 | reverse_bits(in.a >> 32); });
  add(both_widths("s_bcnt1_i32"), kSccIfNonZero, [](In in) -> u64 { return std::popcount(in.a); });
  add("s_bcnt0_i32_b32", kSccIfNonZero, [](In in) -> u64 { return 32 - std::popcount(in.a); });
  add("s_bcnt0_i32_b64", kSccIfNonZero, [](In in) -> u64 { return 64 - std::popcount(in.a); });
  add(both_widths("s_ff1_i32 s_ctz_i32"), kKeepsScc, [](In in) -> u64 { return lowest_one(in.a); });
  add("s_ff0_i32_b32", kKeepsScc, [](In in) -> u64 { return lowest_one<u32>(~in.a); });
  add("s_ff0_i32_b64", kKeepsScc, [](In in) -> u64 { return lowest_one(~in.a); });
  add("s_flbit_i32_b32 s_clz_i32_u32", kKeepsScc,
      [](In in) -> u64 { return zeros_above_highest_one<u32>(in.a); });
  add("s_flbit_i32_b64 s_clz_i32_u64", kKeepsScc,
      [](In in) -> u64 { return zeros_above_highest_one(in.a); });
  add("s_flbit_i32 s_cls_i32", kKeepsScc,
      [](In in) -> u64 { return leading_sign_bits<i32>(in.a); });
  add("s_flbit_i32_i64 s_cls_i32_i64", kSigned,
      [](In in) -> u64 { return leading_sign_bits<i64>(in.a); });
  add("s_bitset0_b32", kKeepsScc, [](In in) { return in.old & ~(u64{1} << in.a % 32); });
  add("s_bitset0_b64", kKeepsScc, [](In in) { return in.old & ~(u64{1} << in.a % 64); });
  add("s_bitset1_b32", kKeepsScc, [](In in) { return in.old | u64{1} << in.a % 32; });
  add("s_bitset1_b64", kKeepsScc, [](In in) { return in.old | u64{1} << in.a % 64; });
}

// Each has three forms: on two sources, and on a source and EXEC, saving the old or the new EXEC.
void add_logic(std::string_view stems, Compute compute) {
  add(both_widths(stems), kSccIfNonZero, compute);
  define(both_widths(stems, "_saveexec") + both_widths(stems, "_wrexec"),
         [=](Syntax& syntax) -> Action {
           const bool wide = syntax.name.ends_with("64"),
                      saves_old = syntax.name.find("_save") != std::string::npos;
           const u32 to = syntax.scalar_destination(0);
           const ScalarSource from = syntax.scalar_source(1, wide ? Type::kU64 : Type::kU32);
           return [=](Wave& wave) {
             const u64 old = wave.pair(kExec);
             const u64 exec =
                 compute({from.read(wave), old, 0, wave.s[kScc]}) & low_bits(wide ? 64 : 32);
             const u64 saved = saves_old ? old : exec;
             wave.s[to] = saved;
             wave.s[kExec] = exec;
             if (wide) {
               wave.s[to + 1] = saved >> 32;
               wave.s[kExec + 1] = exec >> 32;
             }
             wave.s[kScc] = exec != 0;
           };
         });
}

void define_logic() {
  add_logic("s_and", [](In in) { return in.a & in.b; });
  add_logic("s_or", [](In in) { return in.a | in.b; });
  add_logic("s_xor", [](In in) { return in.a ^ in.b; });
  add_logic("s_nand", [](In in) { return ~(in.a & in.b); });
  add_logic("s_nor", [](In in) { return ~(in.a | in.b); });
  add_logic("s_xnor", [](In in) { return ~(in.a ^ in.b); });
  add_logic("s_andn1 s_and_not0", [](In in) { return ~in.a & in.b; });
  add_logic("s_andn2 s_and_not1", [](In in) { return in.a & ~in.b; });
  add_logic("s_orn1 s_or_not0", [](In in) { return ~in.a | in.b; });
  add_logic("s_orn2 s_or_not1", [](In in) { return in.a | ~in.b; });
}

template <class Relation>
void add_comparison(const char* name) {
  add(format("s_cmp_%s_u32 s_cmpk_%s_u32 s_cmp_%s_u64", name, name, name), kNoDestination,
      [](In in) -> u64 { return in.scc = Relation()(in.a, in.b); });
  const Compute as_signed = [](In in) -> u64 { return in.scc = Relation()(i32(in.a), i32(in.b)); };
  add(format("s_cmp_%s_i32", name), kNoDestination, as_signed);
  add(format("s_cmpk_%s_i32", name), kNoDestination | kSignedShort, as_signed);
}

void define_scalar_comparisons() {
  add_comparison<std::equal_to<>>("eq");
  add_comparison<std::not_equal_to<>>("lg");
  add_comparison<std::less<>>("lt");
  add_comparison<std::less_equal<>>("le");
  add_comparison<std::greater<>>("gt");
  add_comparison<std::greater_equal<>>("ge");
  add("s_bitcmp0_b32", kNoDestination,
      [](In in) -> u64 { return in.scc = ~in.a >> in.b % 32 & 1; });
  add("s_bitcmp0_b64", kNoDestination,
      [](In in) -> u64 { return in.scc = ~in.a >> in.b % 64 & 1; });
  add("s_bitcmp1_b32", kNoDestination, [](In in) -> u64 { return in.scc = in.a >> in.b % 32 & 1; });
  add("s_bitcmp1_b64", kNoDestination, [](In in) -> u64 { return in.scc = in.a >> in.b % 64 & 1; });
}

}  // namespace

void define_scalar() {
  define_arithmetic();
  define_scalar_moves();
  define_bit_operations();
  define_logic();
  define_scalar_comparisons();
}

}  // namespace machine
