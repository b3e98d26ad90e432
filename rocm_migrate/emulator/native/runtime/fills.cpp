// hipMemset in all its forms.
#include <cstring>

#include "memory.h"
#include "streams.h"

namespace runtime {

Work fill_work(const hipMemsetParams& params) {
  const size_t element = params.elementSize, row_size = params.width * element;
  require(element == 1 || element == 2 || element == 4);
  Work work(hipGraphNodeTypeMemset);
  work.params.memset = params;
  if (row_size == 0 || params.height == 0) return work;
  require(params.height == 1 || params.pitch >= row_size);
  require(fits(params.dst, (params.height - 1) * params.pitch + row_size));
  work.run = [=] {
    for (size_t y = 0; y < params.height; ++y) {
      std::byte* row = static_cast<std::byte*>(params.dst) + y * params.pitch;
      memcpy(row, &params.value, element);
      for (size_t done = element; done < row_size; done *= 2) {
        memcpy(row + done, row, std::min(done, row_size - done));
      }
    }
  };
  return work;
}

}  // namespace runtime

using namespace runtime;

namespace {

void fill(hipStream_t stream, void* to, unsigned value, unsigned element, size_t width,
          size_t height = 1, size_t pitch = 0) {
  submit(stream, fill_work({to, element, height, pitch, value, width}));
}

void fill_slices(hipStream_t stream, hipPitchedPtr to, int value, hipExtent extent) {
  for (size_t z = 0; z < extent.depth; ++z) {
    void* slice = static_cast<std::byte*>(to.ptr) + z * to.pitch * to.ysize;
    fill(stream, slice, value, 1, extent.width, extent.height, to.pitch);
  }
}

}  // namespace

// Defines a call, and the one that takes a stream as well.
#define FILL(name, action, ...)                                 \
  hipError_t name(__VA_ARGS__) {                                \
    return call([&, stream = hipStream_t{}] {                   \
      forbid_during_any_capture(hipErrorStreamCaptureImplicit); \
      action;                                                   \
    });                                                         \
  }                                                             \
  hipError_t name##Async(__VA_ARGS__, hipStream_t stream) {     \
    return call([&] { action; });                               \
  }

FILL(hipMemset, fill(stream, to, value, 1, size), void* to, int value, size_t size)
FILL(hipMemsetD8, fill(stream, to, value, 1, count), void* to, unsigned char value, size_t count)
FILL(hipMemsetD16, fill(stream, to, value, 2, count), void* to, unsigned short value, size_t count)
FILL(hipMemsetD32, fill(stream, to, value, 4, count), void* to, int value, size_t count)
FILL(hipMemset2D, fill(stream, to, value, 1, width, height, pitch), void* to, size_t pitch,
     int value, size_t width, size_t height)
FILL(hipMemset3D, fill_slices(stream, to, value, extent), hipPitchedPtr to, int value,
     hipExtent extent)
