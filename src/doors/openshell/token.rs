//! Who is calling, by the token that the gateway signed.

use anyhow::{Result, anyhow, ensure};
use aws_lc_rs::signature::{ED25519, ParsedPublicKey};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hyper::HeaderMap;
use hyper::header::AUTHORIZATION;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio_rustls::rustls::pki_types::SubjectPublicKeyInfoDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tonic::Status;

use super::wire::RequestContext;

const TYPE: &str = "openshell-ext+jwt";
/// How far the gateway's clock may be from ours.
const SKEW_SECONDS: f64 = 30.0;

pub struct Gateway {
    keys: Vec<ParsedPublicKey>,
    issuer: String,
    pub(super) audience: String,
}

pub enum Caller {
    /// On plaintext, where no token is sent.
    Anyone,
    Gateway,
    Supervisor {
        sandbox_id: String,
    },
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    typ: String,
    /// Names extensions that a reader must understand, and none is understood here.
    crit: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Claims {
    iss: String,
    aud: Audience,
    exp: f64,
    nbf: Option<f64>,
    caller_kind: String,
    sandbox_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Audience {
    One(String),
    Many(Vec<String>),
}

impl Gateway {
    /// `pem` holds its public key, or several while one replaces another.
    pub fn new(id: &str, pem: &str, audience: String) -> Result<Self> {
        let keys = SubjectPublicKeyInfoDer::pem_slice_iter(pem.as_bytes())
            .map(|der| ParsedPublicKey::new(&ED25519, der.ok()?).ok())
            .collect::<Option<Vec<_>>>()
            .ok_or_else(|| anyhow!("it holds a key that is not Ed25519"))?;
        ensure!(!keys.is_empty(), "it holds no PEM `PUBLIC KEY`");
        Ok(Self { keys, issuer: format!("openshell-gateway:{id}"), audience })
    }

    pub(super) fn caller(&self, headers: &HeaderMap) -> Result<Caller, Status> {
        let token = headers
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        token
            .ok_or("is missing")
            .and_then(|(_, token)| self.signed_claims(token))
            .and_then(|claims| self.admit(claims))
            .map_err(|fault| Status::unauthenticated(format!("the bearer token {fault}")))
    }

    /// Nothing of a token is parsed until its signature holds.
    fn signed_claims(&self, token: &str) -> Result<Claims, &'static str> {
        const MALFORMED: &str = "is malformed";
        let (signed, signature) = token.rsplit_once('.').ok_or(MALFORMED)?;
        let signature = URL_SAFE_NO_PAD.decode(signature).map_err(|_| MALFORMED)?;
        if !self.keys.iter().any(|key| key.verify_sig(signed.as_bytes(), &signature).is_ok()) {
            return Err("is not signed by the gateway's key");
        }
        let (header, claims) = signed.split_once('.').ok_or(MALFORMED)?;
        part::<Header>(header)
            .filter(|header| header.alg == "EdDSA" && header.typ == TYPE && header.crit.is_none())
            .ok_or("is not of an extension's type")?;
        part(claims).ok_or("lacks a claim")
    }

    fn admit(&self, claims: Claims) -> Result<Caller, &'static str> {
        let now = Timestamp::now().as_second() as f64;
        let is_for_us = match &claims.aud {
            Audience::One(audience) => *audience == self.audience,
            Audience::Many(audiences) => audiences.contains(&self.audience),
        };
        match (claims.caller_kind.as_str(), claims.sandbox_id) {
            _ if claims.iss != self.issuer => Err("has another issuer"),
            _ if !is_for_us => Err("has another audience"),
            _ if claims.exp + SKEW_SECONDS <= now => Err("has expired"),
            _ if claims.nbf.is_some_and(|start| start - SKEW_SECONDS > now) => {
                Err("is not valid yet")
            }
            ("gateway", _) => Ok(Caller::Gateway),
            ("supervisor", Some(sandbox_id)) => Ok(Caller::Supervisor { sandbox_id }),
            _ => Err("is neither a gateway's nor a sandbox's"),
        }
    }
}

fn part<T: DeserializeOwned>(encoded: &str) -> Option<T> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(encoded).ok()?).ok()
}

impl Caller {
    /// The context, if this caller may speak for its sandbox. Otherwise one sandbox could taint
    /// another, or shed its own taint by giving another's id.
    pub fn vouch_for(&self, context: Option<RequestContext>) -> Result<RequestContext, Status> {
        let context = context
            .filter(|context| !context.sandbox_id.is_empty())
            .ok_or_else(|| Status::invalid_argument("the call names no sandbox"))?;
        match self {
            Self::Anyone => Ok(context),
            Self::Supervisor { sandbox_id } if *sandbox_id == context.sandbox_id => Ok(context),
            _ => Err(Status::permission_denied("the bearer token is not this sandbox's")),
        }
    }
}
