//! `unregistered-tool`: a type implements the tool trait, but unlike its siblings is never
//! constructed.

mod uses;

use crewmaster_syntax::Rule;

use self::uses::Uses;
use crate::contracts::{Link, Wiring};
use crate::frontends::{Dispatcher, Route};
use crate::guess;
use crate::resolve::{Function, Program, TypeId};
use crate::verdict::{Claim, Definition, Level, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::UnregisteredTool,
    level: Level::Warning,
    meaning: "A type implements the tool trait, but unlike its siblings it is never constructed.",
    fix: "Register it where its siblings are, or delete it.",
};

/// A type that implements the tool trait.
struct Implementor<'w, 'a> {
    ty: TypeId,
    route: &'w Route<'a>,
    link: &'w Link,
}

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    // Source that could not be read may register any tool.
    if !wiring.gaps.is_empty() {
        return;
    }
    let mut uses = None;
    for (dispatcher, links) in wiring.dispatchers.iter().zip(&wiring.links) {
        if dispatcher.is_registry && !dispatcher.is_generated && dispatcher.guess.is_none() {
            let uses = uses.get_or_insert_with(|| Uses::of(wiring.program));
            verdict.extend(check_trait(wiring, dispatcher, links, uses));
        }
    }
}

fn check_trait(
    wiring: &Wiring,
    dispatcher: &Dispatcher,
    links: &[Link],
    uses: &Uses,
) -> Vec<Claim> {
    let program = wiring.program;
    let routes = dispatcher.routes.iter().zip(links);
    let all: Vec<_> = routes
        .filter_map(|(route, link)| {
            let ty = program.function(*route.calls.first()?).owner?;
            Some(Implementor { ty, route, link })
        })
        .collect();
    let name = |tool: &Implementor| program.ty(tool.ty).ir.name.as_str();
    let registered: Vec<_> =
        all.iter().filter_map(|tool| Some((name(tool), uses.in_a_body(name(tool))?))).collect();
    if !guess::is_most(registered.len(), all.len())
        || is_for_other_programs(program, program.function(dispatcher.function).krate)
    {
        return Vec::new();
    }

    let (sibling, used_at) = registered[0];
    let mut claims = Vec::new();
    for tool in all.iter().filter(|tool| !uses.may_be_used(name(tool))) {
        let Some(&action) = tool.link.takes().first() else { continue };
        let (action, ty, at) = (&wiring.actions.all[action], name(tool), tool.route.label.at);
        let message =
            format!("`{ty}` is never constructed, so no model can call `{}`", action.name);
        let claim = Claim::new(&DEFINITION, at, message)
            .see(used_at, format!("its sibling `{sibling}` is used here"))
            .help(format!("register `{ty}` as its siblings are, or delete it"))
            .steps([(at, format!("outside of tests, only its own impls name `{ty}`"))]);
        claims.push(claim.action(action).dispatcher(program, dispatcher));
    }
    claims
}

/// Whether code that was not read may register the crate's tools: it is a library that no program
/// here is built from, or a single file that may be a module of something larger.
fn is_for_other_programs(program: &Program, krate: usize) -> bool {
    let is_an_example = |main: &Function| {
        program.sources.file(main.ir.at.file).name.split('/').any(|folder| folder == "examples")
    };
    let mut mains = program.functions().map(|(_, function)| function).filter(|function| {
        function.ir.name == "main" && program.crates[function.krate].library.is_none()
    });
    !mains
        .any(|main| main.krate == krate || program.links(main.krate, krate) && !is_an_example(main))
}
