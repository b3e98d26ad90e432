// Capturing the work of streams into a graph.
#include <set>
#include <thread>
#include <utility>

#include "graphs.h"
#include "streams.h"

namespace runtime {

struct Capture {
  hipGraph_t graph;
  hipStreamCaptureMode mode;
  unsigned long long id;
  std::vector<ihipStream_t*> streams;  // The first one began the capture. Empty after it ends.
  std::thread::id thread = std::this_thread::get_id();
  std::set<hipGraphNode_t> loose_ends{};  // Captured nodes that nothing follows yet.
  bool is_spoilt = false;
};

namespace {

struct Captures : std::set<Capture*> {};
thread_local hipStreamCaptureMode thread_mode = hipStreamCaptureModeGlobal;
unsigned long long captures_begun = 0;

bool is_open(const CapturePoint& point) { return point.capture && !point.capture->streams.empty(); }

void end(std::shared_ptr<Capture> capture) {
  for (ihipStream_t* stream : std::exchange(capture->streams, {})) {
    static_cast<CapturePoint&>(*stream) = {};
  }
  the<Captures>().erase(capture.get());
}

void begin(hipStream_t handle, hipStreamCaptureMode mode, hipGraph_t graph,
           std::span<const hipGraphNode_t> after) {
  ihipStream_t& stream = stream_of(handle);
  require(&stream != &stream_of(nullptr), hipErrorStreamCaptureUnsupported);
  require(mode <= hipStreamCaptureModeRelaxed);
  require(!stream.capture, hipErrorIllegalState);
  stream.capture = std::make_shared<Capture>(
      Capture{graph ? graph : new ihipGraph, mode, ++captures_begun, {&stream}});
  stream.last_nodes.assign(after.begin(), after.end());
  the<Captures>().insert(stream.capture.get());
}

void depend_on(ihipStream_t& stream, std::span<const hipGraphNode_t> nodes) {
  for (hipGraphNode_t node : nodes) {
    std::erase(stream.last_nodes, node);
    stream.last_nodes.push_back(node);
  }
}

void forget_loose_ends(const ihipStream_t& stream) {
  for (hipGraphNode_t node : stream.last_nodes) stream.capture->loose_ends.erase(node);
}

// Nodes that were added by hand can follow a captured one too.
bool has_unjoined_work(const ihipStream_t& origin) {
  forget_loose_ends(origin);
  Capture& capture = *origin.capture;
  for (const auto& node : capture.graph->nodes) {
    for (hipGraphNode_t dependency : node->dependencies) capture.loose_ends.erase(dependency);
  }
  return !capture.loose_ends.empty();
}

}  // namespace

void submit(hipStream_t handle, const Work& work) {
  ihipStream_t& stream = stream_of(handle);
  if (!stream.capture) return work.run();
  require(!stream.capture->is_spoilt, hipErrorStreamCaptureInvalidated);
  stream.last_nodes = {stream.capture->graph->add(work, stream.last_nodes)};
  stream.capture->loose_ends.insert(stream.last_nodes[0]);
}

void join_capture(ihipStream_t& stream, const CapturePoint& point) {
  if (!is_open(point)) return;
  require(&stream != &stream_of(nullptr), hipErrorInvalidHandle);
  if (!stream.capture) {
    stream.capture = point.capture;
    stream.capture->streams.push_back(&stream);
  }
  require(stream.capture == point.capture, hipErrorStreamCaptureMerge);
  depend_on(stream, point.last_nodes);
}

void leave_capture(ihipStream_t& stream) {
  if (!stream.capture) return;
  if (stream.capture->streams[0] == &stream) return end(stream.capture);
  std::erase(stream.capture->streams, &stream);
}

void forbid_during_capture() {
  if (thread_mode == hipStreamCaptureModeRelaxed) return;
  bool is_forbidden = false;
  for (Capture* capture : the<Captures>()) {
    const bool is_own = capture->thread == std::this_thread::get_id();
    const bool is_global =
        capture->mode == hipStreamCaptureModeGlobal && thread_mode == capture->mode;
    if (is_global || (is_own && capture->mode != hipStreamCaptureModeRelaxed)) {
      is_forbidden = capture->is_spoilt = true;
    }
  }
  require(!is_forbidden, hipErrorStreamCaptureUnsupported);
}

void forbid_during_any_capture(hipError_t error) {
  for (Capture* capture : the<Captures>()) capture->is_spoilt = true;
  require(the<Captures>().empty(), error);
}

void forbid_if_captured(const CapturePoint& point, hipError_t error) {
  if (!is_open(point)) return;
  point.capture->is_spoilt = true;
  fail(error);
}

}  // namespace runtime

using namespace runtime;

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
  return call([&] { begin(stream, mode, nullptr, {}); });
}

// The other calls with this suffix are the same as those without it, where null is a stream that
// cannot be captured.
hipError_t hipStreamBeginCapture_spt(hipStream_t stream, hipStreamCaptureMode mode) {
  if (!stream || stream == hipStreamPerThread) lacks("captures the per-thread default stream");
  return hipStreamBeginCapture(stream, mode);
}

hipError_t hipStreamBeginCaptureToGraph(hipStream_t stream, hipGraph_t graph,
                                        const hipGraphNode_t* after, const hipGraphEdgeData* edges,
                                        size_t count, hipStreamCaptureMode mode) {
  return call([&] {
    require(!edges, hipErrorNotSupported);
    require(after || count == 0);
    begin(stream, mode, &live(graph), {after, count});
  });
}

hipError_t hipStreamEndCapture(hipStream_t handle, hipGraph_t* graph) {
  return call([&] {
    at(graph) = nullptr;
    ihipStream_t& stream = stream_of(handle);
    const std::shared_ptr<Capture> capture = stream.capture;
    require(capture != nullptr, hipErrorIllegalState);
    require(capture->streams[0] == &stream, hipErrorStreamCaptureUnmatched);
    require(capture->mode == hipStreamCaptureModeRelaxed ||
                capture->thread == std::this_thread::get_id(),
            hipErrorStreamCaptureWrongThread);
    const bool is_unjoined = has_unjoined_work(stream);
    end(capture);
    require(!capture->is_spoilt, hipErrorStreamCaptureInvalidated);
    require(!is_unjoined, hipErrorStreamCaptureUnjoined);
    *graph = capture->graph;
  });
}

hipError_t hipStreamGetCaptureInfo_v2(hipStream_t handle, hipStreamCaptureStatus* status,
                                      unsigned long long* id, hipGraph_t* graph,
                                      const hipGraphNode_t** last_nodes, size_t* count) {
  return call([&] {
    const ihipStream_t& stream = stream_of(handle);
    at(status) = hipStreamCaptureStatusNone;
    if (!stream.capture) return;
    *status = stream.capture->is_spoilt ? hipStreamCaptureStatusInvalidated
                                        : hipStreamCaptureStatusActive;
    offer(id, stream.capture->id);
    offer(graph, stream.capture->graph);
    offer(last_nodes, stream.last_nodes.data());
    offer(count, stream.last_nodes.size());
  });
}

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status,
                                   unsigned long long* id) {
  return hipStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return hipStreamGetCaptureInfo(stream, status, nullptr);
}

hipError_t hipStreamUpdateCaptureDependencies(hipStream_t handle, hipGraphNode_t* nodes,
                                              size_t count, unsigned flags) {
  return call([&] {
    ihipStream_t& stream = stream_of(handle);
    require(stream.capture != nullptr, hipErrorIllegalState);
    require((nodes || count == 0) && flags <= hipStreamSetCaptureDependencies);
    const std::vector<hipGraphNode_t> given(nodes, nodes + count);  // It may be last_nodes itself.
    if (flags == hipStreamSetCaptureDependencies) {
      forget_loose_ends(stream);
      stream.last_nodes.clear();
    }
    depend_on(stream, given);
  });
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return call([&] {
    require(at(mode) <= hipStreamCaptureModeRelaxed);
    std::swap(*mode, thread_mode);
  });
}
