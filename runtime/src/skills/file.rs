//! Reads a skill from a TOML or JSON file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Skill;
use crate::encoding::decode;
use crate::{Error, ErrorKind, format_version};

const LARGEST_FILE: usize = 4 << 20;

impl Skill {
    /// Reads a skill file, which is JSON if it starts with `{` and otherwise TOML. It may be UTF-8
    /// or UTF-16.
    ///
    /// ```
    /// let skill = crewmaster::skills::Skill::read(b"name = 'review'\nincludes = ['reading']")?;
    /// assert_eq!(skill.includes(), ["reading"]);
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if the file is invalid or has an unknown key, and then gives the line. It also fails
    /// if the file is over 4 MiB.
    pub fn read(bytes: &[u8]) -> Result<Skill, Error> {
        #[derive(Deserialize)]
        struct Head {
            format: Option<u64>,
        }
        if bytes.len() > LARGEST_FILE {
            return Err(Error::new(
                ErrorKind::LimitExceeded,
                format!("a skill file may have {} MiB", LARGEST_FILE >> 20),
            ));
        }
        let text = decode(bytes)?.replace("\r\n", "\n").replace('\r', "\n");
        format_version::check(parse(&text).ok().and_then(|head: Head| head.format))?;
        parse(&text)
    }

    /// Like [`read`](Skill::read), from a path.
    ///
    /// # Errors
    ///
    /// Fails as `read` does, or if the file cannot be read. The error names the file.
    pub fn load(path: impl AsRef<Path>) -> Result<Skill, Error> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let read = File::open(path)
            .and_then(|file| file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes));
        read.map_err(|error| Error::validation(error.to_string()).with_source(error))
            .and_then(|_| Skill::read(&bytes))
            .map_err(|error| error.map_message(|why| format!("{}: {why}", path.display())))
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    match text.trim_start().starts_with('{') {
        true => serde_json::from_str(text)
            .map_err(|error| Error::validation(error.to_string()).with_source(error)),
        false => toml::from_str(text).map_err(|error| {
            let message = format!("{error}a skill file is TOML, or JSON that starts with `{{`");
            Error::validation(message).with_source(error)
        }),
    }
}
