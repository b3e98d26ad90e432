template <class = void> __device__ inline ushort4 __ldg(const ushort4 *at) { return *at; }
