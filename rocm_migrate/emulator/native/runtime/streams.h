// Streams and events. All work is done in the call that submits it, so a stream is only a name,
// unless it is being captured.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "work.h"

namespace runtime {

struct Capture;

// The position of a stream or an event in a capture.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<hipGraphNode_t> last_nodes;
};

}  // namespace runtime

struct ihipStream_t : runtime::Handle, runtime::CapturePoint {
  unsigned flags = 0;
  int priority = 0;
};

struct ihipEvent_t : runtime::Handle {
  unsigned flags = 0;
  std::optional<std::chrono::steady_clock::time_point> time;
  runtime::CapturePoint point;
};

namespace runtime {

ihipStream_t& stream_of(hipStream_t stream, hipError_t error = hipErrorContextIsDestroyed);
bool has_created_streams();

// Runs the work, or adds it to the graph that the stream is captured into.
void submit(hipStream_t stream, const Work& work);

// Makes the stream's later work depend on the event, if that was recorded in a capture.
void join_capture(ihipStream_t& stream, const CapturePoint& point);
void leave_capture(ihipStream_t& stream);

// If a capture forbids the call, these fail the call and invalidate that capture.
void forbid_during_capture();  // Allocations, which the capture mode may allow.
void forbid_during_any_capture(hipError_t error);
void forbid_if_captured(const CapturePoint& point, hipError_t error);

}  // namespace runtime
