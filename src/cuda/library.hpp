#pragma once

#include <string>

namespace autodiff::gpu {

/// A shared library that is opened on first use, and stays open. Merely linking cuBLAS would cost
/// every program 100 ms and 200 MB, GPU or none.
class Library {
 public:
  /// Looks for "lib<stem>.so.<major>" on the loader's path, and then in the toolkit that the build
  /// used. Throws DeviceError if it is in neither.
  Library(const std::string& stem, int major);

  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;

  std::string file_;
  void* handle_;
};

}  // namespace autodiff::gpu

/// In a struct with a `library`: a member with the name and type of one of its functions.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name
#define AUTODIFF_IMPORT(name) decltype(&::name) name = library.find<decltype(::name)>(#name)
