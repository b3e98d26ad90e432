#include "arrays.h"

#include "device.h"
#include "memory.h"

using namespace runtime;

namespace {

void require_textures() { require(the<Device>().has_textures, hipErrorNotSupported); }

hipError_t needs_texture_units(const char* name) {
  return call([&] {
    require_textures();
    lacks(std::string("uses textures or surfaces (") + name + ")");
  });
}

}  // namespace

hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w, hipChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

hipError_t hipMalloc3DArray(hipArray_t* result, const hipChannelFormatDesc* format,
                            hipExtent extent, unsigned flags) {
  return call([&] {
    require(result && at(format).x >= 8 && extent.width > 0);
    require_textures();
    hipArray_t array = *result = new hipArray{{}, *format, extent, flags, nullptr};
    const size_t size =
        array->rows().pitch * array->rows().ysize * std::max<size_t>(extent.depth, 1);
    array->data = allocate(size, Memory::kDevice, "hipMallocArray");
  });
}

hipError_t hipMallocArray(hipArray_t* result, const hipChannelFormatDesc* format, size_t width,
                          size_t height, unsigned flags) {
  return hipMalloc3DArray(result, format, {width, height, 0}, flags);
}

hipError_t hipFreeArray(hipArray_t array) {
  return call([&] {
    require(array != nullptr);
    release(live(array, hipErrorContextIsDestroyed).data);
    delete array;
  });
}

hipError_t hipArrayGetInfo(hipChannelFormatDesc* format, hipExtent* extent, unsigned* flags,
                           hipArray_t array) {
  return call([&] {
    offer(format, live(array, hipErrorInvalidHandle).format);
    offer(extent, array->extent);
    offer(flags, array->flags);
  });
}

hipError_t hipGetChannelDesc(hipChannelFormatDesc* format, hipArray_const_t array) {
  return call([&] { at(format) = live(array, hipErrorInvalidHandle).format; });
}

hipError_t hipCreateTextureObject(hipTextureObject_t*, const hipResourceDesc*,
                                  const hipTextureDesc*, const hipResourceViewDesc*) {
  return needs_texture_units("hipCreateTextureObject");
}

hipError_t hipCreateSurfaceObject(hipSurfaceObject_t*, const hipResourceDesc*) {
  return needs_texture_units("hipCreateSurfaceObject");
}
