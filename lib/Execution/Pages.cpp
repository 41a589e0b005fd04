#include "minmax/Execution/Pages.h"

#include "minmax/IO/MemoryLimit.h"

#include "llvm/Support/Alignment.h"

#include <sys/mman.h>

namespace mlir::minmax {

Pages::Pages(size_t bytes) {
  if (!fitsInMemory(bytes))
    return;
  using llvm::sys::Memory;
  constexpr auto kHugePage = llvm::Align::Constant<size_t{2} << 20>();
  bytes = llvm::alignTo(bytes, kHugePage);
  std::error_code error;
  block = llvm::sys::OwningMemoryBlock(
      Memory::allocateMappedMemory(bytes + kHugePage.value(), nullptr,
                                   Memory::MF_READ | Memory::MF_WRITE, error));
  if (error)
    return;
  start = static_cast<char *>(block.base()) +
          llvm::offsetToAlignedAddr(block.base(), kHugePage);
#ifdef MADV_HUGEPAGE
  madvise(start, bytes, MADV_HUGEPAGE);
#endif
}

} // namespace mlir::minmax
