use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crewmaster::Catalog;

const LARGEST: u64 = 256 << 20;

/// Reads the tools in a file, or on standard input for `-`.
pub fn catalog(path: &Path) -> Result<Catalog, String> {
    Catalog::read(&bytes(path)?).map_err(|error| format!("{}: {error}", name(path)))
}

pub fn text(path: &Path) -> Result<String, String> {
    let bytes = bytes(path)?;
    let text = crewmaster::__private::decode(&bytes)
        .map_err(|error| format!("{}: {error}", name(path)))?;
    Ok(text.into_owned())
}

pub fn name(path: &Path) -> Cow<'_, str> {
    if path == "-" { "standard input".into() } else { path.to_string_lossy() }
}

/// Standard input can be read only once.
pub fn distinct(first: &Path, second: &Path) -> Result<(), String> {
    match first == "-" && second == "-" {
        true => Err("only one of the two files can be standard input".to_owned()),
        false => Ok(()),
    }
}

fn bytes(path: &Path) -> Result<Vec<u8>, String> {
    read(path).map_err(|error| format!("cannot read {}: {error}", name(path)))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than {} MiB", LARGEST >> 20));
    let source: Box<dyn Read> = match path == "-" {
        true => Box::new(io::stdin()),
        false if path.metadata()?.len() > LARGEST => return Err(too_large()),
        false => Box::new(File::open(path)?),
    };
    let mut bytes = Vec::new();
    source.take(LARGEST + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST { Err(too_large()) } else { Ok(bytes) }
}
