//! Every reader of outside text, with what must hold of whatever it reads. None may panic.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use paveo::audit::{Digest, Line};
use paveo::doors::hook::Event;
use paveo::engine::{Engine, Moment, Reader};
use paveo::gate::detect::{Detector, mask};
use paveo::gate::model::Model;
use paveo::money::Usd;
use paveo::prices::{Source, Table};
use paveo::providers::{Attempt, Context, Fit, Meter, Receipt, Request, Shape};
use paveo::{gate, policy, prices, providers};
use serde_json::{Value, json};

pub type Read = fn(&str);

pub const READERS: &[(&str, Read)] = &[
    ("message", message),
    ("request", request),
    ("response", response),
    ("policy", |text| drop(policy::lint(text.as_bytes(), &TABLE, true))),
    ("shell", |text| tool("Bash", json!({"command": text}))),
    ("patch", |text| tool("apply_patch", json!({"command": text}))),
    ("hook", |text| drop(Event::parse(text).and_then(|event| event.tool_call()))),
    ("record", record),
    ("text", text),
    ("catalogue", catalogue),
    ("money", money),
];

const SHAPES: [Shape; 6] = [
    Shape::Anthropic,
    Shape::Openai,
    Shape::Responses,
    Shape::Embeddings,
    Shape::Gemini,
    Shape::Generic,
];

static TABLE: LazyLock<Arc<Table>> = LazyLock::new(|| Table::embedded().into());

/// Under the built-in policy. It decides, and runs nothing.
static READER: LazyLock<Reader> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let home = paveo::home::Home::find(Some(folder.path())).unwrap();
    Engine::open(home, Moment::now()).unwrap().reader()
});

fn message(line: &str) {
    drop(READER.read(line.as_bytes()));
}

fn tool(name: &str, arguments: Value) {
    let agent = if name == "Bash" { "claude-code" } else { "codex" };
    let (request, cwd) =
        (json!({"tool": name, "arguments": arguments}), Path::new("/nowhere/project"));
    message(&json!({"op": "check", "agent": agent, "cwd": cwd, "request": request}).to_string());
}

/// A request that was fitted to a cap is still a request, and has that cap at most.
fn request(body: &str) {
    const CAP: u64 = 2000;
    let Ok(request) = Request::parse(body) else { return };
    message(&format!(r#"{{"op":"check","fit":true,"request":{body}}}"#));
    let context = Context { model: "model", ..Context::default() };
    for shape in SHAPES {
        if request.bound(shape, &context).is_ok_and(|bound| bound.can_fit)
            && let Ok(fitted) =
                providers::fit(body, shape, Fit { output_cap: Some(CAP), pin_tier: true })
            && let Ok(bound) = Request::parse(&fitted).unwrap().bound(shape, &context)
        {
            let is_capped = |to: &Attempt| to.output_cap.is_some_and(|cap| cap <= CAP);
            assert!(bound.attempts.iter().all(is_capped), "{shape:?}");
        }
    }
    if let Some(asking) = providers::ask_for_stream_usage(body) {
        Request::parse(&asking).unwrap();
    }
}

/// Where the network cuts a response makes no difference to its charge.
fn response(text: &str) {
    let outcomes = |receipt: Option<Receipt>| {
        SHAPES.map(|shape| receipt.as_ref().and_then(|receipt| receipt.outcome(shape).ok()))
    };
    let metered = |size: usize| {
        let mut meter = Meter::new();
        text.as_bytes().chunks(size).for_each(|piece| meter.feed(piece));
        outcomes(meter.finish().ok())
    };
    assert_eq!(metered(usize::MAX), metered(1 + text.len() % 7));
    outcomes(Receipt::read(text).ok());
}

/// A line that is accepted is JSON, and our decoder reads it as serde_json does.
fn record(text: &str) {
    type Fields = serde_json::Map<String, Value>;
    let Some((before, after)) = text.split_once('#') else { return };
    let (previous, unsealed) = (paveo::audit::Link::origin().hash, format!("{before}{after}"));
    let hash = Digest::of(&[unsealed.as_bytes(), previous.as_str().as_bytes()]);
    let sealed = format!(r#"{before}"hash":"{hash}",{after}"#);
    if let Ok(line) = Line::open(sealed.as_bytes()) {
        serde_json::from_str::<serde::de::IgnoredAny>(&sealed).unwrap();
        if let (Ok(ours), Ok(theirs)) = (line.decode::<Fields>(), sealed.parse::<Fields>()) {
            // A field's name is left escaped. No name that a record has can be spelled with one.
            let unescaped = |(name, value): (String, Value)| {
                (serde_json::from_str(&format!("\"{name}\"")).unwrap(), value)
            };
            assert_eq!(ours.into_iter().map(unescaped).collect::<Fields>(), theirs);
        }
    }
}

fn text(text: &str) {
    let readable = gate::strings::readable(text);
    let masked = mask(&readable, &Detector::ALL);
    assert_eq!(masked.detectors.is_empty(), masked.text == readable);
    drop(gate::handlers::answer(text));
    Model::embedded().read(&readable);
}

fn catalogue(text: &str) {
    let source = Source { name: "source".into(), text: text.into() };
    drop(prices::import(&[source], &TABLE, true, "2027-01-01T00:00:00Z".parse().unwrap()));
}

fn money(text: &str) {
    if let Ok(usd) = text.parse::<Usd>() {
        assert_eq!(usd.to_string().parse::<Usd>().ok(), Some(usd));
    }
}
