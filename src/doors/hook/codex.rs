//! Codex skips, without a word, a hook that its user has not trusted. Only the user may do that,
//! so paveo reads the record and never writes it.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::health::{Source, turned_off};
use super::settings::Installed;
use super::{Finding, Host, Places, Scope};
use crate::text;

const TRUST_IT: &str = "Start Codex here, type /hooks and trust the paveo hook.";

pub(super) fn trust(places: &Places, sources: &[Source]) -> Vec<Finding> {
    let path = |scope| places.folder(Host::Codex, scope).join("config.toml");
    let user = match config(&path(Scope::User)) {
        Ok(user) => user,
        Err(why) => {
            let message = format!("{} cannot be read: {why}", path(Scope::User).display());
            return vec![Finding::failure(message, "")];
        }
    };
    let mut findings = Vec::new();
    let project_is_trusted = is_trusted(&user, &places.project);
    let project = config(&path(Scope::Project)).ok().filter(|_| project_is_trusted);
    let switch = |config: &Value| config["features"]["hooks"].as_bool();
    let in_project = project.as_ref().and_then(switch).map(|on| (Scope::Project, on));
    if let Some((scope, false)) = in_project.or(switch(&user).map(|on| (Scope::User, on))) {
        findings.push(turned_off(&path(scope), "features.hooks"));
    }
    for source in sources {
        if source.scope == Scope::Project && !source.hooks.is_empty() && !project_is_trusted {
            findings.push(Finding::failure(
                "Codex does not trust this folder yet, so it reads none of its hooks",
                "Start Codex here and trust the folder.",
            ));
        }
        findings.extend(source.hooks.iter().map(|hook| standing(&user, &source.path, hook)));
    }
    findings.dedup();
    findings
}

fn config(path: &Path) -> Result<Value> {
    let bytes = match fs::read(path) {
        Err(why) if why.kind() == ErrorKind::NotFound => return Ok(Value::Null),
        bytes => bytes?,
    };
    // The whole error quotes its line, which may hold a key.
    toml::from_str(&text::decode(&bytes)?).map_err(|why| anyhow::anyhow!("{}", why.message()))
}

/// By its own entry, or else by its repository's.
fn is_trusted(config: &Value, project: &Path) -> bool {
    let repository = project.ancestors().find(|folder| folder.join(".git").exists());
    let entry = |folder: &Path| config["projects"].get(folder.to_str()?);
    entry(project)
        .or_else(|| entry(repository?))
        .is_some_and(|entry| entry["trust_level"] == "trusted")
}

fn standing(config: &Value, file: &Path, hook: &Installed) -> Finding {
    let (group, place) = hook.position;
    let in_real_folder = || Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?));
    let state = [Some(file.into()), in_real_folder()].into_iter().flatten().find_map(|file| {
        config["hooks"]["state"].get(format!("{}:{}:{group}:{place}", file.display(), label(hook)))
    });
    let (state, file) = (state.unwrap_or(&Value::Null), file.display());
    match state["trusted_hash"].as_str() {
        _ if state["enabled"] == false => Finding::failure(
            format!("the hook in {file} is switched off in Codex"),
            "Start Codex here, type /hooks and switch it on.",
        ),
        Some(trusted) if trusted == hash(hook) => {
            Finding::ok(format!("Codex trusts the hook in {file}"))
        }
        Some(_) => Finding::failure(
            format!("the hook in {file} is not the one that Codex trusted, so it is skipped"),
            TRUST_IT,
        ),
        None => {
            Finding::failure(format!("Codex skips the hook in {file} until you trust it"), TRUST_IT)
        }
    }
}

/// Its event, as Codex's own records spell it.
fn label(hook: &Installed) -> &'static str {
    match hook.event {
        "UserPromptSubmit" => "user_prompt_submit",
        "PostToolUse" => "post_tool_use",
        _ => "pre_tool_use",
    }
}

/// Codex's fingerprint of a hook: JSON with sorted keys, and its defaults filled in.
fn hash(hook: &Installed) -> String {
    let mut handler = json!({"async": false, "timeout": 600});
    for (key, value) in hook.handler.as_object().into_iter().flatten() {
        handler[key] = value.clone();
    }
    let mut identity = json!({"event_name": label(hook), "hooks": [handler]});
    if let Some(matcher) = &hook.matcher {
        identity["matcher"] = matcher.as_str().into();
    }
    format!("sha256:{}", const_hex::encode(Sha256::digest(identity.to_string())))
}
