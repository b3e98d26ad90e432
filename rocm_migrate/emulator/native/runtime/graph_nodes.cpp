// Adding a node of each type to a graph, and reading and changing its parameters.
#include "graphs.h"

using namespace runtime;

namespace {

Work child_work(hipGraph_t graph) {
  Work work(hipGraphNodeTypeGraph);
  work.params.graph.graph = &live(graph);
  return work;
}

Work any_work(hipGraphNodeParams& params) {
  switch (params.type) {
    case hipGraphNodeTypeKernel: return kernel_work(params.kernel);
    case hipGraphNodeTypeMemcpy: return copy_work(params.memcpy.copyParams);
    case hipGraphNodeTypeMemset: return fill_work(params.memset);
    case hipGraphNodeTypeHost: return host_work(params.host);
    case hipGraphNodeTypeGraph: return child_work(params.graph.graph);
    case hipGraphNodeTypeEmpty: return Work(hipGraphNodeTypeEmpty);
    case hipGraphNodeTypeWaitEvent: return wait_work(params.eventWait.event);
    case hipGraphNodeTypeEventRecord: return record_work(params.eventRecord.event);
    case hipGraphNodeTypeMemAlloc: return allocation_work(params.alloc);
    case hipGraphNodeTypeMemFree: return free_work(params.free.dptr);
    default: lacks("adds a graph node of type " + std::to_string(params.type));
  }
}

void add(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
         const Work& work) {
  require(node && (after || count == 0));
  *node = live(graph).add(work, {after, count});
}

void change(hipGraphNode& node, const Work& work) {
  require(node.work.params.type == work.params.type);
  node.work = work;
  if (node.child) node.child = work.params.graph.graph->clone();
}

const hipGraphNodeParams& params_of(hipGraphNode_t node, hipGraphNodeType type) {
  require(live(node).work.params.type == type);
  return node->work.params;
}

}  // namespace

// Each macro defines the call `name`, with the given last parameters, from which it makes `work`.
#define ADD(name, work, ...)                                                           \
  hipError_t name(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, \
                  size_t count __VA_OPT__(, ) __VA_ARGS__) {                           \
    return call([&] { add(node, graph, after, count, work); });                        \
  }
#define SET(name, work, ...)                          \
  hipError_t name(hipGraphNode_t node, __VA_ARGS__) { \
    return call([&] { change(live(node), work); });   \
  }
#define SET_IN_EXECUTABLE(name, work, ...)                                       \
  hipError_t name(hipGraphExec_t executable, hipGraphNode_t node, __VA_ARGS__) { \
    return call([&] { change(live(executable).graph->clone_of(node), work); });  \
  }
#define ADD_AND_SET(add_name, set_name, executable_name, work, ...) \
  ADD(add_name, work, __VA_ARGS__)                                  \
  SET(set_name, work, __VA_ARGS__)                                  \
  SET_IN_EXECUTABLE(executable_name, work, __VA_ARGS__)
#define GET(name, type, member, Result)                                                \
  hipError_t name(hipGraphNode_t node, Result* result) {                               \
    return call([&] { at(result) = params_of(node, hipGraphNodeType##type).member; }); \
  }

ADD_AND_SET(hipGraphAddNode, hipGraphNodeSetParams, hipGraphExecNodeSetParams, any_work(at(params)),
            hipGraphNodeParams* params)
ADD(hipGraphAddEmptyNode, Work(hipGraphNodeTypeEmpty))

ADD_AND_SET(hipGraphAddKernelNode, hipGraphKernelNodeSetParams, hipGraphExecKernelNodeSetParams,
            kernel_work(at(params)), const hipKernelNodeParams* params)
GET(hipGraphKernelNodeGetParams, Kernel, kernel, hipKernelNodeParams)

ADD(hipGraphAddMemcpyNode, copy_work(at(params)), const hipMemcpy3DParms* params)
SET(hipGraphMemcpyNodeSetParams, copy_work(at(params)), const hipMemcpy3DParms* params)
SET_IN_EXECUTABLE(hipGraphExecMemcpyNodeSetParams, copy_work(at(params)), hipMemcpy3DParms* params)
GET(hipGraphMemcpyNodeGetParams, Memcpy, memcpy.copyParams, hipMemcpy3DParms)
ADD_AND_SET(hipGraphAddMemcpyNode1D, hipGraphMemcpyNodeSetParams1D,
            hipGraphExecMemcpyNodeSetParams1D, copy_work(to, from, size, kind), void* to,
            const void* from, size_t size, hipMemcpyKind kind)
ADD_AND_SET(hipGraphAddMemcpyNodeToSymbol, hipGraphMemcpyNodeSetParamsToSymbol,
            hipGraphExecMemcpyNodeSetParamsToSymbol,
            copy_to_symbol_work(symbol, from, size, offset, kind), const void* symbol,
            const void* from, size_t size, size_t offset, hipMemcpyKind kind)
ADD_AND_SET(hipGraphAddMemcpyNodeFromSymbol, hipGraphMemcpyNodeSetParamsFromSymbol,
            hipGraphExecMemcpyNodeSetParamsFromSymbol,
            copy_from_symbol_work(to, symbol, size, offset, kind), void* to, const void* symbol,
            size_t size, size_t offset, hipMemcpyKind kind)

ADD_AND_SET(hipGraphAddMemsetNode, hipGraphMemsetNodeSetParams, hipGraphExecMemsetNodeSetParams,
            fill_work(at(params)), const hipMemsetParams* params)
GET(hipGraphMemsetNodeGetParams, Memset, memset, hipMemsetParams)

ADD_AND_SET(hipGraphAddHostNode, hipGraphHostNodeSetParams, hipGraphExecHostNodeSetParams,
            host_work(at(params)), const hipHostNodeParams* params)
GET(hipGraphHostNodeGetParams, Host, host, hipHostNodeParams)

ADD_AND_SET(hipGraphAddEventRecordNode, hipGraphEventRecordNodeSetEvent,
            hipGraphExecEventRecordNodeSetEvent, record_work(event), hipEvent_t event)
GET(hipGraphEventRecordNodeGetEvent, EventRecord, eventRecord.event, hipEvent_t)
ADD_AND_SET(hipGraphAddEventWaitNode, hipGraphEventWaitNodeSetEvent,
            hipGraphExecEventWaitNodeSetEvent, wait_work(event), hipEvent_t event)
GET(hipGraphEventWaitNodeGetEvent, WaitEvent, eventWait.event, hipEvent_t)

ADD(hipGraphAddMemAllocNode, allocation_work(at(params)), hipMemAllocNodeParams* params)
GET(hipGraphMemAllocNodeGetParams, MemAlloc, alloc, hipMemAllocNodeParams)
ADD(hipGraphAddMemFreeNode, free_work(address), void* address)

hipError_t hipGraphMemFreeNodeGetParams(hipGraphNode_t node, void* result) {
  return call([&] {
    at(static_cast<void**>(result)) = params_of(node, hipGraphNodeTypeMemFree).free.dptr;
  });
}

ADD(hipGraphAddChildGraphNode, child_work(child), hipGraph_t child)
SET_IN_EXECUTABLE(hipGraphExecChildGraphNodeSetParams, child_work(child), hipGraph_t child)

hipError_t hipGraphChildGraphNodeGetGraph(hipGraphNode_t node, hipGraph_t* child) {
  return call([&] { at(child) = &at(live(node).child.get()); });
}
