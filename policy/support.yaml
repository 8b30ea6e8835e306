# yaml-language-server: $schema=policy.schema.json
#
# A customer-support agent. Call it with `--principal CUSTOMER --session CONVERSATION`.
version: 1
policy_id: support

budgets:
  - {id: per-customer, period: day, limit_usd: 2, per: principal}

agents:
  - id: support
    # To see first what the rules would refuse, add `mode: shadow`.
    budget: {period: day, limit_usd: 50}
    models: {allow: ["claude-*", "gpt-*", "gemini-*"]}
    max_output_tokens: 4096
    # A tool that is not listed is refused.
    tools:
      deny: [delete_account]
      allow:
        - {name: lookup_order}
        - {name: "search_*", rate: {calls: 30, seconds: 60}}
        - name: refund
          # These are its only arguments, and one that has a predicate is required.
          constraints:
            order_id: {matches: "ORD-[0-9]+"}
            amount_usd: {min: "0.01", max: "200.00"}
            note: {}
          # Only for an order that this conversation has looked up, and only once.
          requires: {tool: lookup_order, same: [order_id]}
          repeat: {seconds: 86400, same: [order_id]}
        - name: send_email
          constraints:
            template: {in: [receipt, refund_issued, escalation]}
            order_id: {}
          rate: {calls: 3, seconds: 3600}
