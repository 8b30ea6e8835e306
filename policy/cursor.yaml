# yaml-language-server: $schema=policy.schema.json
#
# Cursor, guarded. Another policy gets this agent with `- {id: cursor, extends: cursor}`.
version: 1
policy_id: cursor

budgets:
  - {id: machine, period: day, limit_usd: 20}

# `default` is the built-in guard until you define it:
# guards:
#   default:
#     extends: built-in
#     rules: [{id: publish, why: publishes a package, commands: [{program: npm, subcommand: publish}]}]

agents:
  - id: cursor
    models: {allow: ["*"]}
    # New beta flags come weekly, and the request's body is checked whatever they say.
    accept: {betas: ["*"]}
    # A server-side search has no hard bound. To admit one, say how much to hold for it:
    # allowances: {web_search: "1.00"}
    tools:
      allow:
        - {name: Shell, other_arguments: allow, constraints: {command: {shell: default}}}
        # Cursor does not document what these call their path, so both likely names are judged.
        - name: Read
          other_arguments: allow
          constraints:
            file_path: {path: {guard: default, access: read, optional: true}}
            path: {path: {guard: default, access: read, optional: true}}
        - name: Grep
          other_arguments: allow
          constraints:
            file_path: {path: {guard: default, access: read, optional: true}}
            path: {path: {guard: default, access: read, optional: true}}
        - name: Write
          other_arguments: allow
          constraints:
            file_path: {path: {guard: default, access: write, optional: true}}
            path: {path: {guard: default, access: write, optional: true}}
        - name: Delete
          other_arguments: allow
          constraints:
            file_path: {path: {guard: default, access: write, optional: true}}
            path: {path: {guard: default, access: write, optional: true}}
        - {name: "*"}
