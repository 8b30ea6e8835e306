//! What real clients sent.

use serde_json::Value;

use super::*;

pub struct Capture {
    pub name: String,
    pub shape: Shape,
    pub model: String,
    pub betas: String,
    pub body: Value,
}

pub fn captures() -> Vec<Capture> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/traffic");
    let files = std::fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    let read = |file: &std::path::PathBuf| {
        let capture: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let path = capture["path"].as_str().unwrap().split('?').next().unwrap();
        let (endpoint, body) = (path.rsplit('/').next().unwrap(), &capture["body"]);
        let shape = match endpoint {
            "messages" => Shape::Anthropic,
            "completions" => Shape::Openai,
            "responses" if body.is_object() => Shape::Responses,
            "embeddings" => Shape::Embeddings,
            _ if endpoint.ends_with("enerateContent") => Shape::Gemini,
            _ => return None,
        };
        let model = body["model"].as_str().or(endpoint.split(':').next());
        let betas = capture["headers"]["anthropic-beta"].as_str();
        Some(Capture {
            name: file.file_stem().unwrap().to_str().unwrap().to_owned(),
            shape,
            model: model.unwrap().to_owned(),
            betas: betas.unwrap_or_default().to_owned(),
            body: body.clone(),
        })
    };
    let captures: Vec<_> = paths.iter().filter_map(read).collect();
    assert!(captures.len() > 30);
    captures
}

impl Capture {
    pub fn bound(&self, body: &str) -> Result<Bound, Unreadable> {
        let context = Context { model: &self.model, betas: &[&self.betas], ..Context::default() };
        Request::parse(body)?.bound(self.shape, &context)
    }
}

#[test]
fn only_a_search_leaves_a_capture_unbounded() {
    for capture in captures() {
        let name = &capture.name;
        let bound = capture.bound(&capture.body.to_string());
        let bound = bound.unwrap_or_else(|error| panic!("{name}: {error}"));
        let needs: Vec<_> = bound.unbounded.iter().map(|it| it.allowance).collect();
        let searches = name.contains("web-search") || name.contains("codex-gpt55");
        assert_eq!(needs, ["web_search"][..usize::from(searches)], "{name}");
        let stored = name.contains("pdf") || name.contains("previous-id");
        assert_eq!(bound.fills_window.is_some(), stored, "{name}");
    }
}

#[test]
fn each_capture_shows_its_shape() {
    for capture in captures() {
        let native = match capture.shape {
            Shape::Responses => Shape::Openai,
            shape => shape,
        };
        let body = capture.body.to_string();
        let inferred = Request::parse(&body).unwrap().infer_shape(Some(native));
        assert_eq!(inferred, Ok(capture.shape), "{}", capture.name);
    }
}

#[test]
fn layout_is_free() {
    for capture in captures() {
        let spread = format!("{:#}", capture.body).replace('\n', "\r\n");
        let compact = capture.bound(&capture.body.to_string());
        assert_eq!(capture.bound(&spread), compact, "{}", capture.name);
    }
}
