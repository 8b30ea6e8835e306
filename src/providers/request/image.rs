//! What an image costs: by its pixels where its header shows them, and never by its length.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pixels {
    pub width: u64,
    pub height: u64,
}

impl Pixels {
    /// Reads the header of a PNG, JPEG or WebP. A GIF's frames may outgrow its header, so the
    /// crate is built without that format.
    pub fn of_base64(data: &str) -> Option<Self> {
        // Most headers are in the first bytes, but a JPEG's follows its metadata and thumbnail.
        const PREFIXES: [usize; 2] = [1 << 10, 1 << 18];
        let size = PREFIXES.into_iter().find_map(|length| {
            let prefix = &data.as_bytes()[..length.min(data.len()) / 4 * 4];
            imagesize::blob_size(&STANDARD.decode(prefix).ok()?).ok()
        })?;
        let (width, height) = (size.width as u64, size.height as u64);
        (width > 0 && height > 0).then_some(Self { width, height })
    }
}

/// An image is cut into squares, and scaled down if that makes more than `most`.
#[derive(Clone, Copy)]
struct Grid {
    side: u64,
    most: u64,
    /// Hundredths of a token for each square.
    each: u64,
    base: u64,
}

impl Grid {
    const fn new(side: u64, most: u64, each: u64, base: u64) -> Self {
        Self { side, most, each, base }
    }

    /// OpenAI's 32-pixel patches. Its count can come out one higher by rounding.
    const fn patches(most: u64, each: u64) -> Self {
        Self::new(32, most, each, 1)
    }

    /// The same for any size, since the provider scales small images up.
    const fn flat(tokens: u64) -> Self {
        Self::new(1, 0, 0, tokens)
    }

    fn tokens(self, pixels: Option<Pixels>) -> u64 {
        let squares = pixels.map_or(self.most, |Pixels { width, height }| {
            let across = width.div_ceil(self.side);
            across.saturating_mul(height.div_ceil(self.side))
        });
        self.base + (squares.min(self.most) * self.each).div_ceil(100)
    }
}

const CLAUDE: Grid = Grid::new(28, 4_784, 100, 0);
const CLAUDE_BEFORE_4_7: Grid = Grid::new(28, 1_568, 100, 0);
const PATCHES: Grid = Grid::patches(30_000, 120);
const MINI_PATCHES: Grid = Grid::patches(6_144, 172);
const NANO_PATCHES: Grid = Grid::patches(6_144, 246);
const TILES: Grid = Grid::new(512, 8, 17_000, 85);
const MINI_TILES: Grid = Grid::new(512, 8, 566_700, 2_833);
/// Google calls its figures approximate, so both are rounded up: from 2,240, and for the older
/// models from thirteen tiles of 258.
const GEMINI: Grid = Grid::flat(2_500);
const GEMINI_BEFORE_3: Grid = Grid::flat(3_400);

const DEAREST: &[Grid] = &[CLAUDE, PATCHES, NANO_PATCHES, MINI_TILES, GEMINI_BEFORE_3];

/// By the start of a model's name. The first match wins.
#[rustfmt::skip]
const FAMILIES: &[(&[&str], &[Grid])] = &[
    (&["claude-3", "claude-haiku-4-5", "claude-sonnet-4-5", "claude-sonnet-4-6",
       "claude-opus-4-1", "claude-opus-4-5", "claude-opus-4-6"], &[CLAUDE_BEFORE_4_7]),
    (&["claude-"], &[CLAUDE]),
    (&["gemini-1", "gemini-2"], &[GEMINI_BEFORE_3]),
    (&["gemini-"], &[GEMINI]),
    (&["gpt-4o-mini"], &[MINI_TILES]),
    (&["gpt-4.1-nano", "gpt-5-nano", "gpt-5.4-nano"], &[NANO_PATCHES]),
    (&["gpt-4.1-mini", "gpt-5-mini", "gpt-5.4-mini", "o4-mini"], &[MINI_PATCHES]),
    (&["gpt-4", "o1", "o3"], &[TILES]),
    (&["gpt-5.5"], &[Grid::patches(10_000, 120)]),
    (&["gpt-6-luna"], DEAREST),
    (&["gpt-5.4", "gpt-5.6", "gpt-6"], &[PATCHES]),
    // The earlier GPT-5 models differ by variant.
    (&["gpt-5"], &[TILES, MINI_PATCHES, PATCHES]),
];

/// The ways that a model may count an image. The dearest of them is held.
pub struct Vision(&'static [Grid]);

impl Vision {
    pub const ANY_CLAUDE: Self = Self(&[CLAUDE]);

    pub fn of(model: &str) -> Self {
        let name = super::bare_name(model);
        let mut families = FAMILIES.iter();
        let family = families.find(|(starts, _)| starts.iter().any(|it| name.starts_with(it)));
        Self(family.map_or(DEAREST, |(_, grids)| grids))
    }

    pub fn tokens(&self, pixels: Option<Pixels>) -> u64 {
        let counts = self.0.iter().map(|grid| grid.tokens(pixels));
        counts.max().unwrap_or_default()
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// A PNG header and `padding` bytes after it, in base64.
    pub fn png(width: u32, height: u32, padding: usize) -> String {
        let mut bytes = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".to_vec();
        bytes.extend(width.to_be_bytes());
        bytes.extend(height.to_be_bytes());
        bytes.resize(bytes.len() + padding, 0);
        STANDARD.encode(bytes)
    }

    fn pixels(width: u64, height: u64) -> Option<Pixels> {
        Some(Pixels { width, height })
    }

    #[test]
    fn a_jpeg_header_is_found_after_its_metadata() {
        let mut bytes = b"\xff\xd8\xff\xe1\xff\xff".to_vec();
        bytes.resize(bytes.len() + 0xffff - 2, 0);
        bytes.extend(b"\xff\xc0\0\x11\x08\x01\0\x02\0\x03\0\0\0");
        assert_eq!(Pixels::of_base64(&STANDARD.encode(bytes)), pixels(512, 256));
    }

    #[test]
    fn a_doubtful_header_gives_no_size() {
        let gif = STANDARD.encode(b"GIF89a\x01\0\x01\0\0\0\0\0\0\0\0\0");
        for data in ["", "é", "not base64", &gif, &png(0, 9, 9), &png(9, 9, 9)[..20]] {
            assert_eq!(Pixels::of_base64(data), None, "{data}");
        }
    }

    #[test]
    fn each_family_has_its_published_figures() {
        for (model, size, tokens) in [
            ("claude-opus-5", pixels(280, 281), 110),
            ("claude-opus-5", None, 4_784),
            ("claude-haiku-4-5-20251001", pixels(8_000, 8_000), 1_568),
            ("gpt-4o", pixels(512, 512), 255),
            ("gpt-4o-2024-08-06", None, 1_445),
            ("openai/gpt-4o-mini", None, 48_169),
            ("ft:gpt-4o-mini:org::id", None, 48_169),
            ("gpt-5.5", None, 12_001),
            ("gpt-6-astra", pixels(320, 320), 121),
            ("gpt-6-astra", pixels(u64::MAX, u64::MAX), 36_001),
            ("gemini-3.8-flash", pixels(1, 1), 2_500),
        ] {
            assert_eq!(Vision::of(model).tokens(size), tokens, "{model}");
        }
    }

    #[test]
    fn an_unknown_model_costs_at_least_what_any_known_one_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let sizes = std::iter::repeat_with(|| pixels(random.u64(1..9_000), random.u64(1..3_000)));
        for size in sizes.take(500).chain([None]) {
            let unknown = Vision::of("my-model").tokens(size);
            for (_, grids) in FAMILIES {
                assert!(Vision(grids).tokens(size) <= unknown, "{size:?}");
            }
        }
    }
}
