//! What a report adds up, for each row and in all.

use std::collections::BTreeMap;
use std::iter::Sum;

use serde::Serialize;

use crate::money::Usd;
use crate::providers::Class;

/// Names each field once, for the struct, its sum and the CSV.
macro_rules! counts {
    ($($(#[$doc:meta])* $field:ident: $kind:ident,)*) => {
        #[derive(Clone, Debug, Default, Serialize)]
        pub struct Counts {
            $($(#[$doc])* pub $field: $kind,)*
        }

        impl Counts {
            pub const NAMES: &[&str] = &[$(stringify!($field)),*];

            /// In the order of [`NAMES`](Self::NAMES).
            pub fn values(&self) -> Vec<String> {
                vec![$(self.$field.to_string()),*]
            }
        }

        impl<'a> Sum<&'a Self> for Counts {
            fn sum<I: Iterator<Item = &'a Self>>(parts: I) -> Self {
                parts.fold(Self::default(), |sum, part| Self {
                    $($field: sum.$field.saturating_add(part.$field),)*
                })
            }
        }
    };
}

counts! {
    spent_usd: Usd,
    /// The part of the spend that no reported usage stands behind.
    estimated_usd: Usd,
    /// The part of the spend that was admitted on an assumed bound, not a hard one.
    assumed_usd: Usd,
    /// By calls that are still open.
    held_usd: Usd,
    calls: u64,
    tool_calls: u64,
    texts: u64,
    flagged: u64,
    refused: u64,
    would_refuse: u64,
    /// Apart from those read from or written to a cache.
    input_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
    output_tokens: u64,
    searches: u64,
}

impl Counts {
    pub(super) fn use_up(&mut self, usage: &BTreeMap<Class, u64>) {
        for (class, count) in usage {
            let total = match class {
                Class::Input | Class::AudioInput => &mut self.input_tokens,
                Class::CacheRead | Class::AudioCacheRead => &mut self.cache_read_tokens,
                Class::CacheWrite | Class::CacheWriteLong => &mut self.cache_write_tokens,
                Class::Output | Class::AudioOutput | Class::ImageOutput => &mut self.output_tokens,
                Class::WebSearch | Class::FileSearch => &mut self.searches,
                Class::Unknown => continue,
            };
            *total = total.saturating_add(*count);
        }
    }

    /// With those read from or written to a cache.
    pub fn prompt_tokens(&self) -> u64 {
        let cached = self.cache_read_tokens.saturating_add(self.cache_write_tokens);
        self.input_tokens.saturating_add(cached)
    }

    /// How much of the prompts was read from a cache.
    pub fn cached(&self) -> String {
        match self.prompt_tokens() {
            0 => "-".into(),
            all => format!("{:.0}%", 100.0 * self.cache_read_tokens as f64 / all as f64),
        }
    }
}
