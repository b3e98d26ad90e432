// The shape of a graph: its nodes and edges.
#include "graphs.h"

#include <algorithm>
#include <cstdio>
#include <map>

using namespace runtime;
using Nodes = std::vector<hipGraphNode_t>;

namespace {

bool depends_on(hipGraphNode_t node, hipGraphNode_t other) {
  return std::count(node->dependencies.begin(), node->dependencies.end(), other) > 0;
}

void connect(hipGraph_t graph, hipGraphNode_t from, hipGraphNode_t to) {
  require(live(from).graph == graph && live(to).graph == graph);
  require(from != to && !depends_on(to, from));
  to->dependencies.push_back(from);
}

// Gives the count alone for a null array, and otherwise as many nodes as the array has room for.
void list(const Nodes& nodes, hipGraphNode_t* array, size_t* count) {
  const size_t room = array ? at(count) : nodes.size();
  for (size_t i = 0; array && i < room; ++i) array[i] = i < nodes.size() ? nodes[i] : nullptr;
  at(count) = std::min(room, nodes.size());
}

template <typename Test>
Nodes nodes_where(hipGraph_t graph, Test test) {
  Nodes found;
  for (const auto& node : live(graph).nodes) {
    if (test(node.get())) found.push_back(node.get());
  }
  return found;
}

}  // namespace

hipGraphNode_t ihipGraph::add(const Work& work, std::span<const hipGraphNode_t> dependencies) {
  auto node = std::make_unique<hipGraphNode>(this, work);
  for (hipGraphNode_t dependency : dependencies) connect(this, dependency, node.get());
  if (work.params.type == hipGraphNodeTypeGraph) node->child = work.params.graph.graph->clone();
  return nodes.emplace_back(std::move(node)).get();
}

std::unique_ptr<ihipGraph> ihipGraph::clone() const {
  auto copy = std::make_unique<ihipGraph>();
  std::map<hipGraphNode_t, hipGraphNode_t> copies;
  for (const auto& node : nodes) {
    auto& made = copy->nodes.emplace_back(std::make_unique<hipGraphNode>(copy.get(), node->work));
    made->original = node.get();
    if (node->child) made->child = node->child->clone();
    copies[node.get()] = made.get();
  }
  for (const auto& [node, made] : copies) {
    for (hipGraphNode_t dependency : node->dependencies) {
      made->dependencies.push_back(copies.at(dependency));
    }
  }
  return copy;
}

hipGraphNode& ihipGraph::clone_of(hipGraphNode_t original) const {
  for (const auto& node : nodes) {
    if (original && node->original == original) return *node;
  }
  fail(hipErrorInvalidValue);
}

Nodes ihipGraph::in_order() const {
  std::map<hipGraphNode_t, size_t> waiting_for;
  std::map<hipGraphNode_t, Nodes> dependents;
  Nodes order;
  for (const auto& node : nodes) {
    waiting_for[node.get()] = node->dependencies.size();
    for (hipGraphNode_t dependency : node->dependencies)
      dependents[dependency].push_back(node.get());
    if (node->dependencies.empty()) order.push_back(node.get());
  }
  for (size_t done = 0; done < order.size(); ++done) {
    for (hipGraphNode_t next : dependents[order[done]]) {
      if (--waiting_for[next] == 0) order.push_back(next);
    }
  }
  require(order.size() == nodes.size());
  return order;
}

hipError_t hipGraphCreate(hipGraph_t* graph, unsigned flags) {
  return call([&] {
    require(graph && flags == 0);
    *graph = new ihipGraph;
  });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  return call([&] { delete &live(graph); });
}

hipError_t hipGraphClone(hipGraph_t* clone, hipGraph_t graph) {
  return call([&] { at(clone) = live(graph).clone().release(); });
}

hipError_t hipGraphNodeFindInClone(hipGraphNode_t* node, hipGraphNode_t original,
                                   hipGraph_t clone) {
  return call([&] { at(node) = &live(clone).clone_of(original); });
}

hipError_t hipGraphDestroyNode(hipGraphNode_t node) {
  return call([&] {
    auto& nodes = live(node).graph->nodes;
    for (auto& other : nodes) std::erase(other->dependencies, node);
    std::erase_if(nodes, [&](const auto& other) { return other.get() == node; });
  });
}

hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t* from,
                                   const hipGraphNode_t* to, size_t count) {
  return call([&] {
    require(Handle::is_live(graph) && (count == 0 || (from && to)));
    for (size_t i = 0; i < count; ++i) connect(graph, from[i], to[i]);
  });
}

hipError_t hipGraphRemoveDependencies(hipGraph_t graph, const hipGraphNode_t* from,
                                      const hipGraphNode_t* to, size_t count) {
  return call([&] {
    require(Handle::is_live(graph) && (count == 0 || (from && to)));
    for (size_t i = 0; i < count; ++i) {
      require(live(to[i]).graph == graph && std::erase(to[i]->dependencies, from[i]) > 0);
    }
  });
}

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) {
  return call([&] { list(live(graph).in_order(), nodes, count); });
}

hipError_t hipGraphGetRootNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) {
  const auto is_root = [](hipGraphNode_t node) { return node->dependencies.empty(); };
  return call([&] { list(nodes_where(graph, is_root), nodes, count); });
}

hipError_t hipGraphGetEdges(hipGraph_t graph, hipGraphNode_t* from, hipGraphNode_t* to,
                            size_t* count) {
  return call([&] {
    require(!from == !to);
    Nodes starts, ends;
    for (const auto& node : live(graph).nodes) {
      starts.insert(starts.end(), node->dependencies.begin(), node->dependencies.end());
      ends.resize(starts.size(), node.get());
    }
    size_t room = at(count);
    list(starts, from, &room);
    list(ends, to, count);
  });
}

hipError_t hipGraphNodeGetDependencies(hipGraphNode_t node, hipGraphNode_t* nodes, size_t* count) {
  return call([&] { list(live(node).dependencies, nodes, count); });
}

hipError_t hipGraphNodeGetDependentNodes(hipGraphNode_t node, hipGraphNode_t* nodes,
                                         size_t* count) {
  const auto is_dependent = [&](hipGraphNode_t other) { return depends_on(other, node); };
  return call([&] { list(nodes_where(live(node).graph, is_dependent), nodes, count); });
}

hipError_t hipGraphNodeGetType(hipGraphNode_t node, hipGraphNodeType* type) {
  return call([&] { at(type) = live(node).work.params.type; });
}

hipError_t hipGraphDebugDotPrint(hipGraph_t graph, const char* path, unsigned) {
  return call([&] {
    const Nodes nodes = live(graph).in_order();
    FILE* file = fopen(&at(path), "w");
    require(file != nullptr, hipErrorOperatingSystem);
    fputs("digraph dot {\n", file);
    for (void* node : nodes) fprintf(file, "\"%p\";\n", node);
    for (hipGraphNode_t node : nodes) {
      for (void* from : node->dependencies) {
        fprintf(file, "\"%p\" -> \"%p\";\n", from, static_cast<void*>(node));
      }
    }
    fputs("}\n", file);
    fclose(file);
  });
}
