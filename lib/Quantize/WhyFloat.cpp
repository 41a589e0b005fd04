// What a `Selection` says of the ops that it leaves in float.

#include "Selection.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::minmax {

/// Why a float matmul or convolution was not raised.
static StringRef explainUnraised(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    return "it works on buffers, not tensors";
  if (!llvm::all_of(op->getOperands(), isF32Tensor))
    return "its elements are not f32";
  return "it is neither a matmul nor a convolution with a static filter";
}

/// Whether `op` computes a float activation in a way that minmax cannot see
/// into.
static bool isUnknown(Operation *op) {
  return op->getNumResults() != 0 && isF32Tensor(op->getResult(0)) &&
         !isa<QuantizableOpInterface, CallOpInterface, RegionBranchOpInterface>(
             op) &&
         llvm::any_of(op->getOperands(), [](Value operand) {
           return isF32Tensor(operand) && !isConstant(operand) &&
                  !operand.getDefiningOp<tensor::EmptyOp>();
         });
}

std::pair<StringRef, bool> Selection::findHindrance(Operation *op) const {
  if (StringRef obstacle = obstacles.lookup(op); !obstacle.empty())
    return {getCastSource(op->getResult(0)) ? "" : obstacle,
            cast<QuantizableOpInterface>(op).isHeavy()};
  if (auto structured = dyn_cast<linalg::LinalgOp>(op);
      structured && sumsFloatProducts(structured))
    return {explainUnraised(structured), true};
  if (isTosaContraction(op) && isFloatTensor(op->getResult(0).getType()))
    return {"this form of it is not supported", true};
  return {isUnknown(op) && getScheme(op).isIntegerToInteger()
              ? "it has no integer form"
              : "",
          false};
}

/// Why an op that could be quantized was not.
static StringRef explainChoice(QuantizableOpInterface op) {
  Scheme scheme = getScheme(op);
  if (op.isHeavy() && op->hasAttr(kKeepFloatAttrName))
    return "the model is too sensitive to its rounding";
  if (scheme.isFloat)
    return "the options or the recipe say so";
  if (!scheme.isIntegerToInteger())
    return "its scheme quantizes only convolutions, matmuls and embeddings, "
           "or only their weights";
  if (isa<SoftmaxOp, NormOp>(op))
    return "integer-only is off";
  if (op->hasAttr(kKeepFloatAttrName))
    return "in integers it would add a rounding between two products";
  return "it is next to float ops, where integers would only add a rounding";
}

void Selection::explain(Operation *root) const {
  DenseSet<Operation *> alone(floatToFloat.begin(), floatToFloat.end());
  root->walk([&](Operation *op) {
    StringRef reason = findHindrance(op).first;
    auto known = dyn_cast<QuantizableOpInterface>(op);
    if (reason.empty() && known && !contains(op) && !alone.contains(op))
      reason = explainChoice(known);
    if (!reason.empty())
      op->setAttr(kWhyFloatAttrName, StringAttr::get(op->getContext(), reason));
  });
}

/// Whether users can do something about an elementwise op in float: supply its
/// stats, or give an op of their own dialect an integer form. Healthy models
/// have the other kinds, such as a group norm.
static bool isWorthRemark(Operation *op, StringRef reason) {
  constexpr StringLiteral kBuiltIn[] = {"arith",  "bufferization", "linalg",
                                        "math",   "minmax",        "quant",
                                        "tensor", "tosa"};
  // What calibration left out, such as a tensor that was in f64, has no remedy.
  bool isMeasured = op->getParentOfType<ModuleOp>()->hasAttr(kMeasuredAttrName);
  return (reason.ends_with("no stats") && !isMeasured) ||
         !llvm::is_contained(kBuiltIn, op->getName().getDialectNamespace());
}

LogicalResult Selection::checkStatsFile(Operation *root) const {
  auto file = dyn_cast_if_present<LocationAttr>(
      root->removeDiscardableAttr(kStatsFileAttrName));
  auto isProduct = [](Operation *op) {
    auto known = dyn_cast<QuantizableOpInterface>(op);
    return known && known.isHeavy() && !isa<GatherOp>(op);
  };
  if (!file || llvm::none_of(llvm::make_first_range(obstacles), isProduct) ||
      llvm::any_of(selected, isProduct) ||
      llvm::any_of(floatToFloat, isProduct))
    return success();
  return emitError(file)
         << "these stats leave every matmul and convolution in float; each "
            "needs a range for its input and its result";
}

LogicalResult Selection::report(Operation *root, bool strict,
                                bool explains) const {
  bool anyInFloat = false;
  llvm::MapVector<std::pair<OperationName, StringRef>, SmallVector<Location>>
      elementwise;
  root->walk([&](Operation *op) {
    auto [reason, isHeavy] = findHindrance(op);
    if (isHeavy) {
      anyInFloat = true;
      (strict ? emitError(op->getLoc()) : emitWarning(op->getLoc()))
          << "this " << op->getName().stripDialect()
          << " stays in float: " << reason;
    } else if (!reason.empty() && (explains || isWorthRemark(op, reason))) {
      elementwise[{op->getName(), reason}].push_back(op->getLoc());
    }
  });
  for (auto &[kind, places] : elementwise) {
    InFlightDiagnostic remark = emitRemark(places.front())
                                << "this " << kind.first.stripDialect()
                                << " stays in float";
    if (places.size() > 1)
      remark << ", like " << places.size() - 1 << " more";
    remark << ": " << kind.second;
  }
  return failure(failed(checkStatsFile(root)) || (strict && anyInFloat));
}

} // namespace mlir::minmax
