// HIP maps a resource for reading and writing, which covers every value of the flags.
#define cudaGraphicsResourceSetMapFlags(resource, flags) ((void)(resource), (void)(flags), hipSuccess)
