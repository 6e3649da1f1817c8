#!/usr/bin/env bash
# Installs Valgrind if it is missing, and builds the attrib that lies beside this script unless one is given or kept.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)

fail() {
  echo "::error::$*"
  exit 2
}

install_valgrind() {
  command -v apt-get >/dev/null || fail "This runner has neither Valgrind nor apt-get. Install Valgrind in an earlier step."
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends valgrind </dev/null
}

# build uses the job's own Go, which fetches a newer toolchain if it must. Setting
# another Go up would change the compiler of the benchmarks too.
build() {
  command -v go >/dev/null || fail "Building attrib needs Go 1.21 or later. Add actions/setup-go before this action, or give the input attrib."
  rm -rf "${KEPT:?}/bin"
  # Remembered counts hold for one program only, so the same sources must give the same bytes.
  env GOTOOLCHAIN=auto GOWORK=off GOFLAGS= GOOS= GOARCH= CGO_ENABLED=0 go -C "$source" build -trimpath -buildvcs=false -o "$1" ./cmd/attrib
}

if [ -n "$GIVEN" ]; then
  program=$(command -v -- "$GIVEN") || fail "The input attrib names no program."
  program=$(realpath -s -- "$program")
else
  version=$(cd "$source" && find . -name .git -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
  program=$KEPT/bin/${version:0:16}/attrib
  [ -x "$program" ] || build "$program"
fi
[ -n "$MERGE" ] || command -v valgrind >/dev/null || install_valgrind

dirname "$program" >>"$GITHUB_PATH"
echo "program=$program" >>"$GITHUB_OUTPUT"
