#!/usr/bin/env bash
# Writes the job's summary and, if that is wanted and allowed, keeps one comment up to date with it.
# A comment that cannot be written is only a warning, since the summary has the same text.
set -euo pipefail
marker="<!-- attrib: $NAME -->"
issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues

# api METHOD URL [OPTION...] keeps the token off the command line, where other processes could read it.
api() {
  curl --silent --show-error --fail --max-time 60 --request "$1" --url "$2" "${@:3}" \
    --header @<(echo "Authorization: Bearer $TOKEN") --header 'Accept: application/vnd.github+json'
}

# own_comment prints the id of the action's comment, if there is one. Anyone can write the marker, so the author must match too.
own_comment() {
  local login comments page
  # A workflow's own token may not ask who it is. It writes as a bot.
  login=$(api GET "$GITHUB_API_URL/user" 2>/dev/null | jq -r .login) || login=
  for ((page = 1; ; page++)); do
    comments=$(api GET "$issues/$NUMBER/comments?per_page=100&page=$page") || return
    jq -e --arg marker "$marker" --arg login "$login" '
      map(select(if $login == "" then .user.type == "Bot" else .user.login == $login end))
      | map(select(.body | startswith($marker)))
      | first.id | numbers' <<<"$comments" && return
    [ "$(jq length <<<"$comments")" = 100 ] || return 0
  done
}

comment() {
  local id
  id=$(own_comment) || return
  # GitHub refuses a comment of more than 65,536 characters.
  jq --raw-input --slurp --arg marker "$marker" --arg links "$links" '
    (if length > 64000 then .[:64000] + "\n\nThe rest is in the summary of the job.\n" else . end) as $text
    | {body: "\($marker)\n\($text)\n\($links)"}' "$WORK/summary.md" >"$WORK/comment.json" || return
  local send=(--header 'Content-Type: application/json' --data-binary "@$WORK/comment.json" --output /dev/null)
  if [ -n "$id" ]; then
    api PATCH "$issues/comments/$id" "${send[@]}"
  else
    api POST "$issues/$NUMBER/comments" "${send[@]}"
  fi
}

links="Measured at ${HEAD:-$GITHUB_SHA} by [this run]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID)."
[ -z "$PAGE_URL" ] || links+=" [The page]($PAGE_URL) has all the lines and the flame graphs."
{
  cat "$WORK/summary.md"
  printf '\n%s\n' "$links"
} >>"$GITHUB_STEP_SUMMARY"

if [ "$COMMENT" != true ] || [ -z "$NUMBER" ]; then
  exit 0
elif [ "$HEAD_REPOSITORY" != "$GITHUB_REPOSITORY" ]; then
  echo "::notice::A pull request from a fork may not write comments. The results are in the job's summary."
elif ! comment; then
  echo "::warning::Cannot write the comment. It needs curl, jq and the permission pull-requests: write. The results are in the job's summary."
fi
