# shellcheck shell=bash
# Formatting and static checks.

python_tools=(ruff==0.17.8 mypy==2.5.0)
# Named by the versions, so that changing one makes a new environment.
venv=$cache/lint-$(IFS=- && echo "${python_tools[*]//==/-}")

# on_files REGEX COMMAND...: runs the command on the project's files whose paths match.
on_files() {
  find . \( -name '.?*' -o -path ./build -o -path './build-*' \) -prune -o -type f -print0 |
    grep --null-data --perl-regexp "$1" | sort --zero-terminated | xargs --null "${@:2}"
}

cpp_files='\.(cpp|hpp|h|cu|cuh)$'
python_files='\.py$'
typed_python_files='^\./(?!tests/).*\.py$'

format() (
  require_packages clang-format
  require_venv "$venv" "${python_tools[@]}"
  cd "$root" || exit
  on_files "$cpp_files" clang-format -i
  on_files "$python_files" "$venv/bin/ruff" check --quiet --select I --fix
  on_files "$python_files" "$venv/bin/ruff" format --quiet
)

# The quick checks come first.
lint() (
  require_packages "${build_packages[@]}" clang-format clang-tidy-22 shellcheck
  require_venv "$venv" "${python_tools[@]}"
  cd "$root" || exit
  say "clang-format"
  on_files "$cpp_files" clang-format --dry-run --Werror
  say "shellcheck"
  # Each program together with what it sources, as the parts share variables.
  grep --recursive --files-with-matches '^#!.*sh$' dev .ci scripts tests |
    xargs shellcheck --external-sources --check-sourced
  say "ruff"
  on_files "$python_files" "$venv/bin/ruff" check --quiet
  on_files "$python_files" "$venv/bin/ruff" format --quiet --diff
  say "mypy"
  on_files "$typed_python_files" "$venv/bin/mypy"
  CI=true build release
  say "clang-tidy"
  python3 scripts/tidy.py build --jobs "$(job_count)"
)
