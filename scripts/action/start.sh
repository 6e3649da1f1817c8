#!/usr/bin/env bash
# Refuses what the action cannot do, or not safely, and names its folders and its cache.
set -euo pipefail

refuse() {
  echo "::error::$*"
  exit 2
}

[ "$GITHUB_EVENT_NAME" != pull_request_target ] ||
  refuse "attrib runs a pull request's code, which under pull_request_target would have your secrets. Use the event pull_request."
[ "$RUNNER_OS" = Linux ] || refuse "attrib needs a Linux runner."
[[ $NAME =~ ^[A-Za-z0-9][A-Za-z0-9._-]*$ ]] || refuse "The input name may hold only letters, digits, dots, hyphens and underscores."
[[ $COMMENT =~ ^(true|false)$ ]] || refuse "The input comment must be true or false."

home=$RUNNER_TEMP/attrib/$NAME
rm -rf "$home/work"
mkdir -p "$home/kept" "$home/work"

# A cache cannot be written again, so each run saves a new one, and starts from the latest.
prefix=attrib/$NAME/$RUNNER_ARCH/
{
  echo "kept=$home/kept"
  echo "work=$home/work"
  echo "prefix=$prefix"
  echo "key=$prefix$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
} >>"$GITHUB_OUTPUT"
