// Taking resources out of a module's text must not change what is parsed.

#include "Harness.h"

#include "minmax/IO/TextBlobs.h"

#include "mlir/Parser/Parser.h"

namespace mlir::minmax {

/// Empty if the text is refused.
static std::string parseAndPrint(StringRef text, bool takesBlobs) {
  // Its own, since a second parse would rename the resources.
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  auto file = llvm::MemoryBuffer::getMemBufferCopy(text);
  TextBlobs blobs = takesBlobs ? TextBlobs::take(file) : TextBlobs();
  auto module = parseSourceString<ModuleOp>(file->getBuffer(), &context);
  blobs.restore(&context);
  std::string printed;
  if (module)
    llvm::raw_string_ostream(printed) << *module;
  return printed;
}

LogicalResult fuzz(StringRef data, const std::string &, MLIRContext *) {
  // Only long blobs are taken, so ~ stands for many digits. The op is fixed,
  // to keep the search away from MLIR's parser, which aborts on alignment 0.
  if (data.count('~') > 2 || data.contains("0x00000000"))
    return success();
  std::string text = "\"t.op\"() {a = dense_resource<a> : tensor<4xi8>, "
                     "b = dense_resource<b> : tensor<4xi8>} : () -> ()";
  for (char next : data)
    text.append(next == '~' ? 1 << 16 : 1, next == '~' ? 'A' : next);
  auto file = llvm::MemoryBuffer::getMemBufferCopy(text);
  TextBlobs::take(file);
  require(file->getBuffer() == text ||
              parseAndPrint(text, true) == parseAndPrint(text, false),
          "the module is the same");
  return success();
}

} // namespace mlir::minmax
