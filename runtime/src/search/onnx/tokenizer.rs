//! From text to the token ids that the model takes, as its `tokenizer.json` says.

use kitoken::{Definition, InsertionPosition, Kitoken, Processing, Token};

use crate::encoding::decode;

/// The most tokens of a text that are read. Models of this kind are trained on short texts, and
/// their time grows with the square of the length.
const MOST_TOKENS: usize = 256;
/// A vocabulary in which fewer than one token in this many has another script is for Latin script
/// alone. English BERT has one in 20, nearly all of them single letters.
const OTHER_SCRIPTS_SHARE: usize = 10;

pub(super) struct Tokenizer {
    pieces: Kitoken,
    /// The marks that go around every text, such as BERT's `[CLS]` and `[SEP]`.
    start: Vec<u32>,
    end: Vec<u32>,
    most_tokens: usize,
    is_for_latin_script: bool,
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
        let vocabulary = definition.model.vocab();
        let has_other_script = |token: &&Token| {
            str::from_utf8(&token.bytes).is_ok_and(|text| text.chars().any(is_in_other_script))
        };
        let others = vocabulary.iter().filter(has_other_script).count();
        Ok(Tokenizer {
            is_for_latin_script: others * OTHER_SCRIPTS_SHARE < vocabulary.len(),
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

    /// An English model spells Russian or Chinese letter by letter, and finds all such texts alike.
    pub fn can_read(&self, text: &str) -> bool {
        let bytes_in = |is_counted: fn(char) -> bool| -> usize {
            text.chars().filter(|&letter| is_counted(letter)).map(char::len_utf8).sum()
        };
        // Counting bytes gives a Chinese character the weight of the several letters that it stands for.
        !self.is_for_latin_script
            || 2 * bytes_in(is_in_other_script) <= bytes_in(char::is_alphabetic)
    }

    pub fn encode(&self, text: &str) -> Result<Vec<i32>, String> {
        // With `false`, a `[SEP]` in the user's text stays text.
        let mut ids = self.pieces.encode(text, false).map_err(|error| error.to_string())?;
        ids.truncate(self.most_tokens.saturating_sub(self.start.len() + self.end.len()));
        Ok(self.start.iter().chain(&ids).chain(&self.end).map(|id| id.cast_signed()).collect())
    }
}

/// Whether this is a letter past the Latin blocks of Unicode.
fn is_in_other_script(letter: char) -> bool {
    letter > '\u{24f}' && letter.is_alphabetic()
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
