#include "minmax/IO/MemoryLimit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <unistd.h>

namespace mlir::minmax {
using llvm::StringRef;

/// Empty if there is no such file.
static std::string readSystemFile(const llvm::Twine &path) {
  auto file = llvm::MemoryBuffer::getFileAsStream(path);
  return file ? (*file)->getBuffer().trim().str() : "";
}

/// The least limit of `group` and those above it. In a container, only the
/// root may be there, and stand for the container's own group.
static uint64_t readGroupLimit(StringRef root, StringRef group,
                               StringRef file) {
  uint64_t least = UINT64_MAX;
  for (; !group.empty(); group = llvm::sys::path::parent_path(group))
    if (uint64_t own = 0;
        llvm::to_integer(readSystemFile(root + group + "/" + file), own))
      least = std::min(least, own);
  return least;
}

static uint64_t findMemoryLimit() {
  uint64_t limit = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) *
                   llvm::sys::Process::getPageSizeEstimate();
  std::string groups = readSystemFile("/proc/self/cgroup");
  for (StringRef line : llvm::split(groups, '\n')) {
    // "4:memory:/group" in version 1, and "0::/group" in version 2.
    auto [controllers, group] = line.split(':').second.split(':');
    if (controllers.empty())
      limit = std::min(limit,
                       readGroupLimit("/sys/fs/cgroup", group, "memory.max"));
    else if (llvm::is_contained(llvm::split(controllers, ','), "memory"))
      limit = std::min(limit, readGroupLimit("/sys/fs/cgroup/memory", group,
                                             "memory.limit_in_bytes"));
  }
  return limit;
}

uint64_t getMemoryLimit() {
  static const uint64_t limit = findMemoryLimit();
  return limit;
}

bool fitsInMemory(uint64_t bytes) { return bytes < getMemoryLimit(); }

} // namespace mlir::minmax
