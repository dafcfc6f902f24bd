#include "tagger/training/progress_bar.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <cstdlib>

#include "support/catch.hpp"
#include "tagger/common.hpp"
#include "text/fixtures.hpp"

namespace tagger::test {
namespace {

using namespace std::chrono_literals;

class Terminal {
 public:
  explicit Terminal(unsigned short columns)
      : screen_(::fdopen(::posix_openpt(O_RDWR | O_NOCTTY), "r")) {
    REQUIRE(screen_);
    const int descriptor = ::fileno(screen_.get());
    const winsize size{.ws_row = 24, .ws_col = columns};
    REQUIRE(::grantpt(descriptor) == 0);
    REQUIRE(::unlockpt(descriptor) == 0);
    stream_.reset(::fdopen(::open(::ptsname(descriptor), O_WRONLY | O_NOCTTY), "w"));
    REQUIRE(stream_);
    REQUIRE(::ioctl(descriptor, TIOCSWINSZ, &size) == 0);
  }

  [[nodiscard]] std::FILE* stream() const { return stream_.get(); }

  // All that was written since the last call.
  std::string output() {
    std::fputc('$', stream());
    std::fflush(stream());
    std::string text;
    for (int c = 0; (c = std::fgetc(screen_.get())) != '$' && c != EOF;)
      text += static_cast<char>(c);
    return text;
  }

 private:
  Stream screen_;
  Stream stream_;
};

TEST_CASE("the bar draws at most ten times a second, and clears itself") {
  Terminal terminal(80);
  {
    const ProgressBar::Clock::time_point start;
    ProgressBar bar("epoch 1", 10, terminal.stream());
    bar.update(1, start);
    CHECK(terminal.output() == "\repoch 1 [###...........................]  10%\x1b[K");
    bar.update(2, start + 99ms);
    CHECK(terminal.output().empty());
    bar.update(11, start + 100ms);
    CHECK(terminal.output() == "\repoch 1 [##############################] 100%\x1b[K");
  }
  CHECK(terminal.output() == "\r\x1b[K");
}

TEST_CASE("the bar fits a narrow terminal") {
  Terminal terminal(6);
  ProgressBar bar("epoch 1", 0, terminal.stream());
  bar.update(0);
  CHECK(terminal.output() == "\repoch\x1b[K");
}

TEST_CASE("the bar writes nothing to a file") {
  const Stream file(std::tmpfile());
  ProgressBar("epoch 1", 10, file.get()).update(5);
  CHECK(std::ftell(file.get()) == 0);
}

}  // namespace
}  // namespace tagger::test
