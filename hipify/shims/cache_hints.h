// Loads and stores whose cache hint changes only their speed.
template <class T> __device__ inline T __ldca(const T *address) { return *address; }
template <class T> __device__ inline T __ldcg(const T *address) { return *address; }
template <class T> __device__ inline T __ldcs(const T *address) { return *address; }
template <class T> __device__ inline T __ldlu(const T *address) { return *address; }
template <class T, class V> __device__ inline void __stcg(T *address, V value) { *address = value; }
template <class T, class V> __device__ inline void __stcs(T *address, V value) { *address = value; }
template <class T, class V> __device__ inline void __stwb(T *address, V value) { *address = value; }
