// HIP maps a resource for reading and writing, which serves every use that the flags may promise.
#define cudaGraphicsResourceSetMapFlags(resource, flags) ((void)(resource), (void)(flags), hipSuccess)
