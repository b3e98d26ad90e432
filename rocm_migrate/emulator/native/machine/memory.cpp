#include "memory.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

namespace machine {
namespace {

struct Entry {
  u64 size;
  const char* kind;
  bool host_visible;
};

struct Table {
  std::mutex mutex;
  std::map<u64, Entry> entries;

  auto containing(u64 address) {
    auto found = entries.upper_bound(address);
    if (found == entries.begin()) return entries.end();
    --found;
    return address - found->first < found->second.size ? found : entries.end();
  }
};

// Never destroyed, because programs use HIP in their static destructors.
Table& table() {
  static Table& table = *new Table;
  return table;
}

std::string describe_global(u64 address) {
  constexpr u64 kNear = 1 << 20;
  if (address < kNear) return format("at address %#lx, through a null pointer", address);
  if (address >> 32 == kPoisonWord) return "through a pointer that was never set";
  const std::lock_guard lock(table().mutex);
  const auto& entries = table().entries;
  const auto next = entries.upper_bound(address);
  const u64 before = next == entries.end() ? kNear : next->first - address;
  if (next != entries.begin()) {
    const auto& [start, entry] = *std::prev(next);
    if (address - start < entry.size + std::min(before, kNear)) {
      return format("at offset %lu of an allocation of %lu bytes (%s), which is out of bounds",
                    address - start, entry.size, entry.kind);
    }
  }
  if (before < kNear) {
    return format("at offset -%lu of an allocation of %lu bytes (%s), which is out of bounds",
                  before, next->second.size, next->second.kind);
  }
  return format(
      "at address %#lx, outside every allocation. The pointer may be to ordinary host "
      "memory or to freed memory, or an index may be far out of bounds",
      address);
}

[[noreturn]] void throw_fault(const Access& access, int lane, const std::string& where) {
  const char* verb = access.use == Use::kRead    ? "read"
                     : access.use == Use::kWrite ? "wrote"
                                                 : "atomically updated";
  throw Trouble{
      Stop::kFault,
      format("%s %u byte%s %s", verb, access.bytes, access.bytes == 1 ? "" : "s", where.c_str()),
      lane};
}

// The compiler turns an atomic on a byte or a half into a read and an update of the aligned word
// that contains it. So only the first byte of such a word has to be in bounds.
u32 checked_bytes(const Access& access, u64 address) {
  return access.bytes == 4 && access.use != Use::kWrite && address % 4 == 0 ? 1 : access.bytes;
}

// Each instruction remembers the allocation that it used last.
Window& window_of(Wave& wave) {
  auto& windows = wave.core->windows;
  return windows[wave.pc / 4 % std::size(windows)];
}

void move_window(Wave& wave, Window& window, u64 address) {
  const std::lock_guard lock(table().mutex);
  const auto found = table().containing(address);
  if (found == table().entries.end()) return;
  window = {found->first, found->second.size};
  wave.core->used_host_memory |= found->second.host_visible;
}

u64 resolve_global(Wave& wave, const Access& access, int lane, u64 address) {
  Window& window = window_of(wave);
  const u32 bytes = checked_bytes(access, address);
  if (window.holds(address, bytes)) return address;
  move_window(wave, window, address);
  if (!window.holds(address, bytes)) throw_fault(access, lane, describe_global(address));
  return address;
}

u64 resolve_shared(Wave& wave, const Access& access, int lane, u32 offset) {
  if (u64{offset} + checked_bytes(access, offset) > wave.shared.size()) {
    throw_fault(
        access, lane,
        format("at offset %d of shared memory, which is out of bounds: the block has %zu bytes",
               i32(offset), wave.shared.size()));
  }
  return address_of(wave.shared.data()) + offset;
}

u64 resolve_private(Wave& wave, const Access& access, int lane, u32 offset) {
  const u64 end = u64{offset} + access.bytes;
  if (end > wave.stack.used() && !wave.stack.grow(end)) {
    throw_fault(access, lane,
                format("at offset %d of its stack, which is out of bounds: the thread has %u bytes",
                       i32(offset), wave.stack.limit()));
  }
  return address_of(wave.stack.of_lane(lane)) + offset;
}

u64 resolve_lane(Wave& wave, const Access& access, int lane, u64 address) {
  const u32 aperture = access.space == Space::kFlat ? address >> 32 : 0;
  if (access.space == Space::kShared || aperture == kSharedAperture) {
    return resolve_shared(wave, access, lane, address);
  }
  if (access.space == Space::kPrivate || aperture == kPrivateAperture) {
    return resolve_private(wave, access, lane, address);
  }
  return resolve_global(wave, access, lane, address);
}

// A loop usually steps evenly through memory. The host's processor cannot see that, because all of
// a kernel's loads are one instruction to it.
void prefetch_next(Window& window, u64 address) {
  __builtin_prefetch(pointer_to(address + (address - window.last_address)));
  window.last_address = address;
}

// Checks a whole wave at once, without branches.
bool all_inside(const Window& window, u32 bytes, const Addresses& addresses, u32 lanes) {
  const u64 first = window.start, last = window.start + window.size - bytes;
  u64 signs = window.size - bytes;
  FOR_EACH_LANE(lane, lanes) signs |= (addresses[lane] - first) | (last - addresses[lane]);
  return i64(signs) >= 0;
}

}  // namespace

void register_memory(const void* start, size_t size, const char* kind, bool host_visible) {
  const std::lock_guard lock(table().mutex);
  table().entries[address_of(start)] = {size, kind, host_visible};
}

void unregister_memory(const void* start) {
  const std::lock_guard lock(table().mutex);
  table().entries.erase(address_of(start));
}

std::optional<Allocation> find_memory(const void* address) {
  const std::lock_guard lock(table().mutex);
  const auto found = table().containing(address_of(address));
  if (found == table().entries.end()) return std::nullopt;
  return Allocation{pointer_to(found->first), found->second.size};
}

DeviceBuffer::DeviceBuffer(size_t size, const char* kind, size_t alignment)
    : allocation_(std::calloc(size + alignment + kWordPadding, 1)), size_(size) {
  if (!allocation_) throw std::bad_alloc();
  data_ = pointer_to((address_of(allocation_) + alignment) / alignment * alignment);
  register_memory(data_, size, kind);
}

DeviceBuffer::~DeviceBuffer() {
  unregister_memory(data_);
  std::free(allocation_);
}

void resolve(Wave& wave, const Access& access, u64 lanes, Addresses& addresses) {
  if (lanes == wave.all_lanes) {
    if (access.space == Space::kShared) {
      if (all_inside({0, wave.shared.size()}, access.bytes, addresses, wave.lanes)) {
        const u64 base = address_of(wave.shared.data());
        FOR_EACH_LANE(lane, wave.lanes) addresses[lane] += base;
        return;
      }
    } else if (access.space != Space::kPrivate &&
               all_inside(window_of(wave), access.bytes, addresses, wave.lanes)) {
      prefetch_next(window_of(wave), addresses[0]);
      return;
    }
  }
  for (const u32 lane : LanesIn{lanes}) {
    addresses[lane] = resolve_lane(wave, access, lane, addresses[lane]);
  }
}

void read_scalar(Wave& wave, u64 address, u32* to, u32 bytes) {
  Window& window = window_of(wave);
  if (!window.holds(address, 1)) move_window(wave, window, address);
  if (!window.holds(address, 1)) {
    // Scalar loads also run while no lane is active, and then nothing uses the result.
    if (wave.exec()) throw_fault({Space::kGlobal, Use::kRead, bytes}, -1, describe_global(address));
    std::memset(to, kPoison, bytes);
    return;
  }
  const u64 available = std::min<u64>(bytes, window.start + window.size - address);
  if (available < bytes) std::memset(to, kPoison, bytes);
  std::memcpy(to, pointer_to(address), available);
}

void Stack::reset(u32 lanes, u32 limit) {
  lanes_ = lanes;
  limit_ = limit;
  used_ = 0;
  stride_ = (limit + 63) / 64 * 64 | 64;  // An odd number of cache lines spreads out the lanes.
  if (capacity_ < size_t{stride_} * lanes) {
    capacity_ = size_t{stride_} * lanes;
    bytes_.reset(new std::byte[capacity_]);
  }
}

bool Stack::grow(u64 size) {
  if (size > limit_) return false;
  const u32 used = std::min<u64>(size + 256, limit_);
  for (u32 lane = 0; lane < lanes_; ++lane)
    std::memset(of_lane(lane) + used_, kPoison, used - used_);
  used_ = used;
  return true;
}

}  // namespace machine
