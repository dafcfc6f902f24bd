#pragma once

// Comes before each of the backend's sources, and gives a plain compiler what nvcc would.

// The runtime's functions keep NVIDIA's declarations, under names that runtime.cpp defines.
#define cudaDeviceGetAttribute simulated_cudaDeviceGetAttribute
#define cudaDriverGetVersion simulated_cudaDriverGetVersion
#define cudaEventCreateWithFlags simulated_cudaEventCreateWithFlags
#define cudaEventQuery simulated_cudaEventQuery
#define cudaEventRecord simulated_cudaEventRecord
#define cudaEventSynchronize simulated_cudaEventSynchronize
#define cudaFreeAsync simulated_cudaFreeAsync
#define cudaGetDevice simulated_cudaGetDevice
#define cudaGetDeviceCount simulated_cudaGetDeviceCount
#define cudaGetErrorString simulated_cudaGetErrorString
#define cudaGetLastError simulated_cudaGetLastError
#define cudaMallocFromPoolAsync simulated_cudaMallocFromPoolAsync
#define cudaMallocHost simulated_cudaMallocHost
#define cudaMemGetInfo simulated_cudaMemGetInfo
#define cudaMemPoolCreate simulated_cudaMemPoolCreate
#define cudaMemPoolSetAttribute simulated_cudaMemPoolSetAttribute
#define cudaMemPoolTrimTo simulated_cudaMemPoolTrimTo
#define cudaMemcpyAsync simulated_cudaMemcpyAsync
#define cudaMemset2DAsync simulated_cudaMemset2DAsync
#define cudaMemsetAsync simulated_cudaMemsetAsync
#define cudaSetDevice simulated_cudaSetDevice
#define cudaStreamCreateWithFlags simulated_cudaStreamCreateWithFlags
#define cudaStreamQuery simulated_cudaStreamQuery
#define cudaStreamSynchronize simulated_cudaStreamSynchronize

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstddef>
#include <cstring>
#include <functional>
#include <span>

#define dlopen(...) autodiff::simulator::open_library(__VA_ARGS__)
#define dlsym(...) autodiff::simulator::find_symbol(__VA_ARGS__)

#undef __device__
#undef __global__
#undef __grid_constant__
#undef __launch_bounds__
#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)

namespace autodiff::simulator {

void* open_library(const char* file, int flags);
void* find_symbol(void* library, const char* name);

/// Faults if a word of a kernel's arguments points into the host's memory.
void refuse_host_pointers(std::span<const std::byte> arguments);

void enqueue_kernel(unsigned blocks, unsigned threads, std::size_t shared_bytes,
                    cudaStream_t stream, std::function<void()> body);

/// `kernel<<<blocks, threads, shared_bytes, stream>>>(argument)`.
template <class Argument>
void launch(void (*kernel)(Argument), unsigned blocks, unsigned threads, std::size_t shared_bytes,
            cudaStream_t stream, Argument argument) {
#if __has_builtin(__builtin_clear_padding)  // padding may hold stale addresses
  __builtin_clear_padding(&argument);
  refuse_host_pointers(std::as_bytes(std::span(&argument, 1)));
#endif
  enqueue_kernel(blocks, threads, shared_bytes, stream, [=] { kernel(argument); });
}

char* shared_memory();

}  // namespace autodiff::simulator

// The rest is the part of CUDA C++ that the kernels use.

extern uint3 threadIdx, blockIdx, gridDim;

void __syncthreads();
void __syncwarp();
unsigned __shfl_xor_sync(unsigned mask, unsigned value, int distance);
int atomicCAS(int* address, int expected, int desired);

double erfcx(double x);
inline float erfcxf(float x) { return static_cast<float>(erfcx(x)); }
