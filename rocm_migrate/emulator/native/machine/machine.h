// The machine: an interpreter of AMD GPU code. This header is all that the HIP runtime sees of it.
// A device pointer is a host pointer. Every function here may be called from any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace machine {

// Thrown when the run cannot continue. what() is a whole message for the user.
struct Stop : std::runtime_error {
  enum Kind {
    kFault,      // The kernel is wrong: a bad access, a trap, or a wait that cannot end.
    kUnchecked,  // The emulator lacks something, so the run proves nothing.
    kBadBinary,  // The image is cut short, is not AMD GPU code, or has no code for the target.
  };
  Stop(Kind kind, const std::string& message) : runtime_error(message), kind(kind) {}
  Kind kind;
};

struct Target {
  std::string name;       // Such as "gfx942".
  uint32_t wave_size;     // The default. A kernel may be compiled for the other width.
  uint32_t shared_bytes;  // The limit for one block.
};

// Throws kUnchecked, with the names that are known, for any other name.
Target target_named(std::string_view name);

// ---- Memory ----

struct Allocation {
  std::byte* start;
  size_t size;
};

// Kernels may access only registered memory. `kind` is a string literal that names the memory in
// messages, such as "hipMalloc". Leave a gap between allocations, or an overrun cannot be seen.
// A module registers its own code and variables, and a launch its arguments. A kernel that waits
// for `host_visible` memory may be waiting for the host, so it is unchecked and not at fault.
void register_memory(const void* start, size_t size, const char* kind, bool host_visible = false);
void unregister_memory(const void* start);
std::optional<Allocation> find_memory(const void* address);

// The byte that fills memory which was never written. The runtime fills new allocations with it.
inline constexpr unsigned char kPoison = 0xcd;

// ---- Code ----

struct Kernel {
  struct Argument {
    uint32_t offset, size;
  };
  std::string name;                 // Mangled.
  std::vector<Argument> arguments;  // Those in the source. The machine fills the hidden ones.
  uint32_t static_shared_bytes;
  uint32_t private_bytes;
  uint32_t max_block_threads;
  uint32_t vector_registers;
  uint32_t wave_size;
};

class Module {
 public:
  // `image` is an offload bundle, compressed or not, or one ELF code object. It is copied. Leave
  // `size` out where HIP gives none: the image's own headers are then trusted.
  static std::unique_ptr<Module> load(const Target& target, const void* image,
                                      std::optional<size_t> size = std::nullopt);
  virtual ~Module() = default;

  // Both take a mangled name. The results live as long as the module.
  virtual const Kernel* find_kernel(std::string_view name) const = 0;
  virtual std::optional<Allocation> find_variable(std::string_view name) const = 0;
};

// Whether the kernel ends at once, as when `#if __CUDA_ARCH__` has removed its body. Only
// optimized code shows this.
bool only_ends(const Kernel& kernel);

// ---- Running ----

struct Size3 {
  uint32_t x = 1, y = 1, z = 1;
};

struct Launch {
  Size3 grid;   // In blocks.
  Size3 block;  // In threads. The runtime checks both sizes against the device's limits.
  uint32_t dynamic_shared_bytes = 0;
  std::span<const std::byte> arguments;  // Packed at the offsets in Kernel::arguments.
  bool cooperative = false;    // All blocks are resident at once, and may wait for the grid.
  bool other_streams = false;  // On a GPU, later work could run beside it and end a wait.
};

// Runs the kernel to its end, or throws Stop. Device printf writes to C's stdout and stderr.
// ROCM_MIGRATE_EMULATOR_THREADS limits the number of cores that are used.
void run(const Kernel& kernel, const Launch& launch);

}  // namespace machine
