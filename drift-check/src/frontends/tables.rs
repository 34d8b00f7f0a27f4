//! The frontend for tables that are filled with literal names: `table.insert("a", f)`, `("a", f)`,
//! `"a" => f`, `Entry { name: "a", handler: f }`.

use std::collections::HashMap;

use super::conditions::Reader;
use super::site::Context;
use super::{Branch, Finder, Label, Name, Route};
use crate::guess::{self, Guess};
use crate::ir::{Expr, Kind, Path};
use crate::resolve::{FunctionId, TypeId};

/// How many variables and functions may stand between an entry and its handler.
const DEEPEST: usize = 4;

pub struct Entry<'a> {
    /// The method, function or struct that makes the entry. Entries with the same maker form one
    /// table.
    maker: &'a str,
    pub label: Label,
    stored: Stored<'a>,
}

/// What an entry holds, traced back to where it is written.
#[derive(Clone, Copy)]
struct Stored<'a> {
    expr: &'a Expr,
    function: FunctionId,
    /// False for a value that may be a handler or anything else.
    is_a_handler: bool,
}

/// The tables of one function, in the order of their first entries.
#[derive(Default)]
pub struct Tables<'a> {
    by_maker: HashMap<&'a str, usize>,
    tables: Vec<Table<'a>>,
}

struct Table<'a> {
    maker: &'a str,
    entries: Vec<Branch<'a>>,
    has_a_handler: bool,
}

impl<'a> Tables<'a> {
    pub fn add(&mut self, Entry { maker, label, stored }: Entry<'a>, context: &Context) {
        let index = *self.by_maker.entry(maker).or_insert_with(|| {
            self.tables.push(Table { maker, entries: Vec::new(), has_a_handler: false });
            self.tables.len() - 1
        });
        let (table, branch) = (
            &mut self.tables[index],
            Branch::new(stored.function, stored.expr, context.cfg.clone()),
        );
        table.has_a_handler |= stored.is_a_handler;
        let is_guarded = context.is_conditional || !context.inside.is_empty();
        table.entries.push(Branch { at: label.at, labels: vec![label], is_guarded, ..branch });
    }

    pub fn finish(self) -> impl Iterator<Item = (&'a str, Vec<Branch<'a>>)> {
        let tables = self.tables.into_iter().filter(|table| table.has_a_handler);
        tables.map(|table| (table.maker, table.entries))
    }
}

impl<'a> Finder<'_, 'a> {
    /// The table entries that `expr` may make.
    pub(super) fn entries(&self, expr: &'a Expr, function: FunctionId) -> Vec<Entry<'a>> {
        let entry = match &expr.kind {
            Kind::Method { name, arguments, .. } => {
                self.entry_of_parts(name, &arguments[1..], function)
            }
            Kind::Call { callee, arguments } => {
                callee.path().and_then(|path| self.entry_of_parts(path.last(), arguments, function))
            }
            Kind::Tuple(parts) => self.entry_of_parts("()", parts, function),
            Kind::Struct { path, fields, .. } => {
                self.entry_of_fields(path.last(), fields, function)
            }
            Kind::Map(pairs) => {
                return pairs
                    .iter()
                    .filter_map(|pair| self.entry_of_pair(pair, function))
                    .collect();
            }
            _ => None,
        };
        Vec::from_iter(entry)
    }

    /// Reads an entry from a call's arguments or a tuple. The name comes first, or after a
    /// `&mut table`. The handler is the last part that is not a literal or a variant.
    fn entry_of_parts(
        &self,
        maker: &'a str,
        parts: &'a [Expr],
        function: FunctionId,
    ) -> Option<Entry<'a>> {
        let start = parts.iter().position(|part| !matches!(part.kind, Kind::Lend(_)))?;
        let (first, rest) = parts[start..].split_first()?;
        let is_a_setting = |part: &&Expr| match &part.kind {
            Kind::Literal(_) => true,
            Kind::Path(path) => {
                self.program.variant_at(path, self.program.place(function, path.at)).is_some()
            }
            _ => false,
        };
        let last = rest.iter().rfind(|part| !is_a_setting(part)).or(rest.last())?;
        let defined = || self.defined_label(first, function, DEEPEST);
        let is_code = matches!(
            unboxed(last).kind,
            Kind::Closure { .. } | Kind::Path(_) | Kind::Call { .. } | Kind::Struct { .. }
        );
        let label = self.entry_label(first, function).or_else(|| is_code.then(defined)?)?;
        Some(Entry { maker, label, stored: self.stored(last, function, DEEPEST)? })
    }

    fn entry_of_fields(
        &self,
        maker: &'a str,
        fields: &'a [(String, Expr)],
        function: FunctionId,
    ) -> Option<Entry<'a>> {
        let label = self.label_in_fields(fields, function)?;
        let handlers = fields.iter().filter_map(|(field, value)| {
            let stored = self.stored(value, function, DEEPEST).filter(|own| own.is_a_handler)?;
            let evidence = (self.takes_inputs(stored), guess::members::runs(field));
            (evidence > (false, 0)).then_some((evidence, stored))
        });
        let (_, stored) = handlers.max_by_key(|&(evidence, _)| evidence)?;
        Some(Entry { maker, label, stored })
    }

    /// Reads a `name => value` entry. A `json!` object is a map too, so the value must be a
    /// function or a closure.
    fn entry_of_pair(
        &self,
        (name, value): &'a (Expr, Expr),
        function: FunctionId,
    ) -> Option<Entry<'a>> {
        if !matches!(value.kind, Kind::Path(_) | Kind::Closure { .. }) {
            return None;
        }
        let stored = self.stored(value, function, 0).filter(|stored| stored.is_a_handler)?;
        Some(Entry { maker: "=>", label: self.entry_label(name, function)?, stored })
    }

    fn entry_label(&self, expr: &'a Expr, function: FunctionId) -> Option<Label> {
        let label = Reader { program: self.program, function }.label(expr);
        label.filter(|own| own.name.text().is_none_or(|text| !text.contains(char::is_whitespace)))
    }

    /// The name in a definition: `Tool { name: "a", .. }`, `Tool::new("a", ..)`, or a variable or
    /// function that gives one.
    fn defined_label(&self, expr: &'a Expr, function: FunctionId, depth: usize) -> Option<Label> {
        let (program, depth) = (self.program, depth.checked_sub(1)?);
        match &expr.kind {
            Kind::Struct { fields, .. } => self.label_in_fields(fields, function),
            Kind::Map(pairs) => {
                let (_, name) = pairs.iter().find(|(key, _)| key.text() == Some("name"))?;
                self.entry_label(name, function)
            }
            Kind::Local(local) => {
                self.defined_label(program.origin(function, *local).value?, function, depth)
            }
            Kind::Call { arguments, .. } if arguments.len() > 1 => {
                self.entry_label(&arguments[0], function)
            }
            Kind::Call { arguments, .. } if arguments.is_empty() => {
                let &definer = program.callees(expr, function).first()?;
                self.defined_label(program.function(definer).ir.body.tail(), definer, depth)
            }
            _ => None,
        }
    }

    fn label_in_fields(&self, fields: &'a [(String, Expr)], function: FunctionId) -> Option<Label> {
        let named = fields.iter().filter(|(field, _)| guess::members::names(field) > 0);
        let labels = named.filter_map(|(field, value)| {
            let label = Reader { program: self.program, function }.label(value)?;
            let is_usable = label.name.text().is_none_or(guess::members::may_be_a_tool_name);
            is_usable.then_some((guess::members::names(field), label))
        });
        labels.max_by_key(|&(rank, _)| rank).map(|(_, label)| label)
    }

    /// Traces an entry's value back to its handler. `None` for what cannot be a handler, such as a
    /// number.
    fn stored(&self, expr: &'a Expr, function: FunctionId, depth: usize) -> Option<Stored<'a>> {
        let inner = unboxed(expr);
        if let Some((value, within)) = self.written_elsewhere(inner, function).filter(|_| depth > 0)
            && let Some(stored) = self.stored(value, within, depth - 1)
            && stored.is_a_handler
        {
            return Some(stored);
        }
        let is_a_handler = match &inner.kind {
            Kind::Closure { .. } => true,
            Kind::Path(path) if path.last().starts_with(char::is_lowercase) => true,
            Kind::Path(_)
            | Kind::Struct { .. }
            | Kind::Call { .. }
            | Kind::Local(_)
            | Kind::Method { .. } => {
                !std::ptr::eq(inner, expr) || !self.stored_handlers(expr, function).is_empty()
            }
            Kind::Field(..) | Kind::Try(_) | Kind::Macro { .. } | Kind::If { .. } => false,
            _ => return None,
        };
        Some(Stored { expr, function, is_a_handler })
    }

    /// The value of a variable, or the closure that a function returns.
    fn written_elsewhere(
        &self,
        expr: &'a Expr,
        function: FunctionId,
    ) -> Option<(&'a Expr, FunctionId)> {
        match (&expr.kind, expr.call()) {
            (Kind::Local(local), _) => {
                let origin = self.program.origin(function, *local);
                Some((origin.value.filter(|_| origin.steps.is_empty())?, function))
            }
            (_, Some(("clone", [original]))) => Some((original, function)),
            (Kind::Call { .. }, _) => {
                let &maker = self.program.callees(expr, function).first()?;
                let result = self.program.function(maker).ir.body.tail();
                matches!(unboxed(result).kind, Kind::Closure { .. }).then_some((result, maker))
            }
            _ => None,
        }
    }

    /// Whether a stored function takes inputs. A struct may also hold a function for the schema,
    /// which takes none.
    fn takes_inputs(&self, Stored { expr, function, .. }: Stored<'a>) -> bool {
        if let Kind::Closure { inputs, .. } = &unboxed(expr).kind {
            return !inputs.is_empty();
        }
        let handlers = self.stored_handlers(expr, function);
        handlers.iter().any(|&id| !self.program.function(id).ir.inputs.is_empty())
    }

    /// The function that an entry names, or the methods that may run the value that it holds.
    pub(super) fn stored_handlers(&self, entry: &'a Expr, function: FunctionId) -> Vec<FunctionId> {
        let (program, inner) = (self.program, unboxed(entry));
        let mut named = inner.path().map_or(Vec::new(), |_| program.callees(inner, function));
        if !named.is_empty() {
            named.retain(|&id| !program.function(id).is_constant);
            return named;
        }
        let ty = program.type_of(inner, function);
        ty.map_or(Vec::new(), |ty| self.stored_methods.get_or(ty, || self.runners_of_type(ty)))
    }

    /// Finishes the route of a table's entry: sets how its handler gets the arguments, or a guess
    /// if the handler was not found.
    pub(super) fn complete_entry(&self, route: &mut Route<'a>) {
        route.is_entry = true;
        let Branch { body, function, .. } = route.branch;
        if !self.stored(body, function, 0).is_some_and(|stored| stored.is_a_handler) {
            route.guess = Some(Guess::new("what the table holds under this name cannot be told"));
        } else if route.calls.is_empty() && !matches!(unboxed(body).kind, Kind::Closure { .. }) {
            let has_parameters =
                self.hints.params.get(&route.label.name).is_some_and(|keys| !keys.is_empty());
            route.guess = has_parameters.then(|| Guess::new("its handler is not in this source"));
        } else if let Some(&runner) = self.stored_handlers(body, function).first() {
            route.intake = self.intake_for(runner, &route.label.name);
        }
    }

    /// Each value that a checked function puts in a table: its name, its entry, and its type.
    pub(super) fn stored_values(&self) -> Vec<(String, Branch<'a>, TypeId)> {
        let mut values = Vec::new();
        for function in self.checked_functions() {
            let survey = self.survey(function);
            for entry in
                survey.sites.iter().filter(|site| site.is_table()).flat_map(|site| &site.branches)
            {
                if let [Label { name: Name::Text(name), .. }] = &entry.labels[..]
                    && let Some(ty) = self.program.type_of(unboxed(entry.body), entry.function)
                {
                    values.push((name.clone(), entry.clone(), ty));
                }
            }
        }
        values
    }
}

/// The value inside a box, or the function inside an adapter such as `brew.into_dyn()`.
fn unboxed(expr: &Expr) -> &Expr {
    let is_a_function = |path: &Path| path.last().starts_with(char::is_lowercase);
    match &expr.kind {
        Kind::Method { arguments, .. }
            if arguments.len() == 1 && arguments[0].path().is_some_and(is_a_function) =>
        {
            &arguments[0]
        }
        Kind::Call { callee, arguments }
            if arguments.len() == 1
                && callee
                    .path()
                    .is_some_and(|path| matches!(path.owner(), "Box" | "Arc" | "Rc")) =>
        {
            unboxed(&arguments[0])
        }
        _ => expr,
    }
}
