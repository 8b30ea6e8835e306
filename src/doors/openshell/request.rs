//! What a sandbox sends out.

use percent_encoding::percent_decode_str;
use tonic::Status;

use super::body::{self, Headers, field, part};
use super::judge::{Judge, Ruling};
use super::token::Caller;
use super::wire::{
    Decision, HeaderMutation, HttpRequestEvaluation, HttpRequestResult, HttpRequestTarget,
    OnExisting, Phase, WriteHeader, header_mutation,
};
use crate::gate::Kind;
use crate::json::Json;

/// The gate decodes no run of base64 that is this short.
const LONGEST_PLAIN_NAME_BYTES: usize = 11;

pub async fn evaluate(
    judge: &Judge,
    caller: &Caller,
    request: HttpRequestEvaluation,
) -> Result<HttpRequestResult, Status> {
    let HttpRequestEvaluation { phase, context, target, headers, body } = request;
    let (context, headers) = (caller.vouch_for(context)?, Headers(&headers));
    if phase != i32::from(Phase::PreCredentials) {
        return Err(Status::invalid_argument("a request is read only before credentials"));
    }
    let Ruling { blocks, reason_code, findings } = match body::text(headers, &body) {
        Ok(text) => {
            let mut parts = target_parts(&target.unwrap_or_default());
            parts.extend(headers.parts());
            parts.push(part(text));
            judge.rule(Kind::Outbound, &context, parts).await
        }
        Err(why) => Ruling::unjudged(&context, "request_unreadable", why),
    };
    Ok(HttpRequestResult {
        decision: if blocks { Decision::Deny } else { Decision::Allow }.into(),
        header_mutations: (!blocks).then(ask_for_no_compression).into_iter().collect(),
        findings,
        reason_code,
    })
}

fn target_parts(target: &HttpRequestTarget) -> Vec<Json<'static>> {
    let HttpRequestTarget { method, host, path, query } = target;
    // Apart, since a slash would join a segment of base64 to its neighbours.
    let segments: Vec<_> =
        path.split('/').map(|segment| percent_decode_str(segment).decode_utf8_lossy()).collect();
    let line = part(format!("{method} {host}{}", segments.join(" / ")));
    let fields = form_urlencoded::parse(query.as_bytes()).flat_map(|(name, value)| {
        // The gate decodes values and not names, so a name that could hide something goes as both.
        let hidden = (name.len() > LONGEST_PLAIN_NAME_BYTES).then(|| part(&*name));
        hidden.into_iter().chain([field(&name, &value)])
    });
    std::iter::once(line).chain(fields).collect()
}

/// OpenShell does not show the body of a compressed response.
fn ask_for_no_compression() -> HeaderMutation {
    let write = WriteHeader {
        name: "accept-encoding".into(),
        value: "identity".into(),
        on_existing: OnExisting::Overwrite.into(),
    };
    HeaderMutation { operation: Some(header_mutation::Operation::Write(write)) }
}
