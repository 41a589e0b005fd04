#include "KernelPlan.h"

#include "WeightSplit.h"

#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Shapes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

namespace mlir::minmax {

/// The code of a depthwise kernel grows with the height of its filter.
static constexpr int64_t kMaxDepthwiseHeight = 32;
static constexpr int64_t kMaxBand = 1 << 24;

Algorithm getBasicAlgorithm(const Stages &stages) {
  Operation *anchor = stages.front().anchor;
  if (!anchor || stages.front().isRowwise())
    return stages.size() > 1 || anchor ? Algorithm::Rows : Algorithm::Pointwise;
  if (std::optional<Layer> layer = Layer::match(anchor))
    return layer->isDepthwise() && layer->y.size <= kMaxDepthwiseHeight
               ? Algorithm::Depthwise
               : Algorithm::Direct;
  return isa<MatmulOp>(anchor)          ? Algorithm::Matmul
         : isa<GroupedLinearOp>(anchor) ? Algorithm::Grouped
         : isa<TransposeOp>(anchor)     ? Algorithm::Transpose
                                        : Algorithm::Pool;
}

void recordTarget(ModuleOp module, const InstructionSet &set) {
  Builder b(module);
  SetVector<StringRef> features;
  std::string added = set.getFeatureString();
  auto earlier = module->getAttrOfType<StringAttr>(kFeaturesAttrName);
  for (StringRef list : {earlier ? earlier.getValue() : "", StringRef(added)})
    features.insert_range(llvm::split(list, ','));
  features.remove("");
  module->setAttr(kFeaturesAttrName,
                  b.getStringAttr(llvm::join(features, ",")));
  llvm::Triple triple(llvm::sys::getProcessTriple());
  if (set.architecture == llvm::Triple::UnknownArch ||
      set.architecture == triple.getArch())
    return;
  triple.setArch(set.architecture);
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  b.getStringAttr(triple.str()));
}

FailureOr<Stages> readStages(KernelOp op) {
  SmallVector<Stages> kernels = fuse(*op.getBody());
  SmallVector<Value> results;
  size_t fused = 0;
  for (const FusedGroup &stage :
       kernels.size() == 1 ? kernels.front() : Stages()) {
    results.push_back(stage.result());
    fused += stage.getOps().size();
  }
  if (fused > 0 && fused + 1 == op.getBody()->getOperations().size() &&
      llvm::equal(results, op.getBody()->getTerminator()->getOperands()))
    return std::move(kernels.front());
  return emitError(op.getLoc()) << "expected ops that fuse into one kernel, "
                                   "and the result of each stage";
}

SmallVector<Value> findPrivateViews(Value result) {
  if (!getElementTypeOrSelf(result).isInteger(8))
    return {};
  SmallVector<Value> views{result};
  for (size_t i = 0; i < views.size(); ++i) {
    for (Operation *user : views[i].getUsers()) {
      if (isa<KernelOp>(user->getParentOp()) || isa<tensor::DimOp>(user))
        continue;
      if (!isReshape(user))
        return {};
      views.push_back(user->getResult(0));
    }
  }
  return views;
}

bool allowsSparse(const Layer &layer, const TileShape &tile) {
  auto skipsPixels = [](const WindowAxis &axis) {
    return axis.stride > axis.size;
  };
  // Only AVX-512 lists the steps quickly, and loads two vectors per cycle.
  return tile.microkernel.rows == 1 && tile.microkernel.isLhsUnsigned() &&
         tile.lanes == 16 && tile.vectors == 4 && layer.zeroPoint == INT8_MIN &&
         layer.groups == 1 && layer.channels % kSparseChunk == 0 &&
         layer.filters >= 256 &&
         layer.filters % (kSparsePanels * tile.columns()) == 0 &&
         !skipsPixels(layer.y) && !skipsPixels(layer.x);
}

bool allowsWinograd(const InstructionSet &isa, const Layer &layer) {
  auto fits = [](const WindowAxis &axis) {
    return axis.size == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return layer.groups == 1 && fits(layer.y) && fits(layer.x) &&
         layer.channels >= 2 * isa.lanes &&
         ShapedType::isStaticShape(shapeOf(layer.input()).drop_front()) &&
         ShapedType::isStaticShape(shapeOf(layer.result()).drop_front());
}

int getWinogradShift(std::array<int64_t, 2> patch) {
  return llvm::countr_zero<uint64_t>(getWinogradGain(patch[0]) *
                                     getWinogradGain(patch[1]));
}

bool isWinogradExact(std::array<int64_t, 2> patch, ArrayRef<Interval> sums) {
  return llvm::all_of(sums, [&](Interval sum) {
    return sum.max - sum.min < int64_t{1} << (32 - getWinogradShift(patch));
  });
}

//===----------------------------------------------------------------------===//
// The plan as attributes
//===----------------------------------------------------------------------===//

void KernelPlan::writeTo(KernelOp op) const {
  op.getProperties() = {};
  op.setAlgorithm(algorithm);
  op.setIsa(isa.name);
  if (band != 1)
    op.setBand(band);
  if (!hasProducts())
    return;
  op.setMicrokernel(tile.microkernel.name);
  op.setTile(ArrayRef<int64_t>{tile.rows, tile.columns()});
  op.setSparse(isSparse);
  if (algorithm == Algorithm::Winograd)
    op.setPatch(ArrayRef(patch));
}

static SmallVector<const Microkernel *>
listMicrokernels(const InstructionSet &isa, Algorithm algorithm,
                 Operation *anchor) {
  if (isF32Tensor(anchor->getOperand(0)))
    return {&isa.f32, &kMultiplyAdd};
  if (algorithm == Algorithm::Winograd)
    return {&isa.int16};
  SmallVector<const Microkernel *> all{&isa.int8};
  if (isa.matrix &&
      (algorithm == Algorithm::Direct || algorithm == Algorithm::Matmul))
    all.push_back(isa.matrix);
  if (algorithm != Algorithm::Depthwise && avoidsSaturation(anchor))
    llvm::append_range(all, llvm::make_pointer_range(isa.saturating));
  return all;
}

static bool allowsAlgorithm(const KernelPlan &plan, const Stages &stages) {
  std::optional<Layer> layer = Layer::match(stages.front().anchor);
  if (plan.algorithm != Algorithm::Winograd || !layer)
    return plan.algorithm == getBasicAlgorithm(stages) ||
           (layer && plan.algorithm == Algorithm::Direct);
  auto isKnown = [&](int64_t outputs) {
    return outputs == 2 || (outputs == 4 && !layer->isFloat());
  };
  return allowsWinograd(plan.isa, *layer) &&
         llvm::all_of(plan.patch, isKnown) &&
         (layer->isFloat() ||
          isWinogradExact(plan.patch, layer->boundProducts()));
}

/// Empty if the generator can take the plan's tile and band.
static StringRef findMisfit(const KernelPlan &plan, Operation *anchor) {
  const TileShape &tile = plan.tile;
  std::optional<Layer> layer = Layer::match(anchor);
  if (tile.rows < 1 || tile.rows > TileShape::kMaxRows ||
      tile.rows % tile.microkernel.rows != 0 || tile.vectors < 1 ||
      tile.vectors > TileShape::kMaxVectors)
    return "a tile of 1 to 8 rows and registers, in whole microkernels";
  bool takesWholeTiles =
      plan.algorithm == Algorithm::Matmul ||
      (plan.algorithm == Algorithm::Direct && layer && layer->isPerPixel());
  if (plan.band < (takesWholeTiles ? tile.rows : 1) || plan.band > kMaxBand)
    return "a band of at least one tile, and at most 2^24 rows";
  if (plan.isSparse && (!layer || plan.algorithm != Algorithm::Direct ||
                        !allowsSparse(*layer, tile)))
    return "no 'sparse' for this layer and tile";
  return "";
}

FailureOr<KernelPlan> KernelPlan::read(KernelOp op, const Stages &stages) {
  auto expected = [&] { return emitError(op.getLoc()) << "expected "; };
  if (!op.getAlgorithmAttr() || !op.getIsaAttr())
    return expected() << "a plan; run minmax-plan-kernels first";
  const InstructionSet *isa = findInstructionSet(op.getIsaAttr(), op.getLoc());
  if (!isa)
    return failure();
  KernelPlan basic{op.getAlgorithmAttr().getValue(), *isa};
  llvm::copy(op.getPatch().value_or(ArrayRef<int64_t>()), basic.patch.begin());
  if (!allowsAlgorithm(basic, stages))
    return expected() << "an algorithm that suits the ops, such as "
                      << stringifyAlgorithm(getBasicAlgorithm(stages));

  Operation *anchor = stages.front().anchor;
  const Microkernel *microkernel = &isa->f32;
  std::array<int64_t, 2> tile{1, isa->lanes};
  if (basic.hasProducts()) {
    auto allowed = listMicrokernels(*isa, basic.algorithm, anchor);
    auto *found = llvm::find_if(allowed, [&](const Microkernel *known) {
      return known->name == op.getMicrokernel();
    });
    if (found == allowed.end())
      return expected() << "a microkernel that suits the ops, such as "
                        << allowed.front()->name;
    microkernel = *found;
    llvm::copy(op.getTile().value_or(tile), tile.begin());
  }
  int64_t vectors = tile[1] % isa->lanes == 0 ? tile[1] / isa->lanes : 0;
  KernelPlan plan{basic.algorithm,
                  *isa,
                  {*microkernel, isa->lanes, tile[0], vectors},
                  static_cast<int64_t>(op.getBand().value_or(1)),
                  basic.patch,
                  op.getSparse()};
  if (StringRef misfit = findMisfit(plan, anchor); !misfit.empty())
    return expected() << misfit;
  return plan;
}

} // namespace mlir::minmax
