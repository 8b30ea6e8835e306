//! The table's file, and finding a model in it.
//!
//! The file is JSON Lines: a header, then `[[ids], sheet]` for each model.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use compact_str::CompactString;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::Sheet;
use crate::providers::Shape;
use crate::text;

const EMBEDDED: &str = include_str!("table.jsonl");
const FORMAT: u32 = 1;
const FRESH_DAYS: i64 = 30;
const LONGEST_ID: usize = 128;

/// Every model that has a list price.
#[derive(Debug)]
pub struct Table {
    header: Header,
    version: String,
    /// Ordered by id.
    models: Vec<Model>,
    by_id: foldhash::HashMap<CompactString, usize>,
}

/// A model under one of its names.
#[derive(Clone, Debug)]
pub struct Model {
    pub(super) id: CompactString,
    /// Shared by the names on one line of the file.
    pub(super) sheet: Arc<Sheet>,
    pub(super) declared: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct Header {
    paveo_prices: u32,
    date: Date,
    sources: Vec<String>,
}

/// A line of the file: the names of one model, and its sheet.
pub(super) type Row = (Vec<CompactString>, Sheet);

#[derive(Debug, thiserror::Error)]
#[error("the price table cannot be used: {0}; `paveo price update` writes a new one")]
pub struct BadTable(pub(super) String);

impl Table {
    /// The table that this release was built with.
    pub fn embedded() -> Self {
        Self::parse(EMBEDDED).expect("a test reads the embedded table")
    }

    /// The table at `path`, unless there is none or the embedded one is newer.
    pub fn load(path: &Path) -> Result<Self, BadTable> {
        let bad = |why: &dyn std::fmt::Display| BadTable(format!("{}: {why}", path.display()));
        let bytes = match fs::read(path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::embedded()),
            Err(error) => return Err(bad(&error)),
        };
        let text = text::decode(&bytes).map_err(|why| bad(&why))?;
        let read = || {
            if Header::of(&text)?.date < Header::of(EMBEDDED)?.date {
                return Ok(Self::embedded());
            }
            Self::parse(&text)
        };
        read().map_err(|BadTable(why)| bad(&why))
    }

    pub(super) fn parse(text: &str) -> Result<Self, BadTable> {
        let header = Header::of(text)?;
        let mut digest = blake3::Hasher::new();
        let mut models = Vec::new();
        for (index, line) in text.lines().enumerate().skip(1) {
            let bad = |why: &str| BadTable(format!("line {}: {why}", index + 1));
            let (ids, sheet): Row = serde_json::from_str(line)
                .map_err(|error| bad(&format!("not a model, at column {}", error.column())))?;
            if let Some(fault) = sheet.fault() {
                return Err(bad(fault));
            }
            if !ids.iter().all(|id| is_id(id)) {
                return Err(bad("an id is not a model name"));
            }
            digest.update(line.as_bytes());
            let sheet = Arc::new(sheet);
            models.extend(ids.into_iter().map(|id| Model {
                id,
                sheet: sheet.clone(),
                declared: false,
            }));
        }
        models.sort_by(|a, b| a.id.cmp(&b.id));
        models.shrink_to_fit();
        if let Some(pair) = models.windows(2).find(|pair| pair[0].id == pair[1].id) {
            return Err(BadTable(format!("`{}` is listed twice", pair[0].id)));
        }
        if models.is_empty() {
            return Err(BadTable("it lists no model".into()));
        }
        let version = format!("{}+{}", header.date, &digest.finalize().to_hex()[..8]);
        Ok(Self {
            header,
            version,
            by_id: models.iter().map(|model| model.id.clone()).zip(0..).collect(),
            models,
        })
    }

    /// Writes the text that `parse` reads.
    pub(super) fn write(
        date: Date,
        sources: Vec<String>,
        rows: &[Row],
    ) -> Result<String, BadTable> {
        let header = Header { paveo_prices: FORMAT, date, sources };
        let rows = rows.iter().map(serde_json::to_string);
        std::iter::once(serde_json::to_string(&header))
            .chain(rows)
            .map(|line| line.map(|line| line + "\n"))
            .collect::<Result<_, _>>()
            .map_err(|error| BadTable(error.to_string()))
    }

    /// The date and a digest of the rates, such as `2027-01-02+9f2c01ab`.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn date(&self) -> Date {
        self.header.date
    }

    /// The catalogues that it was made from, with their licences.
    pub fn sources(&self) -> &[String] {
        &self.header.sources
    }

    /// A warning, once the table is old enough to have missed a price rise.
    pub fn staleness(&self, now: Timestamp) -> Option<String> {
        let days = utc_date(now).duration_since(self.date()).as_hours() / 24;
        (days > FRESH_DAYS).then(|| {
            format!("the price table is {days} days old; `paveo price update` fetches a new one")
        })
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.models.iter().map(Model::id)
    }

    pub(super) fn models(&self) -> &[Model] {
        &self.models
    }

    pub(super) fn listed(&self, name: &str) -> Option<&Model> {
        self.by_id.get(name).map(|&index| &self.models[index])
    }

    /// The model of that name, or the one that it is a dated snapshot of.
    pub(super) fn find(&self, name: &str) -> Option<&Model> {
        self.listed(name).or_else(|| self.listed(undated(name)?))
    }
}

impl Header {
    fn of(text: &str) -> Result<Self, BadTable> {
        #[derive(Deserialize)]
        struct Format {
            paveo_prices: u32,
        }
        let line = text.lines().next().unwrap_or_default();
        let bad = |_| BadTable("line 1: not the header of a paveo price table".into());
        let Format { paveo_prices } = serde_json::from_str(line).map_err(bad)?;
        if paveo_prices != FORMAT {
            return Err(BadTable(format!(
                "it is in format {paveo_prices}, and this release reads format {FORMAT}"
            )));
        }
        serde_json::from_str(line).map_err(bad)
    }
}

impl Model {
    /// As the table or the policy spells it.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The API of the model's own provider, or `Generic` if only the policy knows the model.
    pub fn native_shape(&self) -> Shape {
        self.sheet.shape
    }

    pub fn max_output(&self) -> Option<u64> {
        self.sheet.max_output
    }

    pub fn is_declared(&self) -> bool {
        self.declared
    }

    pub fn sheet(&self) -> &Sheet {
        &self.sheet
    }
}

pub(super) fn utc_date(moment: Timestamp) -> Date {
    Offset::UTC.to_datetime(moment).date()
}

/// Ids reach the log and the terminal, so a catalogue cannot choose just any text.
pub(super) fn is_id(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._/:@+".contains(&byte);
    (1..=LONGEST_ID).contains(&name.len()) && name.bytes().all(allowed)
}

/// What a model and its dated snapshots have in common.
pub fn stem(name: &str) -> &str {
    undated(name).unwrap_or(name)
}

/// `name` without the date that ends it.
pub(super) fn undated(name: &str) -> Option<&str> {
    ["-20##-##-##", "-20######", "@20######"].iter().find_map(|pattern| {
        let (stem, date) = name.split_at_checked(name.len().checked_sub(pattern.len())?)?;
        let fits = |(byte, wanted): (u8, u8)| match wanted {
            b'#' => byte.is_ascii_digit(),
            _ => byte == wanted,
        };
        date.bytes().zip(pattern.bytes()).all(fits).then_some(stem)
    })
}
