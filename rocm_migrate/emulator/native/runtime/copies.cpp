// Copies in one, two and three dimensions. Each is done as a copy in three.
#include <cstring>

#include "arrays.h"
#include "code.h"
#include "device.h"
#include "memory.h"
#include "streams.h"

namespace runtime {
namespace {

// One side of a copy.
struct Rows {
  Rows(hipPitchedPtr memory, hipArray_t array, hipPos position) {
    require(!array != !memory.ptr);
    if (array) {
      memory = live(array).rows();
      position.x *= array->element_size();
    }
    pitch = memory.pitch;
    slice = pitch * memory.ysize;
    first =
        static_cast<std::byte*>(memory.ptr) + position.z * slice + position.y * pitch + position.x;
    is_known = find_block(memory.ptr).has_value();
    left_margin = position.x;
  }

  std::byte* row(size_t y, size_t z) const { return first + z * slice + y * pitch; }

  void check(hipExtent extent) const {
    require(left_margin + extent.width <= pitch);
    const size_t span = row(extent.height - 1, extent.depth - 1) - first + extent.width;
    require(!is_known || fits(first, span));
  }

  std::byte* first;
  size_t pitch, slice, left_margin;
  bool is_known;  // False for the host's ordinary memory.
};

hipPitchedPtr pitched(const void* address, size_t pitch, size_t height) {
  return {const_cast<void*>(address), pitch, pitch, height};
}

// `width` and the positions' x are in bytes.
Work rectangle_work(hipPitchedPtr to, hipPos to_position, hipPitchedPtr from, hipPos from_position,
                    hipExtent extent, hipMemcpyKind kind) {
  return copy_work({nullptr, from_position, from, nullptr, to_position, to, extent, kind});
}

Work rows_work(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
               size_t height, hipMemcpyKind kind) {
  require(height == 0 || (width <= to_pitch && width <= from_pitch), hipErrorInvalidPitchValue);
  return rectangle_work(pitched(to, to_pitch, height), {}, pitched(from, from_pitch, height), {},
                        {width, height, 1}, kind);
}

hipPitchedPtr rows_of(hipArray_const_t array) { return live(array, hipErrorInvalidHandle).rows(); }

hipPitchedPtr driver_side(hipMemoryType type, const void* host, void* device, hipArray_t array,
                          size_t pitch, size_t height) {
  if (type == hipMemoryTypeArray) return rows_of(array);
  return pitched(type == hipMemoryTypeHost ? host : device, pitch, height);
}

// For the driver API's hip_Memcpy2D and HIP_MEMCPY3D, where a pitch of 0 means the width.
template <typename Copy>
Work driver_work(const Copy& c, size_t to_height, size_t to_z, size_t from_height, size_t from_z,
                 size_t depth) {
  const size_t width = c.WidthInBytes;
  return rectangle_work(
      driver_side(c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray,
                  c.dstPitch ? c.dstPitch : width, to_height ? to_height : c.Height),
      {c.dstXInBytes, c.dstY, to_z},
      driver_side(c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray,
                  c.srcPitch ? c.srcPitch : width, from_height ? from_height : c.Height),
      {c.srcXInBytes, c.srcY, from_z}, {width, c.Height, depth}, hipMemcpyDefault);
}

std::byte* in_symbol(const void* symbol, size_t size, size_t offset) {
  const machine::Allocation variable = variable_of(symbol);
  require(offset <= variable.size && size <= variable.size - offset);
  return variable.start + offset;
}

void require_direction(hipMemcpyKind kind, hipMemcpyKind with_host) {
  const bool is_on_device = kind == hipMemcpyDeviceToDevice || kind == hipMemcpyDeviceToDeviceNoCU;
  require(kind == with_host || is_on_device || (kIsHip7 && kind == hipMemcpyDefault),
          hipErrorInvalidMemcpyDirection);
}

}  // namespace

Work copy_work(const hipMemcpy3DParms& params) {
  Work work(hipGraphNodeTypeMemcpy);
  work.params.memcpy = {0, {}, params};
  hipExtent extent = params.extent;
  if (extent.width == 0 || extent.height == 0 || extent.depth == 0) return work;
  const Rows to(params.dstPtr, params.dstArray, params.dstPos);
  const Rows from(params.srcPtr, params.srcArray, params.srcPos);
  require(params.kind <= hipMemcpyDefault || params.kind == hipMemcpyDeviceToDeviceNoCU,
          hipErrorInvalidMemcpyDirection);
  if (hipArray_t array = params.srcArray ? params.srcArray : params.dstArray) {
    extent.width *= array->element_size();
  }
  to.check(extent);
  from.check(extent);
  require(to.is_known || from.is_known || params.kind == hipMemcpyHostToHost ||
          params.kind == hipMemcpyDefault);
  work.run = [=] {
    for (size_t z = 0; z < extent.depth; ++z) {
      for (size_t y = 0; y < extent.height; ++y)
        memmove(to.row(y, z), from.row(y, z), extent.width);
    }
  };
  return work;
}

Work copy_work(void* to, const void* from, size_t size, hipMemcpyKind kind) {
  return rows_work(to, size, from, size, size, 1, kind);
}

Work copy_to_symbol_work(const void* symbol, const void* from, size_t size, size_t offset,
                         hipMemcpyKind kind) {
  return copy_work(in_symbol(symbol, size, offset), from, size, kind);
}

Work copy_from_symbol_work(void* to, const void* symbol, size_t size, size_t offset,
                           hipMemcpyKind kind) {
  return copy_work(to, in_symbol(symbol, size, offset), size, kind);
}

}  // namespace runtime

using namespace runtime;

// Defines a call, and the one that takes a stream as well.
#define COPY(name, work, ...)                                   \
  hipError_t name(__VA_ARGS__) {                                \
    return call([&] {                                           \
      forbid_during_any_capture(hipErrorStreamCaptureImplicit); \
      submit(nullptr, work);                                    \
    });                                                         \
  }                                                             \
  hipError_t name##Async(__VA_ARGS__, hipStream_t stream) {     \
    return call([&] { submit(stream, work); });                 \
  }

using HostSource = std::conditional_t<kIsHip7, const void*, void*>;

COPY(hipMemcpy, copy_work(to, from, size, kind), void* to, const void* from, size_t size,
     hipMemcpyKind kind)
COPY(hipMemcpyHtoD, copy_work(to, from, size, hipMemcpyHostToDevice), hipDeviceptr_t to,
     HostSource from, size_t size)
COPY(hipMemcpyDtoH, copy_work(to, from, size, hipMemcpyDeviceToHost), void* to, hipDeviceptr_t from,
     size_t size)
COPY(hipMemcpyDtoD, copy_work(to, from, size, hipMemcpyDeviceToDevice), hipDeviceptr_t to,
     hipDeviceptr_t from, size_t size)
COPY(hipMemcpyPeer,
     (require_device(to_device | from_device), copy_work(to, from, size, hipMemcpyDeviceToDevice)),
     void* to, int to_device, const void* from, int from_device, size_t size)

COPY(hipMemcpyToSymbol,
     (require_direction(kind, hipMemcpyHostToDevice),
      copy_to_symbol_work(symbol, from, size, offset, kind)),
     const void* symbol, const void* from, size_t size, size_t offset, hipMemcpyKind kind)
COPY(hipMemcpyFromSymbol,
     (require_direction(kind, hipMemcpyDeviceToHost),
      copy_from_symbol_work(to, symbol, size, offset, kind)),
     void* to, const void* symbol, size_t size, size_t offset, hipMemcpyKind kind)

COPY(hipMemcpy2D, rows_work(to, to_pitch, from, from_pitch, width, height, kind), void* to,
     size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
     hipMemcpyKind kind)
COPY(hipMemcpy2DToArray,
     rectangle_work(rows_of(to), {x, y, 0}, pitched(from, pitch, height), {}, {width, height, 1},
                    kind),
     hipArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width, size_t height,
     hipMemcpyKind kind)
COPY(hipMemcpy2DFromArray,
     rectangle_work(pitched(to, pitch, height), {}, rows_of(from), {x, y, 0}, {width, height, 1},
                    kind),
     void* to, size_t pitch, hipArray_const_t from, size_t x, size_t y, size_t width, size_t height,
     hipMemcpyKind kind)
COPY(hipMemcpyParam2D, driver_work(at(params), 0, 0, 0, 0, 1), const hip_Memcpy2D* params)

COPY(hipMemcpy3D, copy_work(at(params)), const hipMemcpy3DParms* params)
COPY(hipDrvMemcpy3D,
     (at(p), driver_work(*p, p->dstHeight, p->dstZ, p->srcHeight, p->srcZ, p->Depth)),
     const HIP_MEMCPY3D* p)

hipError_t hipMemcpyWithStream(void* to, const void* from, size_t size, hipMemcpyKind kind,
                               hipStream_t stream) {
  return hipMemcpyAsync(to, from, size, kind, stream);
}

hipError_t hipDrvMemcpy2DUnaligned(const hip_Memcpy2D* params) { return hipMemcpyParam2D(params); }
