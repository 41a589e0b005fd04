#include "minmax/Dialect/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace mlir::minmax {

/// Larger constants become resources, which are not hashed into the context.
static constexpr int64_t kMaxDenseElements = 4096;

/// The size that the blob must have, if its elements are whole bytes.
static std::optional<uint64_t> expectedBytes(DenseResourceElementsAttr attr) {
  Type element = attr.getType().getElementType();
  if (!element.isIntOrFloat() || element.getIntOrFloatBitWidth() % 8 != 0)
    return std::nullopt;
  uint64_t bytes = element.getIntOrFloatBitWidth() / 8;
  for (int64_t size : attr.getType().getShape())
    bytes = llvm::SaturatingMultiply(bytes, static_cast<uint64_t>(size));
  return bytes;
}

LogicalResult verifyResources(Operation *root) {
  WalkResult result = root->walk([](Operation *op) {
    for (NamedAttribute named : op->getAttrDictionary()) {
      auto attr = dyn_cast<DenseResourceElementsAttr>(named.getValue());
      if (!attr)
        continue;
      const AsmResourceBlob *blob = attr.getRawHandle().getBlob();
      std::optional<uint64_t> expected = expectedBytes(attr);
      if (blob && (!expected || blob->getData().size() == *expected))
        continue;
      InFlightDiagnostic error = emitError(op->getLoc())
                                 << "resource '" << attr.getRawHandle().getKey()
                                 << "' ";
      if (blob)
        error << "holds " << blob->getData().size() << " bytes; expected "
              << *expected << " for " << attr.getType();
      else
        error << "is missing; expected a blob for " << attr.getType()
              << " in the file's dialect_resources section";
      return WalkResult::interrupt();
    }
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

std::optional<ArrayRef<char>> getConstantBytes(Value value) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  if (!constant)
    return std::nullopt;
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(constant.getValue()))
    return dense.getRawData();
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(constant.getValue());
      resource && resource.getData().size() == expectedBytes(resource))
    return resource.getData();
  return std::nullopt;
}

ElementsAttr toDense(ElementsAttr values) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(values);
  if (!resource || resource.getData().size() != expectedBytes(resource))
    return values;
  return DenseElementsAttr::getFromRawBuffer(resource.getType(),
                                             resource.getData());
}

TypedAttr getSplatValue(Value value) {
  SplatElementsAttr splat;
  return matchPattern(value, m_Constant(&splat))
             ? splat.getSplatValue<TypedAttr>()
             : TypedAttr();
}

Value createConstant(ImplicitLocOpBuilder &b, RankedTensorType type,
                     ArrayRef<char> bytes) {
  if (type.getNumElements() <= kMaxDenseElements ||
      bytes.size() * 8 == type.getElementTypeBitWidth())
    return arith::ConstantOp::create(
        b, DenseElementsAttr::getFromRawBuffer(type, bytes));
  // A name made from the content needs no search for a free one.
  std::string name =
      "data_" +
      llvm::utohexstr(llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size())),
                      /*LowerCase=*/true);
  return arith::ConstantOp::create(
      b,
      DenseResourceElementsAttr::get(
          type, name, HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, 8)));
}

static DialectResourceBlobManager &getBlobs(MLIRContext *context) {
  return DenseResourceElementsHandle::getManagerInterface(context)
      .getBlobManager();
}

static llvm::StringSet<> listBlobs(MLIRContext *context) {
  llvm::StringSet<> names;
  getBlobs(context).getBlobMap([&](const auto &blobs) {
    for (const auto &[name, entry] : blobs)
      names.insert(name);
  });
  return names;
}

TemporaryConstants::TemporaryConstants(MLIRContext *context)
    : context(context), earlier(listBlobs(context)) {}

TemporaryConstants::~TemporaryConstants() {
  llvm::StringSet<> all = listBlobs(context);
  for (StringRef name : all.keys())
    if (!earlier.contains(name))
      getBlobs(context).update(name, AsmResourceBlob());
}

} // namespace mlir::minmax
