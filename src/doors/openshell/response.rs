//! What comes back to a sandbox: a preflight, the body's units and its trailers, with one result
//! for each, in order.

use std::mem;

use tonic::Status;

use super::body::{Headers, Transcoder};
use super::judge::{Judge, Ruling};
use super::token::Caller;
use super::window::Window;
use super::wire::http_response_body_unit::Payload;
use super::wire::http_response_event::Event;
use super::wire::http_response_event_result::Result as Answer;
use super::wire::{
    BodyMode, Empty, HeaderMutation, HttpResponseBodyResult, HttpResponseBodyUnit,
    HttpResponsePreflight, HttpResponsePreflightResult, HttpResponseTrailers,
    HttpResponseTrailersResult, Inspect, RemoveHeader, RequestContext, header_mutation,
    http_response_body_result as body_result, http_response_preflight_result as preflight_result,
};
use crate::gate::Kind;
use crate::json::Json;

/// A longer body is taken in pieces, each of which has the gateway's timeout to itself.
const LARGEST_WHOLE_BYTES: usize = 256 << 10;
const EVENT_TYPES: &[&str] =
    &["text/event-stream", "application/x-ndjson", "application/ndjson", "application/jsonl"];
const UNREADABLE: &str = "response_unreadable";

#[derive(Default)]
pub enum Exchange {
    #[default]
    Unopened,
    Open(Box<Response>),
    /// Skipped, blocked or read to its end.
    Closed,
}

pub struct Response {
    context: RequestContext,
    /// Headers that are held back with a whole body, and read with it.
    head: Vec<Json<'static>>,
    transcoder: Transcoder,
    window: Window,
    /// Of the next unit, or `None` after the last.
    sequence: Option<u64>,
    is_flagged: bool,
}

impl Exchange {
    /// `None` at the session's end. An error fails the stage.
    pub async fn answer(
        &mut self,
        judge: &Judge,
        caller: &Caller,
        event: Option<Event>,
    ) -> Result<Option<Answer>, Status> {
        Ok(Some(match (mem::replace(self, Self::Closed), event) {
            (_, Some(Event::SessionEnd(_))) => return Ok(None),
            (Self::Unopened, Some(Event::Preflight(mut preflight))) => {
                let context = caller.vouch_for(preflight.context.take())?;
                let mut response = Response::new(context, Headers(&preflight.headers));
                let result = response.preflight(judge, &preflight).await;
                if let Some(preflight_result::Action::Inspect(_)) = result.action {
                    *self = Self::Open(Box::new(response));
                }
                Answer::PreflightResult(result)
            }
            (Self::Open(mut response), Some(Event::Body(unit)))
                if response.sequence == Some(unit.sequence) =>
            {
                let result = response.unit(judge, unit).await;
                if let Some(body_result::Action::PassThrough(_)) = result.action {
                    *self = Self::Open(response);
                }
                Answer::BodyResult(result)
            }
            (Self::Open(mut response), Some(Event::Trailers(trailers))) => {
                Answer::TrailersResult(response.trailers(judge, trailers).await)
            }
            _ => return Err(Status::invalid_argument("the event is unknown or out of order")),
        }))
    }
}

impl Response {
    fn new(context: RequestContext, headers: Headers) -> Self {
        Self {
            context,
            head: headers.parts(),
            transcoder: Transcoder::new(headers),
            window: Window::new(has_events(headers)),
            sequence: Some(1),
            is_flagged: false,
        }
    }

    async fn preflight(
        &mut self,
        judge: &Judge,
        preflight: &HttpResponsePreflight,
    ) -> HttpResponsePreflightResult {
        use preflight_result::Action;
        let mode = body_mode(preflight);
        let ruling = match mode {
            Some(BodyMode::WholeBody) => Ruling::default(),
            None if has_body(preflight) => {
                let why = "it is compressed, or the gateway does not show its body";
                Ruling::unjudged(&self.context, UNREADABLE, why)
            }
            _ => self.read(judge, Vec::new()).await,
        };
        let action = match mode {
            _ if ruling.blocks => Action::BlockDelivery(Empty {}),
            Some(mode) => Action::Inspect(Inspect { body_mode: mode.into() }),
            None => Action::Skip(Empty {}),
        };
        let Ruling { reason_code, findings, .. } = ruling;
        HttpResponsePreflightResult { action: Some(action), reason_code, findings }
    }

    async fn unit(&mut self, judge: &Judge, unit: HttpResponseBodyUnit) -> HttpResponseBodyResult {
        use body_result::Action;
        let HttpResponseBodyUnit { sequence, payload, end_of_stream } = unit;
        self.sequence = (!end_of_stream).then_some(sequence + 1);
        let bytes = payload.map(|Payload::Data(bytes)| bytes).unwrap_or_default();
        let Ruling { blocks, reason_code, findings } =
            match self.transcoder.text(&bytes, end_of_stream) {
                Ok(text) => {
                    let parts = self.window.advance(&text, end_of_stream);
                    self.read(judge, parts).await
                }
                Err(why) => Ruling::unjudged(&self.context, UNREADABLE, why),
            };
        let action = if blocks { Action::BlockDelivery } else { Action::PassThrough };
        HttpResponseBodyResult { sequence, action: Some(action(Empty {})), reason_code, findings }
    }

    /// The protocol cannot block at this point, so trailers that may not pass are removed.
    async fn trailers(
        &mut self,
        judge: &Judge,
        HttpResponseTrailers { headers }: HttpResponseTrailers,
    ) -> HttpResponseTrailersResult {
        let Ruling { blocks, reason_code, findings } =
            self.read(judge, Headers(&headers).parts()).await;
        let remove = |name| HeaderMutation {
            operation: Some(header_mutation::Operation::Remove(RemoveHeader { name })),
        };
        let trailer_mutations =
            headers.into_iter().filter(|_| blocks).map(|header| remove(header.name)).collect();
        HttpResponseTrailersResult { trailer_mutations, reason_code, findings }
    }

    async fn read(&mut self, judge: &Judge, parts: Vec<Json<'static>>) -> Ruling {
        let parts = mem::take(&mut self.head).into_iter().chain(parts).collect();
        let mut ruling = judge.rule(Kind::Response, &self.context, parts).await;
        // Pieces overlap, so one injection is found many times, and the gateway takes 32 findings.
        if self.is_flagged && !ruling.blocks {
            ruling.findings.clear();
        }
        self.is_flagged |= !ruling.findings.is_empty();
        ruling
    }
}

fn has_events(headers: Headers) -> bool {
    EVENT_TYPES.contains(&headers.media_type().as_str())
}

fn has_body(preflight: &HttpResponsePreflight) -> bool {
    !(preflight.target.as_ref().is_some_and(|target| target.method == "HEAD")
        || matches!(preflight.status_code, 100..200 | 204 | 304)
        || Headers(&preflight.headers).length() == Some(0))
}

/// `None` if there is no body, or none that can be read. A whole one is read best, and can be
/// blocked before any of it arrives, but a body that may never end cannot be waited for.
fn body_mode(preflight: &HttpResponsePreflight) -> Option<BodyMode> {
    let headers = Headers(&preflight.headers);
    let is_document = || ["json", "html", "xml"].iter().any(|e| headers.media_type().ends_with(e));
    let is_short = headers.length().map_or_else(is_document, |bytes| bytes <= LARGEST_WHOLE_BYTES);
    let mut modes = [BodyMode::Stream, BodyMode::WholeBody];
    if is_short && !has_events(headers) {
        modes.reverse();
    }
    let is_permitted = |mode: &BodyMode| preflight.permitted_body_modes().any(|m| m == *mode);
    let is_readable = has_body(preflight) && headers.codings().next().is_none();
    modes.into_iter().find(is_permitted).filter(|_| is_readable)
}
