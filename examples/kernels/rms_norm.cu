// An RMS norm for a GPU, with one block for each row. rms_norm.bench checks it and times it.
__global__ void rms_norm(const float* x, const float* w, float* y, long long rows, long long width,
                         double eps) {
  __shared__ float of_warps[32];
  const float* in = x + blockIdx.x * width;
  float squares = 0;
  for (long long i = threadIdx.x; i < width; i += blockDim.x) squares += in[i] * in[i];
  for (int lanes = 16; lanes > 0; lanes /= 2) squares += __shfl_xor_sync(~0u, squares, lanes);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = squares;
  __syncthreads();

  squares = 0;
  for (int warp = 0; warp < blockDim.x / 32; ++warp) squares += of_warps[warp];
  const float scale = rsqrtf(squares / width + float(eps));
  for (long long i = threadIdx.x; i < width; i += blockDim.x)
    y[blockIdx.x * width + i] = in[i] * scale * w[i];
}
