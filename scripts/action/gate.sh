#!/usr/bin/env bash
# Runs attrib, and leaves its summary, page and run in $ACTION_WORK. It succeeds whatever attrib
# finds, so that the cache is saved and the results are shown. The output "status" has the verdict.
set -euo pipefail
here=$(dirname "$0")
work=$ACTION_WORK
run=$work/$ACTION_NAME.json
page=$work/$ACTION_NAME.html

export ATTRIB_CACHE=$ACTION_KEPT/cache
# Each run saves the cache anew, and a repository has little room for them all.
export ATTRIB_CACHE_LIMIT=${ATTRIB_CACHE_LIMIT:-500MB}

gate() {
  local args=() baseline
  # xargs splits words and honours quotes, but expands and runs nothing.
  if ! xargs --no-run-if-empty printf '%s\0' <<<"$ACTION_ARGS" >"$work/args"; then
    echo "attrib: the input args has a quote that is not closed" >&2
    return 2
  fi
  mapfile -d '' args <"$work/args"
  if [ -n "$ACTION_MERGE" ]; then
    "$ACTION_PROGRAM" merge "$work"/shards/*.json --save "$run" --out "$work/out" "${args[@]}"
    return
  fi
  baseline=$(bash "$here/baseline.sh") || return 2
  "$ACTION_PROGRAM" count --baseline "$baseline" --save "$run" --out "$work/out" "${args[@]}"
}

# The runner obeys some lines of a step's output, and a pull request chooses the names that attrib prints.
pause=$(head -c 16 /dev/urandom | od -An -tx1 | tr -d ' ')
echo "::stop-commands::$pause"
status=0
{ gate 2>&1 >&3 | tee "$work/messages"; } 3>&1 || status=$?
echo "::$pause::"

case $status in
0) verdict=passed ;;
1) verdict=failed ;;
*) verdict="has no answer" status=2 ;;
esac

{
  echo "**The gate $verdict.**"
  echo
  if [ "$status" != 0 ] || grep -q 'warning:' "$work/messages"; then
    # Progress is left out. Indented lines are code in Markdown, whatever they hold.
    sed '/^attrib: after [0-9]/d' "$work/messages" | tail -n 20 | tr '\r' '\n' | cut -c 1-300 | sed 's/^/    /'
    echo
  fi
  if [ -f "$run" ]; then
    "$ACTION_PROGRAM" show "$run" --format markdown 2>/dev/null || echo "The run cannot be read."
  fi
} >"$work/summary.md"

echo "status=$status" >>"$GITHUB_OUTPUT"
if [ -f "$run" ]; then
  echo "run=$run" >>"$GITHUB_OUTPUT"
fi
if [ -f "$work/out/report.html" ]; then
  mv "$work/out/report.html" "$page"
  echo "page=$page" >>"$GITHUB_OUTPUT"
fi
