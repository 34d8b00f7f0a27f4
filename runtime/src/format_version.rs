//! The `format` field of the files that users store.

use serde::{Deserialize, Serialize};

use crate::Error;

const CURRENT: u64 = 1;

/// Serializes as the current version, and refuses to deserialize from any other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "u64", try_from = "u64")]
pub(crate) struct FormatVersion;

impl From<FormatVersion> for u64 {
    fn from(_: FormatVersion) -> u64 {
        CURRENT
    }
}

impl TryFrom<u64> for FormatVersion {
    type Error = Error;

    fn try_from(found: u64) -> Result<FormatVersion, Error> {
        let advice = if found > CURRENT { "; upgrade crewmaster to read it" } else { "" };
        match found {
            CURRENT => Ok(FormatVersion),
            _ => Err(Error::validation(format!(
                "the file has format {found}, and this version reads format {CURRENT}{advice}"
            ))),
        }
    }
}

/// Checks the version before the rest of a file is read, so that a newer file is refused for its
/// version and not for some key that the newer format added.
pub(crate) fn check(found: Option<u64>) -> Result<(), Error> {
    found.map_or(Ok(()), |found| FormatVersion::try_from(found).map(drop))
}
