// A matmul for the CPU, in tiles of 4 rows and TILE columns. matmul.bench tunes TILE.
#include <stdint.h>

enum { tile_rows = 4 };

static inline void multiply_tile(const float* a, const float* b, float* c, int64_t rows,
                                 int64_t columns, int64_t n, int64_t k) {
  float sums[tile_rows][TILE] = {{0}};
  for (int64_t at = 0; at < k; ++at) {
    for (int64_t i = 0; i < rows; ++i) {
#pragma omp simd
      for (int64_t j = 0; j < columns; ++j) sums[i][j] += a[i * k + at] * b[at * n + j];
    }
  }
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) c[i * n + j] = sums[i][j];
  }
}

void matmul(const float* a, const float* b, float* c, int64_t m, int64_t n, int64_t k) {
#pragma omp parallel for collapse(2)
  for (int64_t j = 0; j < n; j += TILE) {
    for (int64_t i = 0; i < m; i += tile_rows) {
      const int64_t rows = m - i < tile_rows ? m - i : tile_rows;
      const int64_t columns = n - j < TILE ? n - j : TILE;
      // With constant sizes, the sums of a whole tile stay in registers.
      if (rows == tile_rows && columns == TILE) {
        multiply_tile(a + i * k, b + j, c + i * n + j, tile_rows, TILE, n, k);
      } else {
        multiply_tile(a + i * k, b + j, c + i * n + j, rows, columns, n, k);
      }
    }
  }
}
