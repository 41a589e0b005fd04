// The order of the passes, and their registration.

#ifndef MINMAX_PIPELINES_PIPELINES_H
#define MINMAX_PIPELINES_PIPELINES_H

#include "minmax/CPU/Targets/InstructionSets.h"
#include "minmax/Pipelines/QuantizeConfig.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::minmax {

/// From a float model with stats to a quantized one: `--quantize-minmax`.
void buildQuantizePipeline(OpPassManager &pm, const QuantizeConfig &options);

/// Its stages up to `target=quant`, for tools that look between them. Schemes
/// are chosen between the first two, from `getSettings`.
void buildImportStage(OpPassManager &pm, const QuantizeConfig &options);
void buildRangeStage(OpPassManager &pm, const QuantizeConfig &options);
void buildTypeStage(OpPassManager &pm, const QuantizeConfig &options,
                    bool explains = false, bool keepsSignature = false);

/// From float upstream ops to simplified float minmax ops.
/// `mergesAffines` suits a model whose ops between layers are to be quantized
/// too.
void buildRaisePipeline(OpPassManager &pm, bool mergesAffines = false);

struct CpuOptions {
  /// Whether to generate kernels. Without them every op is plain loops.
  bool tuned = true;
  std::string isa = "host";
  /// The default number. If not given, 1, or that of a `target=cpu` module.
  std::optional<unsigned> threads = {};
};

/// From minmax ops of any stage, and upstream ops, to the LLVM dialect.
void buildCpuPipeline(OpPassManager &pm, const CpuOptions &options);

/// Replaces minmax ops with calls to kernels: `--minmax-to-kernels`.
void buildKernelPipeline(OpPassManager &pm, const CpuOptions &options);

/// The two halves of the CPU pipeline, which meet at kernels and linalg ops on
/// buffers.
void buildBufferPipeline(OpPassManager &pm, const CpuOptions &options);
void buildLLVMPipeline(OpPassManager &pm, const CpuOptions &options);

/// Adds the minmax dialect and every upstream dialect.
void registerDialects(DialectRegistry &registry);

/// Makes the minmax passes and `quantize-minmax` known by name.
void registerPassesAndPipelines();

} // namespace mlir::minmax

#endif // MINMAX_PIPELINES_PIPELINES_H
