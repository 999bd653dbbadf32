// A matmul for a GPU, through square tiles in shared memory. matmul.bench tunes TILE.
__global__ void matmul(const float* a, const float* b, float* c, long long m, long long n,
                       long long k) {
  __shared__ float left[TILE][TILE], right[TILE][TILE];
  const int x = threadIdx.x, y = threadIdx.y;
  const long long row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
  float sum = 0;
  for (long long first = 0; first < k; first += TILE) {
    left[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;
    right[y][x] = column < n && first + y < k ? b[(first + y) * n + column] : 0;
    __syncthreads();
    for (int at = 0; at < TILE; ++at) sum += left[y][at] * right[at][x];
    __syncthreads();
  }
  if (row < m && column < n) c[row * n + column] = sum;
}
