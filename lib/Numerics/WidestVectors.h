// For loops that read every element of every tensor during calibration.

#ifndef MINMAX_LIB_NUMERICS_WIDESTVECTORS_H
#define MINMAX_LIB_NUMERICS_WIDESTVECTORS_H

// Defines __GLIBC__.
#include <cstdint>

#if defined(__x86_64__) && defined(__GLIBC__)
#define MINMAX_WIDEST_VECTORS                                                  \
  __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define MINMAX_WIDEST_VECTORS
#endif

#endif // MINMAX_LIB_NUMERICS_WIDESTVECTORS_H
