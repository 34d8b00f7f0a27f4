use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crewmaster::Catalog;

const LARGEST: u64 = 256 << 20;

/// Reads the tools in a file, or on standard input for `-`.
pub fn catalog(path: &Path) -> Result<Catalog, String> {
    let name = if path == "-" { "standard input".into() } else { path.to_string_lossy() };
    let bytes = read(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    Catalog::read(&bytes).map_err(|error| format!("{name}: {error}"))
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
