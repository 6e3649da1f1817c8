# Sourced by the other scripts: installs what they lack, saying so first.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${ATTRIB_TOOLS:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/attrib-tools}
lacking=()

say() { echo "${0##*/}: $*" >&2; }

# program NAME PACKAGE...: notes Debian's packages for a program that is not on the PATH.
program() { command -v "$1" >/dev/null || lacking+=("${@:2}"); }

# header FILE PACKAGE...: the same for a C header.
header() { cc -E -include "$1" -x c /dev/null >/dev/null 2>&1 || lacking+=("${@:2}"); }

# install_lacking installs the packages noted so far.
install_lacking() {
  ((${#lacking[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    say "install what Debian calls ${lacking[*]}, then run this again"
    return 2
  fi
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  say "installing with ${sudo[*]:+sudo }apt-get: ${lacking[*]}"
  "${sudo[@]}" apt-get update -qq >&2 || true
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${lacking[@]}" </dev/null >/dev/null || return 2
  lacking=()
}

# forge NAME PACKAGE...: makes the environment $tools/NAME from conda-forge, unless it is there.
forge() {
  local dir=$tools/$1
  [ "$(cat "$dir/.packages" 2>/dev/null)" = "${*:2}" ] && return
  if ! command -v micromamba >/dev/null; then
    say "without micromamba, ${*:2} cannot be taken from conda-forge"
    return 1
  fi
  say "installing from conda-forge into $dir: ${*:2}"
  rm -rf "$dir"
  micromamba create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "${@:2}" >&2 || return
  echo "${*:2}" >"$dir/.packages"
}

# debian_suite SUITE WORK: sets the array apt to an apt-get for another of Debian's suites. It has
# lists of its own in the folder WORK, so that the system's sources and packages stay as they are.
debian_suite() {
  mkdir -p "$2/lists/partial"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian $1 main" >"$2/sources.list"
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$2/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$2/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$2" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2
}

# need_new_perf unpacks Debian 12's backport of perf into $tools/perf, since what perf prints changed in 6.4.
need_new_perf() {
  local dir=$tools/perf apt
  "$dir/bin/perf" version >/dev/null 2>&1 && return
  if ! grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; then
    say "the second perf is for Debian 12; put any other as $dir/bin/perf"
    return 1
  fi
  # The system's own perf brings the other libraries.
  lacking+=(libtraceevent1 libdebuginfod1)
  install_lacking || return
  say "unpacking linux-perf from bookworm-backports into $dir"
  rm -rf "$dir"
  debian_suite bookworm-backports "$dir/apt" || return
  (cd "$dir/apt" && "${apt[@]}" download linux-perf/bookworm-backports && dpkg -x linux-perf_*.deb "$dir") >&2 || return
  rm -rf "$dir/apt"
  ln -s usr/bin "$dir/bin"
  "$dir/bin/perf" version >/dev/null
}

# need_divan unpacks the sources of divan and its dependencies from Debian 14, as the Cargo registry $tools/divan/registry.
need_divan() {
  local dir=$tools/divan apt crates
  [ -d "$dir/registry" ] && return
  say "unpacking divan from Debian forky into $dir"
  rm -rf "$dir"
  debian_suite forky "$dir/apt" || return
  mapfile -t crates < <("${apt[@]}" --simulate install --no-install-recommends librust-divan-dev | awk '/^Inst librust/ { print $2 }')
  (cd "$dir/apt" && "${apt[@]}" download "${crates[@]}" && printf '%s\n' ./*.deb | xargs -I{} dpkg -x {} .) >&2 || return
  mv "$dir/apt/usr/share/cargo/registry" "$dir/registry"
  rm -rf "$dir/apt"
}

need_go() {
  command -v go >/dev/null && return
  if [ -x /usr/local/go/bin/go ]; then
    PATH=/usr/local/go/bin:$PATH
  elif forge go 'go-nocgo>=1.26'; then
    PATH=$tools/go/bin:$PATH
  else
    say "install Go 1.26 or later from https://go.dev/dl/, then run this again"
    return 2
  fi
}

# Valgrind, and the tools of the embedded suite's first two backends.
need_basics() {
  [ "$(uname)" = Linux ] || return 0
  program valgrind valgrind
  program git git
  program cc gcc libc6-dev
  header mpc.h libgmp-dev libmpfr-dev libmpc-dev
}

# Arb is a package of its own until FLINT 3, so this takes two rounds.
need_flint() {
  header flint/fmpz.h libflint-dev
  install_lacking
  cc -E -include flint/arb.h -x c /dev/null >/dev/null 2>&1 || header arb.h libflint-arb-dev
  install_lacking
}

need_python() { forge python python python-flint ruff mypy gprof2dot; }

# build_attrib says so if there is something to build, which takes a minute the first time.
build_attrib() (
  cd "$root"
  [ -x bin/attrib ] && [ "$(GOBIN=$root/bin go list -f '{{.Stale}}' ./cmd/attrib)" = false ] && return
  say "building attrib"
  go build -o bin/attrib ./cmd/attrib
)
