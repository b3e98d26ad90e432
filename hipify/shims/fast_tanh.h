template <class = void> __device__ inline float __tanhf(float x) { return tanhf(x); }
