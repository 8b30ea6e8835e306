//! MiniLM, which turns a text into vectors near those of texts that mean the same.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use ndarray::{Array1, ArrayView1};
use rten::{ModelOptions, RunOptions, ThreadPool, Value, ValueView, op_registry};
use rten_text::models::{Model as _, WordPiece};
use rten_text::normalizers::{self, BertOptions, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};

use super::{files, unit};
use crate::parallel;

const WIDTH: usize = 384;
/// With its two markers, a window is as long as the texts that the network was trained on.
const WINDOW_TOKENS: usize = 126;
/// `[CLS]` and `[SEP]` in the pinned vocabulary.
const MARKERS: [i32; 2] = [101, 102];

/// The last of the six layers, then the third and the fifth.
const LAYERS: [&str; 3] = [
    "last_hidden_state",
    "/encoder/layer.2/output/LayerNorm/Add_1_output_0",
    "/encoder/layer.4/output/LayerNorm/Add_1_output_0",
];
/// A sentence has too little work for more.
const MOST_THREADS: usize = 8;

pub struct Encoder {
    network: rten::Model,
    pieces: WordPiece,
    threads: Arc<ThreadPool>,
}

#[derive(Clone)]
pub struct Meaning {
    /// What the text is about, as a unit vector.
    pub gist: Array1<f32>,
    /// From earlier layers, which still know how it was put: asked or ordered, about whom.
    pub phrasing: Array1<f32>,
}

impl Encoder {
    pub const NAME: &str = "all-MiniLM-L6-v2";

    pub fn load(folder: &Path) -> Result<Self> {
        let vocabulary = String::from_utf8(files::VOCABULARY.read_from(folder)?)?;
        let vocabulary = vocabulary.lines().map(String::from).zip(0..).collect();
        // Only these are linked into the binary.
        #[rustfmt::skip]
        let operators = op_registry!(
            Add, Cast, Concat, DequantizeLinear, Div, DynamicQuantizeLinear, Erf, Gather, MatMul,
            MatMulInteger, Mul, Pow, ReduceMean, Reshape, Shape, Slice, Softmax, Sqrt, Sub,
            Transpose, Unsqueeze
        );
        let mut options = ModelOptions::with_ops(operators);
        let network = options.prepack_weights(true).load(files::NETWORK.read_from(folder)?)?;
        Ok(Self {
            network,
            pieces: WordPiece::from_vocab(vocabulary, Default::default()),
            threads: Arc::new(ThreadPool::with_num_threads(parallel::cores().min(MOST_THREADS))),
        })
    }

    pub fn knows(&self, word: &str) -> bool {
        self.pieces.get_token_id(word).is_some()
    }

    /// The mean over every token of the text, read in windows of equal length.
    pub fn embed(&self, text: &str) -> Result<Meaning> {
        let (tokens, mut sums) = (self.tokens(text)?, LAYERS.map(|_| Array1::zeros(WIDTH)));
        let windows = tokens.len().div_ceil(WINDOW_TOKENS).max(1);
        for window in 0..windows {
            let [start, end] = [window, window + 1].map(|edge| edge * tokens.len() / windows);
            let marked = [&MARKERS[..1], &tokens[start..end], &MARKERS[1..]].concat();
            for (sum, states) in sums.iter_mut().zip(self.states(&marked)?) {
                for state in states.into_shape_vec::<f32, 3>()?.1.as_chunks::<WIDTH>().0 {
                    *sum += &ArrayView1::from(state);
                }
            }
        }
        let ([last, earlier @ ..], count) = (sums, tokens.len() + windows * MARKERS.len());
        let phrasing = earlier.into_iter().flatten().map(|sum| sum / count as f32).collect();
        Ok(Meaning { gist: unit(last), phrasing })
    }

    fn tokens(&self, text: &str) -> Result<Vec<i32>> {
        // BERT's own tokenizer does these two things, which `rten-text` leaves out.
        let mut cleaned = String::with_capacity(text.len());
        for c in text.chars().filter(|c| !c.is_control() || c.is_whitespace()) {
            match c {
                '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' => cleaned.extend([' ', c, ' ']),
                _ => cleaned.push(c),
            }
        }
        let folding = normalizers::Bert::new(BertOptions { lowercase: true, strip_accents: true });
        let ((folded, _), mut tokens) = (folding.normalize(&cleaned)?, Vec::new());
        for word in pre_tokenizers::Bert::new().pre_tokenize(&folded)? {
            self.pieces.encode_with_offsets(word, &mut |_, token| tokens.push(token as i32))?;
        }
        Ok(tokens)
    }

    /// From each of [`LAYERS`], [`WIDTH`] numbers for each token.
    fn states(&self, tokens: &[i32]) -> Result<[Value; 3]> {
        let (ones, zeros) = (vec![1; tokens.len()], vec![0; tokens.len()]);
        let mut inputs = Vec::new();
        for (name, row) in
            [("input_ids", tokens), ("attention_mask", &ones), ("token_type_ids", &zeros)]
        {
            let row = ValueView::from_shape([1, row.len()], row)?;
            inputs.push((self.network.node_id(name)?, row.into()));
        }
        let options = RunOptions::default().with_thread_pool(Some(self.threads.clone()));
        let [last, third, fifth] = LAYERS.map(|name| self.network.node_id(name));
        Ok(self.network.run_n(inputs, [last?, third?, fifth?], Some(options))?)
    }
}
