//! Anthropic's beta flags. Each one listed has no cost, or only through a field that is read.

use std::sync::LazyLock;

use super::walk::{Step, suggestion};
use super::{Context, Unreadable};

const KNOWN: &str = "
    advanced-tool-use-2025-11-20 advisor-tool-2026-03-01 afk-mode-2026-01-31
    agent-memory-2026-07-22 cache-diagnosis-2026-04-07 claude-code-20250219
    code-execution-2025-05-22 code-execution-2025-08-25 compact-2026-01-12 compact-2026-09-04
    computer-use-2024-10-22 computer-use-2025-01-24 computer-use-2025-11-24 context-1m-2025-08-07
    context-management-2025-06-27 dangerous-tool-use-2026-09-03 dev-full-thinking-2025-05-14
    effort-2025-11-24 extended-cache-ttl-2025-04-11 fallback-credit-2026-06-01
    fallback-credit-2026-07-01 fast-mode-2026-02-01 files-api-2025-04-14
    fine-grained-tool-streaming-2025-05-14 inline-tools-2026-09-15 interleaved-thinking-2025-05-14
    mcp-client-2025-04-04 mcp-client-2025-11-20 mcp-client-2026-09-15 mcp-client-2026-11-21
    mcp-servers-2025-12-04 mcp-tunnels-2026-06-22 message-threads-2026-08-12
    mid-conversation-output-config-2026-07-01 mid-conversation-system-clear-at-2026-08-21
    mid-conversation-tool-changes-2026-07-01 model-context-window-exceeded-2025-08-26
    oauth-2025-04-20 output-128k-2025-02-19 output-300k-2026-03-24 pdfs-2024-09-25
    per-turn-control-2026-07-01 prompt-caching-2024-07-31 prompt-caching-scope-2026-01-05
    redact-thinking-2026-02-12 resumption-2026-10-08 server-side-fallback-2026-06-01
    server-side-fallback-2026-07-01 skills-2025-10-02 structured-outputs-2025-11-13
    structured-outputs-2025-12-15 task-budgets-2026-03-13 thinking-binding-controls-2026-08-01
    thinking-display-titles-2026-12-01 thinking-display-updates-2026-08-18
    thinking-token-count-2026-05-13 token-counting-2024-11-01 token-efficient-tools-2025-02-19
    tool-examples-2025-10-29 tool-search-tool-2025-10-19 user-profiles-2026-03-24
    user-profiles-2026-08-18 user-profiles-2026-09-04 user-profiles-billing-2026-10-01
    web-fetch-2025-09-10 web-search-2025-03-05
";

/// Flags that open other endpoints. A client may send them on every call.
const OTHER_ENDPOINTS: &str = "
    admin-ip-allowlist-2026-10-22 admin-user-sign-out-2026-10-08 analytics-usage-cost-2026-08-24
    ce-claude-code-managed-settings-2026-10-06 ce-connectors-2026-09-16 ce-plugins-2026-09-01
    ce-project-tags-2026-10-09 ce-user-management-2026-07-13 dreaming-2026-04-21 efs-2026-10-01
    experimental-claude-tag-2026-10-21 google-managed-data-controls-2026-09-01
    managed-agents-2026-04-01 message-batches-2024-09-24 platform-efs-attestation-2026-11-05
    spend-limit-reads-2026-09-26 telemetry-destinations-2026-08-11 webhooks-2026-10-07
";

fn known() -> impl Iterator<Item = &'static str> {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let lists = [KNOWN, OTHER_ENDPOINTS].into_iter();
        lists.flat_map(str::split_ascii_whitespace).collect()
    });
    NAMES.iter().copied()
}

/// Checks flags as headers give them: each entry may be several, joined by commas.
pub fn check(entries: &[&str], place: &str, context: &Context) -> Step {
    let flags = entries.iter().flat_map(|entry| entry.split(','));
    let flags = flags.map(str::trim).filter(|flag| !flag.is_empty());
    for (ordinal, flag) in (1u64..).zip(flags) {
        let mut accepted = context.accept_betas.iter();
        if !known().any(|name| name == flag) && !accepted.any(|pattern| pattern.matches(flag)) {
            let hint = suggestion(flag, known());
            return Err(Unreadable::Unknown {
                what: format!(
                    "beta {ordinal} of {place} is not one that paveo knows the cost of{hint}"
                ),
                remedy: "leave it out or, if it adds no cost, give its name in the agent's \
                    policy: `accept: {betas: [NAME]}`"
                    .into(),
            });
        }
    }
    Ok(())
}
