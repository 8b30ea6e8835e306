//! Why a tool call is refused. Only names that the policy spells appear here.

/// `reason` and `rule` are spelt as Python paveo spells them.
#[derive(Clone, Debug)]
pub struct Violation {
    pub reason: &'static str,
    pub rule: String,
    /// Safe to show the model.
    pub message: String,
    /// For the operator.
    pub remedy: String,
    /// What the model should do instead.
    pub advice: &'static str,
}

impl Violation {
    pub const GIVE_UP: &str = "Do not retry it or work around it; tell the user.";

    pub fn new(reason: &'static str, rule: impl Into<String>, message: String) -> Self {
        Self { reason, rule: rule.into(), message, remedy: String::new(), advice: Self::GIVE_UP }
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    pub fn advice(self, advice: &'static str) -> Self {
        Self { advice, ..self }
    }
}
