# yaml-language-server: $schema=policy.schema.json
#
# Several agents under one ceiling, with a smaller one for each customer.
version: 1
policy_id: team
timezone: Europe/Amsterdam

# A call must fit every budget that covers it, and its agent's own.
budgets:
  - {id: machine, period: day, limit_usd: 50}
  # One balance for each `--principal`.
  - {id: per-customer, period: month, limit_usd: 2.50, per: principal, agents: [support]}

agents:
  - id: support
    budget: {period: day, limit_usd: 20}
    # Deny wins. `*` stands for any text.
    models: {allow: ["claude-*"], deny: ["claude-fable-*"]}
    # A larger request is refused, or lowered by `--fit`.
    max_output_tokens: 32000

  - id: research
    # Shadow mode records what the rules would refuse and lets it pass. Budgets still hold.
    mode: shadow
    # One balance for each `--session`.
    budget: {period: session, limit_usd: 5}
    models: {allow: ["gpt-*", "gemini-*", local-llama]}
    # Held on top of a request that can search. Such a bound is an estimate, and its record says so.
    allowances: {web_search: "1.00"}

# Dollars per million tokens, for models that the table lacks.
prices:
  local-llama: {input_per_mtok: 0, output_per_mtok: 0}
