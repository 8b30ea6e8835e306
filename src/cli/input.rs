//! Reading a request or a response from standard input.

use std::io::{self, IsTerminal, Read};

use serde_json::value::RawValue;

use crate::protocol::{LARGEST_MESSAGE_BYTES, Message, Refusal};
use crate::text;

/// Refuses blank input too.
pub fn bytes(what: &str) -> Result<Vec<u8>, Refusal> {
    Some(piped(what)?).filter(|bytes| !bytes.trim_ascii().is_empty()).ok_or_else(|| missing(what))
}

pub fn piped(what: &str) -> Result<Vec<u8>, Refusal> {
    let (stdin, mut bytes) = (io::stdin(), Vec::with_capacity(8192));
    if stdin.is_terminal() {
        return Err(missing(what));
    }
    let read = stdin.lock().take(LARGEST_MESSAGE_BYTES as u64 + 1).read_to_end(&mut bytes);
    match read.map_err(|why| Refusal::config(format!("the {what} cannot be read: {why}"), ""))? {
        length if length > LARGEST_MESSAGE_BYTES => Err(Message::too_large()),
        _ => Ok(bytes),
    }
}

fn missing(what: &str) -> Refusal {
    Refusal::config(format!("there is no {what} on standard input"), "Pipe it in, as in `< FILE`.")
}

pub fn text<'a>(bytes: &'a [u8], what: &str) -> Result<std::borrow::Cow<'a, str>, Refusal> {
    text::decode(bytes)
        .map_err(|why| Refusal::config(format!("the {what} cannot be read: {why}"), ""))
}

/// Checked here, where an error's line and column are still the file's own.
pub fn request(text: &str) -> Result<&RawValue, Refusal> {
    let request: &RawValue = serde_json::from_str(text).map_err(|why| {
        let fault = if why.is_eof() { "is cut short" } else { "is not JSON" };
        Refusal::config(format!("the request {fault}: {why}"), "")
    })?;
    if !request.get().starts_with('{') {
        return Err(Refusal::config("the request is not a JSON object", ""));
    }
    Ok(request)
}

/// Where a tool call's relative paths start.
pub fn cwd() -> Option<String> {
    std::env::current_dir().ok()?.into_os_string().into_string().ok()
}
