//! Codex takes its base URL from its settings, which `-c` overrides for one run.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::doors::proxy::{OPENAI, Proxy, TOKEN_HEADER};

/// Every user can read a command line, so the token goes by way of the environment.
const TOKEN_VARIABLE: &str = "PAVEO_PROXY_PASS";

/// The command, with a provider of its own if it is Codex. `words` is never empty.
pub fn command(words: &[OsString], proxy: &Proxy) -> Command {
    let mut command = Command::new(&words[0]);
    let Some(codex) = position(words) else {
        command.args(&words[1..]);
        return command;
    };
    let key = OPENAI
        .key_variables
        .iter()
        .rev()
        .find(|variable| env::var_os(variable).is_some_and(|key| !key.is_empty()));
    let credentials = key
        .map_or("requires_openai_auth=true".into(), |variable| format!(r#"env_key="{variable}""#));
    let url = proxy.base_url_without_token(OPENAI.name);
    let provider = format!(
        r#"model_providers.paveo={{name="paveo",base_url="{url}",wire_api="responses",{credentials},env_http_headers={{{TOKEN_HEADER}="{TOKEN_VARIABLE}"}}}}"#
    );
    command
        .args(&words[1..=codex])
        .args(["-c", r#"model_provider="paveo""#, "-c", &provider])
        .args(&words[codex + 1..]);
    command.env(TOKEN_VARIABLE, proxy.settings().token.to_string());
    command
}

fn position(words: &[OsString]) -> Option<usize> {
    let name = |at: usize| Path::new(words.get(at)?).file_name()?.to_str()?.split('@').next();
    let at = match name(0)? {
        "npx" | "bunx" => {
            (1..words.len()).find(|at| !words[*at].as_encoded_bytes().starts_with(b"-"))?
        }
        _ => 0,
    };
    (name(at)? == "codex").then_some(at)
}
