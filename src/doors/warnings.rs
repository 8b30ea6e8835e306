//! The daemon's warnings, for a door that lives long.

use std::sync::Mutex;

#[derive(Default)]
pub struct Warnings(Mutex<Vec<String>>);

impl Warnings {
    /// Says each once, though it comes with every reply.
    pub fn pass_on(&self, warnings: &[String]) {
        if let Ok(mut said) = self.0.lock()
            && *said != warnings
        {
            warnings
                .iter()
                .filter(|warning| !said.contains(warning))
                .for_each(|warning| tracing::warn!("{warning}"));
            *said = warnings.into();
        }
    }
}
