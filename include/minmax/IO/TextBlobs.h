// Decodes the large resources of a module's text. MLIR's parser takes several
// times as long, and they are nearly all of a real model's file.

#ifndef MINMAX_IO_TEXTBLOBS_H
#define MINMAX_IO_TEXTBLOBS_H

#include "mlir/IR/AsmState.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::minmax {

class TextBlobs {
public:
  /// Replaces `file` with one in which those resources are empty. Whatever is
  /// not as MLIR prints it stays, for the parser to read or refuse.
  static TextBlobs take(std::unique_ptr<llvm::MemoryBuffer> &file);

  /// Fills them in again, once `context` has parsed that file and no other.
  void restore(MLIRContext *context);

private:
  std::vector<std::pair<std::string, AsmResourceBlob>> blobs;
};

} // namespace mlir::minmax

#endif // MINMAX_IO_TEXTBLOBS_H
