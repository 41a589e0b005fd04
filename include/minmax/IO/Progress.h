// A progress bar on standard error, shown only on a terminal.

#ifndef MINMAX_IO_PROGRESS_H
#define MINMAX_IO_PROGRESS_H

#include "llvm/ADT/StringRef.h"

#include <chrono>

namespace mlir::minmax {

class Progress {
public:
  Progress(llvm::StringRef label, int64_t total);
  /// For work that cannot be counted.
  explicit Progress(llvm::StringRef label);
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress();

  void advance();

private:
  using Clock = std::chrono::steady_clock;
  void draw();

  llvm::StringRef label;
  int64_t total, done = 0;
  bool isShown;
  Clock::time_point started = Clock::now(), drawn;
};

} // namespace mlir::minmax

#endif // MINMAX_IO_PROGRESS_H
