use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Skill;
use crate::encoding::decode;
use crate::{Error, ErrorKind, format_version};

const LARGEST: usize = 4 << 20;

impl Skill {
    /// Reads a skill file: JSON if it starts with `{`, and else TOML. It may be UTF-8 or UTF-16.
    ///
    /// ```
    /// let skill = crewmaster::skills::Skill::read(b"name = 'review'\nincludes = ['reading']")?;
    /// assert_eq!(skill.includes(), ["reading"]);
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// With the line, if it is not valid or has an unknown key; or if it is over 4 MiB.
    pub fn read(bytes: &[u8]) -> Result<Skill, Error> {
        #[derive(Deserialize)]
        struct Head {
            format: Option<u64>,
        }
        if bytes.len() > LARGEST {
            return Err(Error::new(
                ErrorKind::LimitExceeded,
                format!("a skill file may have {} MiB", LARGEST >> 20),
            ));
        }
        let text = decode(bytes)?.replace("\r\n", "\n").replace('\r', "\n");
        format_version::check(parse(&text).ok().and_then(|head: Head| head.format))?;
        parse(&text)
    }

    /// As [`read`](Skill::read), from a path.
    ///
    /// # Errors
    ///
    /// As `read`, and if the file cannot be read. The error names the file.
    pub fn load(path: impl AsRef<Path>) -> Result<Skill, Error> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let read =
            File::open(path).and_then(|file| file.take(LARGEST as u64 + 1).read_to_end(&mut bytes));
        read.map_err(|error| Error::validation(error.to_string()))
            .and_then(|_| Skill::read(&bytes))
            .map_err(|error| error.map_message(|why| format!("{}: {why}", path.display())))
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    match text.trim_start().starts_with('{') {
        true => serde_json::from_str(text).map_err(|error| error.to_string()),
        false => toml::from_str(text)
            .map_err(|error| format!("{error}a skill file is TOML, or JSON that starts with `{{`")),
    }
    .map_err(Error::validation)
}
