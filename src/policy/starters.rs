//! The policies that ship inside the binary.

/// In force when a home has no policy file.
pub const BUILT_IN: &str = include_str!("../../policy/default.yaml");

/// What `paveo init --starter` can write, by name.
pub const ALL: &[(&str, &str)] = &[
    ("default", BUILT_IN),
    ("team", include_str!("../../policy/team.yaml")),
    ("support", include_str!("../../policy/support.yaml")),
];

/// For editors. The starters name it as a file beside them.
pub const SCHEMA: &str = include_str!("../../policy/policy.schema.json");
