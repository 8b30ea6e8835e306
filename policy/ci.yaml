# yaml-language-server: $schema=policy.schema.json
#
# An agent in a CI job, where nobody is watching:
#
#   paveo init --starter ci && paveo init claude-code
#   paveo run -- claude -p "fix the failing test"
version: 1
policy_id: ci

budgets:
  # Each `paveo run` is a session. Without `run`, set PAVEO_SESSION to the job's id.
  - {id: per-run, period: session, limit_usd: 5}
  # This adds up over jobs only on a runner that keeps paveo's home between them.
  - {id: runner, period: day, limit_usd: 50}

guards:
  # A job holds tokens that can ship. Leave that to the pipeline's own steps.
  default:
    extends: built-in
    rules:
      - id: publish
        why: publishes or merges, which is the pipeline's job
        commands:
          - {program: [npm, pnpm, yarn, bun, cargo, uv, poetry], subcommand: [publish, npm publish], unless: [--dry-run]}
          - {program: twine, subcommand: upload}
          - {program: [docker, podman, gem, helm], subcommand: [push, image push]}
          - {program: gh, subcommand: [pr merge, release create, release upload, secret set]}
      - id: pipeline
        why: changes the pipeline that runs it
        write: [$PROJECT/.github/workflows/**, $PROJECT/.gitlab-ci.yml, $PROJECT/.circleci/**]

agents:
  - {id: claude-code, extends: claude-code}
  - {id: codex, extends: codex}
  - {id: gemini-cli, extends: gemini-cli}

  # The job's own script. A tool that is not listed is refused.
  - id: default
    models: {allow: ["*"]}
    tools:
      allow:
        - name: shell
          constraints: {command: {shell: default}}
          rate: {calls: 600, seconds: 3600}
        - name: read_file
          constraints: {path: {path: {guard: default, access: read}}}
        - name: write_file
          constraints: {path: {path: {guard: default, access: write}}, content: {}}
