//! Gemini CLI runs no hook in a folder that it does not trust, not even the user's own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use super::health::{Source, last_word, turned_off};
use super::{Finding, Host, Places, Scope, Settings};

pub(super) fn switches(places: &Places, sources: &[Source]) -> Vec<Finding> {
    let hooks = sources.iter().flat_map(|source| &source.hooks);
    let names: Vec<&Value> =
        hooks.map(|hook| hook.handler.get("name").unwrap_or(&hook.handler["command"])).collect();
    let by_name = sources.iter().filter_map(|source| {
        let disabled = source.value["hooksConfig"]["disabled"].as_array()?;
        let is_ours = disabled.iter().any(|name| names.contains(&name));
        is_ours.then(|| turned_off(&source.path, "hooksConfig.disabled"))
    });
    // Only a warning, because an editor may vouch for the folder.
    let untrusted = (!is_trusted(places, sources)).then(|| {
        Finding::warning(
            "Gemini CLI does not trust this folder yet, so it runs no hook here",
            "Start it here and trust the folder.",
        )
    });
    let all = last_word(sources, "hooksConfig.enabled", false);
    all.into_iter().chain(by_name).chain(untrusted).collect()
}

fn is_trusted(places: &Places, sources: &[Source]) -> bool {
    if let Some(said) = env::var("GEMINI_CLI_TRUST_WORKSPACE").ok().and_then(|it| it.parse().ok()) {
        return said;
    }
    let never_asks = |source: &Source| {
        source.scope == Scope::User && source.value["security"]["folderTrust"]["enabled"] == false
    };
    sources.iter().any(never_asks) || on_record(places).unwrap_or_default()
}

/// The longest rule that covers the folder decides.
fn on_record(places: &Places) -> Option<bool> {
    let file = env::var_os("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map_or_else(
        || places.folder(Host::GeminiCli, Scope::User).join("trustedFolders.json"),
        PathBuf::from,
    );
    let rules: BTreeMap<String, String> =
        serde_json::from_value(Settings::read(Host::GeminiCli, &file).ok()?.value()).ok()?;
    let covering = rules.iter().filter(|(path, level)| {
        let folder = Path::new(path).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
        let folder = folder.and_then(|folder| fs::canonicalize(folder).ok());
        folder.is_some_and(|folder| places.project.starts_with(folder))
    });
    covering.max_by_key(|(path, _)| path.len()).map(|(_, level)| level.starts_with("TRUST_"))
}
