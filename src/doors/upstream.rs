//! Where requests go. Only the operator chooses that.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hyper::HeaderMap;
use hyper::header::HeaderValue;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Client, Url, redirect};

use super::token::{self, Token};
use crate::home::Home;
use crate::providers::Shape;

const CONNECTING: Duration = Duration::from_secs(30);
/// Shorter than servers keep an idle connection. A call sent as one closes must be charged in full.
const IDLE_CONNECTION: Duration = Duration::from_secs(4);
const IDLE_TLS_CONNECTION: Duration = Duration::from_secs(50);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const KEY_HEADERS: [&str; 4] = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];

/// A provider whose clients take their address and key from the environment.
pub struct Provider {
    pub name: &'static str,
    pub shape: Shape,
    pub url_variable: &'static str,
    /// Older names for it, which LangChain and LiteLLM read.
    pub older_url_variables: &'static [&'static str],
    pub url: &'static str,
    pub key_variables: &'static [&'static str],
}

pub const OPENAI: Provider = Provider {
    name: "openai",
    shape: Shape::Openai,
    url_variable: "OPENAI_BASE_URL",
    older_url_variables: &["OPENAI_API_BASE"],
    url: "https://api.openai.com/v1",
    key_variables: &["OPENAI_API_KEY", "CODEX_API_KEY"],
};

pub const ANTHROPIC: Provider = Provider {
    name: "anthropic",
    shape: Shape::Anthropic,
    url_variable: "ANTHROPIC_BASE_URL",
    older_url_variables: &["ANTHROPIC_API_BASE", "ANTHROPIC_API_URL"],
    url: "https://api.anthropic.com",
    key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
};

pub const PROVIDERS: [Provider; 3] = [
    ANTHROPIC,
    OPENAI,
    Provider {
        name: "gemini",
        shape: Shape::Gemini,
        url_variable: "GOOGLE_GEMINI_BASE_URL",
        older_url_variables: &[],
        url: "https://generativelanguage.googleapis.com",
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    },
];

pub struct Upstream {
    /// With no slash at the end.
    base: String,
    local: bool,
    /// The shape of its errors, where a path does not show one.
    pub(super) shape: Shape,
    /// Its name in the price table's `provider/model`.
    pub(super) provider: Option<String>,
    /// It is another proxy of this home, which will do the checking.
    pub(super) is_door: bool,
    /// Stand-ins, each with the real key.
    keys: Vec<(String, String)>,
    client: OnceLock<Result<Client, String>>,
}

impl Provider {
    /// The upstream that the environment names, or else the provider's own.
    pub fn upstream(&self, home: &Home) -> Result<Upstream> {
        let named =
            [&self.url_variable].into_iter().chain(self.older_url_variables).find_map(|&name| {
                std::env::var(name).ok().filter(|url| !url.trim().is_empty()).map(|url| (name, url))
            });
        match named {
            Some((variable, url)) => Upstream::new(&url, self.shape, home).context(variable),
            None => Upstream::new(self.url, self.shape, home),
        }
    }
}

impl Upstream {
    pub fn new(url: &str, shape: Shape, home: &Home) -> Result<Self> {
        // The URL may hold a password, so it is not repeated.
        let url =
            Url::parse(url.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.context("it is not a URL that starts with http:// or https://")?;
        ensure!(url.query().is_none() && url.fragment().is_none(), "a base URL has no query");
        let host = url.host_str().unwrap_or_default();
        let local = host == "localhost"
            || host
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
        let provider = match url.domain().and_then(|domain| domain.rsplit('.').nth(1)) {
            Some("anthropic" | "openai" | "googleapis") | None => None,
            Some("x") => Some("xai".into()),
            Some(company) => Some(company.into()),
        };
        Ok(Self {
            base: url.as_str().trim_end_matches('/').into(),
            local,
            shape,
            provider,
            is_door: local && url.path().trim_start_matches('/').starts_with(&token::mark(home)),
            keys: Vec::new(),
            client: OnceLock::new(),
        })
    }

    /// An OpenAI-compatible provider or a local model, priced as `name/model`.
    pub fn named(name: &str, url: &str, home: &Home) -> Result<Self> {
        match PROVIDERS.iter().find(|provider| provider.name == name) {
            Some(provider) => Self::new(url, provider.shape, home),
            None => {
                Ok(Self { provider: Some(name.into()), ..Self::new(url, Shape::Openai, home)? })
            }
        }
    }

    pub fn has_token(&self, token: &Token) -> bool {
        self.base.contains(&token.to_string())
    }

    /// Keeps a key, and returns what to give a client in its place.
    pub fn keep_key(&mut self, variable: &str, key: &str) -> String {
        // The same each time, since Claude Code asks its user to approve every new key.
        let stand_in = format!("paveo-stand-in-for-{variable}");
        self.keys.push((stand_in.clone(), key.trim().into()));
        stand_in
    }

    pub(super) fn put_keys_in(&self, headers: &mut HeaderMap) {
        for (stand_in, key) in &self.keys {
            for name in KEY_HEADERS {
                let sent = headers
                    .get(name)
                    .and_then(|value| value.to_str().ok())
                    .filter(|sent| sent.contains(stand_in));
                if let Some(Ok(mut value)) =
                    sent.map(|sent| HeaderValue::try_from(sent.replace(stand_in, key)))
                {
                    value.set_sensitive(true);
                    headers.insert(name, value);
                }
            }
        }
    }

    pub(super) fn url(&self, path: &str, query: Option<&str>) -> String {
        let Some(query) = query else {
            return format!("{}{path}", self.base);
        };
        let with_key = |pair: &str| match self
            .keys
            .iter()
            .find(|(stand_in, _)| pair.strip_prefix("key=") == Some(stand_in))
        {
            Some((_, key)) => format!("key={}", utf8_percent_encode(key, ESCAPED)),
            None => pair.into(),
        };
        format!(
            "{}{path}?{}",
            self.base,
            query.split('&').map(with_key).collect::<Vec<_>>().join("&")
        )
    }

    /// Built on first use, since reading the system's certificates takes a while.
    pub(super) fn client(&self) -> Result<&Client, &str> {
        let build = || {
            // A redirect would take the key to a place that nobody chose.
            let mut client =
                Client::builder().redirect(redirect::Policy::none()).connect_timeout(CONNECTING);
            client = match self.base.starts_with("https:") {
                true => client.pool_idle_timeout(IDLE_TLS_CONNECTION),
                false => client.pool_idle_timeout(IDLE_CONNECTION).tls_certs_only([]),
            };
            if self.local { client.no_proxy() } else { client }
                .build()
                .map_err(|why| format!("{:#}", anyhow::Error::new(why)))
        };
        self.client.get_or_init(build).as_ref().map_err(String::as_str)
    }
}
