#include "minmax/IO/ModuleFile.h"

#include "mlir/Bytecode/BytecodeReader.h"

namespace mlir::minmax {

static constexpr size_t kMaxNesting = 500;

/// The place of the quote that ends the string at `start`, or the text's end.
static size_t skipString(StringRef text, size_t start) {
  for (size_t end = start; (end = text.find('"', end + 1)) != StringRef::npos;)
    if ((end - text.take_front(end).find_last_not_of('\\')) % 2 == 1)
      return end;
  return text.size();
}

llvm::Error checkModuleText(const llvm::MemoryBuffer &file) {
  StringRef text = isBytecode(file) ? "" : file.getBuffer();
  auto refuse = [&](size_t place, const Twine &reason) {
    return llvm::createStringError(
        file.getBufferIdentifier() + ":" +
        Twine(text.take_front(place).count('\n') + 1) + ": " + reason);
  };
  size_t depth = 0;
  bool isInResources = false;
  for (size_t i = 0; i < text.size(); ++i) {
    switch (text[i]) {
    case '"':
      if (isInResources && text.substr(i).starts_with("\"0x00000000"))
        return refuse(i,
                      "expected a resource to start with an alignment above 0");
      i = skipString(text, i);
      break;
    case '#':
      // They stand between "{-#" and "#-}".
      isInResources = text.take_front(i).ends_with("{-");
      break;
    case '/':
      i = std::min(text.find('\n', i), text.size());
      break;
    case '-':
      i += text.substr(i).starts_with("->") ? 1 : 0;
      break;
    case '(':
    case '[':
    case '{':
    case '<':
      if (++depth > kMaxNesting)
        return refuse(i, "expected brackets to nest at most " +
                             Twine(kMaxNesting) + " deep");
      break;
    case ')':
    case ']':
    case '}':
    case '>':
      depth -= depth > 0 ? 1 : 0;
      break;
    default:
      break;
    }
  }
  return llvm::Error::success();
}

} // namespace mlir::minmax
