#!/usr/bin/env bash
# A conversation with Claude that cannot overspend. Each line of input is one turn.
#
#   echo 'Write a haiku.' | examples/agent.sh
#
# Needs paveo, curl and jq, and ANTHROPIC_API_KEY. A refusal ends it with paveo's exit code.
set -euo pipefail
: "${ANTHROPIC_API_KEY:?is not set}"
base=${ANTHROPIC_BASE_URL:-https://api.anthropic.com}

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
request=$work/request.json response=$work/response.json
echo '{"model": "claude-sonnet-5", "max_tokens": 1024, "messages": []}' > "$request"

# Adds a message to the conversation. Its role is $1, and its content is the JSON on standard input.
append() {
  jq --arg role "$1" '.messages += [{$role, content: input}]' "$request" - > "$work/next.json"
  mv "$work/next.json" "$request"
}

# The key goes through a pipe, since any user can read a command line. -q ignores ~/.curlrc,
# where a retry would be a second call under one hold.
send() {
  curl -q --silent --show-error --max-time 600 "${base%/}/v1/messages" \
    --header @<(printf 'x-api-key: %s\n' "$ANTHROPIC_API_KEY") \
    --header 'anthropic-version: 2023-06-01' --header 'content-type: application/json' \
    --data-binary "@$request" --output "$response"
}

while IFS= read -r line || [[ $line ]]; do
  [[ $line ]] || continue
  printf '%s\n' "$line" | jq --raw-input . | append user

  id=$(paveo check --shape anthropic --print reservation_id < "$request")
  send || {
    case $? in
      # A bad URL, or no address, connection or TLS session: the request never left.
      1 | 3 | 5 | 6 | 7 | 35 | 60) paveo release "$id" > /dev/null ;;
      *) echo "The call may have been billed, so hold $id stays." >&2 ;;
    esac
    exit 1
  }
  cost=$(paveo settle "$id" --print cost_usd < "$response")

  jq --raw-output '.error.message // empty | . + "\n" | halt_error(1)' "$response"
  jq --raw-output '.content[].text // empty' "$response"
  echo "cost: \$$cost" >&2
  jq .content "$response" | append assistant
done
