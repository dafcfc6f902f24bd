#include "core/backend.hpp"

#include <typeindex>
#include <unordered_map>

#include "core/fail.hpp"
#include "cuda/context.hpp"
#include "cuda/elements.hpp"
#include "cuda/families.hpp"
#include "kernels/accumulate.hpp"
#include "kernels/activation.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/attention.hpp"
#include "kernels/collective.hpp"
#include "kernels/crf.hpp"
#include "kernels/cross_entropy.hpp"
#include "kernels/dense.hpp"
#include "kernels/dropout.hpp"
#include "kernels/embedding.hpp"
#include "kernels/logic.hpp"
#include "kernels/loss.hpp"
#include "kernels/math.hpp"
#include "kernels/matmul.hpp"
#include "kernels/maxout.hpp"
#include "kernels/norm.hpp"
#include "kernels/pooling.hpp"
#include "kernels/position.hpp"
#include "kernels/rearrange.hpp"
#include "kernels/recurrent.hpp"
#include "kernels/reduce.hpp"
#include "kernels/scan.hpp"
#include "kernels/select.hpp"
#include "kernels/softmax.hpp"
#include "kernels/sort.hpp"
#include "kernels/update.hpp"
#include "kernels/window.hpp"
#include "kernels/window_maxout.hpp"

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
                 LogicKernels, LossKernels, MathKernels, MatmulKernels, MaxoutKernels, NormKernels,
                 PoolingKernels, PositionKernels, RearrangeKernels, RecurrentKernels, ReduceKernels,
                 ScanKernels, SelectKernels, SoftmaxKernels, SortKernels, UpdateKernels,
                 WindowKernels, WindowMaxoutKernels>();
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
