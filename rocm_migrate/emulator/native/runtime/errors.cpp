// The names and texts of error codes.
#include "call.h"

namespace {

struct Error {
  hipError_t code;
  const char* name;
  const char* text;  // Null for a rare error, whose name then serves as its text.
};

#define ERROR(code, text) {code, #code, text}
constexpr Error kErrors[] = {
    ERROR(hipSuccess, "no error"),
    ERROR(hipErrorInvalidValue, "invalid argument"),
    ERROR(hipErrorOutOfMemory, "out of memory"),
    ERROR(hipErrorNotInitialized, "initialization error"),
    ERROR(hipErrorDeinitialized, nullptr),
    ERROR(hipErrorProfilerDisabled, nullptr),
    ERROR(hipErrorProfilerNotInitialized, nullptr),
    ERROR(hipErrorProfilerAlreadyStarted, nullptr),
    ERROR(hipErrorProfilerAlreadyStopped, nullptr),
    ERROR(hipErrorInvalidConfiguration, "invalid configuration argument"),
    ERROR(hipErrorInvalidPitchValue, "invalid pitch argument"),
    ERROR(hipErrorInvalidSymbol, "invalid device symbol"),
    ERROR(hipErrorInvalidDevicePointer, "invalid device pointer"),
    ERROR(hipErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    ERROR(hipErrorInsufficientDriver, "driver version is insufficient for runtime version"),
    ERROR(hipErrorMissingConfiguration, "__global__ function call is not configured"),
    ERROR(hipErrorPriorLaunchFailure, nullptr),
    ERROR(hipErrorInvalidDeviceFunction, "invalid device function"),
    ERROR(hipErrorNoDevice, "no ROCm-capable device is detected"),
    ERROR(hipErrorInvalidDevice, "invalid device ordinal"),
    ERROR(hipErrorInvalidImage, "device kernel image is invalid"),
    ERROR(hipErrorInvalidContext, "invalid device context"),
    ERROR(hipErrorContextAlreadyCurrent, nullptr),
    ERROR(hipErrorMapFailed, nullptr),
    ERROR(hipErrorUnmapFailed, nullptr),
    ERROR(hipErrorArrayIsMapped, nullptr),
    ERROR(hipErrorAlreadyMapped, nullptr),
    ERROR(hipErrorNoBinaryForGpu, "no kernel image is available for execution on the device"),
    ERROR(hipErrorAlreadyAcquired, nullptr),
    ERROR(hipErrorNotMapped, nullptr),
    ERROR(hipErrorNotMappedAsArray, nullptr),
    ERROR(hipErrorNotMappedAsPointer, nullptr),
    ERROR(hipErrorECCNotCorrectable, nullptr),
    ERROR(hipErrorUnsupportedLimit, "limit is not supported on this architecture"),
    ERROR(hipErrorContextAlreadyInUse, nullptr),
    ERROR(hipErrorPeerAccessUnsupported, nullptr),
    ERROR(hipErrorInvalidKernelFile, nullptr),
    ERROR(hipErrorInvalidGraphicsContext, nullptr),
    ERROR(hipErrorInvalidSource, nullptr),
    ERROR(hipErrorFileNotFound, "file not found"),
    ERROR(hipErrorSharedObjectSymbolNotFound, nullptr),
    ERROR(hipErrorSharedObjectInitFailed, nullptr),
    ERROR(hipErrorOperatingSystem, nullptr),
    ERROR(hipErrorInvalidHandle, "invalid resource handle"),
    ERROR(hipErrorIllegalState, "the operation cannot be performed in the present state"),
    ERROR(hipErrorNotFound, "named symbol not found"),
    ERROR(hipErrorNotReady, "device not ready"),
    ERROR(hipErrorIllegalAddress, "an illegal memory access was encountered"),
    ERROR(hipErrorLaunchOutOfResources, "too many resources requested for launch"),
    ERROR(hipErrorLaunchTimeOut, nullptr),
    ERROR(hipErrorPeerAccessAlreadyEnabled, "peer access is already enabled"),
    ERROR(hipErrorPeerAccessNotEnabled, "peer access has not been enabled"),
    ERROR(hipErrorSetOnActiveProcess, nullptr),
    ERROR(hipErrorContextIsDestroyed, "context is destroyed"),
    ERROR(hipErrorAssert, "device-side assert triggered"),
    ERROR(hipErrorHostMemoryAlreadyRegistered,
          "part or all of the requested memory range is already mapped"),
    ERROR(hipErrorHostMemoryNotRegistered,
          "pointer does not correspond to a registered memory region"),
    ERROR(hipErrorLaunchFailure, "unspecified launch failure"),
    ERROR(hipErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    ERROR(hipErrorNotSupported, "operation not supported"),
    ERROR(hipErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    ERROR(hipErrorStreamCaptureInvalidated,
          "operation failed due to a previous error during capture"),
    ERROR(hipErrorStreamCaptureMerge, nullptr),
    ERROR(hipErrorStreamCaptureUnmatched, "capture was not ended in the same stream as it began"),
    ERROR(hipErrorStreamCaptureUnjoined, "capturing stream has unjoined work"),
    ERROR(hipErrorStreamCaptureIsolation,
          "dependency created on uncaptured work in another stream"),
    ERROR(hipErrorStreamCaptureImplicit,
          "operation would make the legacy stream depend on a capturing blocking stream"),
    ERROR(hipErrorCapturedEvent,
          "operation not permitted on an event last recorded in a capturing stream"),
    ERROR(hipErrorStreamCaptureWrongThread,
          "attempt to terminate a thread-local capture sequence from another thread"),
    ERROR(hipErrorGraphExecUpdateFailure, nullptr),
    ERROR(hipErrorRuntimeMemory, nullptr),
    ERROR(hipErrorRuntimeOther, nullptr),
    ERROR(hipErrorUnknown, "unknown error"),
};
#undef ERROR

const Error& described(hipError_t code) {
  for (const Error& error : kErrors) {
    if (error.code == code) return error;
  }
  return described(hipErrorUnknown);
}

}  // namespace

const char* hipGetErrorName(hipError_t code) { return described(code).name; }

const char* hipGetErrorString(hipError_t code) {
  const Error& error = described(code);
  return error.text ? error.text : error.name;
}

hipError_t hipDrvGetErrorName(hipError_t code, const char** name) {
  runtime::offer(name, hipGetErrorName(code));
  return name && described(code).code == code ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipDrvGetErrorString(hipError_t code, const char** text) {
  runtime::offer(text, hipGetErrorString(code));
  return text && described(code).code == code ? hipSuccess : hipErrorInvalidValue;
}
