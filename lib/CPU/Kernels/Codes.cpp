#include "Codes.h"

#include "minmax/Dialect/Arithmetic.h"

#include "mlir/IR/Matchers.h"

namespace mlir::minmax {

/// If `value` is the min or max `Op` of something and a code, replaces it by
/// the former and returns the latter.
template <typename Op>
static std::optional<int64_t> peelBound(Expr &value) {
  APInt bound;
  auto op = Value(value).getDefiningOp<Op>();
  if (!op || !matchPattern(op.getRhs(), m_ConstantInt(&bound)) ||
      !bound.isSignedIntN(8))
    return std::nullopt;
  value = {value.getBuilder(), op.getLhs()};
  return bound.getSExtValue();
}

Expr narrow(const InstructionSet &isa, Expr codes) {
  Type byte = codes.getBuilder().getI8Type();
  if (!isa.narrow || widthOf(codes) < isa.lanes ||
      Value(codes).getDefiningOp<arith::ExtSIOp>())
    return codes.to(byte);
  // Narrowing saturates, and a clamp takes fewer instructions on bytes.
  int64_t high = peelBound<arith::MinSIOp>(codes).value_or(INT8_MAX);
  int64_t low = peelBound<arith::MaxSIOp>(codes).value_or(INT8_MIN);
  return min(max(mapRuns(codes, isa.bytes(), isa.narrow), low), high);
}

/// Looks in each part of the table, and picks by the high bits of the index.
static Expr lookUpInParts(const TableLookup &step, Pointer table,
                          int64_t entries, Expr indices) {
  if (entries == step.entries)
    return step.emit(table.load(entries), indices & (entries - 1));
  int64_t half = entries / 2;
  Expr low = lookUpInParts(step, table, half, indices);
  Expr high = lookUpInParts(step, table + half, half, indices);
  Expr bit = indices & half;
  return select(bit.emit<arith::CmpIOp>(arith::CmpIPredicate::eq, Value(bit),
                                        Value(bit.constant(0))),
                low, high);
}

Expr lookUp(const InstructionSet &isa, Pointer table, Expr codes) {
  if (isa.table && widthOf(codes) > 1)
    return mapRuns(codes + INT8_MIN, isa.bytes(), [&](Expr indices) {
      return lookUpInParts(*isa.table, table, 256, indices);
    });
  Type index = codes.getBuilder().getI64Type();
  return mapRuns(codes, 1, [&](Expr code) {
    return (table + (code.to(index) - INT8_MIN)).load();
  });
}

void Encoding::copy(KernelBuilder &kernel, Pointer from, Pointer to, Expr count,
                    int64_t multipleOf) const {
  kernel.loopOverVectors(
      count, width(kernel.isa),
      [&](Expr offset, int64_t width) {
        (to + offset).store(encode((from + offset).load(width)));
      },
      multipleOf);
}

void Encoding::fillWithZeros(KernelBuilder &kernel, Pointer to, Expr count,
                             int64_t multipleOf) const {
  kernel.loopOverVectors(
      count, width(kernel.isa),
      [&](Expr offset, int64_t width) {
        (to + offset)
            .store(splat(emitConstant(kernel.b, element, zero), width));
      },
      multipleOf);
}

} // namespace mlir::minmax
