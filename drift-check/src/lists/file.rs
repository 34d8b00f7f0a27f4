//! Reads a saved tool list, bare or wrapped, for `--catalog`.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use super::Tool;
use super::entries::entries;
use crate::Error;
use crate::shape::Partial;
use crate::source::{File, Sources, Span};

/// Reads the list in the file at `path`, or on standard input if `path` is `-`.
pub fn read_file<'a>(path: &Path, sources: &Sources) -> Result<Vec<Tool<'a>>, Error> {
    let (file, shown) = match path.as_os_str() == "-" {
        true => (sources.read_stdin()?, "standard input".to_owned()),
        false => (sources.read(path)?, path.display().to_string()),
    };
    if file.text.trim().is_empty() {
        return Err(Error::new(format!("{shown} is empty; it should be a list of tools")));
    }
    let json = serde_json::from_str::<serde_json::Value>(&file.text)
        .map_err(|error| Error::new(format!("{shown} is not JSON: {error}")))?;
    let json = Partial::from(&json);
    let entries = entries(&json);
    if entries.is_empty() {
        return Err(Error::new(format!(
            "{shown} holds no tools; it should be a list of them, or a `tools/list` reply"
        )));
    }
    let mut places = places_of_names(&file);
    let tool = |(index, entry): (usize, &Partial)| {
        let tool = Tool::from_json(entry).or_else(|| Tool::from_json(&as_function(entry)));
        let tool = tool.ok_or_else(|| {
            Error::new(format!("{shown}: tool {} has no name, or no readable schema", index + 1))
        })?;
        let mut place = |is_a_value| places.get_mut(&(tool.name.clone(), is_a_value))?.pop_front();
        let at = place(true).or_else(|| place(false)).unwrap_or(Span {
            file: file.id,
            start: (1, 0),
            end: (1, 0),
            ..Span::default()
        });
        Ok(Tool { at, ..tool })
    };
    entries.iter().map(AsRef::as_ref).enumerate().map(tool).collect()
}

/// Marks an entry as a function, so that it is read as a tool without parameters. In a saved list,
/// even an entry that has no schema is a tool.
fn as_function(entry: &Partial) -> Partial {
    let fields =
        entry.fields().into_iter().flatten().map(|(key, value)| (key.as_str(), value.clone()));
    Partial::object(fields.chain([("type", "function".into())]))
}

/// The spans of the strings that may name a tool, in order. They are keyed by the string, and by
/// whether it is the value of a `"name"` rather than a key.
fn places_of_names(file: &File) -> HashMap<(String, bool), VecDeque<Span>> {
    let mut places: HashMap<_, VecDeque<_>> = HashMap::new();
    let mut follows_name = false;
    for (line, number) in file.text.lines().zip(1..) {
        let mut letters = line.chars().zip(0..).peekable();
        while let Some((_, start)) = letters.find(|&(letter, _)| letter == '"') {
            let (mut text, mut end) = (String::new(), start);
            while let Some((letter, column)) = letters.next() {
                end = column + 1;
                match letter {
                    '"' => break,
                    '\\' => text.extend(letters.next().map(|(escaped, _)| escaped)),
                    _ => text.push(letter),
                }
            }
            while letters.next_if(|(letter, _)| letter.is_whitespace()).is_some() {}
            let is_a_key = letters.peek().is_some_and(|&(letter, _)| letter == ':');
            let is_a_name =
                std::mem::replace(&mut follows_name, is_a_key && text == "name") && !is_a_key;
            if is_a_name || is_a_key {
                places.entry((text, is_a_name)).or_default().push_back(Span {
                    file: file.id,
                    start: (number, start),
                    end: (number, end),
                    ..Span::default()
                });
            }
        }
    }
    places
}
