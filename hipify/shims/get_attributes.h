template <class Kernel>
inline hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, Kernel *kernel) {
  return hipFuncGetAttributes(attributes, (const void *)kernel);
}
