//! Reads and writes the files named on the command line. The path `-` is standard input.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crewmaster::__private::{decode, encode_like};
use crewmaster::Catalog;
use tempfile::NamedTempFile;

/// The most bytes read from one file, so that an endless input cannot use up the memory.
const MAX_BYTES: u64 = 256 << 20;

/// Reads the tools in a file, or on standard input for `-`.
pub fn catalog(path: &Path) -> Result<Catalog, String> {
    Catalog::read(&bytes(path)?).map_err(|error| format!("{}: {error}", name(path)))
}

/// A text file, decoded. Its bytes are kept so that it can be saved again in the same encoding.
pub struct Text<'p> {
    path: &'p Path,
    bytes: Vec<u8>,
    pub text: String,
}

impl Text<'_> {
    pub fn read(path: &Path) -> Result<Text<'_>, String> {
        let bytes = bytes(path)?;
        let text = decode(&bytes).map_err(|error| format!("{}: {error}", name(path)))?.into_owned();
        Ok(Text { path, bytes, text })
    }

    /// Overwrites the file with `text`, in the encoding that the file had.
    pub fn replace(&self, text: &str) -> Result<(), String> {
        write(self.path, &encode_like(text, &self.bytes))
            .map_err(|error| format!("cannot write {}: {error}", name(self.path)))
    }
}

/// Reads a text file, in UTF-8 or UTF-16.
pub fn text(path: &Path) -> Result<String, String> {
    Ok(Text::read(path)?.text)
}

/// What messages call the file.
pub fn name(path: &Path) -> Cow<'_, str> {
    if path == "-" { "standard input".into() } else { path.to_string_lossy() }
}

/// Refuses `-` for more than one of the files, since standard input can be read only once.
pub fn stdin_at_most_once<'p>(paths: impl IntoIterator<Item = &'p PathBuf>) -> Result<(), String> {
    match paths.into_iter().filter(|path| path.as_path() == "-").count() > 1 {
        true => Err("only one of the files can be standard input".to_owned()),
        false => Ok(()),
    }
}

fn bytes(path: &Path) -> Result<Vec<u8>, String> {
    read(path).map_err(|error| format!("cannot read {}: {error}", name(path)))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20));
    let source: Box<dyn Read> = match path == "-" {
        true => Box::new(io::stdin()),
        false if path.metadata()?.len() > MAX_BYTES => return Err(too_large()),
        false => Box::new(File::open(path)?),
    };
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// Replaces a file atomically, by renaming a temporary one, so that a full disk cannot leave it
/// half written. Its owner and permissions are kept.
fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Write to the target of a symbolic link, or the rename would replace the link itself.
    let path = path.canonicalize()?;
    let metadata = File::options().write(true).open(&path)?.metadata()?;
    let mut temporary = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    temporary.write_all(bytes)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // This fails unless we are root, but then we most likely own the file already.
        _ = fchown(temporary.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    temporary.as_file().set_permissions(metadata.permissions())?;
    temporary.persist(path)?;
    Ok(())
}
