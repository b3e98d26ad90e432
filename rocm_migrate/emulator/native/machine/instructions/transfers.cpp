// Loads and stores, for global, shared and private memory.
#include "addressing.h"
#include "vector_step.h"

namespace machine {
namespace {

// Moves up to 16 bytes in one piece, because programs count on that for flags and their values.
template <u32 kWords>
struct Chunk {
  typedef u32 Whole __attribute__((vector_size(kWords == 2 ? 8 : 16), aligned(1)));

  static Chunk read(u64 address) {
    Chunk words;
    if constexpr (kWords == 2 || kWords == 4) {
      const Whole whole = *reinterpret_cast<const volatile Whole*>(address);
      std::memcpy(&words, &whole, sizeof words);
    } else {
      std::memcpy(&words, pointer_to(address), sizeof words);
    }
    return words;
  }

  void write(u64 address) const {
    if constexpr (kWords == 2 || kWords == 4) {
      *reinterpret_cast<volatile Whole*>(address) = read_as<Whole>(this);
    } else {
      std::memcpy(pointer_to(address), this, sizeof *this);
    }
  }

  u32 values[kWords];
};

template <class Visit>
[[gnu::always_inline]] inline void for_lanes(const Wave& wave, u64 lanes, Visit visit) {
  if (lanes == wave.all_lanes) {
    FOR_EACH_LANE(lane, wave.lanes) visit(lane);
  } else {
    for (const u32 lane : LanesIn{lanes}) visit(lane);
  }
}

using Move = void (*)(Wave& wave, Row* rows, const Addresses& addresses, u64 lanes);

template <u32 kWords>
void load_words(Wave& wave, Row* rows, const Addresses& addresses, u64 lanes) {
  for_lanes(wave, lanes, [&](size_t lane) {
    const auto words = Chunk<kWords>::read(addresses[lane]);
    for (u32 word = 0; word < kWords; ++word) rows[word][lane] = words.values[word];
  });
  for (const u32 lane : LanesIn{wave.exec() & ~lanes}) {
    for (u32 word = 0; word < kWords; ++word) rows[word][lane] = 0;
  }
}

// Which part of a register a byte or a short goes to, or comes from.
enum Part { kWhole, kLow, kHigh };

template <class T, Part kPart>
void load_part(Wave& wave, Row* rows, const Addresses& addresses, u64 lanes) {
  for (const u32 lane : LanesIn{wave.exec()}) {
    const u32 value = lanes >> lane & 1 ? read_as<T>(pointer_to(addresses[lane])) : 0;
    u32& to = rows[0][lane];
    to = kPart == kWhole ? value
         : kPart == kLow ? (to & 0xffff0000) | (value & 0xffff)
                         : (to & 0xffff) | value << 16;
  }
}

template <class T>
void note_change(Wave& wave, u64 address, const T& value) {
  if (!wave.core->made_progress && is_global(wave, address) &&
      std::memcmp(pointer_to(address), &value, sizeof value)) {
    wave.core->made_progress = true;
  }
}

template <u32 kWords>
void store_words(Wave& wave, Row* rows, const Addresses& addresses, u64 lanes) {
  for (const u32 lane : LanesIn{lanes}) {
    Chunk<kWords> words;
    for (u32 word = 0; word < kWords; ++word) words.values[word] = rows[word][lane];
    note_change(wave, addresses[lane], words);
    words.write(addresses[lane]);
  }
}

template <class T, Part kPart>
void store_part(Wave& wave, Row* rows, const Addresses& addresses, u64 lanes) {
  for (const u32 lane : LanesIn{lanes}) {
    const T value = rows[0][lane] >> (kPart == kHigh ? 16 : 0);
    note_change(wave, addresses[lane], value);
    std::memcpy(pointer_to(addresses[lane]), &value, sizeof value);
  }
}

struct Transfer {
  const char* names;    // After "global_load_", "flat_store_" and so on: CDNA's, then RDNA's.
  const char* ds_name;  // After "ds_read_", "ds_store_" and so on.
  u32 bytes;
  Move move;
};

constexpr Transfer kLoads[] = {
    {"dword b32", "b32", 4, load_words<1>},
    {"dwordx2 b64", "b64", 8, load_words<2>},
    {"dwordx3 b96", "b96", 12, load_words<3>},
    {"dwordx4 b128", "b128", 16, load_words<4>},
    {"ubyte u8", "u8", 1, load_part<u8, kWhole>},
    {"sbyte i8", "i8", 1, load_part<i8, kWhole>},
    {"ushort u16", "u16", 2, load_part<u16, kWhole>},
    {"sshort i16", "i16", 2, load_part<i16, kWhole>},
    {"ubyte_d16 d16_u8", "u8_d16", 1, load_part<u8, kLow>},
    {"sbyte_d16 d16_i8", "i8_d16", 1, load_part<i8, kLow>},
    {"short_d16 d16_b16", "u16_d16", 2, load_part<u16, kLow>},
    {"ubyte_d16_hi d16_hi_u8", "u8_d16_hi", 1, load_part<u8, kHigh>},
    {"sbyte_d16_hi d16_hi_i8", "i8_d16_hi", 1, load_part<i8, kHigh>},
    {"short_d16_hi d16_hi_b16", "u16_d16_hi", 2, load_part<u16, kHigh>},
};

constexpr Transfer kStores[] = {
    {"dword b32", "b32", 4, store_words<1>},
    {"dwordx2 b64", "b64", 8, store_words<2>},
    {"dwordx3 b96", "b96", 12, store_words<3>},
    {"dwordx4 b128", "b128", 16, store_words<4>},
    {"byte b8", "b8", 1, store_part<u8, kWhole>},
    {"short b16", "b16", 2, store_part<u16, kWhole>},
    {"byte_d16_hi d16_hi_b8", "b8_d16_hi", 1, store_part<u8, kHigh>},
    {"short_d16_hi d16_hi_b16", "b16_d16_hi", 2, store_part<u16, kHigh>},
};

void define_transfer(const Transfer& transfer, Use use) {
  const bool load = use == Use::kRead;
  std::string names = format(load ? "ds_read_%s ds_load_%s" : "ds_write_%s ds_store_%s",
                             transfer.ds_name, transfer.ds_name);
  for (const char* prefix : kMemoryPrefixes) {
    for (const std::string& name : words_in(transfer.names)) {
      names += format(" %s_%s_%s", prefix, load ? "load" : "store", name.c_str());
    }
  }
  define(names, [=](Syntax& syntax) -> Action {
    take_cache_policy(syntax);
    const bool data_first = load || syntax.name.starts_with("buffer_");
    const u32 data = syntax.vector_register(data_first ? 0 : 1);
    const Addressing addressing(syntax, data_first ? 1 : 0, use, transfer.bytes);
    return [=, move = transfer.move](Wave& wave) {
      Addresses addresses;
      move(wave, &wave.v[data], addresses, addressing.locate(wave, addresses));
    };
  });
}

// Two transfers from one address in shared memory. The offsets count elements, or 64 of them.
void define_pair(const Transfer& transfer, Use use, const char* stems, u32 stride) {
  for (const std::string& stem : words_in(stems)) {
    define(stem + "_" + transfer.ds_name, [=](Syntax& syntax) -> Action {
      const bool load = use == Use::kRead;
      const u32 first = syntax.vector_register(load ? 0 : 1);
      const u32 second = load ? first + transfer.bytes / 4 : syntax.vector_register(2);
      const Addressing base(syntax, load ? 1 : 0, use, transfer.bytes);
      const Addressing low = base.moved_by(syntax.take_number("offset0") * stride * transfer.bytes);
      const Addressing high =
          base.moved_by(syntax.take_number("offset1") * stride * transfer.bytes);
      return [=, move = transfer.move](Wave& wave) {
        Addresses addresses[2];
        low.locate(wave, addresses[0]);
        high.locate(wave, addresses[1]);
        move(wave, &wave.v[first], addresses[0], wave.exec());
        move(wave, &wave.v[second], addresses[1], wave.exec());
      };
    });
  }
}

void define_scalar_loads() {
  define(
      "s_load_dword s_load_dwordx2 s_load_dwordx4 s_load_dwordx8 s_load_dwordx16 "
      "s_load_b32 s_load_b64 s_load_b128 s_load_b256 s_load_b512",
      [](Syntax& syntax) -> Action {
        take_cache_policy(syntax);
        const u32 to = syntax.scalar_destination(0), bytes = syntax.operand(0).count * 4;
        const ScalarSource base = syntax.scalar_source(1, Type::kU64),
                           index = syntax.scalar_source(2, Type::kU64);
        const i64 offset = syntax.take_number("offset");
        return [=](Wave& wave) {
          read_scalar(wave, (base.read(wave) + index.read(wave) + offset) & ~u64{3}, wave.s + to,
                      bytes);
        };
      });
}

}  // namespace

void define_transfers() {
  for (const Transfer& load : kLoads) define_transfer(load, Use::kRead);
  for (const Transfer& store : kStores) define_transfer(store, Use::kWrite);
  for (const size_t width : {0, 1}) {
    define_pair(kLoads[width], Use::kRead, "ds_read2 ds_load_2addr", 1);
    define_pair(kLoads[width], Use::kRead, "ds_read2st64 ds_load_2addr_stride64", 64);
    define_pair(kStores[width], Use::kWrite, "ds_write2 ds_store_2addr", 1);
    define_pair(kStores[width], Use::kWrite, "ds_write2st64 ds_store_2addr_stride64", 64);
  }
  define_scalar_loads();
}

}  // namespace machine
