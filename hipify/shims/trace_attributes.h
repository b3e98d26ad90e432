// ROCTx shows only the text of a range or mark, with no colour or category.
#include <roctracer/roctx.h>
typedef struct {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t messageType;
  struct { const char *ascii; } message;
} nvtxEventAttributes_t;
#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))
#define NVTX_COLOR_ARGB 1
#define NVTX_MESSAGE_TYPE_ASCII 1
static inline const char *cuda_to_hip_text(const nvtxEventAttributes_t *event) {
  return event->messageType ? event->message.ascii : "";
}
#define nvtxMarkEx(event) roctxMarkA(cuda_to_hip_text(event))
#define nvtxRangePushEx(event) roctxRangePushA(cuda_to_hip_text(event))
#define nvtxRangeStartEx(event) roctxRangeStartA(cuda_to_hip_text(event))
