#include "minmax/IO/InputFile.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectInterface.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <mutex>

namespace mlir::minmax {
namespace json = llvm::json;

namespace {
struct InputRecord {
  std::mutex lock;
  /// By real path.
  llvm::StringMap<FileKind> kinds;
};

/// A pass that reads a file finds the record through its context.
struct InputInterface : DialectInterface::Base<InputInterface> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(InputInterface)
  InputInterface(Dialect *dialect, std::shared_ptr<InputRecord> record)
      : Base(dialect), record(std::move(record)) {}
  std::shared_ptr<InputRecord> record;
};

struct InputExtension : DialectExtension<InputExtension, BuiltinDialect> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(InputExtension)
  void apply(MLIRContext *, BuiltinDialect *dialect) const override {
    dialect->addInterface<InputInterface>(record);
  }
  std::shared_ptr<InputRecord> record = std::make_shared<InputRecord>();
};
} // namespace

void recordInputs(DialectRegistry &registry) {
  registry.addExtensions<InputExtension>();
}

static void
withRecord(MLIRContext *context, StringRef path,
           function_ref<void(InputRecord &, StringRef realPath)> use) {
  auto *found = context->getLoadedDialect<BuiltinDialect>()
                    ->getRegisteredInterface<InputInterface>();
  SmallString<128> real;
  if (!found || path == "-" || llvm::sys::fs::real_path(path, real))
    return;
  std::scoped_lock lock(found->record->lock);
  use(*found->record, real);
}

void noteInput(MLIRContext *context, StringRef path, FileKind kind) {
  withRecord(context, path, [&](InputRecord &record, StringRef real) {
    record.kinds.try_emplace(real, kind);
  });
}

std::optional<FileKind> findInput(MLIRContext *context, StringRef path) {
  std::optional<FileKind> kind;
  withRecord(context, path, [&](InputRecord &record, StringRef real) {
    if (record.kinds.contains(real))
      kind = record.kinds.at(real);
  });
  return kind;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readInputFile(StringRef path, MLIRContext *context, FileKind kind) {
  noteInput(context, path, kind);
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  // Windows editors and shells add byte-order marks, which parsers refuse.
  StringRef text = (*file)->getBuffer();
  std::string decoded;
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}) &&
      llvm::convertUTF16ToUTF8String(ArrayRef<char>(text.data(), text.size()),
                                     decoded))
    text = decoded;
  else if (!text.consume_front("\xEF\xBB\xBF"))
    return std::move(*file);
  return llvm::MemoryBuffer::getMemBufferCopy(text,
                                              (*file)->getBufferIdentifier());
}

FailureOr<TextFile> TextFile::open(StringRef path, MLIRContext *context) {
  auto buffer = readInputFile(path, context);
  if (!buffer)
    return mlir::emitError(UnknownLoc::get(context))
           << llvm::toString(buffer.takeError());
  TextFile file;
  file.buffer = std::move(*buffer);
  file.context = context;
  StringRef text = file.getText();
  if (text.trim().empty())
    return file.emitError(text) << "the file is empty";
  size_t offset = text.find('\0');
  if (offset != StringRef::npos || !json::isUTF8(text, &offset))
    return file.emitError(text.drop_front(offset)) << "expected UTF-8 text";
  return file;
}

SmallVector<StringRef> TextFile::getLines() const {
  SmallVector<StringRef> pieces, lines;
  llvm::SplitString(getText(), pieces, "\r\n");
  for (StringRef piece : pieces)
    if (!piece.trim().empty())
      lines.push_back(piece.trim());
  return lines;
}

/// Puts quotes around the words that Python writes for floats but JSON lacks.
/// Refuses a depth that would overflow the stack of the recursive parser.
static FailureOr<std::string> prepareJson(const TextFile &file) {
  constexpr int kMaxDepth = 100;
  std::string quoted;
  bool inString = false;
  int depth = 0;
  for (StringRef text = file.getText(); !text.empty();) {
    char next = text.front();
    size_t length = inString && next == '\\' ? 2 : 1;
    inString ^= next == '"';
    if (!inString && (next == ']' || next == '}'))
      --depth;
    if (!inString && (next == '[' || next == '{') && ++depth > kMaxDepth)
      return file.emitError(text)
             << "expected JSON nested at most " << kMaxDepth << " deep";
    StringRef quote;
    for (StringRef word : {"NaN", "Infinity", "-Infinity"}) {
      if (!inString && text.starts_with(word)) {
        length = word.size();
        quote = "\"";
      }
    }
    quoted.append(quote).append(text.take_front(length)).append(quote);
    text = text.substr(length);
  }
  return quoted;
}

FailureOr<json::Object> TextFile::parseJson() const {
  if (!isJson())
    return emitError(getText()) << "expected a JSON object";
  FailureOr<std::string> text = prepareJson(*this);
  if (failed(text))
    return failure();
  llvm::Expected<json::Value> value = json::parse(*text);
  if (value)
    return std::move(*value->getAsObject());
  // The parser gives its position only as "[line:column, byte=N]: reason".
  std::string message = llvm::toString(value.takeError());
  auto [position, reason] = StringRef(message).split("]: ");
  unsigned line = 1;
  llvm::to_integer(position.drop_front().split(':').first, line);
  return mlir::emitError(locate(line)) << "broken or cut-off JSON: " << reason;
}

LogicalResult TextFile::checkVersion(const json::Object &json,
                                     int64_t expected) const {
  if (json.getInteger("version") == expected)
    return success();
  return emitError(findKey("version"))
         << "expected \"version\": " << expected
         << (json.getString("version")
                 ? ", without quotes"
                 : "; a later version needs a later release of minmax");
}

StringRef TextFile::findKey(StringRef key) const {
  size_t offset = getText().find(llvm::formatv("{0}", json::Value(key)).str());
  return getText().drop_front(offset == StringRef::npos ? 0 : offset);
}

Location TextFile::locate(StringRef part) const {
  StringRef before = getText().take_front(part.data() - getText().data());
  return locate(1 + std::max(before.count('\n'), before.count('\r')));
}

Location TextFile::locate(unsigned line) const {
  // With a column the line would be quoted, and JSON often has only one.
  return FileLineColLoc::get(context, buffer->getBufferIdentifier(), line, 0);
}

std::optional<double> getNumber(const json::Value *value) {
  if (!value)
    return std::nullopt;
  double number = 0;
  if (std::optional<StringRef> word = value->getAsString();
      word && !word->empty() && llvm::to_float(*word, number))
    return number;
  return value->getAsNumber();
}

} // namespace mlir::minmax
