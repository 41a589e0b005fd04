#include "minmax/Execution/Executable.h"

#include "minmax/IO/MemoryLimit.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::minmax {

Runner::Runner(const Executable &model)
    : model(model), workspace(model.workspaceBytes) {
  for (Type result : model.entry.type.getResults()) {
    auto type = cast<RankedTensorType>(result);
    results.push_back({type.getElementType(), Shape(type.getShape()), {}});
  }
}

Runner::~Runner() {
  if (workspace.data())
    model.release(workspace.data());
}

static size_t countBytes(const Tensor &tensor) {
  return countElements(tensor.shape) * getByteWidth(tensor.element);
}

static bool hasType(const Tensor &tensor, Type type) {
  return tensor.element == getElementTypeOrSelf(type) &&
         succeeded(verifyCompatibleShape(tensor.shape,
                                         cast<ShapedType>(type).getShape())) &&
         tensor.bytes.size() == countBytes(tensor);
}

LogicalResult Runner::call(ArrayRef<Tensor> arguments) {
  const Entry &entry = model.entry;
  if (!std::ranges::equal(arguments, entry.type.getInputs(), hasType))
    return emitError(entry.loc)
           << "expected arguments of the types " << entry.type.getInputs()
           << ", with the bytes that their shapes need";
  if (!workspace.data())
    return emitError(entry.loc) << "cannot allocate " << model.workspaceBytes
                                << " bytes for the model's tensors";
  SmallVector<intptr_t, 16> words;
  auto pass = [&](const void *pointer) {
    words.push_back(reinterpret_cast<intptr_t>(pointer));
  };
  pass(workspace.data());
  for (auto [tensor, type] :
       llvm::zip_equal(arguments, entry.type.getInputs())) {
    pass(tensor.bytes.data());
    for (auto [axis, size] : llvm::enumerate(tensor.shape))
      if (cast<ShapedType>(type).isDynamicDim(axis))
        words.push_back(size);
  }
  // Where the results of dynamic shape turn out to be.
  SmallVector<const char *> places(results.size());
  for (auto [tensor, type, place] :
       llvm::zip_equal(results, entry.type.getResults(), places)) {
    bool isStatic = cast<ShapedType>(type).hasStaticShape();
    if (isStatic && !fitsInMemory(countBytes(tensor)))
      return emitError(entry.loc) << "cannot allocate " << countBytes(tensor)
                                  << " bytes for a result";
    if (isStatic)
      tensor.bytes.resize(countBytes(tensor));
    pass(isStatic ? tensor.bytes.data() : static_cast<void *>(&place));
    for (auto [axis, size] : llvm::enumerate(tensor.shape))
      if (cast<ShapedType>(type).isDynamicDim(axis))
        pass(&size);
  }
  if (const char *message = model.run(words.data()))
    return emitError(entry.loc)
           << "the model failed on this input: " << message;
  for (auto [tensor, place] : llvm::zip_equal(results, places))
    if (place)
      tensor.bytes.assign(place, place + countBytes(tensor));
  return success();
}

} // namespace mlir::minmax
