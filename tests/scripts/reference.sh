#!/usr/bin/env bash
# Plants undocumented names and dead links in a small project. The reference must report just those.
set -euo pipefail
scripts=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../../scripts")
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"

mkdir -p include/autodiff/ops
cp "$scripts/../include/autodiff/version.hpp" include/autodiff
echo '# Changes' >CHANGELOG.md
cat >README.md <<'END'
# Planted

[Good](CHANGELOG.md), [good](include/autodiff/ops/planted.hpp), [bad](gone.cpp), [bad](CHANGELOG.md#gone).
END
cat >include/autodiff/ops/planted.hpp <<'END'
#pragma once

namespace autodiff {

namespace detail {
void hidden();
}

/// Covers its overload, and `named`.
void good(int x);
void good(double x);
void named();
void bare_function();

struct BareClass {};

/// Has a comment.
enum class Kind {
  good,  ///< Has a comment.
  bare_enumerator,
};

/// Has a comment.
class Thing {
 public:
  Thing();

  /// Has a comment.
  int size = 0;
  detail::Option<int> bare_option = detail::Default{1};

  void bare_method();

 private:
  int secret_;
};

/// Kernels.
struct PlantedOps {
  static void good(int x);
  static void backprop_good(int dy);
  static void bare_kernel();
};

/// All kernels.
struct Ops final : PlantedOps {};

}  // namespace autodiff
END

if PYTHONPATH=$scripts python3 -B -m reference . html 2>errors; then
  echo "the planted faults went unnoticed" >&2
  exit 1
fi
diff - errors <<'END'
error: autodiff/ops/planted.hpp: Kind::bare_enumerator is not documented
error: autodiff/ops/planted.hpp: autodiff::BareClass is not documented
error: autodiff/ops/planted.hpp: bare_function is not documented
error: autodiff/ops/planted.hpp: bare_kernel is not documented
error: autodiff/ops/planted.hpp: bare_method is not documented
error: autodiff/ops/planted.hpp: bare_option is not documented
error: index.html: the link to ../gone.cpp is dead
error: index.html: the link to guide-changelog.html#guide-changelog-gone is dead
END
