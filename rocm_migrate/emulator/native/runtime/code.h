// The GPU code of a program: what its compiler registered, and the modules that it loads itself.
#pragma once

#include <map>
#include <memory>

#include "call.h"

struct ihipModuleSymbol_t : runtime::Handle {
  std::shared_ptr<machine::Module> code;
  const machine::Kernel* kernel;
  std::string name;  // Demangled.
  bool was_launched = false;
};

struct ihipModule_t : runtime::Handle {
  hipFunction_t find_function(const std::string& mangled_name);

  std::shared_ptr<machine::Module> code;
  std::map<std::string, ihipModuleSymbol_t> functions;
};

namespace runtime {

// `kernel` is the host's name for a `__global__` function, or a handle from a module.
ihipModuleSymbol_t& function_of(const void* kernel);
machine::Allocation variable_of(const void* symbol);

struct Occupancy {
  int blocks_per_unit, best_block_size, best_grid_size;
};
Occupancy occupancy(const machine::Kernel& kernel, int block_size, size_t dynamic_shared_bytes);

}  // namespace runtime
