//! Text edits to source files, which can be shown as a diff or written to disk.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs};

use tempfile::{NamedTempFile, TempPath};

use crate::Error;
use crate::source::{BOM, File};

#[derive(Clone)]
pub struct Edit {
    pub file: Arc<File>,
    /// The bytes of the file's text to replace. It is empty for an insertion.
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    /// Shrinks the edit to the words that really change, by dropping those at either end that it
    /// would leave as they are.
    pub fn narrowed(self) -> Edit {
        let is_a_break = |letter: char| !letter.is_alphanumeric() && !"_\"\r".contains(letter);
        let old: Vec<_> = self.file.text[self.range.clone()].split_inclusive(is_a_break).collect();
        let new: Vec<_> = self.text.split_inclusive(is_a_break).collect();
        let first = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let ends = old[first..].iter().rev().zip(new[first..].iter().rev());
        let last = ends.take_while(|(old, new)| old == new).count();
        let (before, after) = (old[..first].concat().len(), old[old.len() - last..].concat().len());
        let text = new[first..new.len() - last].concat();
        Edit {
            range: self.range.start + before..self.range.end - after,
            text,
            file: Arc::clone(&self.file),
        }
    }
}

impl fmt::Debug for Edit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}[{:?}] = {:?}", self.file.name, self.range, self.text)
    }
}

/// Each edited file and its new text, by the file's name.
#[derive(Default)]
pub struct Rewrites(BTreeMap<String, (Arc<File>, String)>);

impl Rewrites {
    /// The edits must not overlap. Insertions at one place keep their order.
    pub fn new(mut edits: Vec<Edit>) -> Rewrites {
        edits.sort_by_key(|edit| (edit.file.id, edit.range.start, edit.range.end));
        let rewrite = |edits: &[Edit]| {
            let (file, mut text, mut copied) = (&edits[0].file, String::new(), 0);
            for edit in edits {
                text += &file.text[copied..edit.range.start];
                text += &edit.text;
                copied = edit.range.end;
            }
            (file.name.clone(), (Arc::clone(file), text + &file.text[copied..]))
        };
        Rewrites(edits.chunk_by(|a, b| a.file.id == b.file.id).map(rewrite).collect())
    }

    pub fn files(&self) -> Vec<&String> {
        self.0.keys().collect()
    }

    pub fn diff(&self) -> String {
        let diff = |(name, (file, text)): (&String, &(Arc<File>, String))| {
            similar::TextDiff::from_lines(as_saved(file, &file.text), as_saved(file, text))
                .unified_diff()
                .header(&format!("a/{name}"), &format!("b/{name}"))
                .to_string()
        };
        self.0.iter().map(diff).collect()
    }

    /// Writes the files. All are staged before the first is replaced, so that a full disk or a
    /// read-only file changes none of them.
    pub fn write(&self) -> Result<(), Error> {
        let failed = |name: &str, error| Error::new(format!("cannot write {name}: {error}"));
        let mut staged = Vec::new();
        for (name, (file, text)) in &self.0 {
            let copy = require_unchanged(file)
                .and_then(|()| Replacement::new(&file.path, as_saved(file, text)));
            staged.push((name, copy.map_err(|error| failed(name, error))?));
        }
        let commit = |(name, copy): (&String, Replacement)| {
            copy.commit().map_err(|error| failed(name, error))
        };
        staged.into_iter().try_for_each(commit)
    }
}

fn as_saved(file: &File, text: &str) -> String {
    if file.has_bom { format!("{BOM}{text}") } else { text.to_owned() }
}

fn require_unchanged(file: &File) -> io::Result<()> {
    match fs::read_to_string(&file.path)? == as_saved(file, &file.text) {
        true => Ok(()),
        false => Err(io::Error::other("it changed after it was read")),
    }
}

/// New contents for an existing file, staged and ready to replace it.
pub struct Replacement<'p> {
    path: &'p Path,
    text: String,
    /// The staged copy. `None` if we lack the permission to give a new file the old one's owner.
    copy: Option<TempPath>,
}

impl<'p> Replacement<'p> {
    pub fn new(path: &'p Path, text: String) -> io::Result<Replacement<'p>> {
        let old = fs::metadata(path)?;
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mut copy = NamedTempFile::new_in(path.with_file_name(""))?;
        copy.write_all(text.as_bytes())?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            if fchown(copy.as_file(), Some(old.uid()), Some(old.gid())).is_err() {
                return Ok(Replacement { path, text, copy: None });
            }
        }
        copy.as_file().set_permissions(old.permissions())?;
        copy.as_file().sync_all()?;
        Ok(Replacement { path, text, copy: Some(copy.into_temp_path()) })
    }

    /// Replaces the file, by an atomic rename if there is a staged copy. Otherwise it writes in
    /// place, which is the only way to keep the owner of another user's file.
    pub fn commit(self) -> io::Result<()> {
        match self.copy {
            Some(copy) => copy.persist(self.path).map_err(|error| error.error),
            None => fs::write(self.path, self.text),
        }
    }
}
