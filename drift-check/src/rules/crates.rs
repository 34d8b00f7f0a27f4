//! The rule about dependencies.

use crewmaster_syntax::Rule;

use super::Finding;
use crate::contracts::Wiring;
use crate::graph::closure;
use crate::source::Span;
use crate::workspace::libraries;

pub fn unlinked(wiring: &Wiring) -> Vec<Finding> {
    let program = wiring.program;
    let mut findings = Vec::new();
    for (index, package) in
        program.workspace.packages.iter().enumerate().filter(|(_, package)| package.is_checked)
    {
        // Whatever a mentioned library mentions is linked in too.
        let own = (0..program.crates.len())
            .filter(|&krate| program.crates[krate].package == index)
            .collect();
        let linked = closure(own, |krate| {
            program.crates[krate]
                .mentions
                .iter()
                .filter_map(move |name| program.externs[krate].get(name).copied())
        });
        for (name, dependency) in libraries(program.workspace, index) {
            let folder = &program.workspace.packages[dependency].folder;
            let Some(needs) = package
                .dependencies
                .iter()
                .find(|needs| !needs.is_dev && needs.folder.as_ref() == Some(folder))
            else {
                continue;
            };
            let is_dropped = |krate: usize| {
                program.crates[krate].package == dependency
                    && program.crates[krate].library.is_some()
                    && !linked.contains(&krate)
            };
            let Some(action) = wiring
                .actions
                .all
                .iter()
                .find(|action| is_dropped(program.function(action.function).krate))
            else {
                continue;
            };
            let message = format!(
                "`{}` never mentions `{name}`, so the linker drops its actions",
                package.name
            );
            let at = entry_in_manifest(wiring, &package.folder, &needs.key).unwrap_or(action.at);
            let finding = Finding::new(Rule::UnlinkedCrate, at, message)
                .see(action.at, "this would be missing from the catalog");
            findings.extend(
                finding
                    .help(format!("add `use {name} as _;` to the crate's root"))
                    .unless(&action.allow),
            );
        }
    }
    findings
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
    })
}
