template <class = void>
inline hipError_t hipGraphInstantiate(hipGraphExec_t *executable, hipGraph_t graph,
                                      unsigned long long flags = 0) {
  return hipGraphInstantiateWithFlags(executable, graph, flags);
}
