//! The keys under an agent's `allowances`: one for each thing that has no useful bound.

macro_rules! allowances {
    ($($name:ident = $key:literal,)*) => {
        $(pub const $name: &str = $key;)*

        /// Every key that [`Unbounded::allowance`](crate::providers::Unbounded) can hold.
        pub const ALLOWANCES: &[&str] = &[$($key),*];
    };
}

allowances! {
    ADVISOR = "advisor",
    CLOCK = "clock",
    CODE_EXECUTION = "code_execution",
    COMPACTION = "compaction",
    FALLBACKS = "fallbacks",
    FILE_SEARCH = "file_search",
    IMAGE_GENERATION = "image_generation",
    MAPS = "maps",
    MCP = "mcp",
    MULTI_AGENT = "multi_agent",
    PRO_REASONING = "pro_reasoning",
    TOOL_SEARCH = "tool_search",
    VIDEO_READ = "video_read",
    WEB_FETCH = "web_fetch",
    WEB_SEARCH = "web_search",
}

/// Whether an allowance covers fees that no response reports, so that it must itself be charged.
pub fn is_unmetered(allowance: &str) -> bool {
    [CODE_EXECUTION, MAPS].contains(&allowance)
}
