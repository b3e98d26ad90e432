// The device's side of the textures in plain memory, by the rules in the appendix "Texture
// Fetching" of the CUDA C++ Programming Guide.
#if defined(__GFX9__) || defined(CUDA_TO_HIP_SOFTWARE_TEXTURES)
namespace cuda_to_hip {
template <class T> struct Channels {
  using Type = T;
};
template <class T, unsigned N> struct Channels<HIP_vector_type<T, N>> {
  using Type = T;
};
template <class T> using Channel = typename Channels<T>::Type;

// One channel of a texel, as the type that the fetch returns. Outside the image it is the border.
template <class T>
__device__ inline T channel_at(const Image &image, int channel, int x, int y, int z) {
  if ((x | y | z) < 0) return (T)image.sampling.borderColor[channel];
  const int bits = image.format.x;
  if (channel * bits >= image.texel_bytes() * 8) return 0;
  const char *place = image.at((size_t)x * image.texel_bytes() + channel * bits / 8, y, z);
  if (bits == 32) return *(const T *)place;
  if (image.format.f == hipChannelFormatKindFloat) return (T) * (const _Float16 *)place;
  const bool is_signed = image.format.f == hipChannelFormatKindSigned;
  const int value = bits == 8
                        ? (is_signed ? *(const signed char *)place : *(const unsigned char *)place)
                        : (is_signed ? *(const short *)place : *(const unsigned short *)place);
  if (image.sampling.readMode != hipReadModeNormalizedFloat) return (T)value;
  return (T)fmaxf(value / (float)((1 << (bits - is_signed)) - 1), -1);
}

// Along one axis: the two texels that a coordinate falls between, and the weight of the second.
struct Between {
  int texels[2];
  float weight;
};
__device__ inline Between locate(const Image &image, int axis, float place, bool is_linear) {
  const int size = image.size[axis];
  hipTextureAddressMode mode = image.sampling.addressMode[axis];
  if (!image.sampling.normalizedCoords && mode != hipAddressModeBorder) mode = hipAddressModeClamp;
  if (place != place) place = 0;
  if (mode == hipAddressModeWrap) place -= floorf(place);
  if (mode == hipAddressModeMirror) place = fabsf(place - 2 * rintf(place / 2));
  if (image.sampling.normalizedCoords) place *= size;
  place = fminf(fmaxf(is_linear ? place - 0.5f : place, -2), size + 1);
  const int first = (int)floorf(place);
  Between found = {{first, first + 1}, is_linear ? rintf((place - first) * 256) / 256 : 0};
  for (int &texel : found.texels)
    if (texel < 0 || texel >= size)
      texel = mode == hipAddressModeBorder ? -1
              : mode == hipAddressModeWrap ? (texel + size) % size
              : texel < 0                  ? 0
                                           : size - 1;
  return found;
}

template <class T, class Read> __device__ inline T each_channel(Read read) {
  T result;
  for (int c = 0; c < (int)(sizeof(T) / sizeof(Channel<T>)); c++)
    ((Channel<T> *)&result)[c] = read(c);
  return result;
}
template <class T, int Axes>
__device__ inline T sample(hipTextureObject_t texture, float x, float y, float z, int layer = 0) {
  const Image &image = *(const Image *)texture;
  const bool is_linear = image.sampling.filterMode == hipFilterModeLinear;
  layer = layer < 0 ? 0 : layer < image.size[2] ? layer : image.size[2] - 1;
  const Between u = locate(image, 0, x, is_linear),
                v = Axes > 1 ? locate(image, 1, y, is_linear) : Between{};
  const Between w = Axes > 2 ? locate(image, 2, z, is_linear) : Between{{layer, layer}, 0};
  return each_channel<T>([&](int channel) -> Channel<T> {
    if (!is_linear)
      return channel_at<Channel<T>>(image, channel, u.texels[0], v.texels[0], w.texels[0]);
    float sum = 0;
#pragma unroll
    for (int corner = 0; corner < 1 << Axes; corner++) {
      const int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
      const float weight = (i ? u.weight : 1 - u.weight) * (j ? v.weight : 1 - v.weight) *
                           (k ? w.weight : 1 - w.weight);
      if (weight != 0)
        sum +=
            weight * channel_at<Channel<T>>(image, channel, u.texels[i], v.texels[j], w.texels[k]);
    }
    return (Channel<T>)sum;
  });
}
template <class T> __device__ inline T fetch(hipTextureObject_t texture, int x) {
  const Image &image = *(const Image *)texture;
  return each_channel<T>([&](int channel) -> Channel<T> {
    return x >= 0 && x < image.size[0] ? channel_at<Channel<T>>(image, channel, x, 0, 0) : 0;
  });
}
template <class T>
__device__ inline T gather(hipTextureObject_t texture, float x, float y, int channel) {
  const Image &image = *(const Image *)texture;
  const Between u = locate(image, 0, x, true), v = locate(image, 1, y, true);
  return each_channel<T>([&](int corner) -> Channel<T> {
    return channel_at<Channel<T>>(image, channel, u.texels[corner == 1 || corner == 2],
                                  v.texels[corner < 2], 0);
  });
}
template <class T>
__device__ inline T sample_cube(hipTextureObject_t texture, float x, float y, float z) {
  const int axis = fabsf(x) > fabsf(y) && fabsf(x) > fabsf(z) ? 0 : fabsf(y) > fabsf(z) ? 1 : 2;
  const float major = axis == 0 ? x : axis == 1 ? y : z, sign = major < 0 ? -1 : 1;
  const float s = axis == 0 ? -sign * z : axis == 1 ? x : sign * x, t = axis == 1 ? sign * z : -y;
  Image face = *(const Image *)texture;
  face.sampling.normalizedCoords = 1;
  face.sampling.addressMode[0] = face.sampling.addressMode[1] = hipAddressModeClamp;
  return sample<T, 2>((hipTextureObject_t)&face, (s / fabsf(major) + 1) / 2,
                      (t / fabsf(major) + 1) / 2, 0, 2 * axis + (major < 0));
}

// The texel of a surface, where x is in bytes. It is null outside the surface, unless clamped.
template <class T>
__device__ inline T *surface_at(hipSurfaceObject_t surface, int x, int y, int z, int mode) {
  const Image &image = *(const Image *)surface;
  const int last[3] = {image.size[0] * image.texel_bytes() - (int)sizeof(T), image.size[1] - 1,
                       image.size[2] - 1};
  int place[3] = {x, y, z};
  for (int axis = 0; axis < 3; axis++) {
    if (place[axis] >= 0 && place[axis] <= last[axis]) continue;
    if (mode == hipBoundaryModeTrap) __builtin_trap();
    if (mode != hipBoundaryModeClamp) return nullptr;
    place[axis] = place[axis] < 0 ? 0 : last[axis];
  }
  return (T *)image.at(place[0], place[1], place[2]);
}
}  // namespace cuda_to_hip

#define CUDA_TO_HIP_FETCH(name, read, ...)                                                         \
  template <class T>                                                                               \
  __device__ inline T name(hipTextureObject_t texture, __VA_ARGS__) CUDA_TO_HIP_PREFER {           \
    return cuda_to_hip::read;                                                                      \
  }                                                                                                \
  template <class T>                                                                               \
  __device__ inline void name(T *to, hipTextureObject_t texture, __VA_ARGS__) CUDA_TO_HIP_PREFER { \
    *to = cuda_to_hip::read;                                                                       \
  }
#define CUDA_TO_HIP_SAMPLE(axes, ...) sample<T, axes>(texture, __VA_ARGS__)
CUDA_TO_HIP_FETCH(tex1Dfetch, fetch<T>(texture, x), int x)
CUDA_TO_HIP_FETCH(tex1D, CUDA_TO_HIP_SAMPLE(1, x, 0, 0), float x)
CUDA_TO_HIP_FETCH(tex2D, CUDA_TO_HIP_SAMPLE(2, x, y, 0), float x, float y)
CUDA_TO_HIP_FETCH(tex3D, CUDA_TO_HIP_SAMPLE(3, x, y, z), float x, float y, float z)
CUDA_TO_HIP_FETCH(tex1DLayered, CUDA_TO_HIP_SAMPLE(1, x, 0, 0, layer), float x, int layer)
CUDA_TO_HIP_FETCH(tex2DLayered, CUDA_TO_HIP_SAMPLE(2, x, y, 0, layer), float x, float y, int layer)
CUDA_TO_HIP_FETCH(tex2Dgather, gather<T>(texture, x, y, channel), float x, float y, int channel = 0)
CUDA_TO_HIP_FETCH(texCubemap, sample_cube<T>(texture, x, y, z), float x, float y, float z)
#undef CUDA_TO_HIP_SAMPLE
#undef CUDA_TO_HIP_FETCH

#define CUDA_TO_HIP_SURFACE(name, y, z, ...)                                            \
  template <class T>                                                                    \
  __device__ inline T name##read(hipSurfaceObject_t surface, __VA_ARGS__,               \
                                 hipSurfaceBoundaryMode mode = hipBoundaryModeTrap)     \
      CUDA_TO_HIP_PREFER {                                                              \
    const T *texel = cuda_to_hip::surface_at<T>(surface, x, y, z, mode);                \
    return texel ? *texel : T{};                                                        \
  }                                                                                     \
  template <class T>                                                                    \
  __device__ inline void name##read(T *to, hipSurfaceObject_t surface, __VA_ARGS__,     \
                                    hipSurfaceBoundaryMode mode = hipBoundaryModeTrap)  \
      CUDA_TO_HIP_PREFER {                                                              \
    const T *texel = cuda_to_hip::surface_at<T>(surface, x, y, z, mode);                \
    *to = texel ? *texel : T{};                                                         \
  }                                                                                     \
  template <class T>                                                                    \
  __device__ inline void name##write(T value, hipSurfaceObject_t surface, __VA_ARGS__,  \
                                     hipSurfaceBoundaryMode mode = hipBoundaryModeTrap) \
      CUDA_TO_HIP_PREFER {                                                              \
    if (T *texel = cuda_to_hip::surface_at<T>(surface, x, y, z, mode)) *texel = value;  \
  }
CUDA_TO_HIP_SURFACE(surf1D, 0, 0, int x)
CUDA_TO_HIP_SURFACE(surf2D, y, 0, int x, int y)
CUDA_TO_HIP_SURFACE(surf3D, y, z, int x, int y, int z)
CUDA_TO_HIP_SURFACE(surf2DLayered, y, layer, int x, int y, int layer)
#undef CUDA_TO_HIP_SURFACE
#endif
