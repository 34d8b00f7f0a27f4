//! Text files as people save them.

use std::borrow::Cow;

use crate::Error;

/// UTF-8 or UTF-16, less any byte order mark. Our files start with ASCII, so without a mark a zero
/// byte shows the order.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let refuse = || Error::validation("the file is neither UTF-8 nor UTF-16");
    let unit = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => u16::from_be_bytes,
        _ => {
            return Ok(str::from_utf8(bytes)
                .map_err(|_| refuse())?
                .trim_start_matches('\u{feff}')
                .into());
        }
    };
    let (pairs, []) = bytes.as_chunks::<2>() else { return Err(refuse()) };
    let units = pairs.iter().copied().map(unit).skip_while(|unit| *unit == 0xfeff);
    char::decode_utf16(units).collect::<Result<String, _>>().map(Into::into).map_err(|_| refuse())
}
