// What every HIP call shares: one lock, error codes, and handles that can be checked.
// Errors and their order follow the source of ROCm's own runtime, CLR, at version 6.4.3.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

// HIP defines this as nothing, which breaks the attribute of that name in the C++ library.
#undef __noinline__

#include <string>

#include "../loading/journal.h"
#include "../machine/machine.h"

// For the calls that hip_runtime_api.h does not declare.
#define EXPORTED extern "C" __attribute__((visibility("default")))

namespace runtime {

inline constexpr bool kIsHip7 = HIP_VERSION_MAJOR >= 7;

// Ends the current call, which returns `error`.
[[noreturn]] void fail(hipError_t error);

inline void require(bool condition, hipError_t error = hipErrorInvalidValue) {
  if (!condition) fail(error);
}

// Ends the run as unchecked. `what` completes "The program ...".
[[noreturn]] void lacks(const std::string& what);

// Reports each distinct message only once.
void warn(const std::string& message);

// The target of a pointer argument that must not be null.
template <typename T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// Stores a result that the caller may decline with a null pointer.
template <typename T, typename Value>
void offer(T* pointer, Value value) {
  if (pointer) *pointer = value;
}

hipError_t call(void (*run)(const void*), const void* body);

// Runs the body of a HIP call under the lock, and keeps its result as the thread's last error.
template <typename Body>
hipError_t call(const Body& body) {
  return call([](const void* erased) { (*static_cast<const Body*>(erased))(); }, &body);
}

// Implements a call that only returns `error`.
inline hipError_t refuse(hipError_t error) {
  return call([&] { fail(error); });
}

// The first base class of each type that programs get a handle to.
class Handle {
 public:
  Handle();
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();
  static bool is_live(const void* handle);
};

template <typename T>
T& live(T* handle, hipError_t error = hipErrorInvalidValue) {
  require(Handle::is_live(handle), error);
  return *handle;
}

// The one instance of T. It is made at first use and never destroyed, because programs call HIP
// from their own static constructors and destructors.
template <typename T>
T& the() {
  static T& instance = *new T();
  return instance;
}

}  // namespace runtime
