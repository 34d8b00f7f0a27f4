//! The file in which one embedder's vectors outlast the process.
//!
//! It starts with the line `crewmaster vectors 1`, whose number is the format. Then come the
//! embedder's id, the number of dimensions, a text and its vector for each entry, and a CRC-32 of all
//! that came before. Numbers are little-endian and of 32 bits, and a text follows its length in bytes.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io, process};

use super::vector::Vector;
use crate::{Error, ErrorKind, format_version};

const MAGIC: &str = "crewmaster vectors ";
const FORMAT: u64 = 1;

pub(super) struct CacheFile {
    path: PathBuf,
    id: String,
}

impl CacheFile {
    /// We name the file ourselves, so that rebuilding it can never overwrite one of the user's.
    pub fn in_folder(folder: &Path, id: &str) -> Result<CacheFile, Error> {
        fs::create_dir_all(folder).map_err(|error| failure("make the folder", folder, error))?;
        let name = format!("{:08x}.vectors", crc32fast::hash(id.as_bytes()));
        Ok(CacheFile { path: folder.join(name), id: id.to_owned() })
    }

    /// The entries, oldest first. There are none if the file is missing, damaged or another embedder's.
    pub fn read(&self) -> Result<Vec<(String, Vector)>, Error> {
        let bytes = match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            read => read.map_err(|error| failure("read", &self.path, error))?,
        };
        // A newer file is refused and not rebuilt, or two versions would keep undoing each other's work.
        format_version::check(format_of(&bytes).filter(|&format| format > FORMAT)).map_err(
            |error| Error::validation(format!("{}: {error}, or delete it", self.path.display())),
        )?;
        Ok(self.decode(&bytes).unwrap_or_else(|| {
            tracing::warn!(path = %self.path.display(), "rebuilding a damaged or foreign cache of vectors");
            Vec::new()
        }))
    }

    fn decode(&self, bytes: &[u8]) -> Option<Vec<(String, Vector)>> {
        let (body, checksum) = bytes.split_last_chunk()?;
        if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
            return None;
        }
        let mut reader = Reader(body.strip_prefix(self.header().as_slice())?);
        let dimensions = reader.number()?;
        let mut entries = Vec::new();
        while !reader.0.is_empty() {
            entries.push((reader.text()?.to_owned(), reader.vector(dimensions)?));
        }
        Some(entries)
    }

    /// Replaces the file in one step, so that another process never reads half of it.
    pub fn write(&self, entries: &[(String, Vector)]) -> Result<(), Error> {
        static DRAFTS: AtomicU64 = AtomicU64::new(0);
        let number = DRAFTS.fetch_add(1, Ordering::Relaxed);
        let draft = self.path.with_extension(format!("{}-{number}.tmp", process::id()));
        let written =
            fs::write(&draft, self.encode(entries)).and_then(|()| fs::rename(&draft, &self.path));
        written.map_err(|error| {
            _ = fs::remove_file(&draft);
            failure("write", &self.path, error)
        })
    }

    fn encode(&self, entries: &[(String, Vector)]) -> Vec<u8> {
        let mut bytes = self.header();
        push_number(&mut bytes, entries.first().map_or(0, |(_, vector)| vector.len()));
        for (text, vector) in entries {
            push_text(&mut bytes, text);
            bytes.extend(vector.iter().flat_map(|value| value.to_le_bytes()));
        }
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    fn header(&self) -> Vec<u8> {
        let mut bytes = format!("{MAGIC}{FORMAT}\n").into_bytes();
        push_text(&mut bytes, &self.id);
        bytes
    }
}

fn format_of(bytes: &[u8]) -> Option<u64> {
    let rest = bytes.strip_prefix(MAGIC.as_bytes())?;
    str::from_utf8(rest.split(|&byte| byte == b'\n').next()?).ok()?.parse().ok()
}

fn push_number(bytes: &mut Vec<u8>, number: usize) {
    bytes.extend((number as u32).to_le_bytes());
}

fn push_text(bytes: &mut Vec<u8>, text: &str) {
    push_number(bytes, text.len());
    bytes.extend(text.as_bytes());
}

/// The bytes that are still to be read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn number(&mut self) -> Option<usize> {
        Some(u32::from_le_bytes(self.0.split_off(..4)?.try_into().ok()?) as usize)
    }

    fn text(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        str::from_utf8(self.0.split_off(..length)?).ok()
    }

    fn vector(&mut self, dimensions: usize) -> Option<Vector> {
        let (values, _) = self.0.split_off(..dimensions.checked_mul(4)?)?.as_chunks();
        Some(values.iter().copied().map(f32::from_le_bytes).collect())
    }
}

fn failure(action: &str, path: &Path, cause: io::Error) -> Error {
    Error::wrap(
        ErrorKind::Transport,
        format!("cannot {action} {} for the cache", path.display()),
        cause,
    )
}
