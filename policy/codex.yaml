# yaml-language-server: $schema=policy.schema.json
#
# Codex, guarded. Another policy gets this agent with `- {id: codex, extends: codex}`.
version: 1
policy_id: codex

budgets:
  - {id: machine, period: day, limit_usd: 20}

# `default` is the built-in guard until you define it:
# guards:
#   default:
#     extends: built-in
#     rules: [{id: publish, why: publishes a package, commands: [{program: npm, subcommand: publish}]}]

agents:
  - id: codex
    models: {allow: ["*"]}
    # New beta flags come weekly, and the request's body is checked whatever they say.
    accept: {betas: ["*"]}
    # A server-side search has no hard bound. To admit one, say how much to hold for it:
    # allowances: {web_search: "1.00"}
    # To have the gate read its turns, add this and run `paveo init codex` again:
    # inspect: {prompts: true, arguments: ["mcp__*"], results: ["*"]}
    tools:
      allow:
        - {name: Bash, other_arguments: allow, constraints: {command: {shell: default}}}
        - {name: shell, other_arguments: allow, constraints: {command: {shell: default}}}
        - {name: shell_command, other_arguments: allow, constraints: {command: {shell: default}}}
        - {name: exec_command, other_arguments: allow, constraints: {cmd: {shell: default}}}
        - {name: apply_patch, other_arguments: allow, constraints: {command: {patch: default}}}
        - name: view_image
          other_arguments: allow
          constraints:
            path: {path: {guard: default, access: read}}
        - {name: "*"}
