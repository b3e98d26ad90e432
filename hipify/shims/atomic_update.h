// Replaces a 16-bit or 32-bit value by compare-and-swap on the word that contains it.
template <class T, class Update>
__device__ inline T cuda_to_hip_atomic_update(T *address, Update update) {
  const size_t offset = (size_t)address & 3;
  unsigned *word = (unsigned *)((char *)address - offset);
  // Without these barriers, the compiler assumes that the word does not overlap a 16-bit variable.
  asm volatile("" : : "v"(address) : "memory");
  unsigned seen = *word, expected;
  T old;
  do {
    unsigned wanted = expected = seen;
    __builtin_memcpy((void *)&old, (char *)&expected + offset, sizeof(T));
    const T updated = update(old);
    __builtin_memcpy((char *)&wanted + offset, (const void *)&updated, sizeof(T));
    seen = atomicCAS(word, expected, wanted);
  } while (seen != expected);
  asm volatile("" : : "v"(address) : "memory");
  return old;
}
