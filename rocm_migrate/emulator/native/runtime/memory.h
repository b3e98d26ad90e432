// The memory that a program has allocated.
#pragma once

#include <optional>

#include "call.h"

namespace runtime {

enum class Memory {
  kDevice,
  kPinned,
  kManaged,
  kRegistered,  // The program's own, from hipHostRegister.
  kMapped,      // A part of a range from hipMemAddressReserve.
  kGraph,       // It keeps its address from one launch of its graph to the next.
  kVariable,    // A part of a loaded module.
};

struct Block {
  std::byte* start;
  size_t size;
  Memory memory;
  const char* origin;  // The call that made it, for messages.
  unsigned flags = 0;
  hipMemPool_t pool = nullptr;
  bool is_accessible = false;

  bool is_on_host() const {
    return memory == Memory::kPinned || memory == Memory::kManaged || memory == Memory::kRegistered;
  }
};

// New memory, filled with the poison byte. Null if `size` is 0.
void* allocate(size_t size, Memory memory, const char* origin, unsigned flags = 0,
               hipMemPool_t pool = nullptr);
void release(void* address);
void release_all();

// For memory that the caller provides.
void add_block(const Block& block);
void remove_block(const void* start);

// Allows or forbids kernels to access the block that starts at `start`.
void set_accessible(const void* start, bool is_accessible);

std::optional<Block> find_block(const void* address);
// Whether `size` bytes from `address` are all in its block, or in adjoining mapped ones.
bool fits(const void* address, size_t size);

// Keeps a pool's statistics.
void count_in_pool(hipMemPool_t pool, ptrdiff_t bytes);
hipMemPool_t graph_pool();

}  // namespace runtime
