// Graphs: work, and the order that it must keep.
#pragma once

#include <span>
#include <vector>

#include "work.h"

struct hipGraphNode : runtime::Handle {
  hipGraphNode(hipGraph_t graph, const runtime::Work& work) : graph(graph), work(work) {}

  hipGraph_t graph;
  runtime::Work work;
  std::unique_ptr<ihipGraph> child;
  std::vector<hipGraphNode_t> dependencies;
  hipGraphNode_t original = nullptr;  // Set in a clone. That node may have been destroyed.
  bool is_enabled = true;
};

struct ihipGraph : runtime::Handle {
  hipGraphNode_t add(const runtime::Work& work, std::span<const hipGraphNode_t> dependencies);
  std::unique_ptr<ihipGraph> clone() const;
  hipGraphNode& clone_of(hipGraphNode_t original) const;
  // Each node after its dependencies. Fails the call if there is a cycle.
  std::vector<hipGraphNode_t> in_order() const;

  std::vector<std::unique_ptr<hipGraphNode>> nodes;
};

struct hipGraphExec : runtime::Handle {
  std::unique_ptr<ihipGraph> graph;
  unsigned long long flags;
};
