#include "minmax/IO/Progress.h"

#include "llvm/Support/Chrono.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

namespace mlir::minmax {

static constexpr const char *kClearLine = "\r\033[K";

Progress::Progress(llvm::StringRef label, int64_t total)
    : label(label), total(total),
      isShown(total > 1 && llvm::errs().is_displayed()) {
  draw();
}

Progress::Progress(llvm::StringRef label)
    : label(label), total(1), isShown(llvm::errs().is_displayed()) {
  if (isShown)
    llvm::errs() << kClearLine + label + "...";
}

Progress::~Progress() {
  if (isShown)
    llvm::errs() << kClearLine;
}

void Progress::advance() {
  if (++done == total || Clock::now() - drawn > std::chrono::milliseconds(100))
    draw();
}

void Progress::draw() {
  if (!isShown)
    return;
  drawn = Clock::now();
  constexpr int64_t kWidth = 30;
  std::string bar(kWidth * done / total, '#');
  bar.resize(kWidth, '-');
  std::string line =
      llvm::formatv("{0} [{1}] {2}/{3}", label, bar, done, total);
  if (done > 0)
    line += llvm::formatv(", {0:s} left",
                          (drawn - started) / done * (total - done));
  llvm::errs() << kClearLine + line;
}

} // namespace mlir::minmax
