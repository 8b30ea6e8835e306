//! What the command finds in its environment.

use std::env;
use std::ffi::OsString;

use crate::doors::proxy::{Caller, PROVIDERS, Proxy, Settings};
use crate::home::Home;

type Variables = Vec<(&'static str, OsString)>;

/// Moves the real API keys to the upstreams, and returns their stand-ins. Code that ignores the
/// base URL then fails, and cannot spend.
pub fn keep_keys(settings: &mut Settings) -> Variables {
    let mut stand_ins = Vec::new();
    for provider in &PROVIDERS {
        for &variable in provider.key_variables {
            let key = env::var(variable).ok().filter(|key| !key.trim().is_empty());
            if let Some((key, upstream)) = key.zip(settings.upstreams.get_mut(provider.name)) {
                stand_ins.push((variable, upstream.keep_key(variable, &key).into()));
            }
        }
    }
    // Otherwise the command could read the keys in /proc/$PPID/environ.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
    stand_ins
}

pub fn variables(home: &Home, proxy: &Proxy) -> Variables {
    let mut variables = Variables::new();
    for provider in &PROVIDERS {
        let older = provider.older_url_variables.iter().filter(|name| env::var_os(name).is_some());
        let names = older.chain([&provider.url_variable]);
        variables.extend(names.map(|&name| (name, proxy.base_url(provider.name).into())));
    }
    let Caller { agent, principal, session, run } = &proxy.settings().caller;
    for (variable, id) in [
        ("PAVEO_AGENT", agent),
        ("PAVEO_PRINCIPAL", principal),
        ("PAVEO_SESSION", session),
        ("PAVEO_RUN", run),
    ] {
        variables.extend(id.as_ref().map(|id| (variable, id.as_str().into())));
    }
    variables.extend(home.given().map(|folder| ("PAVEO_HOME", folder.into())));
    variables.extend(past_any_web_proxy());
    variables
}

/// A company's web proxy cannot reach this machine's loopback.
fn past_any_web_proxy() -> Variables {
    let set = |name: &str| {
        [name.to_lowercase(), name.into()]
            .into_iter()
            .find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
    };
    let direct = match set("NO_PROXY") {
        _ if ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]
            .into_iter()
            .all(|name| set(name).is_none()) =>
        {
            return Vec::new();
        }
        Some(everything) if everything == "*" => return Vec::new(),
        Some(hosts) => hosts + ",127.0.0.1",
        None => "127.0.0.1".into(),
    };
    vec![("NO_PROXY", direct.clone().into()), ("no_proxy", direct.into())]
}
