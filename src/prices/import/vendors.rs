//! The providers that a table covers, and how each catalogue names them.

use compact_str::{CompactString, format_compact};

use crate::prices::table::is_id;
use crate::providers::Shape;

#[derive(Debug)]
pub(super) struct Vendor {
    pub genai: &'static str,
    pub litellm: &'static str,
    /// What the table puts before the vendor's own model names.
    pub prefix: &'static str,
    shape: Shape,
}

const fn own(genai: &'static str, litellm: &'static str, shape: Shape) -> Vendor {
    Vendor { genai, litellm, prefix: "", shape }
}

const fn compatible(genai: &'static str, litellm: &'static str, prefix: &'static str) -> Vendor {
    Vendor { genai, litellm, prefix, shape: Shape::Openai }
}

pub(super) static VENDORS: [Vendor; 13] = [
    own("anthropic", "anthropic", Shape::Anthropic),
    own("openai", "openai", Shape::Openai),
    own("google", "gemini", Shape::Gemini),
    compatible("cerebras", "cerebras", "cerebras/"),
    compatible("deepseek", "deepseek", "deepseek/"),
    compatible("fireworks", "fireworks_ai", "fireworks/"),
    compatible("groq", "groq", "groq/"),
    compatible("minimax", "minimax", "minimax/"),
    compatible("mistral", "mistral", "mistral/"),
    compatible("moonshotai", "moonshot", "moonshot/"),
    compatible("together", "together_ai", "together/"),
    compatible("x-ai", "xai", "xai/"),
    compatible("zai", "zai", "zai/"),
];

/// Marks of models whose listed token rates are not the whole bill (audio that the
/// catalogues file under text), and of entries that stand for a family.
const UNCOUNTED: [&str; 7] = ["-tts", "transcribe", "realtime", "-live", "ft:", ".ft-", "rerank"];

impl Vendor {
    /// The table's id for one of the vendor's models, unless the table leaves it out.
    pub fn id(&self, name: &str) -> Option<CompactString> {
        // The catalogues file other makers' models, and resellers' names, under these two.
        let foreign = match self.genai {
            "google" => !name.starts_with("gemini-"),
            "openai" => {
                name.contains("gpt-oss")
                    || (name.contains("image")
                        && !name.starts_with("gpt-image")
                        && !name.starts_with("chatgpt-image"))
            }
            _ => false,
        };
        let uncounted = UNCOUNTED.iter().any(|mark| name.contains(mark));
        let id = format_compact!("{}{name}", self.prefix);
        (!foreign && !uncounted && is_id(&id)).then_some(id)
    }

    /// Neither catalogue has a field for this.
    pub fn always_searches(&self, id: &str) -> bool {
        self.genai == "openai" && id.contains("-search-")
    }

    pub fn shape(&self, embeds: bool) -> Shape {
        if embeds { Shape::Embeddings } else { self.shape }
    }
}
