#include "minmax/Execution/Profile.h"

#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Numerics/Median.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

namespace mlir::minmax {

static constexpr llvm::StringLiteral kStepName = "minmax_step";

//===----------------------------------------------------------------------===//
// Finding the steps
//===----------------------------------------------------------------------===//

static Profile::Step describeKernel(func::CallOp call) {
  auto label = call->getAttrOfType<StringAttr>(kDescriptionAttrName);
  auto work = call->getAttrOfType<IntegerAttr>(kMultiplyAddsAttrName);
  StringRef description = label ? label.getValue() : call.getCallee();
  // The first word, and the window if there is one: "conv 3x3/2".
  size_t slash = description.find('/');
  StringRef kind = description.take_front(
      description.find(' ', slash == StringRef::npos ? 0 : slash));
  return {description.str(), kind.str(), describePlace(call.getLoc()),
          work ? work.getInt() : 0, call->hasAttr(kFloatAttrName)};
}

static Profile::Step describeLoops(Operation *op) {
  std::string kind = ("portable " + op->getName().stripDialect()).str(),
              description = kind;
  if (op->getNumOperands() != 0)
    if (auto written = dyn_cast<MemRefType>(op->getOperands().back().getType()))
      for (auto [axis, size] : llvm::enumerate(written.getShape()))
        description +=
            (axis == 0 ? " " : "x") +
            (ShapedType::isDynamic(size) ? "?" : std::to_string(size));
  return {description, kind, describePlace(op->getLoc())};
}

void Profile::instrument(ModuleOp module) {
  SymbolTable symbols(module);
  SmallVector<Operation *> timed;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<ModuleOp, func::FuncOp>(op))
      return isKernel(op) ? WalkResult::skip() : WalkResult::advance();
    auto call = dyn_cast<func::CallOp>(op);
    if (call && isKernel(symbols.lookup(call.getCallee())))
      steps.push_back(describeKernel(call));
    else if (isa<linalg::LinalgOp, memref::CopyOp>(op) ||
             (isa<LoopLikeOpInterface>(op) &&
              !containsOp(op, llvm::IsaPred<func::CallOp>)))
      steps.push_back(describeLoops(op));
    else
      return WalkResult::advance();
    timed.push_back(op);
    return WalkResult::skip();
  });

  ImplicitLocOpBuilder b(module.getLoc(), module.getContext());
  func::FuncOp callee =
      declareCallback(module, kStepName, {b.getI64Type(), b.getI64Type()});
  auto emitEnter = [&](int64_t step) {
    func::CallOp::create(b, callee,
                         ValueRange{arith::ConstantIntOp::create(
                                        b, reinterpret_cast<int64_t>(this), 64),
                                    arith::ConstantIntOp::create(b, step, 64)});
  };
  for (auto [index, op] : llvm::enumerate(timed)) {
    b.setInsertionPoint(op);
    emitEnter(static_cast<int64_t>(index) + 1);
    b.setInsertionPointAfter(op);
    emitEnter(0);
  }
}

Instrumentation Profile::getInstrumentation() {
  return {{{kStepName, reinterpret_cast<void *>(enter)}},
          [this](ModuleOp module) { instrument(module); }};
}

//===----------------------------------------------------------------------===//
// Timing
//===----------------------------------------------------------------------===//

void Profile::enter(Profile *profile, int64_t step) {
  Clock::time_point now = Clock::now();
  profile->steps[std::exchange(profile->current, step)].seconds +=
      std::chrono::duration<double>(now - std::exchange(profile->since, now))
          .count();
  ++profile->steps[step].runs;
}

void Profile::startCall() {
  for (Step &step : steps) {
    step.runs = 0;
    step.seconds = 0;
  }
  since = Clock::now();
}

void Profile::finishCall() {
  enter(this, 0);
  for (Step &step : steps)
    step.history.push_back(step.seconds);
}

//===----------------------------------------------------------------------===//
// Printing
//===----------------------------------------------------------------------===//

namespace {
struct Row {
  int64_t steps = 0;
  double seconds = 0, multiplyAdds = 0, secondsAtLimit = 0;

  void add(const Row &other) {
    steps += other.steps;
    seconds += other.seconds;
    multiplyAdds += other.multiplyAdds;
    secondsAtLimit += other.secondsAtLimit;
  }
};
} // namespace

static Row summarize(const Profile::Step &step, MachineLimits limits) {
  double work = static_cast<double>(step.multiplyAdds) *
                static_cast<double>(step.runs),
         limit = step.isFloat ? limits.real : limits.integer;
  return {1, findMedian(step.history), work, limit > 0 ? work / limit : 0};
}

static void printRow(raw_ostream &os, const Row &row, const Row &whole,
                     StringRef description, StringRef note) {
  auto printRatio = [&](const char *format, double above, double below) {
    if (above > 0 && below > 0)
      os << llvm::format(format, above / below);
    else
      os << llvm::right_justify("-", 9);
  };
  os << llvm::format("%9.3f", row.seconds * 1e3);
  printRatio("%7.1f %%", row.seconds * 100, whole.seconds);
  printRatio("%9.1f", row.multiplyAdds / 1e9, row.seconds);
  printRatio("%7.0f %%", row.secondsAtLimit * 100, row.seconds);
  os << "  " << llvm::left_justify(description, note.empty() ? 0 : 36);
  if (!note.empty())
    llvm::printEscapedString(note, os << " ");
  os << "\n";
}

void Profile::print(raw_ostream &os, MachineLimits limits) const {
  constexpr StringLiteral kColumns = "       ms    share   GMAC/s of limit  ";
  Row whole;
  llvm::MapVector<StringRef, Row> kinds;
  for (const Step &step : steps) {
    Row row = summarize(step, limits);
    whole.add(row);
    kinds[step.kind].add(row);
  }
  os << kColumns << "step\n";
  for (const Step &step : llvm::drop_begin(steps))
    printRow(os, summarize(step, limits), whole, step.description, step.place);

  os << "\n" << kColumns << "kind\n";
  auto sorted = kinds.takeVector();
  llvm::sort(sorted, [](const auto &lhs, const auto &rhs) {
    return lhs.second.seconds > rhs.second.seconds;
  });
  for (const auto &[kind, row] : sorted)
    printRow(os, row, whole, kind,
             row.steps > 1 ? std::to_string(row.steps) + " steps" : "");
  printRow(os, whole, whole, "total", "");
  if (limits.integer > 0)
    os << llvm::format("\nlimit %.1f GMAC/s on integers, %.1f on floats\n",
                       limits.integer / 1e9, limits.real / 1e9);
}

} // namespace mlir::minmax
