#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <functional>

#include "support/catch.hpp"
#include "support/device.hpp"

namespace autodiff::test {

/// What a child process prints before it aborts, or "no fault".
inline std::string fault_of(const std::function<void()>& work) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGABRT, [](int) { _exit(1); });
    dup2(ends[1], STDERR_FILENO);
    work();
    synchronize(device_named("simulated"));
    _exit(0);
  }
  close(ends[1]);
  int status = 0;
  waitpid(child, &status, 0);
  std::string printed(500, '\0');
  printed.resize(std::max<ssize_t>(0, read(ends[0], printed.data(), printed.size())));
  close(ends[0]);
  return status == 0 ? "no fault" : printed;
}

inline void check_fault(const std::string& expected, const std::function<void()>& work) {
  CHECK_THAT(fault_of(work), Catch::Matchers::ContainsSubstring(expected));
}

}  // namespace autodiff::test
