#include "call.h"

#include <mutex>
#include <set>
#include <utility>

namespace runtime {
namespace {

struct Failure {
  hipError_t error;
};

struct Lock : std::recursive_mutex {};
struct LiveHandles : std::set<const void*> {};
struct Warnings : std::set<std::string> {};

thread_local hipError_t last_error = hipSuccess;
thread_local hipError_t last_result = hipSuccess;

}  // namespace

void fail(hipError_t error) { throw Failure{error}; }

void lacks(const std::string& what) {
  journal::unchecked(("The program " + what + ", which the emulator cannot do.").c_str());
}

void warn(const std::string& message) {
  if (the<Warnings>().insert(message).second) journal::warn(message.c_str());
}

hipError_t call(void (*run)(const void*), const void* body) {
  const std::lock_guard<std::recursive_mutex> lock(the<Lock>());
  hipError_t result = hipSuccess;
  try {
    run(body);
  } catch (const Failure& failure) {
    result = failure.error;
  } catch (const machine::Stop& stop) {
    if (stop.kind == machine::Stop::kFault) journal::fault(stop.what());
    journal::unchecked(stop.what());
  } catch (const std::exception& error) {
    journal::unchecked((std::string("The emulator failed: ") + error.what()).c_str());
  }
  last_result = result;
  // Before HIP 7, a call that succeeds clears the error of the call before it.
  if (result != hipSuccess || !kIsHip7) last_error = result;
  return result;
}

Handle::Handle() { the<LiveHandles>().insert(this); }
Handle::~Handle() { the<LiveHandles>().erase(this); }
bool Handle::is_live(const void* handle) { return the<LiveHandles>().contains(handle); }

}  // namespace runtime

using namespace runtime;

hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
hipError_t hipExtGetLastError() { return std::exchange(last_result, hipSuccess); }
hipError_t hipPeekAtLastError() { return last_error; }
