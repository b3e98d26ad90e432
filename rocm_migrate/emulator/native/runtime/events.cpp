#include <bit>

#include "streams.h"

namespace runtime {

Work record_work(hipEvent_t event) {
  live(event);
  Work work(hipGraphNodeTypeEventRecord, [event] {
    if (Handle::is_live(event)) event->time = std::chrono::steady_clock::now();
  });
  work.params.eventRecord.event = event;
  return work;
}

Work wait_work(hipEvent_t event) {
  Work work(hipGraphNodeTypeWaitEvent);
  work.params.eventWait.event = &live(event);
  return work;
}

}  // namespace runtime

using namespace runtime;

namespace {

ihipEvent_t& event_of(hipEvent_t event) { return live(event, hipErrorInvalidHandle); }

std::chrono::steady_clock::time_point time_of(hipEvent_t event) {
  require(event_of(event).time && !(event->flags & hipEventDisableTiming), hipErrorInvalidHandle);
  return *event->time;
}

}  // namespace

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  return call([&] {
    constexpr unsigned kScopes =
        hipEventReleaseToDevice | hipEventReleaseToSystem | hipEventDisableSystemFence;
    constexpr unsigned kOthers =
        hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess;
    require(event && !(flags & ~(kScopes | kOthers)) && std::popcount(flags & kScopes) <= 1);
    require(!(flags & hipEventInterprocess) || (flags & hipEventDisableTiming));
    *event = new ihipEvent_t;
    (*event)->flags = flags;
  });
}

hipError_t hipEventCreate(hipEvent_t* event) { return hipEventCreateWithFlags(event, 0); }

hipError_t hipEventDestroy(hipEvent_t event) {
  return call([&] { delete &event_of(event); });
}

hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream, unsigned flags) {
  return call([&] {
    require(flags == hipEventRecordDefault || flags == hipEventRecordExternal);
    event_of(event).point = stream_of(stream);
    if (!event->point.capture || flags == hipEventRecordExternal)
      submit(stream, record_work(event));
  });
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return hipEventRecordWithFlags(event, stream, hipEventRecordDefault);
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  return call([&] {
    require(flags <= 1);
    ihipStream_t& waiting = stream_of(stream, hipErrorInvalidHandle);
    const CapturePoint& point = event_of(event).point;
    flags ? submit(stream, wait_work(event)) : join_capture(waiting, point);
  });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return call([&] { forbid_if_captured(event_of(event).point, hipErrorCapturedEvent); });
}

hipError_t hipEventQuery(hipEvent_t event) { return hipEventSynchronize(event); }

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  return call([&] {
    require(milliseconds != nullptr);
    *milliseconds =
        std::chrono::duration<float, std::milli>(time_of(stop) - time_of(start)).count();
  });
}
