# yaml-language-server: $schema=policy.schema.json
#
# Gemini CLI, guarded. Another policy gets this agent with `- {id: gemini-cli, extends: gemini-cli}`.
version: 1
policy_id: gemini-cli

budgets:
  - {id: machine, period: day, limit_usd: 20}

# `default` is the built-in guard until you define it:
# guards:
#   default:
#     extends: built-in
#     rules: [{id: publish, why: publishes a package, commands: [{program: npm, subcommand: publish}]}]

agents:
  - id: gemini-cli
    models: {allow: ["*"]}
    # New beta flags come weekly, and the request's body is checked whatever they say.
    accept: {betas: ["*"]}
    # A server-side search has no hard bound. To admit one, say how much to hold for it:
    # allowances: {web_search: "1.00"}
    # To have the gate read its turns, add this and run `paveo init gemini-cli` again:
    # inspect: {prompts: true, arguments: [web_fetch, google_web_search, "mcp_*"], results: ["*"]}
    tools:
      allow:
        - {name: run_shell_command, other_arguments: allow, constraints: {command: {shell: default}}}
        - name: read_file
          other_arguments: allow
          constraints:
            file_path: {path: {guard: default, access: read}}
        - name: read_many_files
          other_arguments: allow
          constraints:
            include: {path: {guard: default, access: read, optional: true}}
            paths: {path: {guard: default, access: read, optional: true}}
        - name: grep_search
          other_arguments: allow
          constraints:
            dir_path: {path: {guard: default, access: read, optional: true}}
            include_pattern: {path: {guard: default, access: read, optional: true}}
        - name: write_file
          other_arguments: allow
          constraints:
            file_path: {path: {guard: default, access: write}}
        - name: replace
          other_arguments: allow
          constraints:
            file_path: {path: {guard: default, access: write}}
        - {name: "*"}
