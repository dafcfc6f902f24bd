#include "core/backend.hpp"

#include <typeindex>
#include <unordered_map>

#include "core/fail.hpp"
#include "cuda/context.hpp"
#include "cuda/elements.hpp"
#include "cuda/families.hpp"
#include "ops/kernels/accumulate.hpp"
#include "ops/kernels/activation.hpp"
#include "ops/kernels/arithmetic.hpp"
#include "ops/kernels/attention.hpp"
#include "ops/kernels/collective.hpp"
#include "ops/kernels/crf.hpp"
#include "ops/kernels/cross_entropy.hpp"
#include "ops/kernels/dense.hpp"
#include "ops/kernels/dropout.hpp"
#include "ops/kernels/embedding.hpp"
#include "ops/kernels/logic.hpp"
#include "ops/kernels/loss.hpp"
#include "ops/kernels/matmul.hpp"
#include "ops/kernels/maxout.hpp"
#include "ops/kernels/norm.hpp"
#include "ops/kernels/pooling.hpp"
#include "ops/kernels/position.hpp"
#include "ops/kernels/rearrange.hpp"
#include "ops/kernels/recurrent.hpp"
#include "ops/kernels/reduce.hpp"
#include "ops/kernels/softmax.hpp"
#include "ops/kernels/update.hpp"
#include "ops/kernels/window.hpp"
#include "ops/kernels/window_maxout.hpp"

namespace autodiff::gpu {
namespace {

template <class... Families>
auto table_of() {
  return std::unordered_map<std::type_index, const KernelFamily*>{
      {typeid(Families), &implementation<Families>()}...};
}

const KernelFamily& collectives() {
#ifdef AUTODIFF_WITH_NCCL
  return implementation<CollectiveKernels>();
#else
  fail<DeviceError>("ranks exchange device tensors through NCCL, which this build did not find");
#endif
}

bool overlap(const Tensor& a, const Tensor& b) {
  const auto first = reinterpret_cast<std::uintptr_t>(input<void>(a));
  const auto second = reinterpret_cast<std::uintptr_t>(input<void>(b));
  return first < second + byte_size(b) && second < first + byte_size(a);
}

class CudaBackend final : public DeviceBackend {
 public:
  [[nodiscard]] int device_count() const override { return gpu::device_count(); }

  [[nodiscard]] void* allocate(Device device, std::size_t bytes) const override {
    return context(device).allocate(bytes);
  }
  void free(Device device, void* memory) const noexcept override { context(device).free(memory); }
  void release_cached_memory() const override { Context::release_cached_memory(); }

  void copy(const Tensor& source, Tensor& destination) const override {
    const Device from = source.device();
    const Device to = destination.device();
    const std::size_t bytes = byte_size(source);
    if (from.is_cpu()) {
      context(to).upload(output<void>(destination), input<void>(source), bytes);
    } else if (to.is_cpu()) {
      context(from).download(output<void>(destination), input<void>(source), bytes);
    } else if (from != to) {
      copy(source.to(Device::cpu()), destination);
    } else if (overlap(source, destination)) {
      copy(source.clone(), destination);
    } else {
      context(to).copy(output<void>(destination), input<void>(source), bytes);
    }
  }

  void convert(const Tensor& source, Tensor& destination) const override {
    convert_elements(source, destination);
  }
  void fill(Tensor& tensor, double value) const override { fill_elements(tensor, value); }
  void mark(const Tensor& indices, Tensor& marks) const override { mark_elements(indices, marks); }

  void synchronize(Device device) const override { context(device).wait(); }

  [[nodiscard]] const KernelFamily& kernels(const std::type_info& family) const override {
    static const auto table =
        table_of<AccumulateKernels, ActivationKernels, ArithmeticKernels, AttentionKernels,
                 CrfKernels, CrossEntropyKernels, DenseKernels, DropoutKernels, EmbeddingKernels,
                 LogicKernels, LossKernels, MatmulKernels, MaxoutKernels, NormKernels,
                 PoolingKernels, PositionKernels, RearrangeKernels, RecurrentKernels, ReduceKernels,
                 SoftmaxKernels, UpdateKernels, WindowKernels, WindowMaxoutKernels>();
    if (family == typeid(CollectiveKernels)) return collectives();
    const auto found = table.find(family);
    if (found == table.end()) fail<DeviceError>("the CUDA backend lacks {}", family.name());
    return *found->second;
  }
};

}  // namespace

const DeviceBackend* backend() {
  static const auto* const only = new CudaBackend;  // outlives every static tensor
  return only;
}

}  // namespace autodiff::gpu
