// Vectors of 8-bit codes.

#ifndef MINMAX_LIB_CPU_KERNELS_CODES_H
#define MINMAX_LIB_CPU_KERNELS_CODES_H

#include "KernelBuilder.h"

namespace mlir::minmax {

/// The bytes of codes that are held as i32.
Expr narrow(const InstructionSet &isa, Expr codes);

/// `table[code + 128]` for each byte.
Expr lookUp(const InstructionSet &isa, Pointer table, Expr codes);

/// How a kernel holds the left operand of a microkernel. Words are centred on
/// the zero point. Bytes have no room for that, so the kernel has to take
/// `zero` times the right operand off its sums.
struct Encoding {
  Encoding(Builder &b, const Microkernel &microkernel, int32_t zeroPoint)
      : element(microkernel.getOperandType(b)),
        shift(!microkernel.takesBytes()     ? -zeroPoint
              : microkernel.isLhsUnsigned() ? -INT8_MIN
                                            : 0),
        zero(zeroPoint + shift) {}

  Type element;
  int32_t shift, zero;

  Expr encode(Expr codes) const {
    return shift == 0 ? codes.to(element) : codes.to(element) + shift;
  }
  /// Whether the codes at `input` are encoded as they lie.
  bool matches(Pointer input) const {
    return input.element == element && input.isUnsigned == (shift != 0);
  }

  /// `multipleOf` is a known divisor of `count`.
  void copy(KernelBuilder &kernel, Pointer from, Pointer to, Expr count,
            int64_t multipleOf = 1) const;
  void fillWithZeros(KernelBuilder &kernel, Pointer to, Expr count,
                     int64_t multipleOf = 1) const;
  /// The elements of one register.
  int64_t width(const InstructionSet &isa) const {
    return isa.bytes() * 8 / element.getIntOrFloatBitWidth();
  }
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_KERNELS_CODES_H
