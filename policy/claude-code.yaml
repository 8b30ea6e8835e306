# yaml-language-server: $schema=policy.schema.json
#
# Claude Code, guarded. Another policy gets this agent with `- {id: claude-code, extends: claude-code}`.
version: 1
policy_id: claude-code

budgets:
  - {id: machine, period: day, limit_usd: 20}

# `default` is the built-in guard until you define it:
# guards:
#   default:
#     extends: built-in
#     rules: [{id: publish, why: publishes a package, commands: [{program: npm, subcommand: publish}]}]

agents:
  - id: claude-code
    models: {allow: ["*"]}
    # New beta flags come weekly, and the request's body is checked whatever they say.
    accept: {betas: ["*"]}
    # A server-side search has no hard bound. To admit one, say how much to hold for it:
    # allowances: {web_search: "1.00", web_fetch: "1.00"}
    # To have the gate read its turns, add this and run `paveo init claude-code` again:
    # inspect: {prompts: true, arguments: [WebFetch, WebSearch, "mcp__*"], results: ["*"]}
    tools:
      allow:
        - {name: Bash, other_arguments: allow, constraints: {command: {shell: default}}}
        - name: Read
          other_arguments: allow
          constraints:
            file_path: {path: {guard: default, access: read}}
        - name: Grep
          other_arguments: allow
          constraints:
            path: {path: {guard: default, access: read, optional: true}}
            glob: {path: {guard: default, access: read, optional: true}}
        - name: Write
          other_arguments: allow
          constraints:
            file_path: {path: {guard: default, access: write}}
        - name: Edit
          other_arguments: allow
          constraints:
            file_path: {path: {guard: default, access: write}}
        - name: MultiEdit
          other_arguments: allow
          constraints:
            file_path: {path: {guard: default, access: write}}
        - name: NotebookEdit
          other_arguments: allow
          constraints:
            notebook_path: {path: {guard: default, access: write}}
        - {name: "*"}
