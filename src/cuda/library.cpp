#include "cuda/library.hpp"

#include <dlfcn.h>

#include "core/fail.hpp"

namespace autodiff::gpu {

Library::Library(const std::string& stem, int major)
    : file_(fmt::format("lib{}.so.{}", stem, major)), handle_(dlopen(file_.c_str(), RTLD_LAZY)) {
  if (handle_ != nullptr) return;
  const std::string reason = dlerror();
  handle_ = dlopen((AUTODIFF_CUDA_LIBRARY_DIR "/" + file_).c_str(), RTLD_LAZY);
  if (handle_ == nullptr) {
    fail<DeviceError>("cannot load {}; install it, or add its folder to LD_LIBRARY_PATH ({})",
                      file_, reason);
  }
}

void* Library::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail<DeviceError>("{} has no function {}: it is too old", file_, name);
  return address;
}

}  // namespace autodiff::gpu
