#include "Vectors.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::minmax {

int64_t widthOf(Expr vector) {
  auto type = dyn_cast<VectorType>(vector.getType());
  return type ? type.getNumElements() : 1;
}

static Expr asVector(Expr value) {
  if (isa<VectorType>(value.getType()))
    return value;
  return value.emit<vector::BroadcastOp>(VectorType::get(1, value.getType()),
                                         Value(value));
}

static Expr asScalarIfSingle(Expr vector) {
  return widthOf(vector) == 1
             ? vector.emit<vector::ExtractOp>(Value(vector), int64_t{0})
             : vector;
}

Expr splat(Expr scalar, int64_t width) {
  if (width == 1)
    return scalar;
  return scalar.emit<vector::BroadcastOp>(
      VectorType::get(width, scalar.getType()), Value(scalar));
}

Expr countLanes(ImplicitLocOpBuilder &b, int64_t width) {
  return {b, arith::ConstantOp::create(
                 b, b.getI32VectorAttr(llvm::to_vector(
                        llvm::seq(static_cast<int32_t>(width)))))};
}

Expr maskFirst(Expr count, int64_t width) {
  ImplicitLocOpBuilder &b = count.getBuilder();
  Expr lanes = countLanes(b, width);
  return lanes < splat(count.to(b.getI32Type()), width);
}

Expr reinterpret(Expr vector, Type element) {
  int64_t bits = widthOf(vector) *
                 getElementTypeOrSelf(vector.getType()).getIntOrFloatBitWidth();
  return asScalarIfSingle(vector.emit<vector::BitCastOp>(
      VectorType::get(bits / element.getIntOrFloatBitWidth(), element),
      Value(asVector(vector))));
}

static Expr shuffle(Expr lhs, Expr rhs, int64_t width,
                    function_ref<int64_t(int64_t)> source) {
  SmallVector<int64_t> mask = llvm::map_to_vector(llvm::seq(width), source);
  lhs = asVector(lhs);
  return asScalarIfSingle(
      lhs.emit<vector::ShuffleOp>(Value(lhs), Value(asVector(rhs)), mask));
}

Expr permute(Expr vector, int64_t width,
             function_ref<int64_t(int64_t)> source) {
  return shuffle(vector, vector, width, source);
}

Expr slice(Expr vector, int64_t first, int64_t width) {
  if (first == 0 && width == widthOf(vector))
    return vector;
  return permute(vector, width,
                 [&](int64_t i) { return (first + i) % widthOf(vector); });
}

Expr concat(ArrayRef<Expr> parts) {
  if (parts.size() == 1)
    return parts.front();
  size_t half = llvm::PowerOf2Ceil(parts.size()) / 2;
  Expr low = concat(parts.take_front(half));
  Expr high = concat(parts.drop_front(half));
  // A shuffle of unequal vectors would be lowered lane by lane.
  return shuffle(low, slice(high, 0, widthOf(low)),
                 widthOf(low) + widthOf(high), [](int64_t i) { return i; });
}

Expr interleave(ArrayRef<Expr> parts) {
  auto count = static_cast<int64_t>(parts.size());
  if (Type element = getElementTypeOrSelf(parts.front().getType());
      count == 4 && element.isInteger(8)) {
    // Through words, so that LLVM does not merge the steps into a worse one.
    Type word = IntegerType::get(element.getContext(), 16);
    Expr low = reinterpret(interleave(parts.take_front(2)), word);
    Expr high = reinterpret(interleave(parts.drop_front(2)), word);
    return reinterpret(interleave({low, high}), element);
  }
  if (count > 2 && count % 2 == 0) {
    // Two at a time, which every instruction set does well.
    std::array<Exprs, 2> halves;
    for (auto [index, part] : llvm::enumerate(parts))
      halves[index % 2].push_back(part);
    return interleave({interleave(halves[0]), interleave(halves[1])});
  }
  int64_t width = widthOf(parts.front());
  return permute(concat(parts), count * width,
                 [&](int64_t i) { return i % count * width + i / count; });
}

Expr reduceLanes(Expr vector, function_ref<Expr(Expr, Expr)> join) {
  for (int64_t half = widthOf(vector) / 2; half > 0; half /= 2) {
    Expr low = slice(vector, 0, half);
    vector = join(low, slice(vector, half, half));
  }
  return vector;
}

Expr mapRuns(Expr vector, int64_t width, function_ref<Expr(Expr)> step) {
  Exprs runs;
  for (int64_t first = 0; first < widthOf(vector); first += width)
    runs.push_back(step(slice(vector, first, width)));
  return slice(concat(runs), 0, widthOf(vector));
}

} // namespace mlir::minmax
