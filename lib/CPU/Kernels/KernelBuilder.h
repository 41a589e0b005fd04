// Lets a kernel generator read like the loop nest that it emits.

#ifndef MINMAX_LIB_CPU_KERNELS_KERNELBUILDER_H
#define MINMAX_LIB_CPU_KERNELS_KERNELBUILDER_H

#include "CPU/Targets/InstructionSet.h"
#include "CPU/Targets/Pointer.h"

#include "minmax/Dialect/Constants.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::minmax {

/// The value of `expr` if it is known now, or else `ShapedType::kDynamic`.
int64_t getStaticValue(Expr expr);

Expr divideCeil(Expr dividend, int64_t divisor);
inline Expr roundUp(Expr value, int64_t step) {
  return divideCeil(value, step) * step;
}

/// Whether `0 <= index < count`.
Expr isWithin(Expr index, Expr count);

/// Builds one private function over a range of tasks, and a call that takes
/// them all. Indices are i64.
class KernelBuilder {
public:
  /// The call will follow `position`. `unsignedTensors` are the tensors of
  /// codes that lie in memory plus 128.
  KernelBuilder(Operation *position, StringRef name, const InstructionSet &isa,
                const DenseSet<Value> &unsignedTensors);

  ImplicitLocOpBuilder b;
  const InstructionSet &isa;

  Expr index(int64_t value) {
    return emitConstant(b, b.getI64Type(), static_cast<double>(value));
  }
  Expr zeros(Type element, int64_t width) {
    return splat(emitConstant(b, element, 0), width);
  }

  /// Each of these makes its memory an argument of the kernel. An output is an
  /// input from then on.
  Pointer input(Value tensor);
  Pointer output(Value tensor);
  template <typename T>
  Pointer constant(const std::vector<T> &values) {
    return input(
        createConstant(caller, static_cast<int64_t>(values.size()), values));
  }
  /// This thread's own, uninitialized, until the kernel returns. `count` may
  /// depend on sizes, but on no loop.
  Pointer scratch(Type element, Expr count);
  /// From here on, `input` and `output` find `tensor` at `place`.
  void bind(Value tensor, Pointer place, Expr rowStride) {
    locals[tensor] = {place, rowStride};
  }
  /// The elements from one row of `tensor` to the next.
  Expr getRowStride(Value tensor, Expr columns) const {
    return locals.contains(tensor) ? locals.at(tensor).second : columns;
  }

  Exprs sizes(Value tensor);
  Expr product(ArrayRef<Expr> factors);

  void branch(Expr condition, function_ref<void()> ifTrue,
              function_ref<void()> ifFalse);
  void loop(Expr begin, Expr end, int64_t step, function_ref<void(Expr)> body);
  void loop(Expr count, function_ref<void(Expr)> body) {
    loop(index(0), count, 1, body);
  }
  /// A loop whose body turns the values so far into the next ones. It is
  /// written out if it is known to take no more than `unrolled` steps.
  Exprs fold(Expr begin, Expr end, int64_t step, ArrayRef<Expr> initial,
             function_ref<Exprs(Expr, Exprs)> body, int64_t unrolled = 1);
  /// Covers `count` elements with vectors of up to `width`, which may overlap.
  /// `multipleOf` is a known divisor of `count`.
  void loopOverVectors(Expr count, int64_t width,
                       function_ref<void(Expr offset, int64_t width)> body,
                       int64_t multipleOf = 1);
  /// The outermost loop: takes those of `count` tasks that the caller asks for.
  /// A kernel has just one.
  void forEachTask(Expr count, function_ref<void(Expr task)> body);
  /// The same for groups of `size` tasks that share some work. `body` takes the
  /// group's tasks from `begin` up to `end`.
  void forEachTask(Expr groups, Expr size,
                   function_ref<void(Expr group, Expr begin, Expr end)> body);

  /// Adds the kernel to `symbols`, and calls it.
  func::CallOp finish(SymbolTable &symbols);
  /// Each output, with the tensor that holds it after the call.
  ArrayRef<std::pair<Value, Value>> getResults() const { return results; }

private:
  BlockArgument pass(Value operand);
  Pointer getPointer(BlockArgument buffer);
  Value computeInCaller(Value size);
  Value allocate(MemRefType type, ValueRange sizes);

  enum Argument : uint8_t { Begin, End, Scratch };

  const DenseSet<Value> &unsignedTensors;
  Expr taskCount, scratchBytes;
  ImplicitLocOpBuilder caller;
  func::FuncOp function;
  SmallVector<Value> callOperands;
  SmallVector<std::pair<Value, Value>> results;
  DenseMap<Value, BlockArgument> buffers;
  DenseMap<std::pair<Value, size_t>, BlockArgument> dynamicSizes;
  DenseMap<Value, std::pair<Pointer, Expr>> locals;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_KERNELS_KERNELBUILDER_H
