#include "minmax/Interpreter/ConstantRange.h"

#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Interpreter/Evaluator.h"

namespace mlir::minmax {

RangeObserver observeConstant(Value value) {
  value = skipReshapes<TransposeOp>(value);
  RangeObserver observer;
  std::optional<ArrayRef<char>> bytes = getConstantBytes(value);
  if (bytes && isF32Tensor(value) &&
      llvm::isAddrAligned(llvm::Align::Of<float>(), bytes->data()))
    observer.observe({reinterpret_cast<const float *>(bytes->data()),
                      bytes->size() / sizeof(float)});
  else
    observer.observe(evaluate(value).values);
  return observer;
}

} // namespace mlir::minmax
