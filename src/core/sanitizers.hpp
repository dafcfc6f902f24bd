#pragma once

// Which sanitizers this build has. GCC and Clang tell in different ways, and Clang's packages come
// without the sanitizers' headers.

#ifdef __has_feature
#define AUTODIFF_HAS_FEATURE(name) __has_feature(name)
#else
#define AUTODIFF_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || AUTODIFF_HAS_FEATURE(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define AUTODIFF_ADDRESS_SANITIZER 1
#else
#define AUTODIFF_ADDRESS_SANITIZER 0
#define ASAN_POISON_MEMORY_REGION(address, bytes) static_cast<void>(0)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) static_cast<void>(0)
#endif

#if defined(__SANITIZE_THREAD__) || AUTODIFF_HAS_FEATURE(thread_sanitizer)
#define AUTODIFF_THREAD_SANITIZER 1
#else
#define AUTODIFF_THREAD_SANITIZER 0
#endif
