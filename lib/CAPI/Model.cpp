#include "minmax-c/MinMax.h"

#include "minmax/API/Model.h"
#include "minmax/MinMax.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"

using namespace mlir;

namespace {
struct LoadedModel {
  explicit LoadedModel(minmax::Executable compiled)
      : executable(std::move(compiled)), runner(executable) {}

  minmax::Executable executable;
  minmax::Runner runner;
  minmax::Results results;
};
} // namespace

DEFINE_C_API_PTR_METHODS(MlirMinMaxSamples, minmax::SampleSource)
DEFINE_C_API_PTR_METHODS(MlirMinMaxExecutable, LoadedModel)

static minmax::Model copyModel(MlirModule module, MlirStringRef function) {
  return minmax::Model(unwrap(module).clone(), unwrap(function));
}

static std::vector<std::string> copyPaths(intptr_t count,
                                          const MlirStringRef *paths) {
  std::vector<std::string> copies;
  for (MlirStringRef path : ArrayRef(paths, count))
    copies.push_back(unwrap(path).str());
  return copies;
}

MlirLogicalResult mlirMinMaxCalibrate(MlirModule module, MlirStringRef function,
                                      intptr_t nInputs,
                                      const MlirStringRef *inputs,
                                      bool distributions) {
  return wrap(minmax::calibrateModule(
      unwrap(module),
      {copyPaths(nInputs, inputs), unwrap(function).str(), distributions}));
}

MlirMinMaxSamples mlirMinMaxSamplesFromFiles(intptr_t nPaths,
                                             const MlirStringRef *paths) {
  return wrap(new minmax::SampleFiles(copyPaths(nPaths, paths)));
}

MlirMinMaxSamples
mlirMinMaxSamplesFromTensors(intptr_t nTensors,
                             const MlirMinMaxTensor *tensors) {
  std::vector<minmax::Tensor> copies;
  for (auto [given, data] : ArrayRef(tensors, nTensors)) {
    auto type = dyn_cast<RankedTensorType>(unwrap(given));
    if (!type || !type.hasStaticShape() || !minmax::isPlainTensor(type)) {
      emitError(UnknownLoc::get(unwrap(given).getContext()))
          << "expected a tensor of static shape, of floats or integers, but "
             "got "
          << unwrap(given);
      return {nullptr};
    }
    size_t bytes =
        type.getNumElements() * minmax::getByteWidth(type.getElementType());
    copies.push_back({type.getElementType(), minmax::Shape(type.getShape()),
                      ArrayRef(static_cast<const char *>(data), bytes)});
  }
  auto *samples = new minmax::SampleTensors;
  samples->add(std::move(copies));
  return wrap(samples);
}

void mlirMinMaxSamplesDestroy(MlirMinMaxSamples samples) {
  delete unwrap(samples);
}

MlirModule mlirMinMaxQuantize(MlirModule module, MlirStringRef function,
                              MlirMinMaxSamples samples, MlirStringRef options,
                              double minSqnr, double *sqnr) {
  minmax::StudyOptions study;
  if (llvm::Error error = study.config.parse(unwrap(options))) {
    emitError(unwrap(module).getLoc()) << llvm::toString(std::move(error));
    return {nullptr};
  }
  auto outcome =
      copyModel(module, function).quantize(*unwrap(samples), study, {minSqnr});
  if (failed(outcome))
    return {nullptr};
  if (sqnr)
    *sqnr = outcome->score.getSqnr();
  return wrap(outcome->module.release());
}

MlirLogicalResult mlirMinMaxCompileToFile(MlirModule module,
                                          MlirStringRef function,
                                          MlirStringRef isa,
                                          MlirStringRef path) {
  minmax::CpuOptions options;
  if (isa.length != 0)
    options.isa = unwrap(isa);
  minmax::OutputFiles files(unwrap(module).getContext());
  return wrap(failure(failed(copyModel(module, function)
                                 .compile(unwrap(path), "", options, files)) ||
                      failed(files.commit())));
}

MlirMinMaxExecutable mlirMinMaxCompile(MlirModule module,
                                       MlirStringRef function) {
  FailureOr<minmax::Executable> executable =
      copyModel(module, function).compile();
  return wrap(failed(executable) ? nullptr
                                 : new LoadedModel(std::move(*executable)));
}

void mlirMinMaxExecutableDestroy(MlirMinMaxExecutable executable) {
  delete unwrap(executable);
}

MlirLogicalResult mlirMinMaxSetThreads(MlirMinMaxExecutable executable,
                                       int64_t threads) {
  return wrap(unwrap(executable)->executable.setThreads(threads));
}

MlirLogicalResult mlirMinMaxRun(MlirMinMaxExecutable executable,
                                MlirMinMaxSamples samples, intptr_t nResults,
                                MlirMinMaxTensor *results) {
  LoadedModel &model = *unwrap(executable);
  const minmax::Entry &entry = model.executable.getEntry();
  if (nResults != entry.type.getNumResults())
    return wrap(LogicalResult(emitError(entry.loc)
                              << "expected room for "
                              << entry.type.getNumResults()
                              << " results, but got " << nResults));
  FailureOr<minmax::Samples> batches =
      minmax::Samples::open(*unwrap(samples), entry, 0);
  if (failed(batches))
    return mlirLogicalResultFailure();
  FailureOr<minmax::Results> computed = runAll(model.runner, *batches);
  if (failed(computed))
    return mlirLogicalResultFailure();
  model.results = std::move(*computed);
  for (auto [index, tensor] : llvm::enumerate(model.results))
    results[index] = {
        wrap(Type(RankedTensorType::get(tensor.shape, tensor.element))),
        tensor.bytes.data()};
  return mlirLogicalResultSuccess();
}
