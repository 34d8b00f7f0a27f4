//! Reads the list entries of types that describe themselves, with one member for the description
//! and one for the schema. The schema may instead be derived from the type of the tool's arguments.

use std::collections::{HashMap, HashSet};

use super::Family;
use super::naming::Named;
use crate::frontends::{Branch, Finder, Intake, Name};
use crate::guess;
use crate::ir::Expr;
use crate::lists::Tool;
use crate::resolve::{FunctionId, TypeId};
use crate::shape::{Partial, Side};

/// What the members of one block give.
#[derive(Clone, Default)]
struct Description {
    text: Option<Partial>,
    schema: Option<Partial>,
    /// The member that gives the schema.
    writer: Option<FunctionId>,
}

/// For each member of one name: the index of its block, the member, and its result.
type Results = Vec<(usize, FunctionId, Partial)>;

impl<'a> Finder<'_, 'a> {
    /// An entry for each type that describes itself. Its name comes from one of its members, or
    /// from the table that holds it.
    pub(in crate::frontends) fn self_described_tools(&self) -> Vec<Tool<'a>> {
        let (mut tools, mut nameless) = (Vec::new(), HashMap::new());
        for family in self.families().into_iter().chain([self.inherent_family()]) {
            let names = self.constant_names(&family);
            let takes_arguments = || family.members().any(|id| self.may_get_arguments(id, None));
            if names.iter().all(Option::is_none) && !takes_arguments() {
                continue;
            }
            let descriptions = self.descriptions(&family, &names);
            for ((block, named), own) in family.blocks.iter().zip(names).zip(descriptions) {
                match (named, self.program.function(block.members[0]).owner) {
                    (Some(named), _) => {
                        tools.extend(self.named_entry(&named, &own, &block.members))
                    }
                    (None, Some(owner)) => _ = nameless.insert(owner, own),
                    (None, None) => {}
                }
            }
        }
        tools.extend(self.entries_named_by_tables(&nameless));
        tools
    }

    /// The types that have a schema in a method of their own, rather than in a trait's.
    fn inherent_family(&self) -> Family<'_, 'a> {
        let has_a_schema = |&id: &FunctionId| {
            let spells_one = |expr: &Expr| expr.text() == Some("properties");
            self.plain_inputs(id) == 0
                && self.program.package_of(id).is_checked
                && !self.hints.definers.contains(&id)
                && self.program.function(id).ir.body.any(spells_one)
        };
        let inherent = self.impls().all.iter().filter(|block| block.implements.is_none());
        Family {
            name: "",
            blocks: inherent.filter(|own| own.members.iter().any(has_a_schema)).collect(),
        }
    }

    fn named_entry(
        &self,
        named: &Named<'a>,
        description: &Description,
        members: &[FunctionId],
    ) -> Option<Tool<'a>> {
        // If a member returns the whole definition, the entry has already been read with the rest
        // of the list.
        let definers = self.hints.entries.get(&Name::Text(named.name.clone()));
        if definers.is_some_and(|definers| definers.iter().any(|id| members.contains(id))) {
            return None;
        }
        let writer = description.writer.filter(|id| members.contains(id)).unwrap_or(named.member);
        let definition = Some((writer, &self.program.function(writer).ir.body));
        Some(Tool { at: named.spelling.at, definition, ..description.tool(&named.name)? })
    }

    fn entries_named_by_tables(&self, nameless: &HashMap<TypeId, Description>) -> Vec<Tool<'a>> {
        if nameless.is_empty() {
            return Vec::new();
        }
        let entry = |(name, entry, ty): (String, Branch<'a>, TypeId)| {
            let tool = nameless.get(&ty)?.tool(&name)?;
            let definition = Some((entry.function, entry.body));
            let is_new = !self.hints.names.contains(&Name::Text(name));
            is_new.then_some(Tool { at: entry.body.at, definition, ..tool })
        };
        self.stored_values().into_iter().filter_map(entry).collect()
    }

    /// A description for each block, or an empty list if the family does not describe tools.
    fn descriptions(
        &self,
        family: &Family<'_, 'a>,
        names: &[Option<Named<'a>>],
    ) -> Vec<Description> {
        let (results, runners) = (self.results(family, names), self.runners_of(family, names));
        let mut descriptions = vec![Description::default(); family.blocks.len()];
        for (block, _, text) in best_text(&results).into_iter().flatten() {
            descriptions[*block].text = Some(text.clone());
        }
        let (schemas, is_read) = self.best_schema(&results, &runners);
        for (block, writer, schema) in schemas {
            descriptions[block].writer = Some(writer);
            descriptions[block].schema = Some(schema);
        }
        // A plugin may have a name and a schema too, for its settings, so a tool must also have a
        // description or read the schema's keys.
        if !is_read && descriptions.iter().all(|own| own.text.is_none()) {
            return Vec::new();
        }
        for (own, runners) in descriptions.iter_mut().zip(runners) {
            let is_unread = own.schema.as_ref().is_none_or(|schema| *schema == Partial::Unknown);
            let is_for_a_list = own.schema.is_some() || own.text.is_some();
            if let Some(&runner) = runners.first().filter(|_| is_unread && is_for_a_list) {
                own.schema = self.derived_schema(runner).or(own.schema.take());
            }
        }
        if descriptions.iter().any(|own| own.schema.is_some()) { descriptions } else { Vec::new() }
    }

    /// Runs each member that takes no inputs and may return a string or JSON, and groups the
    /// results by the member's name.
    fn results(
        &self,
        family: &Family<'_, 'a>,
        names: &[Option<Named<'a>>],
    ) -> Vec<(&'a str, Results)> {
        let blocks = family.blocks.iter().enumerate();
        let provided = blocks.flat_map(|(index, block)| {
            self.provided_members(block).into_iter().map(move |id| (index, id))
        });
        let may_describe = |&(block, id): &(usize, FunctionId)| {
            let ir = self.program.function(id).ir;
            self.plain_inputs(id) == 0
                && ir
                    .output
                    .as_ref()
                    .is_some_and(|ty| !matches!(ty.last(), "bool" | "Self" | "Result"))
                && names[block].as_ref().is_none_or(|named| named.member != id)
        };
        let groups =
            self.by_member_name(family.indexed_members().chain(provided).filter(may_describe));
        let run = |(block, id)| (block, id, self.result_of(id));
        groups
            .into_iter()
            .map(|(name, group)| (name, group.into_iter().map(run).collect()))
            .collect()
    }

    /// Picks the member that gives the input schema, as opposed to an output schema: the one whose
    /// keys the tools read. Also returns whether they read any.
    fn best_schema(
        &self,
        results: &[(&'a str, Results)],
        runners: &[Vec<FunctionId>],
    ) -> (Results, bool) {
        let rank = |(member, results): &(&str, Results)| {
            let keys: Vec<_> = results
                .iter()
                .filter_map(|(block, _, own)| Some((*block, properties(own)?)))
                .collect();
            let read = keys.iter().filter_map(|(block, keys)| {
                Some(self.keys_spelled_by(*runners[*block].first()?, keys))
            });
            let by_name = guess::members::gives_the_input_schema(member);
            let is_unreadable = results.iter().all(|(.., own)| *own == Partial::Unknown);
            (!keys.is_empty() || is_unreadable && by_name > 0)
                .then(|| (read.sum::<usize>(), by_name, keys.len()))
        };
        let ranked: Vec<_> = results.iter().filter_map(|own| Some((rank(own)?, &own.1))).collect();
        let Some(&((read, by_name, _), best)) = ranked.iter().max_by_key(|(rank, _)| *rank) else {
            return (Vec::new(), false);
        };
        let has_an_equal = ranked.iter().filter(|((own, ..), _)| *own == read).count() > 1;
        let is_only_a_guess = has_an_equal || read == 0 && by_name == 0;
        let schema = |own: &Partial| {
            let has_keys = properties(own).is_some_and(|keys| !keys.is_empty());
            if is_only_a_guess && has_keys { Partial::Unknown } else { own.clone() }
        };
        (best.iter().map(|(block, id, own)| (*block, *id, schema(own))).collect(), read > 0)
    }

    fn derived_schema(&self, runner: FunctionId) -> Option<Partial> {
        let Intake::Decoded { input } = self.intake(runner) else { return None };
        let ty = self
            .decoded_input(runner, input)
            .filter(|&ty| self.program.ty(ty).derives("JsonSchema"))?;
        Some(self.shapes.of_named(ty, Side::Schema).to_schema())
    }
}

impl Description {
    fn tool<'a>(&self, name: &str) -> Option<Tool<'a>> {
        let text = |missing| self.text.clone().unwrap_or(missing);
        let read =
            self.schema.clone().and_then(|own| Tool::from_parts(name, text(Partial::Null), own));
        read.or_else(|| Tool::from_parts(name, text(Partial::Unknown), Partial::Unknown))
    }
}

/// Picks the member that gives the descriptions: one whose name says so, or else the one with the
/// most prose.
fn best_text<'r>(results: &'r [(&str, Results)]) -> Option<&'r Results> {
    let rank = |(member, results): &(&str, Results)| {
        let texts = results.iter().filter_map(|(.., own)| own.text());
        let prose = texts
            .filter(|text| !guess::members::may_be_a_tool_name(text) && !text.starts_with('{'));
        (guess::members::describes(member), prose.map(str::len).sum::<usize>())
    };
    results.iter().filter(|own| rank(own) > (0, 0)).max_by_key(|own| rank(own)).map(|own| &own.1)
}

/// The parameters that a value describes, if it is a schema in any form that a list may have.
fn properties(value: &Partial) -> Option<HashSet<String>> {
    let is_a_bare_map = value.fields().is_some_and(|fields| {
        !fields.is_empty() && fields.values().all(|own| own.get("type").is_some())
    });
    let is_a_schema = value.get("properties").is_some() || value["type"].text() == Some("object");
    let is_in_another_form = value.text().is_some_and(|text| text.trim_start().starts_with('{'))
        || value.items().first().is_some_and(|record| record.get("name").is_some());
    let tool = (is_a_schema || is_a_bare_map || is_in_another_form)
        .then(|| Tool::from_parts("tool", "".into(), value.clone()))??;
    Some(tool.parameters().cloned().collect())
}
