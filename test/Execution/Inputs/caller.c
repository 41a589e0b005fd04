// Calls a model of static shapes from several threads, and counts allocations.
// Reads input.bin and expected.bin.

#define _POSIX_C_SOURCE 200809L

#include "model.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, CALLS = 200 };

// These stand in for glibc's, in the model too.
static _Thread_local long allocations;
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t),
    *__libc_memalign(size_t, size_t);
void *malloc(size_t bytes) { return ++allocations, __libc_malloc(bytes); }
void *calloc(size_t count, size_t bytes) {
  return ++allocations, __libc_calloc(count, bytes);
}
void *aligned_alloc(size_t alignment, size_t bytes) {
  return ++allocations, __libc_memalign(alignment, bytes);
}

static float inputs[THREADS][MODEL_INPUT0_ELEMENTS];
static float expected[THREADS][MODEL_OUTPUT0_ELEMENTS];
static atomic_long allocationsInCalls;

static void load(const char *path, void *data, size_t bytes) {
  FILE *file = fopen(path, "rb");
  assert(file && fread(data, 1, bytes, file) == bytes);
  fclose(file);
}

static void *work(void *argument) {
  size_t thread = (size_t)argument;
  // Dirty, misaligned, and followed by a byte that must not change.
  char *block = malloc(MODEL_WORKSPACE_BYTES + THREADS + 1);
  char *workspace = block + thread + 1;
  assert(allocations > 0);
  memset(workspace, 0x55, MODEL_WORKSPACE_BYTES + 1);
  for (int call = 0; call < CALLS; ++call) {
    float output[MODEL_OUTPUT0_ELEMENTS];
    long before = allocations;
    assert(model_run(workspace, inputs[thread], output) == NULL);
    allocationsInCalls += allocations - before;
    assert(memcmp(output, expected[thread], sizeof output) == 0);
  }
  assert(workspace[MODEL_WORKSPACE_BYTES] == 0x55);
  model_release(workspace);
  free(block);
  return NULL;
}

int main(void) {
  assert(model_workspace_bytes() == MODEL_WORKSPACE_BYTES);
  load("input.bin", inputs, sizeof inputs);
  load("expected.bin", expected, sizeof expected);
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; ++i)
    assert(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
  for (size_t i = 0; i < THREADS; ++i)
    pthread_join(threads[i], NULL);
  printf("%ld allocations\n", (long)allocationsInCalls);
}
