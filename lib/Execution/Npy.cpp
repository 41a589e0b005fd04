#include "minmax/Execution/Npy.h"

#include "minmax/Execution/Files.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

namespace mlir::minmax {

static constexpr llvm::StringLiteral kMagic = "\x93NUMPY";
/// NumPy's own reader stops at 10,000 bytes.
static constexpr uint64_t kMaxHeaderBytes = 65536;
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

FailureOr<NpyFile> NpyFile::open(StringRef path, MLIRContext *context) {
  auto error = [&] { return emitFileError(context, path); };
  uint64_t fileSize = 0;
  if (std::error_code code = llvm::sys::fs::file_size(path, fileSize))
    return error() << (code == std::errc::operation_not_permitted
                           ? "expected a regular .npy file"
                           : code.message());
  auto start = llvm::MemoryBuffer::getFileSlice(
      path, std::min(fileSize, kMaxHeaderBytes), 0);
  if (!start)
    return error() << start.getError().message();

  StringRef text = (*start)->getBuffer();
  if (!text.consume_front(kMagic) || text.size() < 6 || text[0] < 1 ||
      text[0] > 3)
    return error() << "expected a .npy file, as numpy.save writes"
                   << (text.starts_with("PK")
                           ? ", but this is a zip or .npz archive"
                           : "");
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
    return error() << "expected a .npy header with a plain 'descr', "
                      "'fortran_order' and 'shape'";

  Type element;
  for (auto [known, type] : getTypeCodes(context))
    if (code->ltrim("<>|=") == known)
      element = type;
  if (!element)
    return error() << "expected floats, integers or booleans, but the type is '"
                   << *code << "'";

  NpyFile file;
  file.path = path.str();
  file.type = RankedTensorType::get(*shape, element);
  file.dataOffset = kMagic.size() + preamble + length;
  file.isByteSwapped =
      StringRef("<>").contains(code->front()) && code->front() != kNativeOrder;
  file.isColumnMajor = *order == "True";
  uint64_t bytes = getByteWidth(element);
  for (int64_t size : *shape)
    bytes = llvm::SaturatingMultiply(bytes, static_cast<uint64_t>(size));
  if (bytes != fileSize - file.dataOffset)
    return error() << "expected " << bytes << " bytes of data for " << file.type
                   << ", but found " << fileSize - file.dataOffset;
  return file;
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

FailureOr<Tensor> NpyFile::read(int64_t first, int64_t count) const {
  size_t width = getByteWidth(type.getElementType());
  // A column-major sample is spread over the whole file, which is then mapped.
  auto data = llvm::MemoryBuffer::getFileSlice(
      path, (isColumnMajor ? type.getNumElements() : count) * width,
      dataOffset + (isColumnMajor ? 0 : first * width));
  if (!data)
    return emitFileError(type.getContext(), path) << data.getError().message();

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
