// How much memory this process may use.

#ifndef MINMAX_IO_MEMORYLIMIT_H
#define MINMAX_IO_MEMORYLIMIT_H

#include <cstdint>

namespace mlir::minmax {

/// Whether the machine, and each cgroup of this process, has so much at all.
bool fitsInMemory(uint64_t bytes);

uint64_t getMemoryLimit();

} // namespace mlir::minmax

#endif // MINMAX_IO_MEMORYLIMIT_H
