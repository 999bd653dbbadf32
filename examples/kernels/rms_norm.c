// An RMS norm for the CPU. rms_norm.bench checks it and times it.
#include <math.h>
#include <stdint.h>

void rms_norm(const float* x, const float* w, float* y, int64_t rows, int64_t width, double eps) {
#pragma omp parallel for
  for (int64_t row = 0; row < rows; ++row) {
    const float* in = x + row * width;
    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t i = 0; i < width; ++i) squares += in[i] * in[i];
    const float scale = 1 / sqrtf(squares / (float)width + (float)eps);
    for (int64_t i = 0; i < width; ++i) y[row * width + i] = in[i] * scale * w[i];
  }
}
