//! The source files that were read, and spans that point into them.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::Error;

const LARGEST_FILE: u64 = 64 << 20;
pub const BOM: char = '\u{feff}';

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// A line, counted from 1, and a column, counted in characters from 0.
pub type Position = (u32, u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: Position,
    pub end: Position,
    pub expanded: Expanded,
}

/// The part of a span that locates it in the output of macros.
///
/// Every expansion of a macro, and every round of a repetition, points to the same lines of the
/// definition. Lines and columns alone can therefore neither tell two expansions apart nor say
/// which block contains one. So the tokens that macros write in a file are numbered, and a span
/// also keeps ranges of those numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expanded {
    /// The expanded tokens that the span covers. Empty for source that no macro wrote.
    tokens: (u32, u32),
    /// For the span of a block: the tokens written by the macro calls inside the block.
    enclosed: (u32, u32),
}

impl Expanded {
    pub fn tokens(tokens: Range<usize>) -> Expanded {
        Expanded { tokens: (tokens.start as u32, tokens.end as u32), enclosed: (0, 0) }
    }

    pub fn enclose(&mut self, tokens: Range<usize>) {
        if !tokens.is_empty() {
            self.enclosed = (tokens.start as u32, tokens.end as u32);
        }
    }
}

impl Span {
    pub fn new(file: FileId, span: proc_macro2::Span) -> Span {
        let position = |at: proc_macro2::LineColumn| (at.line as u32, at.column as u32);
        Span { file, start: position(span.start()), end: position(span.end()), ..Span::default() }
    }

    /// Whether a macro wrote this code. The span then points into the macro's call or definition,
    /// so it must not be edited.
    pub fn is_generated(self) -> bool {
        self.expanded.tokens != (0, 0)
    }

    /// The span without its token numbers, which is the same for every expansion of a macro.
    pub fn as_written(self) -> Span {
        Span { expanded: Expanded::default(), ..self }
    }

    pub fn contains(self, inner: Span) -> bool {
        let (first, last) = inner.expanded.tokens;
        let holds = |(from, to)| inner.is_generated() && from <= first && last <= to;
        let is_written_around = self.start <= inner.start && inner.end <= self.end;
        self.file == inner.file
            && (is_written_around && !self.is_generated()
                || holds(self.expanded.tokens)
                || holds(self.expanded.enclosed))
    }
}

/// Source that the program needs, and that is missing or does not parse.
#[derive(Clone)]
pub struct Gap {
    /// The `mod` or `include!` that names the missing file, or the place of the syntax error.
    pub at: Span,
    pub reason: String,
}

pub struct File {
    pub id: FileId,
    pub path: PathBuf,
    /// The path as reports show it.
    pub name: String,
    /// The contents, without a byte order mark.
    pub text: String,
    pub has_bom: bool,
    line_starts: OnceLock<Vec<usize>>,
}

impl File {
    fn line_starts(&self) -> &[usize] {
        let after_breaks = || self.text.match_indices('\n').map(|(index, _)| index + 1);
        self.line_starts.get_or_init(|| [0].into_iter().chain(after_breaks()).collect())
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_starts().partition_point(|&start| start <= offset);
        (line as u32, self.text[self.line_starts()[line - 1]..offset].chars().count() as u32)
    }

    pub fn offset(&self, (line, column): Position) -> usize {
        let starts = self.line_starts();
        let start = starts.get(line.saturating_sub(1) as usize).copied().unwrap_or(self.text.len());
        self.text[start..]
            .char_indices()
            .nth(column as usize)
            .map_or(self.text.len(), |(index, _)| start + index)
    }

    pub fn range(&self, span: Span) -> Range<usize> {
        self.offset(span.start)..self.offset(span.end)
    }

    /// The text between the start of the line and `position`.
    pub fn before(&self, position: Position) -> &str {
        &self.text[self.offset((position.0, 0))..self.offset(position)]
    }

    pub fn error(&self, (line, column): Position, message: impl std::fmt::Display) -> Error {
        Error::new(format!("{}:{line}:{}: {message}", self.name, column + 1))
    }
}

/// The table of files, shared by all threads, so that each file has one id and one stored copy.
pub struct Sources {
    root: PathBuf,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    files: Vec<Arc<File>>,
    ids: HashMap<PathBuf, FileId>,
}

impl Sources {
    pub fn new(root: &Path) -> Sources {
        Sources { root: root.to_owned(), table: Mutex::default() }
    }

    pub fn read(&self, path: &Path) -> Result<Arc<File>, Error> {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (text, has_bom) = read_and_strip_bom(&path)?;
        Ok(self.add(path, text, has_bom))
    }

    /// Reads standard input to its end, as a file that reports call `<stdin>`.
    pub fn read_stdin(&self) -> Result<Arc<File>, Error> {
        let (text, has_bom) = read_to_text(io::stdin().lock())
            .map_err(|why| Error::new(format!("cannot read standard input: {why}")))?;
        Ok(self.add(self.root.join("<stdin>"), text, has_bom))
    }

    fn add(&self, path: PathBuf, text: String, has_bom: bool) -> Arc<File> {
        let mut table = self.table();
        let next = FileId(table.files.len() as u32);
        let id = *table.ids.entry(path.clone()).or_insert(next);
        if id == next {
            let name = relative(&path, &self.root);
            let line_starts = OnceLock::new();
            table.files.push(Arc::new(File { id, path, name, text, has_bom, line_starts }));
        }
        Arc::clone(&table.files[id.0 as usize])
    }

    pub fn file(&self, id: FileId) -> Arc<File> {
        Arc::clone(&self.table().files[id.0 as usize])
    }

    /// The names of the files read so far, sorted.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.table().files.iter().map(|file| file.name.clone()).collect();
        names.sort();
        names
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The text of a file, without its byte order mark.
pub fn read_text(path: &Path) -> Result<String, Error> {
    Ok(read_and_strip_bom(path)?.0)
}

fn read_and_strip_bom(path: &Path) -> Result<(String, bool), Error> {
    // Opening a named pipe would wait for a writer, so the kind of file is checked first.
    let read = || match fs::metadata(path)?.is_file() {
        true => read_to_text(fs::File::open(path)?),
        false => Err(io::Error::other("it is not a regular file")),
    };
    read().map_err(|why| Error::new(format!("cannot read {}: {why}", path.display())))
}

/// The text of a stream without its byte order mark, and whether it had one.
fn read_to_text(stream: impl Read) -> io::Result<(String, bool)> {
    let mut bytes = Vec::new();
    if stream.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
        return Err(io::Error::other(format!("it is larger than {} MiB", LARGEST_FILE >> 20)));
    }
    let text = decode(bytes).ok_or_else(|| io::Error::other("it is not UTF-8"))?;
    Ok(match text.strip_prefix(BOM) {
        Some(rest) => (rest.to_owned(), true),
        None => (text, false),
    })
}

/// Decodes UTF-8, or UTF-16 with a byte order mark, which is how PowerShell saves redirected
/// output.
fn decode(bytes: Vec<u8>) -> Option<String> {
    let unit = match bytes.get(..2) {
        Some([0xff, 0xfe]) => u16::from_le_bytes,
        Some([0xfe, 0xff]) => u16::from_be_bytes,
        _ => return String::from_utf8(bytes).ok(),
    };
    let (pairs, []) = bytes.as_chunks::<2>() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}

pub fn relative(path: &Path, root: &Path) -> String {
    let shared = path.components().zip(root.components()).take_while(|(a, b)| a == b).count();
    let up = root.components().skip(shared).map(|_| Component::ParentDir);
    let parts: Vec<_> = up
        .chain(path.components().skip(shared))
        .map(|part| part.as_os_str().to_string_lossy())
        .collect();
    parts.join("/")
}
