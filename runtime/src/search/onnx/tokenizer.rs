//! From text to the token ids that the model takes, as its `tokenizer.json` says.

use kitoken::{Definition, InsertionPosition, Kitoken, Processing};

use crate::encoding::decode;

/// The most tokens of a text that are read. Models of this kind are trained on short texts, and
/// their time grows with the square of the length.
const MOST_TOKENS: usize = 256;

pub(super) struct Tokenizer {
    pieces: Kitoken,
    /// The marks that go around every text, such as BERT's `[CLS]` and `[SEP]`.
    start: Vec<u32>,
    end: Vec<u32>,
    most_tokens: usize,
}

impl Tokenizer {
    pub fn parse(json: &[u8]) -> Result<Tokenizer, String> {
        let json = decode(json).map_err(|error| error.to_string())?;
        let mut definition = Definition::from_tokenizers_slice(json.as_bytes())
            .map_err(|error| error.to_string())?;
        // We run one text at a time, so we need no padding, and we truncate with room for the marks.
        let steps = std::mem::take(&mut definition.config.processing);
        let limits = steps.iter().filter_map(|step| match step {
            Processing::Truncate { length, .. } => Some(*length as usize),
            _ => None,
        });
        Ok(Tokenizer {
            most_tokens: limits.fold(MOST_TOKENS, usize::min),
            start: marks(
                &definition,
                &[InsertionPosition::SequenceStart, InsertionPosition::SubSequenceStart],
            ),
            end: marks(
                &definition,
                &[InsertionPosition::SubSequenceEnd, InsertionPosition::SequenceEnd],
            ),
            pieces: Kitoken::from_definition(definition).map_err(|error| error.to_string())?,
        })
    }

    pub fn encode(&self, text: &str) -> Result<Vec<i32>, String> {
        // With `false`, a `[SEP]` in the user's text stays text.
        let mut ids = self.pieces.encode(text, false).map_err(|error| error.to_string())?;
        ids.truncate(self.most_tokens.saturating_sub(self.start.len() + self.end.len()));
        Ok(self.start.iter().chain(&ids).chain(&self.end).map(|id| id.cast_signed()).collect())
    }
}

/// The special tokens that the file's template puts at these positions, each once. kitoken reads
/// the template, and leaves it to us to apply.
fn marks(definition: &Definition, positions: &[InsertionPosition]) -> Vec<u32> {
    let templates = definition.config.templates.iter();
    let mut ids: Vec<_> = templates
        .filter(|template| positions.contains(&template.position))
        .filter_map(|template| {
            definition.specials.iter().find(|special| special.bytes == template.content.as_bytes())
        })
        .map(|special| special.id)
        .collect();
    ids.dedup();
    ids
}
