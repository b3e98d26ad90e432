template <class = void>
__device__ inline unsigned short atomicCAS(unsigned short *address, unsigned short expected,
                                           unsigned short value) {
  return cuda_to_hip_atomic_update(address, [=](unsigned short old) {
    return old == expected ? value : old;
  });
}
