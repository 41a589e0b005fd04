/* A compiled model's end of the exchange that worker.py describes. call.h,
   which minmax_setups.py writes, gives the sizes and the call. */
#include "call.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kInputs = sizeof inputBytes / sizeof *inputBytes };

static void fail(const char *reason) {
  fprintf(stderr, "%s\n", reason);
  exit(1);
}

static void *require(void *memory) {
  if (!memory)
    fail("out of memory");
  return memory;
}

/* Aligned as the peers' tensors are. */
static void *allocateTensor(size_t bytes) {
  return require(aligned_alloc(64, (bytes + 63) / 64 * 64));
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void) {
  void *workspace = require(calloc(1, MODEL_WORKSPACE_BYTES + 1));
  void *inputs[kInputs];
  for (int i = 0; i < kInputs; ++i)
    inputs[i] = allocateTensor(inputBytes[i]);
  /* A model of dynamic size points this into its workspace instead. */
  float *output = allocateTensor(outputBytes);

  int64_t count;
  while (fread(&count, sizeof count, 1, stdin) == 1) {
    for (int i = 0; i < kInputs; ++i)
      if (fread(inputs[i], inputBytes[i], 1, stdin) != 1)
        fail("the request is cut short");
    double *seconds = require(malloc(count * sizeof *seconds));
    for (int64_t i = 0; i < count; ++i) {
      double start = now();
      const char *error = call(workspace, inputs, &output);
      seconds[i] = now() - start;
      if (error)
        fail(error);
    }
    fwrite(seconds, sizeof *seconds, count, stdout);
    fwrite(output, outputBytes, 1, stdout);
    fflush(stdout);
    free(seconds);
  }
  return 0;
}
