# yaml-language-server: $schema=policy.schema.json
#
# paveo's built-in policy. Check an edit with `paveo policy lint`; it applies to the next command.
version: 1
policy_id: built-in

# Periods follow the calendar here.
timezone: UTC

budgets:
  # One ceiling over every agent and process. Periods: hour, day, week, month, session, total.
  - {id: machine, period: day, limit_usd: 20}

agents:
  # Calls that name no agent are made as `default`.
  - id: default
    models: {allow: ["*"]}
    # A server-side search has no hard bound. To admit one, say how much to hold for it:
    # allowances: {web_search: "1.00"}

  # The coding agents, as in their starters: every model and tool, behind the built-in guard.
  # A key given here, such as `allowances` or `budget`, replaces the starter's.
  - {id: claude-code, extends: claude-code}
  - {id: codex, extends: codex}
  - {id: cursor, extends: cursor}
  - {id: gemini-cli, extends: gemini-cli}
