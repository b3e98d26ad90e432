#include "streams.h"

#include <algorithm>

#include "device.h"
#include "memory.h"

namespace runtime {
namespace {

constexpr int kLeastPriority = 1, kGreatestPriority = -1;

struct NullStream : ihipStream_t {};
bool streams_were_created = false;

ihipStream_t& per_thread_stream() {
  static thread_local ihipStream_t* stream = new ihipStream_t;
  return *stream;
}

template <typename T>
hipError_t write_value(hipStream_t stream, void* address, T value) {
  return call([&] {
    require(fits(address, sizeof value));
    submit(stream, Work(hipGraphNodeTypeBatchMemOp, [=] { *static_cast<T*>(address) = value; }));
  });
}

template <typename T>
bool has_come(T now, T wanted, unsigned comparison, T mask) {
  switch (comparison) {
    case hipStreamWaitValueGte: return (now & mask) >= wanted;
    case hipStreamWaitValueEq: return (now & mask) == wanted;
    case hipStreamWaitValueAnd: return (now & mask & wanted) != 0;
    default: return (~((now & mask) | (wanted & mask)) & mask) != 0;
  }
}

template <typename T>
hipError_t wait_value(hipStream_t stream, void* address, T value, unsigned comparison, T mask) {
  return call([&] {
    require(fits(address, sizeof value) && comparison <= hipStreamWaitValueNor);
    submit(stream, Work(hipGraphNodeTypeBatchMemOp, [=] {
             if (!has_come(*static_cast<T*>(address), value, comparison, mask)) {
               lacks("makes a stream wait for a value that is written later");
             }
           }));
  });
}

}  // namespace

ihipStream_t& stream_of(hipStream_t stream, hipError_t error) {
  if (!stream || stream == hipStreamLegacy) return the<NullStream>();
  return stream == hipStreamPerThread ? per_thread_stream() : live(stream, error);
}

bool has_created_streams() { return streams_were_created; }

Work host_work(const hipHostNodeParams& params) {
  require(params.fn != nullptr);
  Work work(hipGraphNodeTypeHost, [params] { params.fn(params.userData); });
  work.params.host = params;
  return work;
}

}  // namespace runtime

using namespace runtime;

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  return call([&] {
    require(stream && flags <= hipStreamNonBlocking);
    *stream = new ihipStream_t;
    (*stream)->flags = flags;
    (*stream)->priority = std::clamp(priority, kGreatestPriority, kLeastPriority);
    streams_were_created = true;
  });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}

hipError_t hipStreamCreate(hipStream_t* stream) { return hipStreamCreateWithFlags(stream, 0); }

hipError_t hipStreamDestroy(hipStream_t stream) {
  return call([&] {
    require(stream && stream != hipStreamPerThread && stream != hipStreamLegacy,
            hipErrorInvalidHandle);
    leave_capture(stream_of(stream));
    delete stream;
  });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return call([&] { forbid_if_captured(stream_of(stream), hipErrorStreamCaptureUnsupported); });
}

hipError_t hipStreamQuery(hipStream_t stream) { return hipStreamSynchronize(stream); }

hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call([&] {
    offer(least, kLeastPriority);
    offer(greatest, kGreatestPriority);
  });
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) {
  return call([&] { at(flags) = stream_of(stream).flags; });
}

hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) {
  return call([&] { at(priority) = stream_of(stream).priority; });
}

hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t* device) {
  return call([&] {
    stream_of(stream);
    at(device) = 0;
  });
}

int hipGetStreamDeviceId(hipStream_t) { return 0; }

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data) {
  return call([&] { submit(stream, host_work({function, data})); });
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                unsigned flags) {
  return call([&] {
    require(callback && flags == 0);
    submit(stream, Work(hipGraphNodeTypeHost, [=] { callback(stream, hipSuccess, data); }));
  });
}

hipError_t hipStreamWriteValue32(hipStream_t stream, void* address, uint32_t value, unsigned) {
  return write_value(stream, address, value);
}

hipError_t hipStreamWriteValue64(hipStream_t stream, void* address, uint64_t value, unsigned) {
  return write_value(stream, address, value);
}

hipError_t hipStreamWaitValue32(hipStream_t stream, void* address, uint32_t value,
                                unsigned comparison, uint32_t mask) {
  return wait_value(stream, address, value, comparison, mask);
}

hipError_t hipStreamWaitValue64(hipStream_t stream, void* address, uint64_t value,
                                unsigned comparison, uint64_t mask) {
  return wait_value(stream, address, value, comparison, mask);
}
