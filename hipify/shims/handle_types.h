#define requestedHandleTypes requestedHandleType  // in hipMemAllocationProp
