// Lets a kernel generator read like the loop nest that it emits.

#ifndef MINMAX_LIB_CONVERSION_TOCPU_KERNELBUILDER_H
#define MINMAX_LIB_CONVERSION_TOCPU_KERNELBUILDER_H

#include "InstructionSet.h"

#include "minmax/Dialect/Constants.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::minmax {

/// Marks the functions that a `KernelBuilder` made.
inline constexpr llvm::StringLiteral kKernelAttrName = "kernel";

struct Target {
  const InstructionSet &isa;
  int64_t threads;
};

/// An address, with the type of the elements there.
struct Pointer {
  Expr address;
  Type element;

  Pointer operator+(Expr offset) const;
  Pointer operator+(int64_t offset) const;
  /// The same address, with elements of another type.
  Pointer as(Type other) const { return {address, other}; }

  /// A vector of `width` elements, or a scalar if that is 1.
  Expr load(int64_t width = 1) const;
  /// Converts `value` to the element type first.
  void store(Expr value) const;
  void prefetch() const;
};

/// A buffer of which each thread has its own.
struct ThreadLocal {
  Pointer first;
  Expr stride;

  Pointer operator[](Expr thread) const { return first + thread * stride; }
};

/// `width` copies of a scalar, which is itself if that is 1.
Expr splat(Expr scalar, int64_t width);

/// The value of `expr` if it is known now, or else `ShapedType::kDynamic`.
int64_t getStaticValue(Expr expr);

Expr divideCeil(Expr dividend, int64_t divisor);

using Exprs = SmallVector<Expr>;

/// Builds one private function, and the call that replaces a tensor with its
/// output. Indices are i64.
class KernelBuilder {
public:
  KernelBuilder(Value result, StringRef name, Target target);

  ImplicitLocOpBuilder b;
  const Target target;

  Expr index(int64_t value) {
    return emitConstant(b, b.getI64Type(), static_cast<double>(value));
  }
  Expr zeros(Type element, int64_t width) {
    return splat(emitConstant(b, element, 0), width);
  }

  /// Each of these makes its memory an argument of the kernel.
  Pointer input(Value tensor);
  Pointer output() { return getPointer(outputArgument); }
  template <typename T>
  Pointer constant(const std::vector<T> &values) {
    return input(
        createConstant(caller, static_cast<int64_t>(values.size()), values));
  }
  /// Uninitialized, and alive until the kernel returns. Not for use in loops.
  ThreadLocal scratch(Type element, Expr count);

  /// The sizes of an input, or of the result.
  Exprs sizes(Value tensor);
  Expr product(ArrayRef<Expr> factors);

  void loop(Expr begin, Expr end, int64_t step, function_ref<void(Expr)> body);
  void loop(Expr count, function_ref<void(Expr)> body) {
    loop(index(0), count, 1, body);
  }
  /// A loop whose body turns the values so far into the next ones.
  Exprs fold(Expr begin, Expr end, int64_t step, ArrayRef<Expr> initial,
             function_ref<Exprs(Expr, Exprs)> body);
  /// Covers `count` elements with vectors of up to `registers` registers, then
  /// scalars. `multipleOf` is a known divisor of `count`.
  void loopOverVectors(Expr count, int64_t registers,
                       function_ref<void(Expr offset, int64_t width)> body,
                       int64_t multipleOf = 1);
  /// Shares `count` tasks among the threads, in runs of adjacent ones.
  void loopInParallel(Expr count,
                      function_ref<void(Expr task, Expr thread)> body);

  /// The same for tasks of `parts` parts each. With too few tasks to go round,
  /// threads share each one, and get the parts from `begin` up to `end`.
  void loopInParallel(
      Expr count, Expr parts,
      function_ref<void(Expr task, Expr thread, Expr begin, Expr end)> body);

  /// Adds the kernel to `symbols`, and returns the tensor that its call gives.
  Value finish(SymbolTable &symbols);

private:
  BlockArgument pass(Value buffer);
  BlockArgument getArgument(Value tensor);
  Pointer getPointer(BlockArgument buffer);
  Value allocate(MemRefType type, ValueRange sizes);
  ModuleOp getModule() const;

  Value result;
  ImplicitLocOpBuilder caller;
  func::FuncOp function;
  SmallVector<Value> callOperands;
  BlockArgument outputArgument;
  DenseMap<Value, BlockArgument> arguments;
  SmallVector<Value> ownAllocations;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CONVERSION_TOCPU_KERNELBUILDER_H
