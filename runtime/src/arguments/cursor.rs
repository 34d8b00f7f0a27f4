//! A minimal JSON tokenizer for the fast path. It reads the simplest tokens at a third of
//! serde_json's cost, and leaves everything else to serde_json.
//!
//! Each method returns `None` for any input that it is not sure of.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::json::Strict;

pub(super) struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Cursor<'a> {
        Cursor { text, at: 0 }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Skips white space, and returns the next byte without consuming it.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Consumes the next byte if it is `byte`.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    /// Reads a short string without escapes. serde_json is faster on a long one.
    #[inline(always)]
    pub fn plain_string(&mut self) -> Option<&'a str> {
        let inside = self.peek().and_then(|_| self.rest().strip_prefix(b"\""))?;
        let length = inside[..inside.len().min(64)]
            .iter()
            .position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
        let text =
            self.text.get(self.at + 1..self.at + 1 + length).filter(|_| inside[length] == b'"')?;
        self.at += length + 2;
        Some(text)
    }

    /// Reads an unsigned integer. If a fraction or an exponent follows, the caller fails, since it
    /// expects a comma or a bracket there.
    #[inline]
    pub fn natural(&mut self) -> Option<u64> {
        let has_leading_zero = self.peek()? == b'0';
        let (mut number, mut length) = (0_u64, 0);
        for digit in self.rest().iter().take_while(|byte| byte.is_ascii_digit()) {
            number = number.checked_mul(10)?.checked_add((digit - b'0').into())?;
            length += 1;
        }
        (length == 1 || length > 1 && !has_leading_zero).then(|| {
            self.at += length;
            number
        })
    }

    #[inline]
    pub fn flag(&mut self) -> Option<bool> {
        let flag = self.peek()? == b't';
        let word: &[u8] = if flag { b"true" } else { b"false" };
        self.rest().starts_with(word).then(|| {
            self.at += word.len();
            flag
        })
    }

    /// Reads any value with serde_json. The caller checks its depth.
    pub fn value(&mut self) -> Option<Value> {
        struct Whole(Value);
        impl<'de> Deserialize<'de> for Whole {
            fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Whole, D::Error> {
                // With the enclosing object, this is serde_json's limit of 127 levels.
                source.deserialize_any(Strict(126)).map(Whole)
            }
        }
        let mut values = serde_json::Deserializer::from_str(self.text.get(self.at..)?).into_iter();
        let Whole(value) = values.next()?.ok()?;
        self.at += values.byte_offset();
        Some(value)
    }
}
