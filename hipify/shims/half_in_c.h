#define __half unsigned short  // hipRAND's header names a type that HIP gives only to C++
