version: 1
policy_id: kept
audit: {segment_bytes: 8192}
alerts: {at_percent: [10], command: "true"}
budgets:
  - {id: all, period: total, limit_usd: 10}
  - {id: each, period: total, limit_usd: 5, per: principal}
  - {id: daily, period: day, limit_usd: 20}
prices: {flat: {input_per_mtok: 0, output_per_mtok: 10000}}
agents:
  - id: default
    models: {allow: ["*"]}
    tools:
      allow:
        - {name: lookup}
        - {name: refund, requires: {tool: lookup, same: [order]}, rate: {calls: 20, seconds: 60}}
  - {id: trial, mode: shadow, models: {allow: ["claude-*"]}}
