#include "Process.h"

#include "minmax/IO/MemoryLimit.h"
#include "minmax/Pipelines/Pipelines.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/Threading.h"

#include <cerrno>
#include <csignal>
#include <exception>
#include <malloc.h>
#include <mutex>
#include <pthread.h>
#include <sys/resource.h>

namespace mlir::minmax {

/// The kernel counts threads' stacks as data, though they are hardly touched.
static uint64_t estimateStackBytes() {
  // MLIR, LLVM, the batches and OpenMP each have a thread per core.
  constexpr uint64_t kPools = 4;
  pthread_attr_t defaults;
  size_t bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_destroy(&defaults);
  return kPools * llvm::hardware_concurrency().compute_thread_count() * bytes;
}

static void limitData() {
  // The sanitizer maps terabytes that it never fills.
  if constexpr (LLVM_ADDRESS_SANITIZER_BUILD)
    return;
  rlimit data{};
  if (getrlimit(RLIMIT_DATA, &data) != 0)
    return;
  data.rlim_cur =
      std::min<rlim_t>(data.rlim_cur, getMemoryLimit() + estimateStackBytes());
  setrlimit(RLIMIT_DATA, &data);
}

/// It must not allocate.
[[noreturn]] static void exitOutOfMemory() {
  // Other threads that run out meanwhile wait here for the end.
  static std::mutex first;
  first.lock();
  llvm::sys::RunInterruptHandlers();
  std::fputs("error: out of memory; use smaller batches or files of samples, "
             "or fewer --threads\n",
             stderr);
  std::_Exit(EXIT_FAILURE);
}

/// Makes allocations beyond the limit fail, where the kernel would grant them
/// and kill the process later.
static void exitWhenOutOfMemory() {
  limitData();
  std::set_new_handler(exitOutOfMemory);
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { exitOutOfMemory(); });
  // A thread's stack or the JIT's code that cannot be mapped ends in these.
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    if (errno == ENOMEM)
      exitOutOfMemory();
    std::fprintf(stderr, "LLVM ERROR: %s\n", reason);
  });
  static const std::terminate_handler earlier = std::get_terminate();
  std::set_terminate([] { errno == ENOMEM ? exitOutOfMemory() : earlier(); });
}

/// `malloc` would otherwise map each large block anew, and take a fault on
/// every page of every copy of a weight.
static void keepFreedPages() {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
#endif
}

void setUpProcess() {
  keepFreedPages();
  exitWhenOutOfMemory();
  // A limit on the size of files is then an error, as a full disk is.
  std::signal(SIGXFSZ, SIG_IGN);
}

void setUpRegistry(DialectRegistry &registry) {
  registerDialects(registry);
  recordInputs(registry);
  // Upstream removed `quant.stats`, and has no public way to let it back in.
  struct Access : Dialect {
    using Dialect::allowUnknownOperations;
  };
  registry.addExtension(+[](MLIRContext *, quant::QuantDialect *dialect) {
    (dialect->*&Access::allowUnknownOperations)(true);
  });
}

OutputFiles createOutputFiles(MLIRContext *context) {
  return OutputFiles(
      context, [](StringRef path) { llvm::sys::RemoveFileOnSignal(path); });
}

} // namespace mlir::minmax
