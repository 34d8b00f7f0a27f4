//! Types that describe themselves, with a member for the description and one for the schema. The
//! schema may instead be derived from the type that the tool is given.

use std::collections::{HashMap, HashSet};

use super::Family;
use super::naming::Named;
use crate::frontends::{Finder, Intake, Name};
use crate::guess;
use crate::lists::Tool;
use crate::resolve::{FunctionId, TypeId};
use crate::shape::{Partial, Side};

/// What the members of one block give.
#[derive(Clone, Default)]
struct Description {
    text: Option<Partial>,
    schema: Option<Partial>,
}

/// The result of each member of one name, with the index of its block.
type Results = Vec<(usize, Partial)>;

impl<'a> Finder<'_, 'a> {
    /// An entry for each such type. It is named by a member of its own, or by the table that holds it.
    pub(in crate::frontends) fn self_described_tools(&self) -> Vec<Tool<'a>> {
        let (mut tools, mut nameless) = (Vec::new(), HashMap::<TypeId, Description>::new());
        for family in self.families() {
            let names = self.constant_names(&family);
            let takes_arguments = || family.members().any(|id| self.may_get_arguments(id, None));
            if names.iter().all(Option::is_none) && !takes_arguments() {
                continue;
            }
            let descriptions = self.descriptions(&family, &names);
            for ((block, named), own) in family.blocks.iter().zip(names).zip(descriptions) {
                // A member that gives the whole definition is read with the rest of the list.
                if block.members.iter().any(|member| self.hints.definers.contains(member)) {
                    continue;
                } else if let Some(Named { name, member, spelling }) = named {
                    let body = &self.program.function(member).ir.body;
                    let placed =
                        |tool| Tool { at: spelling.at, definition: Some((member, body)), ..tool };
                    tools.extend(own.tool(&name).map(placed));
                } else if let (Some(owner), Some(_)) =
                    (self.program.function(block.members[0]).owner, &own.schema)
                {
                    nameless.insert(owner, own);
                }
            }
        }
        for (name, entry, ty) in if nameless.is_empty() { Vec::new() } else { self.stored_values() }
        {
            let placed = |tool| Tool {
                at: entry.body.at,
                definition: Some((entry.function, entry.body)),
                ..tool
            };
            let is_listed = self.hints.names.contains(&Name::Text(name.clone()));
            tools.extend(
                nameless
                    .get(&ty)
                    .filter(|_| !is_listed)
                    .and_then(|own| own.tool(&name))
                    .map(placed),
            );
        }
        tools
    }

    fn descriptions(
        &self,
        family: &Family<'_, 'a>,
        names: &[Option<Named<'a>>],
    ) -> Vec<Description> {
        let results = self.results(family, names);
        let mut descriptions = vec![Description::default(); family.blocks.len()];
        for (block, text) in best_text(&results).into_iter().flatten() {
            descriptions[*block].text = Some(text.clone());
        }
        for (block, schema) in self.best_schema(family, &results) {
            descriptions[block].schema = Some(schema);
        }
        for (own, runners) in descriptions.iter_mut().zip(self.runners_of(family, names)) {
            let is_unread = own.schema.as_ref().is_none_or(|schema| *schema == Partial::Unknown);
            let is_for_a_list = own.schema.is_some() || own.text.is_some();
            if let Some(&runner) = runners.first().filter(|_| is_unread && is_for_a_list) {
                own.schema = self.derived_schema(runner).or(own.schema.take());
            }
        }
        descriptions
    }

    /// Runs each member that takes nothing and may give a text or JSON.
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
        let run =
            |(block, id)| (block, crate::eval::Evaluator::new(self.program).result_of(id, &[]));
        groups
            .into_iter()
            .map(|(name, group)| (name, group.into_iter().map(run).collect()))
            .collect()
    }

    /// Of an input and an output schema, the first is the one whose keys the tools read.
    fn best_schema(&self, family: &Family<'_, 'a>, results: &[(&'a str, Results)]) -> Results {
        let rank = |(member, results): &(&str, Results)| {
            let keys: Vec<_> = results
                .iter()
                .filter_map(|(block, own)| Some((*block, properties(own)?)))
                .collect();
            let read = keys
                .iter()
                .map(|(block, keys)| self.keys_read_in(&family.blocks[*block].members, keys));
            let by_name = guess::members::gives_the_input_schema(member);
            let is_unreadable = results.iter().all(|(_, own)| *own == Partial::Unknown);
            (!keys.is_empty() || is_unreadable && by_name > 0)
                .then(|| (read.sum::<usize>(), by_name, keys.len()))
        };
        let ranked: Vec<_> = results.iter().filter_map(|own| Some((rank(own)?, &own.1))).collect();
        let Some(&((read, by_name, _), best)) = ranked.iter().max_by_key(|(rank, _)| *rank) else {
            return Vec::new();
        };
        let has_an_equal = ranked.iter().filter(|((own, ..), _)| *own == read).count() > 1;
        let is_only_a_guess = read == 0 && (has_an_equal || by_name == 0);
        let schema = |own: &Partial| {
            let has_keys = properties(own).is_some_and(|keys| !keys.is_empty());
            if is_only_a_guess && has_keys { Partial::Unknown } else { own.clone() }
        };
        best.iter().map(|(block, own)| (*block, schema(own))).collect()
    }

    fn keys_read_in(&self, members: &[FunctionId], keys: &HashSet<String>) -> usize {
        let runners = members
            .iter()
            .filter(|&&id| self.plain_inputs(id) > 0 || self.may_get_arguments(id, None));
        runners.map(|&id| self.keys_spelled_by(id, keys)).max().unwrap_or(0)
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
        let text = self.text.clone().unwrap_or(Partial::Null);
        Tool::from_parts(name, text, self.schema.clone()?)
    }
}

/// The member that gives the longest texts, unless one is named as a description.
fn best_text<'r>(results: &'r [(&str, Results)]) -> Option<&'r Results> {
    let rank = |(member, results): &(&str, Results)| {
        let texts = results.iter().filter_map(|(_, own)| own.text());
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
