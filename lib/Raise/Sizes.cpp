#include "Sizes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {
namespace {

/// `factor` times a size: that of `axis` if `source` is a tensor, or else
/// `source` itself.
struct Multiple {
  Value source;
  std::optional<int64_t> axis{};
  int64_t factor = 1;

  bool operator==(const Multiple &other) const {
    return source == other.source && axis == other.axis &&
           factor == other.factor;
  }
};

/// Remembers its answers: each layer computes its sizes from the last one's.
class SizeReader {
public:
  Multiple read(Value size) {
    if (auto found = known.find(size); found != known.end())
      return found->second;
    Operation *op = size.getDefiningOp();
    // A narrower integer could wrap.
    bool isWide = size.getType().isIndex() || size.getType().isInteger(64);
    if (!op || !isWide || depth == kMaxDepth)
      return {size};
    ++depth;
    Multiple multiple = readOp(op).value_or(Multiple{size});
    --depth;
    return known[size] = multiple;
  }

private:
  using Result = std::optional<Multiple>;

  Result readOp(Operation *op) {
    return TypeSwitch<Operation *, Result>(op)
        .Case([](tensor::DimOp dim) {
          std::optional<int64_t> axis = dim.getConstantIndex();
          return axis ? Result({dim.getSource(), axis}) : std::nullopt;
        })
        .Case([&](arith::IndexCastOp cast) { return read(cast.getIn()); })
        .Case([&](arith::MulIOp mul) {
          return multiply(mul.getLhs(), getConstantIntValue(mul.getRhs()));
        })
        .Case([&](arith::DivSIOp div) {
          return divide(div.getLhs(), getConstantIntValue(div.getRhs()));
        })
        .Case([&](affine::AffineApplyOp apply) { return readApply(apply); })
        .Case([&](arith::SelectOp select) { return readSelect(select); })
        .Default(std::nullopt);
  }

  Result multiply(Value size, std::optional<int64_t> factor) {
    Multiple multiple = read(size);
    if (!factor || *factor <= 0 ||
        llvm::MulOverflow(multiple.factor, *factor, multiple.factor))
      return std::nullopt;
    return multiple;
  }

  Result divide(Value size, std::optional<int64_t> divisor) {
    Multiple multiple = read(size);
    if (!divisor || *divisor <= 0 || multiple.factor % *divisor != 0)
      return std::nullopt;
    multiple.factor /= *divisor;
    return multiple;
  }

  Result readApply(affine::AffineApplyOp apply) {
    auto product = dyn_cast<AffineBinaryOpExpr>(apply.getMap().getResult(0));
    if (!product || product.getKind() != AffineExprKind::Mul ||
        apply.getNumOperands() != 1 ||
        !isa<AffineDimExpr, AffineSymbolExpr>(product.getLHS()))
      return std::nullopt;
    auto factor = dyn_cast<AffineConstantExpr>(product.getRHS());
    return factor ? multiply(apply.getOperand(0), factor.getValue())
                  : std::nullopt;
  }

  /// PyTorch tests each size for the -1 that asks to infer it.
  Result readSelect(arith::SelectOp select) {
    auto test = select.getCondition().getDefiningOp<arith::CmpIOp>();
    if (!test || test.getPredicate() != arith::CmpIPredicate::slt ||
        !isZeroInteger(test.getRhs()) || !read(test.getLhs()).axis)
      return std::nullopt;
    return read(select.getFalseValue());
  }

  static constexpr int kMaxDepth = 2048;
  int depth = 0;
  DenseMap<Value, Multiple> known;
};

} // namespace

bool areEqualSizes(Value lhs, Value rhs) {
  SizeReader reader;
  return reader.read(lhs) == reader.read(rhs);
}

} // namespace mlir::minmax
