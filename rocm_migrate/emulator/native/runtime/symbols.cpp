// The kernels and variables that the compiler's code registers before main() starts.
#include <dlfcn.h>

#include <cstring>

#include "code.h"
#include "device.h"
#include "memory.h"

namespace runtime {
namespace {

struct Binary {
  const void* image;
  std::map<std::string, void*> managed_variables{};
  ihipModule_t module{};

  ihipModule_t& loaded() {
    if (module.code) return module;
    try {
      module.code = machine::Module::load(the<Device>().target, image);
    } catch (const machine::Stop& stop) {
      Dl_info file;  // It may be a library, and not the program itself.
      if (!dladdr(image, &file)) throw;
      throw machine::Stop(stop.kind, std::string(file.dli_fname) + ": " + stop.what());
    }
    // On the device, the symbol of a managed variable stores its address.
    for (const auto& [name, address] : managed_variables) {
      if (auto slot = module.code->find_variable(name))
        memcpy(slot->start, &address, sizeof address);
    }
    return module;
  }
};

struct Symbol {
  Binary* binary;
  std::string name;
};

struct Symbols : std::multimap<const void*, Symbol> {};

// A template or an inline variable is registered by each file that uses it. The first one counts.
const Symbol& symbol_at(const void* address, hipError_t error) {
  const auto found = the<Symbols>().lower_bound(address);
  require(found != the<Symbols>().end() && found->first == address, error);
  return found->second;
}

void add_symbol(void* binary, const void* address, const char* name) {
  (void)call([&] { the<Symbols>().insert({address, {static_cast<Binary*>(binary), name}}); });
}

[[noreturn]] void not_on_device(const Symbol& symbol) {
  journal::fault(
      ("The host code uses " + symbol.name + ", and the code for " + the<Device>().target.name +
       " does not define it. ROCm aborts here. Look for an #if that hides it, or hides the "
       "use of its template, from the device compiler.")
          .c_str());
}

}  // namespace

ihipModuleSymbol_t& function_of(const void* kernel) {
  if (Handle::is_live(kernel)) return *static_cast<hipFunction_t>(const_cast<void*>(kernel));
  const Symbol& symbol = symbol_at(kernel, hipErrorInvalidDeviceFunction);
  hipFunction_t function = symbol.binary->loaded().find_function(symbol.name);
  if (!function) not_on_device(symbol);
  return *function;
}

machine::Allocation variable_of(const void* address) {
  if (const auto block = find_block(address); block && block->memory == Memory::kManaged) {
    return {block->start, block->size};
  }
  const Symbol& symbol = symbol_at(address, hipErrorInvalidSymbol);
  const auto variable = symbol.binary->loaded().code->find_variable(symbol.name);
  if (!variable) not_on_device(symbol);
  return *variable;
}

}  // namespace runtime

using namespace runtime;

EXPORTED void* __hipRegisterFatBinary(const void* const* wrapper) {
  Binary* binary = nullptr;
  (void)call([&] { binary = new Binary{wrapper[1]}; });
  return binary;
}

EXPORTED void __hipUnregisterFatBinary(void* binary) {
  (void)call([&] {
    std::erase_if(the<Symbols>(), [&](const auto& entry) { return entry.second.binary == binary; });
  });
}

// These have further parameters, which ROCm ignores too.
EXPORTED void __hipRegisterFunction(void* binary, const void* stub, char*, const char* name) {
  add_symbol(binary, stub, name);
}

EXPORTED void __hipRegisterVar(void* binary, void* variable, char*, char* name) {
  add_symbol(binary, variable, name);
}

EXPORTED void __hipRegisterTexture(void* binary, void* variable, char*, char* name) {
  add_symbol(binary, variable, name);
}

EXPORTED void __hipRegisterSurface(void* binary, void* variable, char*, char* name) {
  add_symbol(binary, variable, name);
}

EXPORTED void __hipRegisterManagedVar(void* binary, void** pointer, void* initial_value,
                                      const char* name, size_t size) {
  (void)call([&] {
    *pointer = allocate(size, Memory::kManaged, "__managed__");
    memcpy(*pointer, initial_value, size);
    static_cast<Binary*>(binary)->managed_variables[name] = *pointer;
  });
}

hipError_t hipGetSymbolAddress(void** address, const void* symbol) {
  return call([&] { at(address) = variable_of(symbol).start; });
}

hipError_t hipGetSymbolSize(size_t* size, const void* symbol) {
  return call([&] { at(size) = variable_of(symbol).size; });
}

hipError_t hipGetFuncBySymbol(hipFunction_t* function, const void* kernel) {
  return call([&] { at(function) = &function_of(kernel); });
}
