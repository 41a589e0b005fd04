// NumPy's .npy files, alone or in a .npz archive.

#ifndef MINMAX_IO_NPY_H
#define MINMAX_IO_NPY_H

#include "minmax/IO/SampleSource.h"

#include <mutex>

#include "llvm/Support/Error.h"

namespace mlir::minmax {

class ZipEntry;

/// A file without a name, which no kill can leave behind. Archives share one,
/// since a folder may hold more of them than a process may open.
struct UnpackedFiles {
  std::mutex lock;
  int descriptor = -1;
  std::unique_ptr<llvm::raw_fd_ostream> os;
};

/// A checked header. The data stays on disk until asked for.
class NpyFile : public SampleArray {
public:
  using Filter = function_ref<bool(const NpyFile &)>;

  /// Of an archive, this is the array that `given` names, as in
  /// data.npz:images, or its only one, or else the only one that `fits`.
  /// An error about that choice ends in `purpose`.
  static FailureOr<NpyFile>
  open(StringRef given, MLIRContext *context, Filter fits = nullptr,
       StringRef purpose = "",
       const std::shared_ptr<UnpackedFiles> &unpacked =
           std::make_shared<UnpackedFiles>());

  /// The file or folder in `path`, and what follows it: ":images" or nothing.
  static std::pair<StringRef, StringRef> splitPath(StringRef path);

  /// For an array of an archive, this ends in its name.
  StringRef getName() const override { return path; }
  /// Empty outside an archive.
  StringRef getArrayName() const;
  RankedTensorType getType() const override { return type; }

  FailureOr<Tensor> read(int64_t first, int64_t count) const override;

private:
  /// NumPy's own reader stops at 10,000 bytes.
  static constexpr uint64_t kMaxHeaderBytes = 65536;

  /// `text` is the start of a file of `size` bytes.
  static llvm::Expected<NpyFile> parse(StringRef text, uint64_t size,
                                       MLIRContext *context);
  static FailureOr<NpyFile>
  openArchive(StringRef path, StringRef suffix, MLIRContext *context,
              Filter fits, StringRef purpose,
              const std::shared_ptr<UnpackedFiles> &unpacked);

  size_t getStoredWidth() const;

  std::string path;
  std::shared_ptr<ZipEntry> entry;
  RankedTensorType type;
  uint64_t dataOffset = 0;
  bool isByteSwapped = false, isColumnMajor = false, isLongDouble = false;
};

void writeNpy(raw_ostream &os, Tensor tensor);

} // namespace mlir::minmax

#endif // MINMAX_IO_NPY_H
