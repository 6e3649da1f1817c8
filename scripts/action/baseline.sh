#!/usr/bin/env bash
# Prints the commit that the checkout is to be compared with, and fetches it if the checkout lacks it.
set -euo pipefail

fail() {
  echo "attrib: $*" >&2
  exit 2
}

is_shallow() { [ "$(git rev-parse --is-shallow-repository)" = true ]; }

fetch() { GIT_TERMINAL_PROMPT=0 git fetch --quiet --no-tags --no-recurse-submodules "$@" >&2; }

# obtain REVISION prints a commit's hash. It does not make a whole clone shallow.
obtain() {
  git rev-parse --verify --quiet --end-of-options "$1^{commit}" && return
  local depth=()
  if is_shallow; then depth=(--depth=1); fi
  fetch "${depth[@]}" -- origin "${1#origin/}" && git rev-parse --verify 'FETCH_HEAD^{commit}'
}

advice="Give actions/checkout fetch-depth: 0, or let it keep its credentials"
git rev-parse --verify HEAD >/dev/null || fail "there is no checkout here. Add actions/checkout before this action"
# A shallow clone hides a commit's parents, but its object still names them.
mapfile -t parents < <(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p')

if [ -n "$ACTION_BASELINE" ]; then
  obtain "$ACTION_BASELINE" || fail "the input baseline names no commit that can be fetched. $advice"
elif [ -n "$ACTION_HEAD" ] && [ "${parents[1]:-}" = "$ACTION_HEAD" ]; then
  # This is GitHub's trial merge. The event's base may be older than the commit that it merged into.
  obtain "${parents[0]}" || fail "cannot fetch the base of the pull request. $advice"
elif [ -n "$ACTION_HEAD" ]; then
  # In a part of the history, git may take an older common commit for the merge base.
  if is_shallow; then fetch --unshallow origin "$(git rev-parse HEAD)" || fail "cannot fetch the pull request's history. $advice"; fi
  fetch -- origin "refs/heads/$GITHUB_BASE_REF" && base=$(git rev-parse FETCH_HEAD) ||
    base=$(obtain "origin/$GITHUB_BASE_REF" || obtain "$ACTION_BASE") || fail "cannot fetch the base of the pull request. $advice"
  git merge-base "$base" HEAD || fail "the pull request shares no history with its base"
elif [[ $ACTION_BASE =~ [1-9a-f] ]]; then
  # A push that makes a branch has only zeros there.
  obtain "$ACTION_BASE" || fail "cannot fetch the commit that was there before. $advice"
else
  [ "${#parents[@]}" -gt 0 ] || fail "the first commit has nothing to be compared with"
  obtain "${parents[0]}" || fail "cannot fetch the parent of this commit. $advice"
fi
