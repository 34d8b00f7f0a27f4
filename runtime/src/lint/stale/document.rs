//! Checks a README or a prompt: its lists of tools and of parameters, and its prose.

use std::collections::{HashMap, HashSet};

use super::known::{Names, Tool};
use super::names::missing;
use super::outline::{Block, Series, Shape, blocks, mentions};
use super::sentence::{At, Style, is_identifier, sentences};
use super::{Stale, Topic, check, numbers};
use crate::{Catalog, markdown};

/// The words by which a heading or a table's header says what it lists.
const TOOLS: &str = "tool tools";
const PARAMETERS: &str = "parameter parameters param params argument arguments args input inputs";
const RESULTS: &str = "return returns result results response output outputs";
/// How many bytes of a table's header are read for each row.
const WIDEST_HEADER: usize = 1_000;

/// Each finding's line, and its message as the rest of a sentence that starts "the text".
pub(in crate::lint) fn in_document(catalog: &Catalog, text: &str) -> Vec<(usize, String)> {
    let text = text.replace("\\_", "_");
    let (names, blocks) = (Names::of(catalog), blocks(&text));
    let tools = catalog.actions().map(|action| (action.name(), Tool::of(action))).collect();
    let mut reader = Reader {
        names: &names,
        tools: &tools,
        listed: HashSet::new(),
        table: None,
        found: Vec::new(),
    };
    reader.read(&blocks);
    reader.left_out(catalog);
    reader.count(&blocks);

    let starts: Vec<_> = markdown::lines(&text).map(|line| line.offset).collect();
    let line = |word: &str| {
        let offset = word.as_ptr().addr() - text.as_ptr().addr();
        starts.partition_point(|start| *start <= offset)
    };
    let (mut places, mut messages) = (HashSet::new(), HashSet::new());
    let mut found: Vec<_> = reader
        .found
        .into_iter()
        .filter(|stale| places.insert(stale.word.as_ptr()))
        .map(|stale| (line(stale.word), stale.what))
        .filter(|finding| messages.insert(finding.clone()))
        .collect();
    found.sort_by_key(|(line, _)| *line);
    found
}

/// The state of one pass over a document.
struct Reader<'a, 't> {
    names: &'a Names<'a>,
    tools: &'a HashMap<&'a str, Tool<'a>>,
    /// The tools that have an entry in some table, list or heading.
    listed: HashSet<&'a str>,
    /// The label of the first table or list that is meant to show all the tools.
    table: Option<&'t str>,
    found: Vec<Stale<'t>>,
}

/// The blocks of one list, table or run of headings, each with its index and the names that it
/// starts with.
struct Entries<'t> {
    shape: Shape,
    label: &'t str,
    heads: Vec<(usize, Vec<&'t str>)>,
}

impl<'t> Entries<'t> {
    fn names(&self) -> impl Iterator<Item = &'t str> {
        self.heads.iter().flat_map(|(_, names)| names.iter().copied())
    }
}

impl<'a, 't> Reader<'a, 't> {
    /// Checks each block against its topic.
    fn read(&mut self, blocks: &[Block<'t>]) {
        let mut members: HashMap<Series, Vec<usize>> = HashMap::new();
        for (index, block) in
            blocks.iter().enumerate().filter(|(_, block)| block.shape != Shape::Paragraph)
        {
            members.entry(block.series).or_default().push(index);
        }
        // A block's topic is the tool or parameter that it is an entry for, or else its parent's
        // topic.
        let mut topics: Vec<Option<Topic>> = vec![None; blocks.len()];
        for (index, block) in blocks.iter().enumerate() {
            let general = Topic { catalog: self.names, tool: None, parameter: None };
            let outer = block.parent.and_then(|parent| topics[parent]).unwrap_or(general);
            if let Some(members) = members.remove(&block.series) {
                let entries = self.entries(blocks, &members);
                let own = match outer.tool {
                    Some(tool) => self.parameters(&entries, tool),
                    None => self.tools(&entries),
                };
                own.into_iter().for_each(|(index, topic)| topics[index] = Some(topic));
            }
            let topic = *topics[index].get_or_insert(outer);
            match block.shape {
                Shape::Row => self.row(block, topic),
                _ => self.found.extend(check(block.text, topic)),
            }
        }
    }

    /// The entries of one series. In a table, the names come from the column that is labelled as
    /// tools or has the most of them, and on a tie from the first.
    fn entries(&self, blocks: &[Block<'t>], members: &[usize]) -> Entries<'t> {
        let Block { shape, label, .. } = blocks[members[0]];
        if shape != Shape::Row {
            let heads = members.iter().map(|&index| (index, heads(blocks[index].text, self.names)));
            return Entries { shape, label, heads: heads.collect() };
        }
        let header = markdown::cells(label);
        let mut columns: Vec<_> =
            header.iter().map(|&label| Entries { shape, label, heads: Vec::new() }).collect();
        for &index in members {
            for (column, cell) in columns.iter_mut().zip(markdown::cells(blocks[index].text)) {
                column.heads.push((index, names_in_cell(cell)));
            }
        }
        let rank = |column: &Entries| {
            let known = column.names().filter(|name| self.names.tool(name).is_some()).count();
            (mentions(column.label, TOOLS) && column.names().next().is_some(), known)
        };
        columns.into_iter().rev().max_by_key(rank).unwrap_or(Entries {
            shape,
            label,
            heads: Vec::new(),
        })
    }

    /// If the series lists tools, reports the ones that do not exist. Returns the topic of each
    /// entry that is a tool.
    fn tools(&mut self, entries: &Entries<'t>) -> Vec<(usize, Topic<'a>)> {
        let catalog = self.names;
        let fits = |name: &&str| {
            let style = Style::of(name);
            catalog.styles.contains(&style) && !matches!(style, Style::OneWord | Style::Capital)
        };
        let known: Vec<_> = entries.names().filter_map(|name| catalog.tool(name)).collect();
        let (count, is_labelled) = (entries.names().count(), mentions(entries.label, TOOLS));
        let is_a_table = entries.shape == Shape::Row;
        let lists_tools = match is_labelled && is_a_table {
            true => !known.is_empty() || count > 0 && entries.names().all(|name| fits(&name)),
            false => known.len() * 2 >= count && known.len() >= if is_labelled { 1 } else { 2 },
        };
        if lists_tools {
            let is_a_tool = |name: &&str| {
                fits(name)
                    || is_a_table
                    || catalog.respelled_tool(name).is_some()
                    || entries.shape == Shape::Item && catalog.styles.contains(&Style::of(name))
            };
            for name in
                entries.names().filter(|name| catalog.tool(name).is_none()).filter(is_a_tool)
            {
                let what = missing("tool", name, catalog.respelled_tool(name));
                self.found.push(Stale { word: name, what });
            }
            if is_a_table && is_labelled
                || known.len() * 2 > catalog.count && (is_a_table || is_labelled)
            {
                self.table.get_or_insert(entries.label);
            }
        }
        self.listed.extend(known);
        let tools = self.tools;
        let topic = |(index, names): &(usize, Vec<&str>)| {
            let [name] = names[..] else { return None };
            Some((
                *index,
                Topic { catalog, tool: Some(tools.get(catalog.tool(name)?)?), parameter: None },
            ))
        };
        entries.heads.iter().filter_map(topic).collect()
    }

    /// If a series under `tool` lists its parameters, reports the ones that do not exist. Returns
    /// the topic of each entry that is a parameter.
    fn parameters(&mut self, entries: &Entries<'t>, tool: &'a Tool<'a>) -> Vec<(usize, Topic<'a>)> {
        let catalog = self.names;
        let is_known = |name: &&str| tool.respelled_parameter(own_name(name)).is_some();
        let (known, count) = (entries.names().filter(is_known).count(), entries.names().count());
        let is_labelled = mentions(entries.label, PARAMETERS);
        if entries.names().filter(|name| catalog.tool(name).is_some()).count() > known {
            return self.tools(entries);
        } else if !is_labelled
            && (known * 2 < count || mentions(entries.label, RESULTS) && entries.label.len() < 40)
        {
            return Vec::new();
        }
        entries.names().for_each(|name| self.parameter(name, tool));
        let topic = |(index, names): &(usize, Vec<&str>)| {
            let [name] = names[..] else { return None };
            Some((
                *index,
                Topic {
                    catalog,
                    tool: Some(tool),
                    parameter: Some(tool.parameter(own_name(name))?),
                },
            ))
        };
        entries.heads.iter().filter_map(topic).collect()
    }

    /// Reports `name` if it is meant as a parameter of `tool` and is not one.
    fn parameter(&mut self, name: &'t str, tool: &Tool) {
        let meant = tool.respelled_parameter(own_name(name));
        let may_be_a_key = tool.is_open && name.contains('.');
        let is_prose = meant.is_none() && (Style::of(name) == Style::Capital || name == "none");
        if !tool.words.contains(own_name(name))
            && !tool.words.contains(name)
            && !may_be_a_key
            && !is_prose
        {
            let what = match meant {
                Some(_) => missing("parameter", name, meant),
                None => {
                    format!("names the parameter `{name}`, which `{}` does not have", tool.name)
                }
            };
            self.found.push(Stale { word: name, what });
        }
    }

    /// Checks each cell of a row, according to its column's header.
    fn row(&mut self, row: &Block<'t>, topic: Topic) {
        // The header is split again for each row, so a very wide one has to be cut.
        let cells = markdown::cells(row.text);
        let header = markdown::cells(row.label.get(..WIDEST_HEADER).unwrap_or(row.label));
        for (index, cell) in cells.into_iter().enumerate() {
            let label = header.get(index).copied().unwrap_or_default();
            match (topic.tool, topic.parameter) {
                (_, Some(parameter)) if mentions(label, "default") => {
                    let stated = sentences(cell);
                    self.found.extend(
                        stated.first().and_then(|stated| numbers::check_default(stated, parameter)),
                    );
                }
                (Some(tool), None)
                    if mentions(label, PARAMETERS)
                        || label == "Required"
                        || label == "Optional" =>
                {
                    let names = names_in_cell(cell)
                        .into_iter()
                        .filter(|name| !mentions(name, "yes no true false"));
                    names.for_each(|name| self.parameter(name, tool));
                }
                _ => self.found.extend(check(cell, topic)),
            }
        }
    }

    /// Reports the tools that are missing from a list which is meant to show all of them.
    fn left_out(&mut self, catalog: &Catalog) {
        let names = catalog.actions().map(|action| action.name());
        let absent: Vec<_> = names.filter(|name| !self.listed.contains(name)).collect();
        if let Some(word) = self.table.filter(|_| !absent.is_empty()) {
            self.found.push(Stale {
                word,
                what: format!("lists the tools, but leaves out `{}`", absent.join("`, `")),
            });
        }
    }

    /// Reports a wrong total, as in "it has 12 tools". If the text has several different counts,
    /// each is probably that of some group, and none is reported.
    fn count(&mut self, blocks: &[Block<'t>]) {
        let mut counts = Vec::new();
        for sentence in blocks.iter().flat_map(|block| sentences(block.text)) {
            let is_a_count = |at: &At| {
                at.text().parse::<usize>().is_ok() && at.step(1).skip(1, "mcp").is("tools")
            };
            let is_the_total = |at: At| at.step(-1).is("has provides exposes offers all");
            counts.extend(
                sentence.positions().filter(is_a_count).map(|at| (at.text(), is_the_total(at))),
            );
        }
        let total = self.names.count;
        if counts.iter().all(|(count, _)| *count == counts[0].0 && count.parse() != Ok(total)) {
            let stale = |(word, _)| Stale {
                word,
                what: format!("counts {word} tools, but there are {total}"),
            };
            self.found
                .extend(counts.into_iter().filter(|(_, is_the_total)| *is_the_total).map(stale));
        }
    }
}

/// The last part of a path: `tag` for `filter.tag`.
fn own_name(place: &str) -> &str {
    place.rsplit('.').next().unwrap_or(place)
}

/// The names that a heading or a list item starts with.
fn heads<'t>(text: &'t str, catalog: &Names) -> Vec<&'t str> {
    let sentences = sentences(text);
    // Look at two sentences, since a heading may start with a number and a full stop, or a symbol.
    let Some(sentence) = sentences
        .iter()
        .take(2)
        .find(|sentence| sentence.positions().any(|at| is_identifier(at.text())))
    else {
        return Vec::new();
    };
    let Some(first) = sentence.positions().find(|at| at.is_quoted() || is_identifier(at.text()))
    else {
        return Vec::new();
    };
    let first = if first.is("tool") && first.step(1).is(":") { first.step(2) } else { first };
    let next = first.step(1);
    let stands_alone = next.is_outside() || next.is(": - – — ( ] ?");
    let is_lowercase = Style::of(first.text()) != Style::Capital;
    if first.is_name() {
        let list = sentence
            .lists(|at| at.is_name())
            .into_iter()
            .find(|list| list.items[0].index == first.index);
        list.into_iter().flat_map(|list| list.items).map(At::text).collect()
    } else if stands_alone
        && is_identifier(first.text())
        && (is_lowercase || catalog.tool(first.text()).is_some())
    {
        vec![first.text()]
    } else {
        Vec::new()
    }
}

/// The names in a cell that has little else: one name, or a list of them with remarks in brackets.
fn names_in_cell(cell: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for sentence in sentences(cell) {
        let mut depth = 0_usize;
        for at in sentence.positions() {
            depth = (depth + usize::from(at.is("( <"))).saturating_sub(usize::from(at.is(") >")));
            let last = at.step(-1);
            let opens_an_entry = last.is_outside()
                || !last.is_word() && !last.is_quoted() && !last.is(": = |")
                || last.is("or and");
            let is_alone = !at.step(1).is_word() || at.step(1).is("or and");
            if depth == 0 && is_identifier(at.text()) && opens_an_entry && is_alone {
                names.push(at.text());
            } else if depth == 0 && at.is_word() && names.is_empty() {
                return names;
            }
        }
    }
    names
}
