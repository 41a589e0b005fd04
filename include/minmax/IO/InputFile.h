// Reads the files that users write, and reports what is wrong with them.

#ifndef MINMAX_IO_INPUTFILE_H
#define MINMAX_IO_INPUTFILE_H

#include "minmax/IO/Messages.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::minmax {

enum class FileKind : uint8_t { Module, Samples, Findings, Other };

/// Makes the contexts of `registry` share a record of the files that they read,
/// so that no output of another kind replaces one.
void recordInputs(DialectRegistry &registry);
void noteInput(MLIRContext *context, StringRef path, FileKind kind);
std::optional<FileKind> findInput(MLIRContext *context, StringRef path);

/// The contents of a file, as UTF-8 if it has a byte-order mark; "-" is
/// standard input.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readInputFile(StringRef path, MLIRContext *context,
              FileKind kind = FileKind::Other);

class TextFile {
public:
  /// Refuses a file that is empty or not text.
  static FailureOr<TextFile> open(StringRef path, MLIRContext *context);

  StringRef getText() const { return buffer->getBuffer(); }
  /// The lines that are not blank, without the space around them.
  SmallVector<StringRef> getLines() const;

  bool isJson() const { return getText().ltrim().starts_with("{"); }
  /// Python's `NaN`, `Infinity` and `-Infinity` are read as strings.
  FailureOr<llvm::json::Object> parseJson() const;
  /// Reports a "version" in `json`, the parsed text, that is not `expected`.
  LogicalResult checkVersion(const llvm::json::Object &json,
                             int64_t expected) const;
  /// Where a JSON key stands, or else where the text starts.
  StringRef findKey(StringRef key) const;

  /// The line on which `part`, a piece of the text, starts.
  Location locate(StringRef part) const;
  InFlightDiagnostic emitError(StringRef part) const {
    return mlir::emitError(locate(part));
  }

private:
  Location locate(unsigned line) const;

  std::unique_ptr<llvm::MemoryBuffer> buffer;
  MLIRContext *context = nullptr;
};

/// A JSON number, or a string such as "-inf" for what JSON has no number for.
std::optional<double> getNumber(const llvm::json::Value *value);

} // namespace mlir::minmax

#endif // MINMAX_IO_INPUTFILE_H
