// Writes files whole or not at all.

#ifndef MINMAX_IO_OUTPUTFILES_H
#define MINMAX_IO_OUTPUTFILES_H

#include "minmax/IO/InputFile.h"

#include "llvm/Support/FileUtilities.h"

namespace mlir::minmax {

/// Each file is written beside its target, and `commit` renames them all into
/// place. Without that, no existing file changes and no new one is left.
class OutputFiles {
public:
  using Writer = function_ref<LogicalResult(raw_ostream &)>;

  /// `onTemporary` learns of each unfinished file, so that a tool can remove it
  /// when a signal ends the process.
  explicit OutputFiles(MLIRContext *context,
                       void (*onTemporary)(StringRef) = nullptr)
      : context(context), onTemporary(onTemporary) {}

  /// `write` reports its own errors. "-" is standard output, which is written
  /// at once. A file that the context has read is replaced only by one of its
  /// `kind`.
  LogicalResult add(StringRef path, Writer write,
                    FileKind kind = FileKind::Other);
  /// The same for a writer that cannot fail. Does nothing if `path` is empty.
  LogicalResult addIfNamed(StringRef path,
                           function_ref<void(raw_ostream &)> write,
                           FileKind kind = FileKind::Other);

  LogicalResult commit();

private:
  struct Draft {
    std::string path, target, temporary;
    FileKind kind;
    std::unique_ptr<llvm::FileRemover> remover;
  };
  LogicalResult refuse(StringRef path, const Twine &reason) const;
  LogicalResult check(StringRef path, std::error_code code) const;
  LogicalResult checkIsNoInput(const Draft &draft) const;
  LogicalResult fill(StringRef path, llvm::raw_fd_ostream &os,
                     Writer write) const;

  MLIRContext *context;
  void (*onTemporary)(StringRef);
  std::vector<Draft> drafts;
};

} // namespace mlir::minmax

#endif // MINMAX_IO_OUTPUTFILES_H
