//! Reads and writes text files in the encodings that editors save them in: UTF-8 and UTF-16, with
//! or without a byte order mark.

use std::borrow::Cow;

use crate::Error;

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16Little,
    Utf16Big,
}

impl Encoding {
    /// Detects the encoding. Every file that we read starts with an ASCII character, so in UTF-16
    /// without a byte order mark, the position of the zero byte gives the byte order.
    fn of(bytes: &[u8]) -> Encoding {
        match bytes {
            [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => Encoding::Utf16Little,
            [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => Encoding::Utf16Big,
            _ => Encoding::Utf8,
        }
    }

    fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Encoding::Utf8 => text.into(),
            Encoding::Utf16Little => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Big => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// Decodes UTF-8 or UTF-16, and drops any byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let refuse = || Error::validation("the file is neither UTF-8 nor UTF-16");
    let unit = match Encoding::of(bytes) {
        Encoding::Utf16Little => u16::from_le_bytes,
        Encoding::Utf16Big => u16::from_be_bytes,
        Encoding::Utf8 => {
            return Ok(str::from_utf8(bytes)
                .map_err(|error| refuse().with_source(error))?
                .trim_start_matches('\u{feff}')
                .into());
        }
    };
    let (pairs, []) = bytes.as_chunks::<2>() else { return Err(refuse()) };
    let units = pairs.iter().copied().map(unit).skip_while(|unit| *unit == 0xfeff);
    char::decode_utf16(units)
        .collect::<Result<String, _>>()
        .map(Into::into)
        .map_err(|error| refuse().with_source(error))
}

/// Encodes `text` in the encoding of `original`, with a byte order mark if `original` has one.
pub fn encode_like(text: &str, original: &[u8]) -> Vec<u8> {
    let encoding = Encoding::of(original);
    let mark = Some(encoding.encode("\u{feff}")).filter(|mark| original.starts_with(mark));
    [mark.unwrap_or_default(), encoding.encode(text)].concat()
}
