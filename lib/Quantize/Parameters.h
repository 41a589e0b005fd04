// Chooses quantization parameters. Type assignment only applies them, so they
// may as well come from a quantized model or another way of rounding.

#ifndef MINMAX_LIB_QUANTIZE_PARAMETERS_H
#define MINMAX_LIB_QUANTIZE_PARAMETERS_H

#include "LayerConstants.h"
#include "Ranges.h"

namespace mlir::minmax {

/// Each type is a `!quant.uniform` element type.
class Parameters {
public:
  virtual ~Parameters() = default;

  /// Of a tensor that an integer-to-integer op reads or writes.
  virtual Type getActivationType(Value tensor) const = 0;
  /// The type, with a scale for each channel, on which `channelScale` changes
  /// no code.
  virtual Type getChannelScaleInputType(AffineOp channelScale) const = 0;
  /// Of a mask that is added to `scores`.
  virtual Type getMaskType(Value mask, Value scores) const = 0;
  /// Of an argument or a result that no quantized op touches. Null if unknown.
  virtual Type getSignatureType(Value tensor, Format format) const = 0;
  /// Of a static activation of a float-to-float op: for all of it, or for each
  /// of its channels.
  virtual std::vector<Uniform> getOperandParams(OpOperand &operand) const = 0;
  /// Null if `op` has no weight. It is asked once for each layer, so that only
  /// one is in memory as floats.
  virtual std::optional<LayerConstants>
  quantizeConstants(QuantizableOpInterface op) const = 0;
};

/// Fits the parameters to `ranges`, under each op's scheme. `ops` are the
/// integer-to-integer ones.
std::unique_ptr<Parameters>
fitMinMaxParameters(ArrayRef<QuantizableOpInterface> ops, const Ranges &ranges);

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_PARAMETERS_H
