// .npy and .npz files, and their cutting into batches.

#include "Harness.h"

#include "minmax/IO/Npy.h"
#include "minmax/IO/Samples.h"

#include "mlir/IR/Builders.h"

namespace mlir::minmax {

LogicalResult fuzz(StringRef, const std::string &path, MLIRContext *context) {
  FailureOr<NpyFile> file = NpyFile::open(path, context);
  if (failed(file))
    return failure();
  RankedTensorType type = file->getType();
  FailureOr<Tensor> all = file->read(0, type.getNumElements());
  if (failed(all))
    return failure();
  require(all->bytes.size() ==
              type.getNumElements() * getByteWidth(type.getElementType()),
          "all elements are read");

  Builder b(context);
  Shape shape(type.getShape());
  if (!shape.empty())
    shape.front() = 2;
  Type argument = RankedTensorType::get(shape, isa<FloatType>(all->element)
                                                   ? Type(b.getF32Type())
                                                   : Type(b.getI32Type()));
  Location loc = b.getUnknownLoc();
  Entry entry{
      "", b.getFunctionType(argument, {}), loc, {{loc, IntegerType::Signed}}};
  FailureOr<Samples> samples = Samples::open(SampleFiles(path), entry, 0);
  return failure(failed(samples) ||
                 failed(samples->read(samples->countBatches() - 1)));
}

} // namespace mlir::minmax
