//! `unlinked-crate`: a dependency has annotations, but nothing mentions it, so the linker drops
//! them.

use std::collections::HashMap;

use crewmaster_syntax::Rule;

use crate::contracts::{Action, Wiring};
use crate::graph::transitive_closure;
use crate::resolve::Program;
use crate::source::Span;
use crate::verdict::{Claim, Definition, Level, Verdict};
use crate::workspace::{Package, libraries};

pub const DEFINITION: Definition = Definition {
    rule: Rule::UnlinkedCrate,
    level: Level::Warning,
    meaning: "Nothing mentions an annotated dependency, so the linker drops it.",
    fix: "Add `use that_crate as _;` to the crate's root.",
};

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    let program = wiring.program;
    let packages = &program.workspace.packages;
    let annotated = annotated_libraries(wiring);
    for (index, package) in packages.iter().enumerate().filter(|(_, it)| it.is_checked) {
        let linked = linked_crates(program, index);
        for (name, dependency) in libraries(program.workspace, index) {
            let folder = Some(&packages[dependency].folder);
            let mut needs = package.dependencies.iter().filter(|needs| !needs.is_dev);
            if let Some(needs) = needs.find(|needs| needs.folder.as_ref() == folder)
                && let Some(action) = annotated.get(&dependency)
                && !linked.contains(&program.function(action.function).krate)
            {
                let at = entry_in_manifest(wiring, &package.folder, &needs.key);
                verdict.judge(claim(package, &name, at.unwrap_or(action.at), action));
            }
        }
    }
}

/// For each package whose library has annotations, the first of them.
fn annotated_libraries<'w, 'a>(wiring: &Wiring<'w, 'a>) -> HashMap<usize, &'w Action<'a>> {
    let mut first = HashMap::new();
    for action in wiring.actions.all.iter().filter(|action| action.annotation.is_some()) {
        let krate = &wiring.program.crates[wiring.program.function(action.function).krate];
        if krate.library.is_some() {
            first.entry(krate.package).or_insert(action);
        }
    }
    first
}

/// The package's own crates, the libraries that they mention, and whatever those mention.
fn linked_crates(program: &Program, package: usize) -> Vec<usize> {
    let own = (0..program.crates.len()).filter(|&krate| program.crates[krate].package == package);
    transitive_closure(own.collect(), |krate| {
        let mentions = program.crates[krate].mentions.iter();
        mentions.filter_map(move |name| program.externs[krate].get(name).copied())
    })
}

fn claim(package: &Package, library: &str, at: Span, action: &Action) -> Claim {
    let user = &package.name;
    let message = format!("`{user}` never mentions `{library}`, so the linker drops its actions");
    Claim::new(&DEFINITION, at, message)
        .allow(&action.allow)
        .see(action.at, "this would be missing from the catalog")
        .help(format!("add `use {library} as _;` to the crate's root"))
        .steps([
            (action.at, format!("`{library}` describes an action here")),
            (at, format!("`{user}` depends on it, but its source never names it")),
        ])
}

fn entry_in_manifest(wiring: &Wiring, folder: &std::path::Path, key: &str) -> Option<Span> {
    let manifest = wiring.program.sources.read(&folder.join("Cargo.toml")).ok()?;
    let declares = |line: &str| {
        line.trim_start().split([' ', '=', '.']).next() == Some(key)
            || line.contains(&format!("dependencies.{key}]"))
    };
    let (index, line) = manifest.text.lines().enumerate().find(|(_, line)| declares(line))?;
    let number = index as u32 + 1;
    Some(Span {
        file: manifest.id,
        start: (number, 0),
        end: (number, line.trim_end().chars().count() as u32),
        ..Span::default()
    })
}
