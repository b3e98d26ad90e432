// Code that a program loads itself, from a file or from hiprtc.
#include <cxxabi.h>

#include <fstream>
#include <sstream>

#include "code.h"
#include "device.h"

using namespace runtime;

namespace {

std::string demangled(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), free);
  return text ? text.get() : name;
}

hipModule_t load(const void* image, std::optional<size_t> size) {
  const machine::Target& target = the<Device>().target;
  try {
    return new ihipModule_t{{}, machine::Module::load(target, image, size), {}};
  } catch (const machine::Stop& stop) {
    if (stop.kind != machine::Stop::kBadBinary) throw;
    journal::doubt(stop.what());  // The program may have another image to try.
    fail(hipErrorInvalidImage);
  }
}

ihipModule_t& module_of(hipModule_t module) { return live(module, hipErrorInvalidHandle); }

}  // namespace

hipFunction_t ihipModule_t::find_function(const std::string& mangled_name) {
  if (const auto known = functions.find(mangled_name); known != functions.end()) {
    return &known->second;
  }
  const machine::Kernel* kernel = code->find_kernel(mangled_name);
  if (!kernel) return nullptr;
  ihipModuleSymbol_t& function = functions[mangled_name];
  function.code = code;
  function.kernel = kernel;
  function.name = demangled(mangled_name);
  return &function;
}

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  return call([&] {
    require(module && path);
    std::ifstream file(path, std::ios::binary);
    require(file.is_open(), hipErrorFileNotFound);
    std::ostringstream bytes;
    bytes << file.rdbuf();
    *module = load(bytes.view().data(), bytes.view().size());
  });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return call([&] {
    require(module && image);
    *module = load(image, std::nullopt);
  });
}

hipError_t hipModuleLoadDataEx(hipModule_t* module, const void* image, unsigned, hipJitOption*,
                               void**) {
  return hipModuleLoadData(module, image);
}

hipError_t hipModuleUnload(hipModule_t module) {
  return call([&] { delete &live(module, module ? hipErrorNotFound : hipErrorInvalidHandle); });
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return call([&] {
    require(function && name && *name);
    *function = module_of(module).find_function(name);
    require(*function != nullptr, hipErrorNotFound);
  });
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* size, hipModule_t module,
                              const char* name) {
  return call([&] {
    require((address || size) && name && *name);
    const machine::Module& code = *module_of(module).code;
    const auto variable = code.find_variable(name);
    require(variable.has_value(), hipErrorNotFound);
    offer(address, variable->start);
    offer(size, variable->size);
  });
}

const char* hipKernelNameRef(const hipFunction_t function) {
  return function ? function->kernel->name.c_str() : nullptr;
}

const char* hipKernelNameRefByPtr(const void* kernel, hipStream_t) {
  hipFunction_t function = nullptr;
  (void)hipGetFuncBySymbol(&function, kernel);
  return hipKernelNameRef(function);
}
