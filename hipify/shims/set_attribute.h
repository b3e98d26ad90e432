template <class... A>
inline hipError_t hipFuncSetAttribute(void (*kernel)(A...), hipFuncAttribute name, int value) {
  return hipFuncSetAttribute((const void *)kernel, name, value);
}
