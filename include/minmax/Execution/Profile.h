// Times each kernel call of a model, and the portable code between them.

#ifndef MINMAX_EXECUTION_PROFILE_H
#define MINMAX_EXECUTION_PROFILE_H

#include "minmax/Execution/Executable.h"

#include <chrono>

namespace mlir::minmax {

/// Multiply-adds per second; 0 if unknown.
struct MachineLimits {
  double integer = 0, real = 0;
};

class Profile {
public:
  /// Makes the model report to this object, which must then stay in place.
  Instrumentation getInstrumentation();

  /// These two go around each call that is to count.
  void startCall();
  void finishCall();

  /// The median time of each step, in program order, then totals by kind.
  void print(raw_ostream &os, MachineLimits limits) const;

  struct Step {
    std::string description, kind, place;
    /// Of one run; 0 if unknown.
    int64_t multiplyAdds = 0;
    bool isFloat = false;
    /// In the call under way.
    int64_t runs = 0;
    double seconds = 0;
    /// Per finished call.
    std::vector<double> history = {};
  };

private:
  using Clock = std::chrono::steady_clock;

  void instrument(ModuleOp module);
  /// Charges the time from now on to the step of that index.
  static void enter(Profile *profile, int64_t step);

  /// The first takes the time outside all others.
  std::vector<Step> steps = {{"between steps", "between steps", ""}};
  int64_t current = 0;
  Clock::time_point since;
};

} // namespace mlir::minmax

#endif // MINMAX_EXECUTION_PROFILE_H
