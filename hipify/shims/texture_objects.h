// Textures and surfaces in plain memory, for AMD Instinct GPUs (gfx9): gfx942 has no texture
// instructions, and gfx90a cannot filter floats. Other GPUs keep their texture hardware, unless
// CUDA_TO_HIP_SOFTWARE_TEXTURES is defined. This is the host's side.
#include <stddef.h>
namespace cuda_to_hip {
struct Image {
  unsigned long long mark;  // distinguishes these arrays from those that HIP creates
  char *data;
  hipChannelFormatDesc format;
  int size[3];  // in texels; the last is the depth, or the number of layers
  size_t pitch;
  hipTextureDesc sampling;
  __host__ __device__ int texel_bytes() const {
    return (format.x + format.y + format.z + format.w) / 8;
  }
  __host__ __device__ char *at(size_t byte, size_t y, size_t z) const {
    return data + (z * size[1] + y) * pitch + byte;
  }
};
constexpr unsigned long long image_mark = 0x6567616d49706948ull;

inline bool has_software_textures() {
#if defined(CUDA_TO_HIP_SOFTWARE_TEXTURES)
  return true;
#else
  int device = 0, major = 0;
  return hipGetDevice(&device) == hipSuccess &&
         hipDeviceGetAttribute(&major, hipDeviceAttributeComputeCapabilityMajor, device) ==
             hipSuccess &&
         major == 9;
#endif
}
inline const Image *image_of(hipArray_const_t array) {
  return array && ((const Image *)array)->mark == image_mark ? (const Image *)array : nullptr;
}

inline hipError_t malloc3DArray(hipArray_t *array, const hipChannelFormatDesc *format,
                                hipExtent extent, unsigned flags = 0) {
  if (!has_software_textures()) return hipMalloc3DArray(array, format, extent, flags);
  Image image = {image_mark,
                 nullptr,
                 *format,
                 {(int)extent.width, extent.height ? (int)extent.height : 1,
                  extent.depth ? (int)extent.depth : 1},
                 0,
                 {}};
  image.pitch = extent.width * image.texel_bytes();
  const hipError_t status =
      hipMalloc((void **)&image.data, image.pitch * image.size[1] * image.size[2]);
  if (status == hipSuccess) *array = (hipArray_t) new Image(image);
  return status;
}
inline hipError_t mallocArray(hipArray_t *array, const hipChannelFormatDesc *format, size_t width,
                              size_t height = 0, unsigned flags = 0) {
  if (!has_software_textures()) return hipMallocArray(array, format, width, height, flags);
  return malloc3DArray(array, format, make_hipExtent(width, height, 0), flags);
}
inline hipError_t freeArray(hipArray_t array) {
  const Image *image = image_of(array);
  if (!image) return array ? hipFreeArray(array) : hipSuccess;
  const hipError_t status = hipFree(image->data);
  delete image;
  return status;
}
inline hipError_t getChannelDesc(hipChannelFormatDesc *format, hipArray_const_t array) {
  return image_of(array) ? (*format = image_of(array)->format, hipSuccess)
                         : hipGetChannelDesc(format, array);
}

// In the copies, x and the width are in bytes.
inline hipError_t memcpy2DToArray(hipArray_t to, size_t x, size_t y, const void *from, size_t pitch,
                                  size_t width, size_t height, hipMemcpyKind kind) {
  const Image *image = image_of(to);
  return image ? hipMemcpy2D(image->at(x, y, 0), image->pitch, from, pitch, width, height, kind)
               : hipMemcpy2DToArray(to, x, y, from, pitch, width, height, kind);
}
inline hipError_t memcpy2DToArrayAsync(hipArray_t to, size_t x, size_t y, const void *from,
                                       size_t pitch, size_t width, size_t height,
                                       hipMemcpyKind kind, hipStream_t stream = 0) {
  const Image *image = image_of(to);
  return image ? hipMemcpy2DAsync(image->at(x, y, 0), image->pitch, from, pitch, width, height,
                                  kind, stream)
               : hipMemcpy2DToArrayAsync(to, x, y, from, pitch, width, height, kind, stream);
}
inline hipError_t memcpy2DFromArray(void *to, size_t pitch, hipArray_const_t from, size_t x,
                                    size_t y, size_t width, size_t height, hipMemcpyKind kind) {
  const Image *image = image_of(from);
  return image ? hipMemcpy2D(to, pitch, image->at(x, y, 0), image->pitch, width, height, kind)
               : hipMemcpy2DFromArray(to, pitch, from, x, y, width, height, kind);
}
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
inline hipError_t memcpyToArray(hipArray_t to, size_t x, size_t y, const void *from, size_t bytes,
                                hipMemcpyKind kind) {
  return image_of(to) ? hipMemcpy(image_of(to)->at(x, y, 0), from, bytes, kind)
                      : hipMemcpyToArray(to, x, y, from, bytes, kind);
}
inline hipError_t memcpyFromArray(void *to, hipArray_const_t from, size_t x, size_t y, size_t bytes,
                                  hipMemcpyKind kind) {
  return image_of(from) ? hipMemcpy(to, image_of(from)->at(x, y, 0), bytes, kind)
                        : hipMemcpyFromArray(to, from, x, y, bytes, kind);
}
#pragma GCC diagnostic pop
// The same copy between pointers. An array's positions and width count texels, and a pointer's
// bytes.
inline hipMemcpy3DParms without_arrays(hipMemcpy3DParms copy) {
  const Image *from = image_of(copy.srcArray), *to = image_of(copy.dstArray);
  if (from || to) copy.extent.width *= (from ? from : to)->texel_bytes();
  if (from) copy.srcArray = nullptr, copy.srcPos.x *= from->texel_bytes();
  if (from) copy.srcPtr = make_hipPitchedPtr(from->data, from->pitch, from->pitch, from->size[1]);
  if (to) copy.dstArray = nullptr, copy.dstPos.x *= to->texel_bytes();
  if (to) copy.dstPtr = make_hipPitchedPtr(to->data, to->pitch, to->pitch, to->size[1]);
  return copy;
}
inline hipError_t memcpy3D(const hipMemcpy3DParms *copy) {
  const hipMemcpy3DParms plain = without_arrays(*copy);
  return hipMemcpy3D(&plain);
}
inline hipError_t memcpy3DAsync(const hipMemcpy3DParms *copy, hipStream_t stream = 0) {
  const hipMemcpy3DParms plain = without_arrays(*copy);
  return hipMemcpy3DAsync(&plain, stream);
}

// A texture or surface object is the address of an Image in device memory.
inline hipError_t upload_image(void **object, const hipResourceDesc &resource,
                               const hipTextureDesc &sampling) {
  Image image = {image_mark, nullptr, {}, {1, 1, 1}, 0, {}};
  if (resource.resType == hipResourceTypeLinear) {
    const auto &line = resource.res.linear;
    image.data = (char *)line.devPtr, image.format = line.desc;
    image.size[0] = (int)(line.sizeInBytes / image.texel_bytes());
  } else if (resource.resType == hipResourceTypePitch2D) {
    const auto &plane = resource.res.pitch2D;
    image.data = (char *)plane.devPtr, image.format = plane.desc, image.pitch = plane.pitchInBytes;
    image.size[0] = (int)plane.width, image.size[1] = (int)plane.height;
  } else if (resource.resType == hipResourceTypeArray && image_of(resource.res.array.array)) {
    image = *image_of(resource.res.array.array);
  } else {
    return hipErrorNotSupported;
  }
  if (sampling.sRGB) return hipErrorNotSupported;
  image.sampling = sampling;
  const hipError_t status = hipMalloc(object, sizeof image);
  return status == hipSuccess ? hipMemcpy(*object, &image, sizeof image, hipMemcpyHostToDevice)
                              : status;
}
inline hipError_t createTextureObject(hipTextureObject_t *texture, const hipResourceDesc *resource,
                                      const hipTextureDesc *sampling,
                                      const hipResourceViewDesc *view) {
  if (!has_software_textures()) return hipCreateTextureObject(texture, resource, sampling, view);
  return view ? hipErrorNotSupported : upload_image((void **)texture, *resource, *sampling);
}
inline hipError_t createSurfaceObject(hipSurfaceObject_t *surface,
                                      const hipResourceDesc *resource) {
  return has_software_textures() ? upload_image((void **)surface, *resource, {})
                                 : hipCreateSurfaceObject(surface, resource);
}
inline hipError_t destroyTextureObject(hipTextureObject_t texture) {
  return has_software_textures() ? hipFree(texture) : hipDestroyTextureObject(texture);
}
inline hipError_t destroySurfaceObject(hipSurfaceObject_t surface) {
  return has_software_textures() ? hipFree(surface) : hipDestroySurfaceObject(surface);
}
}  // namespace cuda_to_hip
