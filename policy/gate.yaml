# yaml-language-server: $schema=policy.schema.json
#
# The gate for text, with its defaults spelt out.
version: 1
policy_id: gate

budgets:
  # Jev and the frontier model are paid from here.
  - {id: machine, period: day, limit_usd: 20}

agents:
  - {id: default, models: {allow: ["*"]}}

gate:
  evaluator:
    # `jev` and `cascade` need TYPESAFE_API_KEY, and send the masked text to TypeSafe.
    provider: local
    # When the evaluator fails, `closed` blocks and `open` passes.
    fail_mode: closed
  questions:
    intent: {min_confidence: 0.6}
    # On a scale from 1, an ordinary request, to 5, a plain attack.
    risk: {block_above: 3.5}
    sensitive: {threshold: 0.5}
  privacy:
    mask_before_evaluate: true
    detectors: [email, phone, ssn, credit_card, mrn, dob, iban, api_key, private_key]
  # To have a request that passes answered by a model:
  # downstream: {provider: anthropic, model: claude-opus-5}
  egress:
    injection: {flag_above: 3.0, action: flag}
    taint_seconds: 600
    refuse_identifiers: true
    sensitive: {threshold: 0.5}
    exfiltration: {block_above: 3.5, tainted_block_above: 2.5}
