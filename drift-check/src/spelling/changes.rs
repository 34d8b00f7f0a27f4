//! Changes to annotations, and the text edits that carry them out.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::action::docs_within;
use super::layout::{Attribute, Entry};
use super::style::Style;
use super::written::Written;
use crate::edits::Edit;
use crate::source::{File, FileId, Sources, Span};

/// Nothing past this column is edited, since finding a column's byte offset takes a walk along its
/// line.
pub(super) const LAST_COLUMN: u32 = 1000;

/// A change to annotations. Except in `Annotate`, the span is any place inside the attribute to
/// change.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// Adds attributes to the function or arm that starts at the span, which must begin its line.
    Annotate(Span, Vec<Attribute>),
    /// Gives an `action` one more `param`.
    AddParam(Span, Attribute),
    RemoveParam(Span),
    /// Removes the list item at the span, and the list's key too if no item is left.
    RemoveItem(Span),
    /// Adds to the `values` of a `param`.
    AddValues(Span, Vec<String>),
    /// Sets the `default` of a `param` to this source text.
    SetDefault(Span, String),
    /// Makes a `param` required.
    Require(Span),
}

impl Change {
    pub fn at(&self) -> Span {
        match *self {
            Change::Annotate(at, _)
            | Change::AddParam(at, _)
            | Change::RemoveParam(at)
            | Change::RemoveItem(at)
            | Change::AddValues(at, _)
            | Change::SetDefault(at, _)
            | Change::Require(at) => at,
        }
    }
}

pub struct Editor<'s> {
    sources: &'s Sources,
    files: HashMap<FileId, EditableFile>,
}

/// A file, with what is needed to edit it.
struct EditableFile {
    file: Arc<File>,
    style: Style,
    attributes: Vec<Written>,
}

/// The entries of an attribute that is being changed. Those that are removed are `None`.
type Draft = Vec<Option<Entry>>;

impl<'s> Editor<'s> {
    pub fn new(sources: &'s Sources) -> Editor<'s> {
        Editor { sources, files: HashMap::new() }
    }

    /// The edits for the changes. `None` if one of them is to something that is not written out
    /// plainly, such as the output of a macro or a list that a constant holds.
    pub fn edits<'c>(
        &mut self,
        changes: impl IntoIterator<Item = &'c Change>,
    ) -> Option<Vec<Edit>> {
        let (mut edits, mut drafts, mut seen) = (Vec::new(), BTreeMap::new(), HashSet::new());
        // A module that two crates declare gives each change twice.
        for change in changes.into_iter().filter(|&change| seen.insert(change)) {
            let at = change.at();
            if at.is_generated() || at.start.1 > LAST_COLUMN {
                return None;
            }
            let editable = self.editable(at.file);
            let offset = editable.file.offset(at.start);
            match change {
                Change::Annotate(_, attributes) => {
                    edits.extend(editable.annotate(offset, attributes))
                }
                Change::AddParam(_, param) => edits.push(editable.add_param(offset, param)?),
                Change::RemoveParam(_) => edits.push(editable.remove_param(offset)?),
                _ => {
                    let index = editable.attribute_at(offset)?;
                    let written = &editable.attributes[index];
                    let draft = drafts.entry((at.file, index));
                    editable.revise(
                        written,
                        draft.or_insert_with(|| editable.draft(written)),
                        change,
                    )?;
                }
            }
        }
        for ((file, index), draft) in drafts {
            edits.push(self.files[&file].rewrite(index, draft));
        }
        Some(edits)
    }

    fn editable(&mut self, id: FileId) -> &EditableFile {
        self.files.entry(id).or_insert_with(|| {
            let file = self.sources.file(id);
            EditableFile { style: Style::of(&file.path), attributes: Written::all(&file), file }
        })
    }
}

impl EditableFile {
    /// Inserts attributes before the item at `offset`. A doc comment goes above the existing
    /// attributes, and all else below them.
    fn annotate(&self, offset: usize, attributes: &[Attribute]) -> Vec<Edit> {
        let (own, indent) = (self.attributes_before(offset), self.before(offset));
        let top = own.first().map(|first| first.range.start);
        let top = top.filter(|&top| self.before(top) == indent).unwrap_or(offset);
        // An existing doc comment would merge with a new one, so with no room the text becomes a
        // `summary`.
        let is_documented = own.iter().any(|written| written.path == "doc");
        let room = if is_documented { 0 } else { self.style.room(indent) };
        let above = |attribute: &Attribute| if attribute.is_doc() { top } else { offset };
        let insert = |group: &[Attribute]| {
            let start = above(&group[0]) - indent.len();
            let line = |it: &Attribute| format!("{indent}{}\n", it.laid_out(indent, &self.style));
            self.edit(start..start, &group.iter().map(line).collect::<String>())
        };
        docs_within(attributes, room).chunk_by(|a, b| above(a) == above(b)).map(insert).collect()
    }

    /// Inserts a `param` after the action's last one, or else after the action.
    fn add_param(&self, offset: usize, param: &Attribute) -> Option<Edit> {
        let index = self.attribute_at(offset)?;
        let action = &self.attributes[index];
        let param = match action.name() {
            "action" => param.clone(),
            "cfg_attr" if self.actions_in(action) == 1 => {
                let condition = Entry::code(self.text(&action.entries[0].range));
                let inner = Entry::code(format!("param({})", param.arguments()));
                Attribute::new("cfg_attr", vec![condition, inner])
            }
            _ => return None,
        };
        let is_its_own = |it: &&Written| it.follows_another && self.actions_in(it) == 0;
        let own = self.attributes[index + 1..].iter().take_while(is_its_own);
        let last = own.filter(|it| it.path == "param").last().unwrap_or(action);
        let (indent, end) = (self.before(action.range.start), last.range.end);
        Some(match self.next_line(end).filter(|_| indent.trim().is_empty()) {
            Some(next) => {
                self.edit(next..next, &format!("{indent}{}\n", param.laid_out(indent, &self.style)))
            }
            None => self.edit(end..end, &format!(" {param}")),
        })
    }

    fn remove_param(&self, offset: usize) -> Option<Edit> {
        let written = &self.attributes[self.attribute_at(offset)?];
        let indent = self.before(written.range.start);
        let is_removable = self.is_one_param(written) && indent.trim().is_empty();
        let next = self.next_line(written.range.end).filter(|_| is_removable)?;
        Some(self.edit(written.range.start - indent.len()..next, ""))
    }

    fn draft(&self, written: &Written) -> Draft {
        written.entries.iter().map(|part| Some(Entry::code(self.text(&part.range)))).collect()
    }

    fn revise(&self, written: &Written, draft: &mut Draft, change: &Change) -> Option<()> {
        let key = |key: &str| written.entries.iter().position(|it| it.key.as_deref() == Some(key));
        match change {
            _ if written.has_comment => return None,
            Change::RemoveItem(at) => {
                let offset = self.file.offset(at.start);
                let index = written.entries.iter().position(|it| it.range.contains(&offset))?;
                let mut items = written.entries[index].items.iter().flatten();
                let item = self.text(items.find(|item| item.contains(&offset))?);
                let items = self.list(written, draft, index)?;
                items.remove(items.iter().position(|own| own == item)?);
                if items.is_empty() {
                    draft[index] = None;
                }
            }
            _ if !self.is_one_param(written) => return None,
            Change::AddValues(_, values) => {
                let items = self.list(written, draft, key("values")?)?;
                let new: Vec<_> = values.iter().filter(|it| !items.contains(it)).cloned().collect();
                items.extend(new);
            }
            Change::SetDefault(_, value) => {
                draft[key("default")?] = Some(Entry::code(format!("default = {value}")));
            }
            Change::Require(_) if key("default").is_none() => {
                let head = without_option(self.text(&written.entries.first()?.range));
                match (key("required"), &head) {
                    (Some(index), _) => draft[index] = None,
                    (None, None) => draft.push(Some(Entry::code("required"))),
                    (None, Some(_)) => {}
                }
                if let Some(head) = head {
                    draft[0] = Some(Entry::Code(head));
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// The items of an entry of the draft, if it is written as a list.
    fn list<'d>(
        &self,
        written: &Written,
        draft: &'d mut Draft,
        index: usize,
    ) -> Option<&'d mut Vec<String>> {
        let (part, entry) = (&written.entries[index], draft[index].as_mut()?);
        if let Entry::Code(_) = entry {
            let items = part.items.as_ref()?.iter().map(|item| self.text(item).to_owned());
            *entry = Entry::List(part.key.clone()?, items.collect());
        }
        if let Entry::List(_, items) = entry { Some(items) } else { None }
    }

    fn rewrite(&self, index: usize, draft: Draft) -> Edit {
        let written = &self.attributes[index];
        let attribute = Attribute::new(&written.path, draft.into_iter().flatten().collect());
        let indent = self.before(written.range.start);
        let mut text = match indent.trim().is_empty() {
            true => attribute.laid_out(indent, &self.style),
            false => attribute.to_string(),
        };
        let has_last_comma =
            self.text(&written.range).trim_end_matches([']', ')']).trim_end().ends_with(',');
        if let Some((entries, end)) = text.rsplit_once('\n')
            && has_last_comma
            && end.trim() == ")]"
            && !attribute.is_formatted()
        {
            text = format!("{entries},\n{end}");
        }
        self.edit(written.range.clone(), &text).narrowed()
    }

    fn attribute_at(&self, offset: usize) -> Option<usize> {
        let index = self.attributes.partition_point(|written| written.range.end <= offset);
        self.attributes.get(index)?.range.contains(&offset).then_some(index)
    }

    /// The attributes of the item that starts at `offset`.
    fn attributes_before(&self, offset: usize) -> &[Written] {
        let earlier =
            &self.attributes[..self.attributes.partition_point(|it| it.range.end <= offset)];
        let is_no_code = |line: &str| line.trim().is_empty() || line.trim().starts_with("//");
        match earlier.last() {
            Some(last) if self.file.text[last.range.end..offset].lines().all(is_no_code) => {
                &earlier[earlier.iter().rposition(|it| !it.follows_another).unwrap_or(0)..]
            }
            _ => &[],
        }
    }

    fn actions_in(&self, written: &Written) -> usize {
        let is_an_action = |source: &str| {
            source.split('(').next().and_then(|path| path.rsplit(':').next()).map(str::trim)
                == Some("action")
        };
        match written.name() {
            "cfg_attr" => {
                written.entries.iter().filter(|part| is_an_action(self.text(&part.range))).count()
            }
            name => usize::from(name == "action"),
        }
    }

    /// Whether the attribute is a `param` for one parameter, and not a `#[param(..Struct)]`.
    fn is_one_param(&self, written: &Written) -> bool {
        let first = written.entries.first().map(|part| self.text(&part.range));
        written.path == "param" && first.is_some_and(|first| !first.starts_with(".."))
    }

    fn text(&self, range: &Range<usize>) -> &str {
        &self.file.text[range.clone()]
    }

    /// The text between the start of the line and `offset`.
    fn before(&self, offset: usize) -> &str {
        self.file.text[..offset].rsplit('\n').next().unwrap_or_default()
    }

    /// Where the next line starts, unless more code follows `offset` on this one.
    fn next_line(&self, offset: usize) -> Option<usize> {
        let (rest, _) = self.file.text[offset..].split_once('\n')?;
        (rest.trim().is_empty() || rest.trim().starts_with("//")).then(|| offset + rest.len() + 1)
    }

    /// An edit whose text has the line endings that the file uses at that place.
    fn edit(&self, range: Range<usize>, text: &str) -> Edit {
        let all = &self.file.text;
        let line_feed = all[range.start..].find('\n').map(|index| range.start + index);
        let is_crlf = line_feed.or(all.rfind('\n')).is_some_and(|at| all[..at].ends_with('\r'));
        let text = text.replace("\r\n", "\n").replace('\n', if is_crlf { "\r\n" } else { "\n" });
        Edit { file: Arc::clone(&self.file), range, text }
    }
}

/// Turns `name: Option<T>` into `name: T`, unless `T` is an `Option` too.
fn without_option(head: &str) -> Option<String> {
    let (name, payload) = head.strip_suffix('>')?.split_once(": Option<")?;
    (!payload.starts_with("Option<")).then(|| format!("{name}: {payload}"))
}
