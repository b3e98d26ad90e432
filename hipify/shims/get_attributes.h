template <class... A>
inline hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, void (*kernel)(A...)) {
  return hipFuncGetAttributes(attributes, (const void *)kernel);
}
