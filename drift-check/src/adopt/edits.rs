//! Lines to insert in files, shown as a diff or written.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::sync::Arc;

use crate::Error;
use crate::source::{BOM, File, Position};

#[derive(Default)]
pub struct Edits(BTreeMap<String, FileEdits>);

struct FileEdits {
    file: Arc<File>,
    /// The lines to put above each line.
    above: BTreeMap<u32, Vec<String>>,
}

impl Edits {
    /// Puts the attributes above `position`, as far indented as it is.
    pub fn insert(&mut self, file: Arc<File>, position: Position, attributes: &[String]) {
        let indent = file.before(position).to_owned();
        let edits =
            self.0.entry(file.name.clone()).or_insert(FileEdits { file, above: BTreeMap::new() });
        let lines: Vec<_> = attributes
            .iter()
            .flat_map(|attribute| attribute.split('\n'))
            .map(|line| format!("{indent}{line}"))
            .collect();
        let above = edits.above.entry(position.0).or_default();
        // A module that two crates declare is planned twice.
        if !above.windows(lines.len()).any(|window| window == lines) {
            above.extend(lines);
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn diff(&self) -> String {
        let diff = |(name, edits): (&String, &FileEdits)| {
            let edited = edits.edited();
            similar::TextDiff::from_lines(&edits.file.text, &edited)
                .unified_diff()
                .header(&format!("a/{name}"), &format!("b/{name}"))
                .to_string()
        };
        self.0.iter().map(diff).collect()
    }

    /// Every new file is written in full before the first takes the place of an old one.
    pub fn write(&self) -> Result<(), Error> {
        let failed =
            |name: &str, error: io::Error| Error::new(format!("cannot write {name}: {error}"));
        let staged = self
            .0
            .iter()
            .map(|(name, edits)| edits.stage().map_err(|error| failed(name, error)))
            .collect::<Result<Vec<_>, _>>()?;
        for (temporary, (name, edits)) in staged.into_iter().zip(&self.0) {
            temporary.persist(&edits.file.path).map_err(|error| failed(name, error.error))?;
        }
        Ok(())
    }
}

impl FileEdits {
    fn edited(&self) -> String {
        let mut text = String::new();
        let mut line_end = "\n";
        for (line, number) in self.file.text.split_inclusive('\n').zip(1..) {
            if line.ends_with('\n') {
                line_end = if line.ends_with("\r\n") { "\r\n" } else { "\n" };
            }
            text.extend(
                self.above
                    .get(&number)
                    .into_iter()
                    .flatten()
                    .flat_map(|inserted| [inserted, line_end]),
            );
            text.push_str(line);
        }
        text
    }

    fn stage(&self) -> io::Result<tempfile::TempPath> {
        let path = &self.file.path;
        let (current, permissions) = (fs::read_to_string(path)?, fs::metadata(path)?.permissions());
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let bom = current
            .strip_suffix(&self.file.text)
            .filter(|start| start.chars().all(|letter| letter == BOM));
        let bom = bom.ok_or_else(|| io::Error::other("it changed after it was read"))?;
        let mut temporary = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
        write!(temporary, "{bom}{}", self.edited())?;
        temporary.as_file().set_permissions(permissions)?;
        temporary.as_file().sync_all()?;
        Ok(temporary.into_temp_path())
    }
}
