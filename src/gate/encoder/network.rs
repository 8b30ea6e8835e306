//! MiniLM, which turns a text into a unit vector near those of texts that mean the same.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use ndarray::{Array1, ArrayView1};
use rten::{ModelOptions, RunOptions, ThreadPool, ValueView, op_registry};
use rten_text::models::{Model as _, WordPiece};
use rten_text::normalizers::{self, BertOptions, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};

use super::{files, unit};

const WIDTH: usize = 384;
/// With its two markers, a window is as long as the texts that the network was trained on.
const WINDOW_TOKENS: usize = 126;
/// `[CLS]` and `[SEP]` in the pinned vocabulary.
const MARKERS: [i32; 2] = [101, 102];

thread_local! {
    /// One core for a text. Sharing a sentence among several gains little, and takes them all.
    static CORE: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1));
}

pub struct Encoder {
    network: rten::Model,
    pieces: WordPiece,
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
        Ok(Self { network, pieces: WordPiece::from_vocab(vocabulary, Default::default()) })
    }

    pub fn knows(&self, word: &str) -> bool {
        self.pieces.get_token_id(word).is_some()
    }

    /// The mean over every token of the text, read in windows of equal length.
    pub fn embed(&self, text: &str) -> Result<Array1<f32>> {
        let (tokens, mut sum) = (self.tokens(text)?, Array1::zeros(WIDTH));
        let windows = tokens.len().div_ceil(WINDOW_TOKENS).max(1);
        for window in 0..windows {
            let [start, end] = [window, window + 1].map(|edge| edge * tokens.len() / windows);
            let marked = [&MARKERS[..1], &tokens[start..end], &MARKERS[1..]].concat();
            for state in self.states(&marked)?.as_chunks::<WIDTH>().0 {
                sum += &ArrayView1::from(state);
            }
        }
        Ok(unit(sum))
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

    /// [`WIDTH`] numbers for each token.
    fn states(&self, tokens: &[i32]) -> Result<Vec<f32>> {
        let (ones, zeros) = (vec![1; tokens.len()], vec![0; tokens.len()]);
        let mut inputs = Vec::new();
        for (name, row) in
            [("input_ids", tokens), ("attention_mask", &ones), ("token_type_ids", &zeros)]
        {
            let row = ValueView::from_shape([1, row.len()], row)?;
            inputs.push((self.network.node_id(name)?, row.into()));
        }
        let options = RunOptions::default().with_thread_pool(Some(CORE.with(Arc::clone)));
        let output = self.network.node_id("last_hidden_state")?;
        let [states] = self.network.run_n(inputs, [output], Some(options))?;
        Ok(states.into_shape_vec::<f32, 3>()?.1)
    }
}
