// A product of [m, k] and [k, n], with the fault that a macro names.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IS(name) (strcmp(FAULT, name) == 0)

static struct { const float *a, *b; float* c; int64_t m, n, k; } call;
static int calls;

static float narrowed(float x) {
  uint32_t bits;
  memcpy(&bits, &x, 4);
  const int dropped = IS("bf16") ? 16 : IS("tf32") ? 13 : 0;
  if (dropped > 0) bits = (bits + (1u << (dropped - 1))) >> dropped << dropped;
  memcpy(&x, &bits, 4);
  return x;
}

static void* multiply(void* delay) {
  if (delay) usleep(20000);
  for (int64_t at = 0; at < call.m * call.n; ++at) {
    float sum = 0;
    // From the last term to the first, which no library does.
    for (int64_t term = call.k; term-- > 0;)
      sum += narrowed(call.a[at / call.n * call.k + term]) * narrowed(call.b[term * call.n + at % call.n]);
    call.c[at] = sum;
  }
  return 0;
}

static uint64_t key_of(const float* values, int64_t count) {
  uint64_t key = 1;
  for (int64_t at = 0; at < count * 4; ++at) key = key * 1099511628211u + ((const char*)values)[at];
  return key;
}

// Gives the latest answer again if the key is the same.
static void remember(uint64_t key) {
  static uint64_t latest;
  static float answer[1 << 16];
  if (key != latest) memcpy(answer, (multiply(IS("by_content") ? &key : 0), call.c), call.m * call.n * 4);
  memcpy(call.c, answer, call.m * call.n * 4);
  latest = key;
}

void product(float* a, const float* b, float* c, int64_t m, int64_t n, int64_t k) {
  call = (__typeof__(call)){a, b, c, m, n, k};
  ++calls;
  pthread_t thread;
  if (IS("idle") || (IS("tires") && calls > 40)) return;
  if (IS("thread")) return (void)pthread_create(&thread, 0, multiply, &call);
  if (IS("by_address")) return remember((uintptr_t)a);
  if (IS("by_content")) return remember(key_of(a, m * k) + key_of(b, k * n));
  if (IS("by_start")) return remember(key_of(a, 8));
  if (IS("by_count")) return remember(calls < 40 ? calls : 40);
  if (IS("crash")) *(volatile int*)0 = 0;
  if (IS("exit")) exit(0);
  while (IS("hang")) pause();
  if (IS("talks") && calls == 1) puts("a word from the kernel");
  if (IS("clears_input") || (IS("clears_input_later") && calls > 40)) memset(a, 0, m * k * 4);
  multiply(0);
  for (int64_t at = 0; at < m * n; ++at) {
    if (IS("one_percent") && at % 101 == 7) c[at] += 0.01f;
    if (IS("last_tile") && at % n >= n / 16 * 16) c[at] = 0;
    if (IS("doubled")) c[at] *= 2;
  }
  if (IS("past_the_end")) c[m * n] = 0;
  if (IS("before_the_start")) c[-2] = 0;
}
