// HIP has no boundary modes: outside the surface, a write is dropped and a read gives zero.
template <class T>
__device__ inline void surf1Dwrite(T value, hipSurfaceObject_t to, int x, hipSurfaceBoundaryMode) {
  surf1Dwrite(value, to, x);
}
template <class T>
__device__ inline void surf2Dwrite(T value, hipSurfaceObject_t to, int x, int y,
                                   hipSurfaceBoundaryMode) {
  surf2Dwrite(value, to, x, y);
}
template <class T>
__device__ inline void surf3Dwrite(T value, hipSurfaceObject_t to, int x, int y, int z,
                                   hipSurfaceBoundaryMode) {
  surf3Dwrite(value, to, x, y, z);
}
template <class T>
__device__ inline void surf2Dread(T *value, hipSurfaceObject_t from, int x, int y,
                                  hipSurfaceBoundaryMode) {
  surf2Dread(value, from, x, y);
}
template <class T>
__device__ inline void surf3Dread(T *value, hipSurfaceObject_t from, int x, int y, int z,
                                  hipSurfaceBoundaryMode) {
  surf3Dread(value, from, x, y, z);
}
template <class T>
__device__ inline T surf2Dread(hipSurfaceObject_t from, int x, int y, int /* mode */ = 0) {
  T value;
  return surf2Dread(&value, from, x, y), value;
}
template <class T>
__device__ inline T surf3Dread(hipSurfaceObject_t from, int x, int y, int z, int /* mode */ = 0) {
  T value;
  return surf3Dread(&value, from, x, y, z), value;
}
