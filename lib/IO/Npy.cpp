#include "minmax/IO/Npy.h"

#include "Zip.h"
#include "minmax/IO/InputFile.h"
#include "minmax/IO/MemoryLimit.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

namespace mlir::minmax {

static constexpr llvm::StringLiteral kMagic = "\x93NUMPY";
static constexpr char kNativeOrder = llvm::sys::IsLittleEndianHost ? '<' : '>';

/// NumPy's type codes, without the byte order.
static SmallVector<std::pair<StringRef, Type>>
getTypeCodes(MLIRContext *context) {
  Builder b(context);
  auto natural = [&](unsigned width) {
    return b.getIntegerType(width, /*isSigned=*/false);
  };
  return {
      {"f2", b.getF16Type()}, {"f4", b.getF32Type()}, {"f8", b.getF64Type()},
      {"b1", b.getI1Type()},  {"i1", b.getI8Type()},  {"i2", b.getI16Type()},
      {"i4", b.getI32Type()}, {"i8", b.getI64Type()}, {"u1", natural(8)},
      {"u2", natural(16)},    {"u4", natural(32)},    {"u8", natural(64)}};
}

/// The text that `pattern` captures after a key of the header's dictionary.
static std::optional<StringRef> findField(StringRef header, StringRef key,
                                          StringRef pattern) {
  SmallVector<StringRef> groups;
  llvm::Regex regex(("['\"]" + key + "['\"] *: *" + pattern).str());
  return regex.match(header, &groups) ? std::optional(groups[1]) : std::nullopt;
}

static std::optional<Shape> parseShape(StringRef text) {
  Shape shape;
  SmallVector<StringRef> sizes;
  text.trim().split(sizes, ',', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  for (StringRef size : sizes)
    if (size.trim().rtrim('L').getAsInteger(10, shape.emplace_back()) ||
        shape.back() < 0)
      return std::nullopt;
  return shape;
}

size_t NpyFile::getStoredWidth() const {
  return isLongDouble ? sizeof(long double)
                      : getByteWidth(type.getElementType());
}

llvm::Expected<NpyFile> NpyFile::parse(StringRef text, uint64_t size,
                                       MLIRContext *context) {
  if (!text.consume_front(kMagic) || text.size() < 6 || text[0] < 1 ||
      text[0] > 3)
    return llvm::createStringError(
        "expected a .npy file, as numpy.save writes");
  size_t preamble = text[0] == 1 ? 4 : 6;
  size_t length = text[0] == 1
                      ? llvm::support::endian::read16le(text.data() + 2)
                      : llvm::support::endian::read32le(text.data() + 2);
  StringRef header = text.substr(preamble, length);
  auto code = findField(header, "descr", "['\"]([^'\"]+)['\"]");
  auto order = findField(header, "fortran_order", "(True|False)");
  auto sizes = findField(header, "shape", "\\(([^)]*)\\)");
  std::optional<Shape> shape = sizes ? parseShape(*sizes) : std::nullopt;
  if (header.size() != length || !code || !order || !shape)
    return llvm::createStringError("expected a .npy header with a plain "
                                   "'descr', 'fortran_order' and 'shape'");

  NpyFile file;
  StringRef kind = code->ltrim("<>|=");
  // The file does not tell x87's format from IEEE's. NumPy takes the host's.
  file.isLongDouble = kind == "f" + std::to_string(sizeof(long double));
  Type element;
  for (auto [known, type] : getTypeCodes(context))
    if (known == (file.isLongDouble ? "f8" : kind))
      element = type;
  // NumPy saves the bfloat16 of ml_dtypes as two bytes of no type.
  if (kind == "V2")
    element = BFloat16Type::get(context);
  if (!element)
    return llvm::createStringError(
        "expected floats, integers or booleans, but the type is '" + *code +
        "'");
  file.type = RankedTensorType::get(*shape, element);
  file.dataOffset = kMagic.size() + preamble + length;
  file.isByteSwapped =
      StringRef("<>").contains(code->front()) && code->front() != kNativeOrder;
  file.isColumnMajor = *order == "True";

  // Sizes beside a 0 must not overflow either.
  auto bytes = static_cast<int64_t>(file.getStoredWidth());
  for (int64_t extent : *shape)
    if (llvm::MulOverflow(bytes, std::max<int64_t>(extent, 1), bytes))
      return llvm::createStringError(llvm::formatv(
          "the header claims '{0}', which no file can hold", file.type));
  if (llvm::is_contained(*shape, 0))
    bytes = 0;
  if (static_cast<uint64_t>(bytes) != size - file.dataOffset)
    return llvm::createStringError(
        llvm::formatv("expected {0} bytes of data for '{1}', but found {2}",
                      bytes, file.type, size - file.dataOffset));
  return file;
}

FailureOr<NpyFile>
NpyFile::open(StringRef given, MLIRContext *context, Filter fits,
              StringRef purpose,
              const std::shared_ptr<UnpackedFiles> &unpacked) {
  auto [path, suffix] = splitPath(given);
  auto error = [&, path = path] { return emitFileError(context, path); };
  uint64_t size = 0;
  if (std::error_code code = llvm::sys::fs::file_size(path, size))
    return error() << (code == std::errc::operation_not_permitted
                           ? "expected a regular .npy file"
                           : code.message());
  noteInput(context, path, FileKind::Samples);
  auto start = llvm::MemoryBuffer::getFileSlice(
      path, std::min(size, kMaxHeaderBytes), 0);
  if (!start)
    return error() << start.getError().message();
  if ((*start)->getBuffer().starts_with("PK"))
    return openArchive(path, suffix, context, fits, purpose, unpacked);
  llvm::Expected<NpyFile> file = parse((*start)->getBuffer(), size, context);
  if (!file)
    return error() << llvm::toString(file.takeError());
  if (!suffix.empty())
    return error() << "found no array '" << suffix.drop_front()
                   << "'; only those of a .npz archive have names";
  file->path = path.str();
  return std::move(*file);
}

/// Where the element with a row-major `index` lies in a column-major array.
static int64_t toColumnMajor(int64_t index, ArrayRef<int64_t> shape) {
  int64_t position = 0;
  for (int64_t size : llvm::reverse(shape)) {
    position = position * size + index % size;
    index /= size;
  }
  return position;
}

/// In place, since each double ends before the next value starts.
static void narrowLongDoubles(std::vector<char> &bytes) {
  size_t count = bytes.size() / sizeof(long double);
  for (size_t i = 0; i < count; ++i) {
    long double wide = 0;
    std::memcpy(&wide, &bytes[i * sizeof wide], sizeof wide);
    auto narrow = static_cast<double>(wide);
    std::memcpy(&bytes[i * sizeof narrow], &narrow, sizeof narrow);
  }
  bytes.resize(count * sizeof(double));
}

FailureOr<Tensor> NpyFile::read(int64_t first, int64_t count) const {
  size_t width = getStoredWidth();
  if (!fitsInMemory(count * width))
    return emitFileError(type.getContext(), path)
           << "cannot hold " << count * width
           << " bytes in memory at once; split the samples into several files";
  // A column-major sample is spread over the whole file, which is then mapped.
  uint64_t length = (isColumnMajor ? type.getNumElements() : count) * width,
           offset = dataOffset + (isColumnMajor ? 0 : first * width);
  auto data = entry ? entry->read(offset, length)
                    : llvm::errorOrToExpected(llvm::MemoryBuffer::getFileSlice(
                          path, length, offset));
  if (!data)
    return emitFileError(type.getContext(), path)
           << llvm::toString(data.takeError());

  const char *source = (*data)->getBufferStart();
  Tensor tensor{
      type.getElementType(), {count}, {source, source + count * width}};
  for (int64_t i = 0; i < count && (isColumnMajor || isByteSwapped); ++i) {
    char *element = &tensor.bytes[i * width];
    if (isColumnMajor)
      std::copy_n(source + toColumnMajor(first + i, type.getShape()) * width,
                  width, element);
    if (isByteSwapped)
      std::reverse(element, element + width);
  }
  if (isLongDouble)
    narrowLongDoubles(tensor.bytes);
  return tensor;
}

void writeNpy(raw_ostream &os, Tensor tensor) {
  Builder b(tensor.element.getContext());
  auto findCode = [&] {
    for (auto [code, type] : getTypeCodes(b.getContext()))
      if (type == tensor.element)
        return code;
    return StringRef();
  };
  // NumPy has no bf16, for one. These types hold all that it lacks.
  if (findCode().empty()) {
    Type wide =
        isa<FloatType>(tensor.element) ? Type(b.getF32Type()) : b.getI64Type();
    tensor = convertElements(std::move(tensor), wide)
                 .value_or(Tensor{wide, {0}, {}});
  }

  std::string header = (Twine("{'descr': '") + Twine(kNativeOrder) +
                        findCode() + "', 'fortran_order': False, 'shape': (")
                           .str();
  for (int64_t size : tensor.shape)
    header += std::to_string(size) + ", ";
  header += "), }";
  constexpr size_t kPreamble = kMagic.size() + 4, kAlignment = 64;
  header.resize(llvm::alignTo(kPreamble + header.size() + 1, kAlignment) -
                    kPreamble - 1,
                ' ');
  header += '\n';
  os << kMagic << '\1' << '\0' << static_cast<char>(header.size())
     << static_cast<char>(header.size() >> 8) << header;
  os.write(tensor.bytes.data(), tensor.bytes.size());
}

} // namespace mlir::minmax
