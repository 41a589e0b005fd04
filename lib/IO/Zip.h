// Reads any part of a file in a zip archive, in constant memory.

#ifndef MINMAX_LIB_IO_ZIP_H
#define MINMAX_LIB_IO_ZIP_H

#include "minmax/IO/Npy.h"

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::minmax {

class ZipEntry {
public:
  /// Calls `visit` with each file of `archive`, and its first `count` bytes.
  static llvm::Error
  list(StringRef archive, size_t count,
       const std::shared_ptr<UnpackedFiles> &unpacked,
       function_ref<void(std::shared_ptr<ZipEntry>, StringRef)> visit);

  StringRef getName() const { return name; }
  uint64_t getSize() const { return size; }

  /// The first call unpacks the file to disk, since a compressed stream cannot
  /// seek. Threads may call this at once.
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> read(uint64_t offset,
                                                           uint64_t count);

private:
  llvm::Error unpack();

  std::string archive, name;
  uint64_t index = 0, size = 0;
  /// Where it is unpacked.
  std::shared_ptr<UnpackedFiles> unpacked;
  bool isUnpacked = false;
  uint64_t start = 0;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_IO_ZIP_H
