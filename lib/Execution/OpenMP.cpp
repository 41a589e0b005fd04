#include "OpenMP.h"

#include "llvm/Support/DynamicLibrary.h"

#include <dlfcn.h>

namespace mlir::minmax {

// No path is built in, since the tools may run on another machine. LLVM opens
// the library, so the loader looks beside LLVM as well as in its usual places.
llvm::Expected<std::string> loadOpenMP() {
  std::string message;
  for (const char *name : {"libomp.so", "libomp.so.5"}) {
    void *entry = llvm::sys::DynamicLibrary::getPermanentLibrary(name, &message)
                      .getAddressOfSymbol("__kmpc_fork_call");
    if (Dl_info library; entry && dladdr(entry, &library) != 0)
      return library.dli_fname;
  }
  return llvm::createStringError("threads need LLVM's OpenMP runtime: " +
                                 message);
}

} // namespace mlir::minmax
