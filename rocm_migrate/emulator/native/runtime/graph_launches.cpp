// Instantiating, updating and launching graphs.
#include "graphs.h"
#include "streams.h"

using namespace runtime;

namespace {

void run(const ihipGraph& graph) {
  for (hipGraphNode_t node : graph.in_order()) {
    if (node->is_enabled) node->child ? run(*node->child) : node->work.run();
  }
}

hipGraphNode& switchable(hipGraphExec_t executable, hipGraphNode_t original) {
  hipGraphNode& node = live(executable).graph->clone_of(original);
  const hipGraphNodeType type = node.work.params.type;
  require(type == hipGraphNodeTypeKernel || type == hipGraphNodeTypeMemcpy ||
          type == hipGraphNodeTypeMemset);
  return node;
}

hipGraphExecUpdateResult difference(const hipGraphNode& before, const hipGraphNode& after) {
  if (before.work.params.type != after.work.params.type) {
    return hipGraphExecUpdateErrorNodeTypeChanged;
  }
  return before.dependencies.size() == after.dependencies.size()
             ? hipGraphExecUpdateSuccess
             : hipGraphExecUpdateErrorTopologyChanged;
}

}  // namespace

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph,
                                        unsigned long long flags) {
  return call([&] {
    require(executable != nullptr);
    live(graph).in_order();
    *executable = new hipGraphExec{{}, graph->clone(), flags};
  });
}

hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph, hipGraphNode_t*, char*,
                               size_t) {
  return hipGraphInstantiateWithFlags(executable, graph, 0);
}

hipError_t hipGraphInstantiateWithParams(hipGraphExec_t* executable, hipGraph_t graph,
                                         hipGraphInstantiateParams* params) {
  if (!params) return refuse(hipErrorInvalidValue);
  const hipError_t error = hipGraphInstantiateWithFlags(executable, graph, params->flags);
  params->result_out = error ? hipGraphInstantiateError : hipGraphInstantiateSuccess;
  return error;
}

hipError_t hipGraphExecGetFlags(hipGraphExec_t executable, unsigned long long* flags) {
  return call([&] { at(flags) = live(executable).flags; });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  return call([&] { delete &live(executable); });
}

hipError_t hipGraphUpload(hipGraphExec_t executable, hipStream_t stream) {
  return call([&] {
    live(executable);
    stream_of(stream);
  });
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  return call([&] {
    ihipGraph& graph = *live(executable).graph;
    Work work(hipGraphNodeTypeGraph, [&] { run(graph); });
    work.params.graph.graph = &graph;  // A capture takes a clone of it, which then runs instead.
    submit(stream, work);
  });
}

hipError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph, hipGraphNode_t* culprit,
                              hipGraphExecUpdateResult* result) {
  return call([&] {
    const auto before = live(executable).graph->in_order();
    const auto after = live(graph).in_order();
    at(culprit) = nullptr;
    at(result) = hipGraphExecUpdateErrorTopologyChanged;
    require(before.size() == after.size(), hipErrorGraphExecUpdateFailure);
    for (size_t i = 0; i < before.size(); ++i) {
      *culprit = after[i];
      *result = difference(*before[i], *after[i]);
      require(*result == hipGraphExecUpdateSuccess, hipErrorGraphExecUpdateFailure);
    }
    for (size_t i = 0; i < before.size(); ++i) {
      before[i]->work = after[i]->work;
      if (after[i]->child) before[i]->child = after[i]->child->clone();
    }
    *culprit = nullptr;
    *result = hipGraphExecUpdateSuccess;
  });
}

hipError_t hipGraphNodeSetEnabled(hipGraphExec_t executable, hipGraphNode_t node, unsigned value) {
  return call([&] { switchable(executable, node).is_enabled = value; });
}

hipError_t hipGraphNodeGetEnabled(hipGraphExec_t executable, hipGraphNode_t node, unsigned* value) {
  return call([&] { at(value) = switchable(executable, node).is_enabled; });
}
