# yaml-language-server: $schema=policy.schema.json
#
# For `paveo gate openshell`, which reads what OpenShell sandboxes send and are sent.
# Each sandbox is a session. Scores run from 1 to 5.
version: 1
policy_id: openshell

# Only a remote evaluator spends this.
budgets:
  - {id: machine, period: day, limit_usd: 5}

agents:
  - {id: default, models: {allow: ["*"]}}

gate:
  # For `provider: jev`, raise the gateway's `timeout` and paveo's `--timeout`.
  evaluator: {provider: local, fail_mode: closed}
  egress:
    # `flag` delivers the response and taints the sandbox. `block` withholds it too.
    injection: {flag_above: 3.0, action: flag}
    taint_seconds: 600
    # A request with a key, an email address, a card number or the like is denied at once.
    # `gate.privacy.detectors` lists the kinds to look for.
    refuse_identifiers: true
    sensitive: {threshold: 0.5}
    exfiltration: {block_above: 3.5, tainted_block_above: 2.5}
