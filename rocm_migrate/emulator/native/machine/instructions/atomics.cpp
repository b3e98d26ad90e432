// Atomic updates of global and shared memory. They are atomic across the host's cores.
#include <cmath>

#include "addressing.h"
#include "half.h"

namespace machine {
namespace {

// Gives the new value in memory. `other` is the value that a compare-and-swap expects.
template <class Bits>
using Update = Bits (*)(Bits old, Bits data, Bits other);

struct Registers {
  std::optional<u32> result;
  u32 data, other;
};

template <class Bits>
Action atomic_action(const Addressing& addressing, Registers registers, Update<Bits> update) {
  return [=](Wave& wave) {
    const auto read = [&](u32 index, u32 lane) -> Bits {
      return sizeof(Bits) == 4 ? wave.v[index][lane]
                               : wave.v[index][lane] | u64{wave.v[index + 1][lane]} << 32;
    };
    Addresses addresses;
    bool changed = false;
    const u64 inside = addressing.locate(wave, addresses);
    for (const u32 lane : LanesIn{wave.exec()}) {
      Bits old = 0;
      if (inside >> lane & 1) {
        if (addresses[lane] % sizeof(Bits) && is_global(wave, addresses[lane])) {
          throw Trouble{
              Stop::kFault,
              format("atomically updated %zu bytes at an address that is not a multiple of %zu",
                     sizeof old, sizeof old),
              int(lane)};
        }
        Bits* memory = reinterpret_cast<Bits*>(addresses[lane]);
        const Bits data = read(registers.data, lane), other = read(registers.other, lane);
        if (is_global(wave, addresses[lane])) {
          old = __atomic_load_n(memory, __ATOMIC_RELAXED);
          Bits updated;
          do {
            updated = update(old, data, other);
          } while (!__atomic_compare_exchange_n(memory, &old, updated, true, __ATOMIC_SEQ_CST,
                                                __ATOMIC_RELAXED));
          changed |= updated != old;
          wave.core->made_progress |= updated != old;
        } else {
          old = read_as<Bits>(memory);
          const Bits updated = update(old, data, other);
          std::memcpy(memory, &updated, sizeof updated);
          changed |= updated != old;
        }
      }
      if (!registers.result) continue;
      wave.v[*registers.result][lane] = old;
      if (sizeof(Bits) == 8) wave.v[*registers.result + 1][lane] = u64{old} >> 32;
    }
    // A loop of atomics that change nothing is probably waiting, so it gets a shorter turn.
    if (!changed)
      wave.branches_left = std::max(wave.branches_left - Wave::kBranchesPerTurn / 16, 0);
  };
}

// `names` follow "global_atomic_", "flat_atomic_" and "buffer_atomic_".
template <class Bits>
void add_global(std::string_view names, Update<Bits> update) {
  const Decoder decoder = [=](Syntax& syntax) {
    const bool returns = take_cache_policy(syntax), buffer = syntax.name.starts_with("buffer_");
    const size_t address = buffer || returns ? 1 : 0;
    const Operand data = syntax.operand(buffer ? 0 : address + 1);
    Registers registers{{}, data.index, u32(data.index + data.count - sizeof(Bits) / 4)};
    if (returns) registers.result = syntax.vector_register(0);
    return atomic_action(Addressing(syntax, address, Use::kUpdate, sizeof(Bits)), registers,
                         update);
  };
  for (const char* prefix : kMemoryPrefixes) {
    for (const std::string& name : words_in(names))
      define(format("%s_atomic_%s", prefix, name.c_str()), decoder);
  }
}

// Adds "ds_STEM_TYPE" and "ds_STEM_rtn_TYPE".
template <class Bits>
void add_shared(std::string_view stems, const std::string& type, Update<Bits> update) {
  for (const std::string& stem : words_in(stems)) {
    for (const bool returns : {false, true}) {
      define("ds_" + stem + (returns ? "_rtn_" : "_") + type, [=](Syntax& syntax) {
        Registers registers{{},
                            syntax.vector_register(returns + 1),
                            syntax.vector_register(syntax.operand_count() - 1)};
        if (returns) registers.result = syntax.vector_register(0);
        return atomic_action(Addressing(syntax, returns, Use::kUpdate, sizeof(Bits)), registers,
                             update);
      });
    }
  }
}

template <class Bits>
void define_integer_atomics() {
  using Signed = std::make_signed_t<Bits>;
  // RDNA and shared memory name a stem and a type. CDNA has names of its own, such as "smin_x2".
  const auto add = [](const char* cdna_name, const char* stem, char letter, Update<Bits> update) {
    const std::string type = format("%c%zu", letter, sizeof(Bits) * 8);
    add_global(format("%s%s %s_%s", cdna_name, sizeof(Bits) == 8 ? "_x2" : "", stem, type.c_str()),
               update);
    add_shared(stem, type, update);
  };
  const Update<Bits> swap = [](Bits, Bits data, Bits) { return data; };
  const Update<Bits> compare_and_swap = [](Bits old, Bits data, Bits other) {
    return old == other ? data : old;
  };
  add("swap", "swap", 'b', swap);
  add("cmpswap", "cmpswap", 'b', compare_and_swap);
  add("add", "add", 'u', [](Bits old, Bits data, Bits) { return old + data; });
  add("sub", "sub", 'u', [](Bits old, Bits data, Bits) { return old - data; });
  add("umin", "min", 'u', [](Bits old, Bits data, Bits) { return std::min(old, data); });
  add("umax", "max", 'u', [](Bits old, Bits data, Bits) { return std::max(old, data); });
  add("smin", "min", 'i',
      [](Bits old, Bits data, Bits) -> Bits { return std::min<Signed>(old, data); });
  add("smax", "max", 'i',
      [](Bits old, Bits data, Bits) -> Bits { return std::max<Signed>(old, data); });
  add("and", "and", 'b', [](Bits old, Bits data, Bits) { return old & data; });
  add("or", "or", 'b', [](Bits old, Bits data, Bits) { return old | data; });
  add("xor", "xor", 'b', [](Bits old, Bits data, Bits) { return old ^ data; });
  add("inc", "inc", 'u', [](Bits old, Bits limit, Bits) { return old >= limit ? 0 : old + 1; });
  add("dec", "dec", 'u',
      [](Bits old, Bits limit, Bits) { return old == 0 || old > limit ? limit : old - 1; });

  const std::string type = format("b%zu", sizeof(Bits) * 8);
  add_shared("wrxchg storexchg", type, swap);
  add_shared("cmpstore", type, compare_and_swap);
  // CDNA has the operands of this one in the opposite order.
  add_shared<Bits>("cmpst", type,
                   [](Bits old, Bits expected, Bits data) { return old == expected ? data : old; });
}

template <class T, class Bits>
void define_float_atomics() {
  using std::bit_cast;
  const auto add = [](const char* stem, Update<Bits> update) {
    add_global(format("%s_f%zu", stem, sizeof(T) * 8), update);
    add_shared(stem, format("f%zu", sizeof(T) * 8), update);
  };
  add("add", [](Bits old, Bits data, Bits) {
    return bit_cast<Bits>(bit_cast<T>(old) + bit_cast<T>(data));
  });
  add("min", [](Bits old, Bits data, Bits) {
    return bit_cast<Bits>(std::fmin(bit_cast<T>(old), bit_cast<T>(data)));
  });
  add("max", [](Bits old, Bits data, Bits) {
    return bit_cast<Bits>(std::fmax(bit_cast<T>(old), bit_cast<T>(data)));
  });
}

void add_pairs(const std::string& type, Update<u32> update) {
  add_global("pk_add_" + type, update);
  add_shared("pk_add", type, update);
}

}  // namespace

void define_atomics() {
  define_integer_atomics<u32>();
  define_integer_atomics<u64>();
  define_float_atomics<float, u32>();
  define_float_atomics<double, u64>();
  add_pairs("f16", [](u32 old, u32 data, u32) {
    return to_half(from_half(old) + from_half(data)) |
           to_half(from_half(old >> 16) + from_half(data >> 16)) << 16;
  });
  add_pairs("bf16", [](u32 old, u32 data, u32) {
    return to_bfloat(from_bfloat(old) + from_bfloat(data)) |
           to_bfloat(from_bfloat(old >> 16) + from_bfloat(data >> 16)) << 16;
  });
}

}  // namespace machine
