#include "addressing.h"

namespace machine {

Addressing::Addressing(Syntax& syntax, size_t first, Use use, u32 bytes)
    : access_{Space::kGlobal, use, bytes}, offset_(syntax.take_number("offset")) {
  const std::string_view prefix = std::string_view(syntax.name).substr(0, syntax.name.find('_'));
  if (const Operand vector = syntax.operand(first); vector.kind == Operand::kVector) {
    vector_ = vector.index;
    vector_rows_ = vector.count;
  }
  if (prefix == "ds" || prefix == "flat") {
    access_.space = prefix == "ds" ? Space::kShared : Space::kFlat;
    return;
  }
  if (prefix == "scratch") access_.space = Space::kPrivate;
  if (prefix == "buffer") {
    descriptor_ = syntax.scalar_destination(first + 1);
    syntax.take_flag("offen");
  }
  const Operand scalar = syntax.operand(syntax.operand_count() - 1);
  if (scalar.kind != Operand::kOff) scalar_ = {scalar, Type::kU32};
}

Addressing Addressing::moved_by(u32 bytes) const {
  Addressing copy = *this;
  copy.offset_ += bytes;
  return copy;
}

u64 Addressing::locate(Wave& wave, Addresses& addresses) const {
  if (descriptor_) return locate_in_buffer(wave, addresses);
  const u64 base = scalar_.read(wave) + offset_;
  const Row* rows = &wave.v[vector_];
  if (vector_rows_ == 2) {
    // Interleaving the words is quicker than widening and joining them.
    u32* words = reinterpret_cast<u32*>(addresses);
    FOR_EACH_LANE(lane, wave.lanes) {
      words[2 * lane] = rows[0][lane];
      words[2 * lane + 1] = rows[1][lane];
    }
    if (base) FOR_EACH_LANE(lane, wave.lanes) addresses[lane] += base;
  } else if (vector_rows_ == 0) {
    FOR_EACH_LANE(lane, wave.lanes) addresses[lane] = base;
  } else if (access_.space == Space::kGlobal) {
    FOR_EACH_LANE(lane, wave.lanes) addresses[lane] = base + rows[0][lane];
  } else {
    FOR_EACH_LANE(lane, wave.lanes) addresses[lane] = u32(base) + rows[0][lane];
  }
  resolve(wave, access_, wave.exec(), addresses);
  return wave.exec();
}

// Only raw buffers, which have no stride, and gfx90a's stack.
u64 Addressing::locate_in_buffer(Wave& wave, Addresses& addresses) const {
  const u64 start = wave.pair(*descriptor_), scalar_offset = scalar_.read(wave);
  const u32 size = wave.s[*descriptor_ + 2];
  const bool is_stack = wave.s[*descriptor_ + 3] & kPrivateBufferFlag;
  if (start >> 48)
    throw Trouble{Stop::kUnchecked, "uses a buffer with a stride, which the emulator lacks"};
  u64 inside = 0;
  for (const u32 lane : LanesIn{wave.exec()}) {
    const u64 offset = u32(offset_ + (vector_rows_ ? wave.v[vector_][lane] : 0));
    // The stack's scalar offsets count the bytes of all lanes together.
    addresses[lane] = (start + scalar_offset) / (is_stack ? wave.lanes : 1) + offset;
    if (is_stack || offset + access_.bytes <= size) {
      inside |= u64{1} << lane;
    } else if (offset < size) {
      throw Trouble{Stop::kUnchecked,
                    "reaches across the end of a buffer, which the emulator does not model",
                    int(lane)};
    }
  }
  resolve(wave, {is_stack ? Space::kPrivate : Space::kGlobal, access_.use, access_.bytes}, inside,
          addresses);
  return inside;
}

bool take_cache_policy(Syntax& syntax) {
  for (const char* modifier : {"sc1", "nt", "slc", "dlc", "scc"}) syntax.take_flag(modifier);
  return syntax.take_flag("sc0") || syntax.take_flag("glc");
}

}  // namespace machine
