#include "minmax/IO/TextBlobs.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Parallel.h"

#include "llvm/Support/Process.h"
#include <atomic>

#include <sys/mman.h>

namespace mlir::minmax {

static constexpr StringLiteral kSectionStart =
    "\n{-#\n  dialect_resources: {\n    builtin: {\n";
/// A blob starts with its alignment, as a little-endian u32.
static constexpr size_t kAlignmentDigits = 8;
static constexpr size_t kMinDigits = size_t{1} << 16, kMaxAlignment = 64;

/// Has no branch, so that it vectorizes. False if a digit is not hexadecimal.
static bool decode(StringRef digits, char *__restrict bytes) {
  uint8_t isBad = 0;
  auto getValue = [&](uint8_t digit) {
    isBad |=
        static_cast<uint8_t>(static_cast<uint8_t>(digit - '0') > 9) &
        static_cast<uint8_t>(static_cast<uint8_t>((digit | 0x20) - 'a') > 5);
    return static_cast<uint8_t>((digit & 0xF) + 9 * (digit >> 6));
  };
  const char *text = digits.data();
  for (size_t i = 0, count = digits.size() / 2; i < count; ++i)
    bytes[i] = static_cast<char>(getValue(text[2 * i]) << 4 |
                                 getValue(text[2 * i + 1]));
  return isBad == 0;
}

static bool decodeInParallel(StringRef digits, char *bytes) {
  constexpr size_t kChunk = size_t{1} << 19;
  std::atomic<bool> isValid = true;
  llvm::parallelFor(0, llvm::divideCeil(digits.size(), kChunk), [&](size_t i) {
    if (!decode(digits.substr(i * kChunk, kChunk), bytes + i * kChunk / 2))
      isValid = false;
  });
  return isValid;
}

/// If `file` is mapped, takes `part` of it out of memory until it is next read.
static void releasePages(const llvm::MemoryBuffer &file, llvm::StringRef part) {
  // LLVM's `dontNeedIfMmap` does nothing under glibc.
  size_t page = llvm::sys::Process::getPageSizeEstimate();
  size_t skipped = llvm::offsetToAlignedAddr(part.data(), llvm::Align(page));
  if (file.getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap &&
      part.size() > skipped + page)
    madvise(const_cast<char *>(part.data()) + skipped,
            llvm::alignDown(part.size() - skipped, page), MADV_DONTNEED);
}

namespace {
struct Line {
  StringRef key, digits;
  uint32_t alignment;
};
} // namespace

static bool isInBareName(char c) {
  return llvm::isAlnum(c) || StringRef("_$.").contains(c);
}

/// Those of the form `key: "0x...",` that are worth taking.
static SmallVector<Line> findLines(const llvm::MemoryBuffer &file) {
  SmallVector<Line> lines;
  llvm::StringSet<> keys;
  for (StringRef rest = file.getBuffer().split(kSectionStart).second;;) {
    StringRef line;
    std::tie(line, rest) = rest.split('\n');
    releasePages(file, line);
    auto [key, digits] = line.ltrim(' ').split(": \"0x");
    digits.consume_back(",");
    std::array<char, sizeof(uint32_t)> word{};
    if (!digits.consume_back("\"") || digits.size() < kAlignmentDigits ||
        !decode(digits.take_front(kAlignmentDigits), word.data()))
      return line == "    }" && rest.trim() == "}\n#-}" ? lines
                                                        : SmallVector<Line>();
    if (!keys.insert(key).second || !llvm::all_of(key, isInBareName))
      return {};
    uint32_t alignment = llvm::support::endian::read32le(word.data());
    if (digits.size() >= kMinDigits && digits.size() % 2 == 0 &&
        alignment <= kMaxAlignment && llvm::isPowerOf2_32(alignment))
      lines.push_back({key, digits.drop_front(kAlignmentDigits), alignment});
    // The line may hold another entry, which repeats a key.
    else if (digits.contains('"'))
      return {};
  }
}

TextBlobs TextBlobs::take(std::unique_ptr<llvm::MemoryBuffer> &file) {
  if (isBytecode(*file))
    return {};
  StringRef text = file->getBuffer();
  SmallVector<Line> lines = findLines(*file);
  if (lines.empty())
    return {};
  TextBlobs taken;
  std::string shorter;
  const char *copied = text.begin();
  for (const Line &line : lines) {
    AsmResourceBlob blob =
        HeapAsmResourceBlob::allocate(line.digits.size() / 2, line.alignment);
    if (!decodeInParallel(line.digits, blob.getMutableData().data()))
      return {};
    releasePages(*file, line.digits);
    taken.blobs.emplace_back(line.key, std::move(blob));
    shorter.append(std::exchange(copied, line.digits.end()),
                   line.digits.begin());
  }
  shorter.append(copied, text.end());
  file = llvm::MemoryBuffer::getMemBufferCopy(shorter,
                                              file->getBufferIdentifier());
  return taken;
}

void TextBlobs::restore(MLIRContext *context) {
  auto &manager = DenseResourceElementsHandle::getManagerInterface(context)
                      .getBlobManager();
  for (auto &[key, blob] : std::exchange(blobs, {}))
    if (auto *entry = manager.lookup(key))
      entry->setBlob(std::move(blob));
}

} // namespace mlir::minmax
