//! Dispatch on an enum: the names come from a derive, a method, or another match that parses them.

use std::collections::HashMap;
use std::rc::Rc;

use super::conditions::Reader;
use super::survey::{Form, Site};
use super::{Branch, Finder, Label, Name};
use crate::ir::{Expr, Kind, Pat};
use crate::resolve::{FunctionId, TypeId};

/// For each enum, the sites that build it from a name, and those that match on it.
#[derive(Default)]
pub struct Index<'a> {
    parsers: HashMap<TypeId, Vec<Rc<Site<'a>>>>,
    executors: HashMap<TypeId, Vec<Rc<Site<'a>>>>,
}

/// A name of a variant, and where it comes from.
pub struct Naming<'a> {
    pub label: Label,
    pub parser: Option<Branch<'a>>,
    pub derived: Option<(TypeId, usize)>,
}

/// Notes the variants that each branch matches, and returns their enum if it is one of ours.
pub fn read_variants<'a>(reader: Reader<'_, 'a>, branches: &mut [Branch<'a>]) -> Option<TypeId> {
    fn variants<'a>(reader: Reader<'_, 'a>, pattern: &'a Pat) -> Vec<(TypeId, usize)> {
        let path = match pattern {
            Pat::Or(cases) => {
                return cases.iter().flat_map(|case| variants(reader, case)).collect();
            }
            Pat::Bind(_, Some(inner)) => return variants(reader, inner),
            Pat::Fields { path: Some(path), fields }
                if matches!(path.last(), "Some" | "Ok") && fields.len() == 1 =>
            {
                return variants(reader, &fields[0].1);
            }
            Pat::Fields { path, .. } => path.as_ref(),
            Pat::Value(value) => value.path(),
            _ => None,
        };
        path.and_then(|path| {
            reader.program.variant_at(path, reader.program.place(reader.function, path.at))
        })
        .into_iter()
        .collect()
    }
    for branch in branches.iter_mut() {
        branch.variants = branch.arm.map(|arm| variants(reader, &arm.pattern)).unwrap_or_default();
    }
    // `Call::List { page: None }` leaves some of its variant to a later arm.
    for branch in
        branches.iter_mut().filter(|branch| !branch.variants.is_empty() && branch.labels.is_empty())
    {
        branch.is_guarded |= branch.arm.is_some_and(|arm| tests_a_payload(&arm.pattern));
    }
    branches.iter().find_map(|branch| branch.variants.first()).map(|&(ty, _)| ty)
}

fn tests_a_payload(pattern: &Pat) -> bool {
    match pattern {
        Pat::Or(cases) => cases.iter().any(tests_a_payload),
        Pat::Bind(_, Some(inner)) => tests_a_payload(inner),
        Pat::Fields { path: Some(path), fields } if matches!(path.last(), "Some" | "Ok") => {
            fields.iter().any(|(_, inner)| tests_a_payload(inner))
        }
        Pat::Fields { fields, .. } => fields.iter().any(|(_, field)| !field.is_irrefutable()),
        _ => false,
    }
}

impl<'a> Finder<'_, 'a> {
    /// The names that reach a branch of a match on an enum.
    pub(super) fn namings(&self, ty: TypeId, branch: &Branch<'a>) -> Vec<Naming<'a>> {
        let Some(parser) = self.parser(ty) else {
            let derive = |&(ty, index): &(TypeId, usize)| {
                let label = move |name| Label {
                    name: Name::Text(name),
                    at: branch.at,
                    qualifiers: Vec::new(),
                };
                let mut names = crate::shape::Shapes::new(self.program).selecting_names(ty, index);
                names.extend(names.is_empty().then(|| self.own_name(ty, index)).flatten());
                names.into_iter().map(move |name| Naming {
                    label: label(name),
                    parser: None,
                    derived: Some((ty, index)),
                })
            };
            return branch.variants.iter().flat_map(derive).collect();
        };
        let leads_here = |arm: &&Branch<'a>| {
            self.built_variant(arm).is_some_and(|variant| branch.variants.contains(&variant))
        };
        let naming = |arm: &Branch<'a>, label: &Label| Naming {
            label: label.clone(),
            parser: Some(arm.clone()),
            derived: None,
        };
        parser
            .branches
            .iter()
            .filter(leads_here)
            .flat_map(|arm| arm.labels.iter().map(|label| naming(arm, label)))
            .collect()
    }

    /// What a method of a plain enum calls a variant, for `ALL.iter().find(|tool| tool.name() == name)`.
    fn own_name(&self, ty: TypeId, index: usize) -> Option<String> {
        let program = self.program;
        if program.ty(ty).variants().iter().any(|variant| !variant.fields.is_empty()) {
            return None;
        }
        let text = |branch: &Branch<'a>| program.text(branch.body.tail(), branch.function);
        let is_known = |branch: &Branch<'a>| {
            text(branch).is_some_and(|name| self.hints.names.contains(&Name::Text(name)))
        };
        let mut methods =
            ["name", "tool_name", "as_str"].iter().flat_map(|name| program.members(ty, name));
        methods.find_map(|method| {
            let survey = self.survey(method);
            let branches = &survey.sites.first()?.branches;
            let own = branches.iter().find(|branch| branch.variants.contains(&(ty, index)))?;
            text(own).filter(|_| {
                branches.iter().filter(|branch| is_known(branch)).count() * 2 > branches.len()
            })
        })
    }

    /// The site that gives the most names to the enum's variants.
    pub(super) fn parser(&self, ty: TypeId) -> Option<&Rc<Site<'a>>> {
        let named = |site: &&Rc<Site<'a>>| {
            site.branches.iter().map(|branch| branch.labels.len()).sum::<usize>()
        };
        self.index().parsers.get(&ty)?.iter().rev().max_by_key(named)
    }

    /// The match that acts on what `parser` builds.
    pub(super) fn executor(&self, parser: &Site<'a>) -> Option<Rc<Site<'a>>> {
        // The index takes a survey of the whole program, which most dispatchers do not need.
        let ty = self.parsed_enum(parser)?;
        let executors = self.index().executors.get(&ty)?;
        executors
            .iter()
            .rev()
            .map(|site| (self.score(site), site))
            .filter(|&(score, _)| score > 0)
            .max_by_key(|&(score, _)| score)
            .map(|(_, site)| Rc::clone(site))
    }

    /// The enum that most of the site's names turn into, if they turn into different variants of one.
    fn parsed_enum(&self, site: &Site<'a>) -> Option<TypeId> {
        let named: Vec<_> =
            site.branches.iter().filter(|branch| !branch.labels.is_empty()).collect();
        let mut built: Vec<_> =
            named.iter().filter_map(|branch| self.built_variant(branch)).collect();
        let &(ty, _) = built.first()?;
        built.retain(|&(other, _)| other == ty);
        let is_most = built.len() * 2 > named.len();
        built.sort_unstable();
        built.dedup();
        // Inline arms that give `Reply::Text(..)` and `Reply::Json(..)` parse nothing.
        let is_its_own = self.program.function(site.branches[0].function).owner == Some(ty);
        (is_most && (is_its_own || built.len() > 1 && built.len() * 3 > named.len())).then_some(ty)
    }

    pub(super) fn built_variant(&self, branch: &Branch<'a>) -> Option<(TypeId, usize)> {
        self.variant_in(branch.body, branch.function)
    }

    /// The variant that `value` is, or else the only one among the arguments of the call that wraps it.
    fn variant_in(&self, value: &'a Expr, function: FunctionId) -> Option<(TypeId, usize)> {
        let value = value.tail();
        let path = match &value.kind {
            Kind::Return(Some(inner)) | Kind::Try(inner) => {
                return self.variant_in(inner, function);
            }
            Kind::Call { callee, .. } => callee.path(),
            Kind::Path(path) | Kind::Struct { path, .. } => Some(&**path),
            _ => None,
        };
        path.and_then(|path| self.program.variant_at(path, self.program.place(function, path.at)))
            .or_else(|| {
                let (name, arguments) = value.call()?;
                // A call that is given more than constants is a handler, and its variant a mode.
                let wraps = matches!(name, "Ok" | "Some" | "into" | "map")
                    || !value.any(|part| matches!(part.kind, Kind::Local(_)));
                let mut variants = arguments
                    .iter()
                    .filter(|_| wraps)
                    .filter_map(|argument| self.variant_in(argument, function));
                variants.next().filter(|_| variants.next().is_none())
            })
    }

    fn index(&self) -> &Index<'a> {
        self.enum_sites.get_or_init(|| {
            let mut index = Index::default();
            for (function, _) in self.program.functions() {
                for site in &self.survey(function).sites {
                    let (table, ty) = match site.form {
                        Form::Enum(ty) => (&mut index.executors, Some(ty)),
                        Form::Match | Form::If => (&mut index.parsers, self.parsed_enum(site)),
                        Form::Table => continue,
                    };
                    ty.into_iter()
                        .for_each(|ty| table.entry(ty).or_default().push(Rc::clone(site)));
                }
            }
            index
        })
    }
}
