//! The frontend for a match on an enum. The variants get their names from a derive, from a method,
//! or from a parser: another match, which turns names into variants.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::conditions::Reader;
use super::site::{Form, Naming, Site, SiteId};
use super::{Branch, Finder, Label, Memo, Name, Route, is_stub};
use crate::guess;
use crate::ir::{Expr, Kind, Pat};
use crate::resolve::{FunctionId, TypeId};

type Variant = (TypeId, usize);

#[derive(Default)]
pub struct Memos<'a> {
    naming: Memo<TypeId, Rc<Source<'a>>>,
    parsed: Memo<SiteId, Option<TypeId>>,
    is_given_arguments: Memo<TypeId, bool>,
}

/// Where the names of an enum's variants come from.
enum Source<'a> {
    /// A parser, with the indices of its branches that build each variant.
    Parser(Rc<Site<'a>>, HashMap<usize, Vec<usize>>),
    /// A derive or a method, which gives each variant these names.
    Spelled(HashMap<usize, Vec<String>>),
}

/// Records the variants that each branch matches, and returns their enum if the program defines it.
pub fn read_variants<'a>(reader: Reader<'_, 'a>, branches: &mut [Branch<'a>]) -> Option<TypeId> {
    for branch in branches.iter_mut() {
        let Some(arm) = branch.arm else { continue };
        branch.variants = variants(reader, &arm.pattern);
        // A pattern such as `Call::List { page: None }` takes only some values of its variant, so
        // it counts as guarded.
        if !branch.variants.is_empty() && branch.labels.is_empty() {
            branch.is_guarded |= tests_a_payload(&arm.pattern);
        }
    }
    branches.iter().find_map(|branch| branch.variants.first()).map(|&(ty, _)| ty)
}

fn variants<'a>(reader: Reader<'_, 'a>, pattern: &'a Pat) -> Vec<Variant> {
    let path = match pattern {
        Pat::Or(cases) => return cases.iter().flat_map(|case| variants(reader, case)).collect(),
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
    let Reader { program, function } = reader;
    Vec::from_iter(path.and_then(|path| program.variant_at(path, program.place(function, path.at))))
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
    pub(super) fn variant_namings(&self, ty: TypeId, branch: &Branch<'a>) -> Vec<Naming<'a>> {
        let (source, mut namings) = (self.source(ty), Vec::new());
        for &variant in branch.variants.iter().filter(|variant| variant.0 == ty) {
            match &*source {
                Source::Parser(parser, builders) => {
                    for &index in builders.get(&variant.1).into_iter().flatten() {
                        let arm = &parser.branches[index];
                        let names = self.names(parser, arm).into_iter();
                        namings
                            .extend(names.map(|name| Naming { parser: Some(arm.clone()), ..name }));
                    }
                }
                Source::Spelled(names) => {
                    for name in names.get(&variant.1).into_iter().flatten() {
                        let label = Label::new(Name::Text(name.clone()), branch.at);
                        namings.push(Naming { label, parser: None, derived: Some(variant) });
                    }
                }
            }
        }
        namings
    }

    /// The routes that end in the parser: names that it serves itself, and names whose variants
    /// only a working catch-all of `executor` takes.
    pub(super) fn routes_left_to_parser(&self, ty: TypeId, executor: &Site<'a>) -> Vec<Route<'a>> {
        let Some(parser) = self.parser(ty) else { return Vec::new() };
        let matched: HashSet<_> = executor.branches.iter().flat_map(|arm| &arm.variants).collect();
        let takes_the_rest =
            executor.catch_alls().any(|arm| !self.refuses(arm) && !is_stub(arm.body));
        let mut routes = self.routes(&parser);
        routes.retain(|route| match self.built_variant(&route.branch) {
            Some(variant) => takes_the_rest && !matched.contains(&variant),
            None => !self.refuses(&route.branch),
        });
        routes
    }

    pub(super) fn parser(&self, ty: TypeId) -> Option<Rc<Site<'a>>> {
        if let Source::Parser(site, _) = &*self.source(ty) { Some(Rc::clone(site)) } else { None }
    }

    /// Whether the enum's parser fills its variants from arguments.
    pub(super) fn parser_uses_arguments(&self, ty: TypeId) -> bool {
        self.enums.is_given_arguments.get_or(ty, || {
            let Some(parser) = self.parser(ty) else { return false };
            parser
                .branches
                .iter()
                .any(|arm| arm.variants.is_empty() && self.uses_arguments(&parser, arm))
        })
    }

    /// The match that acts on the variants that `parser` builds, if it is the one that does the
    /// tools' work.
    pub(super) fn executor(&self, parser: &Site<'a>) -> Option<Rc<Site<'a>>> {
        let ty = self.parsed_enum(parser)?;
        let matches = self.sites_about(ty).into_iter().filter(|site| site.form == Form::Enum(ty));
        let best =
            matches.rev().max_by_key(|site| (self.fit(site).score, self.handler_count(site)))?;
        let score = self.fit(&best).score;
        let is_the_work = score > self.fit(parser).score
            || score > 0 && !self.calls_a_handler(parser) && !self.builds_replies(parser);
        is_the_work.then_some(best)
    }

    fn handler_count(&self, site: &Site<'a>) -> usize {
        let calls: Vec<_> = site.branches.iter().map(|branch| self.calls(site, branch)).collect();
        calls.iter().flat_map(|calls| calls.iter()).collect::<HashSet<_>>().len()
    }

    /// Whether the arms do the work themselves, so that the variants that they build are replies.
    fn builds_replies(&self, site: &Site<'a>) -> bool {
        let built: Vec<_> =
            site.named_branches().filter_map(|arm| self.built_variant(arm)).collect();
        let awaits = |branch: &&Branch<'a>| {
            self.calls(site, branch).iter().any(|&id| self.program.function(id).ir.is_async)
        };
        let variants = built.iter().collect::<HashSet<_>>().len();
        guess::sites::builds_replies(
            built.len(),
            variants,
            site.named_branches().filter(awaits).count(),
        )
    }

    fn source(&self, ty: TypeId) -> Rc<Source<'a>> {
        self.enums.naming.get_or(ty, || {
            let sites = self.sites_about(ty);
            let labels =
                |site: &&Rc<Site>| site.branches.iter().flat_map(|arm| &arm.labels).count();
            let parsers = sites.iter().filter(|site| self.parsed_enum(site) == Some(ty));
            let Some(parser) = parsers.rev().max_by_key(labels) else {
                return Rc::new(Source::Spelled(self.spelled_names(ty, &sites)));
            };
            let mut builders = HashMap::<_, Vec<_>>::new();
            for (index, branch) in parser.branches.iter().enumerate() {
                if let Some((_, variant)) = self.built_variant(branch).filter(|own| own.0 == ty) {
                    builders.entry(variant).or_default().push(index);
                }
            }
            Rc::new(Source::Parser(Rc::clone(parser), builders))
        })
    }

    /// The sites of the functions that may build or match a variant of the enum.
    fn sites_about(&self, ty: TypeId) -> Vec<Rc<Site<'a>>> {
        let names = self.program.ty(ty).variants().iter().map(|variant| variant.name.as_str());
        let functions = self.program.mentioners(names).into_iter();
        functions.flat_map(|function| self.survey(function).sites.clone()).collect()
    }

    fn spelled_names(&self, ty: TypeId, sites: &[Rc<Site<'a>>]) -> HashMap<usize, Vec<String>> {
        let variants = self.program.ty(ty).variants();
        let derived =
            (0..variants.len()).map(|index| (index, self.shapes.selecting_names(ty, index)));
        let derived: HashMap<_, _> = derived.filter(|(_, names)| !names.is_empty()).collect();
        if !derived.is_empty() || variants.iter().any(|variant| !variant.fields.is_empty()) {
            return derived;
        }
        // With no derive, a method may name the variants, for use as in
        // `ALL.iter().find(|tool| tool.name() == name)`.
        let in_methods = sites.iter().filter(|site| {
            site.form == Form::Enum(ty) && self.program.function(site.function).owner == Some(ty)
        });
        let described = |names: &HashMap<usize, Vec<String>>| {
            let names = names.values().flatten().map(|name| Name::Text(name.clone()));
            names.filter(|name| self.hints.names.contains(name)).count()
        };
        let best = in_methods.map(|site| self.texts_of_variants(site)).max_by_key(described);
        best.filter(|names| guess::is_most(described(names), variants.len())).unwrap_or_default()
    }

    fn texts_of_variants(&self, site: &Site<'a>) -> HashMap<usize, Vec<String>> {
        let mut texts = HashMap::new();
        for branch in &site.branches {
            if let Some(text) = self.program.text(branch.body.tail(), branch.function) {
                texts.extend(branch.variants.iter().map(|&(_, index)| (index, vec![text.clone()])));
            }
        }
        texts
    }

    /// The enum that the site turns names into, if the site is a parser.
    fn parsed_enum(&self, site: &Site<'a>) -> Option<TypeId> {
        if !matches!(site.form, Form::Match | Form::If) {
            return None;
        }
        self.enums.parsed.get_or(site.id(), || {
            let named: Vec<_> = site.branches.iter().filter(|arm| !arm.labels.is_empty()).collect();
            let mut built: Vec<_> =
                named.iter().filter_map(|arm| self.built_variant(arm)).collect();
            let &(ty, _) = built.first()?;
            built.retain(|&(other, _)| other == ty);
            let parser = guess::sites::Parser {
                arms: named.len(),
                building: built.len(),
                variants: built.iter().collect::<HashSet<_>>().len(),
                is_a_method_of_the_enum: self.program.function(site.function).owner == Some(ty),
            };
            parser.is_likely().then_some(ty)
        })
    }

    pub(super) fn built_variant(&self, branch: &Branch<'a>) -> Option<Variant> {
        self.variant_in(branch.body, branch.function)
    }

    /// The variant that `value` builds, looking through a call such as `Ok(..)` that has exactly
    /// one among its arguments.
    fn variant_in(&self, value: &'a Expr, function: FunctionId) -> Option<Variant> {
        let (program, value) = (self.program, value.tail());
        let path = match &value.kind {
            Kind::Return(Some(inner)) | Kind::Try(inner) => {
                return self.variant_in(inner, function);
            }
            Kind::Call { callee, .. } => callee.path(),
            Kind::Path(path) | Kind::Struct { path, .. } => Some(&**path),
            _ => None,
        };
        let own = path.and_then(|path| program.variant_at(path, program.place(function, path.at)));
        if own.is_some() {
            return own;
        }
        let (name, arguments) = value.call()?;
        // A call that is also given variables, as in `run(Mode::Fast, args)`, is a handler, and its
        // variant only a mode.
        let wraps = matches!(name, "Ok" | "Some" | "into" | "map")
            || !value.any(|part| matches!(part.kind, Kind::Local(_)));
        let wrapped = arguments.iter().filter(|_| wraps);
        let mut variants = wrapped.filter_map(|argument| self.variant_in(argument, function));
        variants.next().filter(|_| variants.next().is_none())
    }
}
