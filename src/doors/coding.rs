//! Undoing a `Content-Encoding`, piece by piece.

use std::io::{self, Write};

use brotli_decompressor::DecompressorWriter;
use flate2::write::{MultiGzDecoder, ZlibDecoder};
use hyper::HeaderMap;
use hyper::header::CONTENT_ENCODING;

use crate::protocol::LARGEST_MESSAGE_BYTES;

pub enum Decoder {
    Gzip(MultiGzDecoder<Decoded>),
    Deflate(ZlibDecoder<Decoded>),
    Brotli(Box<DecompressorWriter<Decoded>>),
    Zstd(zstd::stream::write::Decoder<'static, Decoded>),
}

impl Decoder {
    /// `None` for a body that is not encoded.
    pub fn for_body(headers: &HeaderMap) -> io::Result<Option<Self>> {
        let Some(coding) = headers.get(CONTENT_ENCODING) else {
            return Ok(None);
        };
        let sink = Decoded::default();
        Ok(Some(match &coding.as_bytes().to_ascii_lowercase()[..] {
            b"" | b"identity" => return Ok(None),
            b"gzip" | b"x-gzip" => Self::Gzip(MultiGzDecoder::new(sink)),
            b"deflate" => Self::Deflate(ZlibDecoder::new(sink)),
            b"br" => Self::Brotli(Box::new(DecompressorWriter::new(sink, 4096))),
            b"zstd" => Self::Zstd(zstd::stream::write::Decoder::new(sink)?),
            _ => {
                return Err(io::Error::other("its encoding is none of gzip, deflate, br and zstd"));
            }
        }))
    }

    /// All that the body so far has newly given.
    pub fn decode(&mut self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let feed =
            |decoder: &mut dyn Write| decoder.write_all(bytes).and_then(|()| decoder.flush());
        let decoded = match self {
            Self::Gzip(decoder) => feed(decoder).map(|()| decoder.get_mut()),
            Self::Deflate(decoder) => feed(decoder).map(|()| decoder.get_mut()),
            Self::Brotli(decoder) => feed(decoder).map(|()| decoder.get_mut()),
            Self::Zstd(decoder) => feed(decoder).map(|()| decoder.get_mut()),
        };
        Ok(std::mem::take(&mut decoded?.0))
    }
}

/// Stops a small body from growing without end.
#[derive(Default)]
pub struct Decoded(Vec<u8>);

impl Write for Decoded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > LARGEST_MESSAGE_BYTES {
            return Err(io::Error::other("it unpacks to over 128 MiB"));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
