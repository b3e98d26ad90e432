// The one GPU that a program sees.
#pragma once

#include "call.h"

namespace runtime {

// Few, because programs size their grids by this number.
inline constexpr int kComputeUnits = 4;
inline constexpr unsigned kMaxBlockThreads = 1024;
inline constexpr size_t kPitchAlignment = 256;

struct Device {
  Device();
  machine::Target target;
  int major, minor;
  bool has_textures;
  size_t memory_bytes;
  unsigned flags = 0;
  size_t stack_limit = 1024;
  size_t heap_limit = 8 << 20;
};

inline void require_device(int device) { require(device == 0, hipErrorInvalidDevice); }

}  // namespace runtime
