// What the fuzzers share.

#ifndef MINMAX_TEST_FUZZ_HARNESS_H
#define MINMAX_TEST_FUZZ_HARNESS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::minmax {

/// Each fuzzer defines this. `data` is the contents of the file at `path`. It
/// must fail just if it reports an error.
LogicalResult fuzz(StringRef data, const std::string &path,
                   MLIRContext *context);

/// Runs the pipeline on a small model, so that what was read is also used.
LogicalResult quantize(const Twine &options, MLIRContext *context);

/// Stops the fuzzer unless `holds`.
void require(bool holds, const char *rule);

} // namespace mlir::minmax

#endif // MINMAX_TEST_FUZZ_HARNESS_H
