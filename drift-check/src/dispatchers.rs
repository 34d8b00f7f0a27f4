//! Resolves the dispatchers that the user names, with `--dispatch` or in the settings.

use std::collections::HashSet;

use crate::Error;
use crate::resolve::{FunctionId, Program};
use crate::workspace::Settings;

/// The functions that the command line names.
pub fn named(program: &Program, specs: &[String]) -> Result<Vec<FunctionId>, Error> {
    let mut functions = Vec::new();
    for spec in specs {
        let found = fitting(program, spec);
        functions.extend(one_of(program, found, &format!("`--dispatch {spec}`"))?);
    }
    Ok(functions)
}

/// The functions that the settings name in the checked packages.
pub fn configured(program: &Program) -> Result<Vec<FunctionId>, Error> {
    let (workspace, mut functions) = (program.workspace, Vec::new());
    let mut add = |settings: &Settings, package: Option<usize>| {
        for spec in &settings.dispatch {
            let mut found = fitting(program, spec);
            found.retain(|&id| {
                program.package_of(id).is_checked
                    && package.is_none_or(|package| package == program.package_index(id))
            });
            // The workspace's settings may name a function of a member that is not checked now.
            if !found.is_empty() || package.is_some() || workspace.root == settings.folder {
                let manifest = settings.folder.join("Cargo.toml");
                let source = format!("{}: `{spec}` in `dispatch`", manifest.display());
                functions.extend(one_of(program, found, &source)?);
            }
        }
        Ok::<_, Error>(())
    };
    add(&workspace.settings, None)?;
    for (index, package) in workspace.packages.iter().enumerate() {
        add(&package.settings, Some(index))?;
    }
    let mut seen = HashSet::new();
    functions.retain(|&id| seen.insert(id));
    Ok(functions)
}

/// The functions that fit `spec`, which is `[FILE:]FN`, where `FN` may be `Type::method`.
fn fitting(program: &Program, spec: &str) -> Vec<FunctionId> {
    let (file, path) = spec.rsplit_once(".rs:").map_or((String::new(), spec), |(stem, path)| {
        (format!("{stem}.rs").replace('\\', "/"), path)
    });
    let (owner, name) = path.rsplit_once("::").unwrap_or(("", path));
    let file_of = |id| program.sources.file(program.function(id).ir.at.file);
    let matches = program.functions().filter(|&(id, function)| {
        function.ir.name == name
            && (file.is_empty()
                || file_of(id).path.ends_with(file.trim_start_matches("./"))
                || std::fs::canonicalize(&file).is_ok_and(|path| path == file_of(id).path))
            && (owner.is_empty()
                || function.owner.is_some_and(|ty| program.ty(ty).ir.name == owner))
    });
    matches.map(|(id, _)| id).collect()
}

/// Requires the functions to be one definition. There can still be several, since a module that two
/// crates declare is loaded twice.
fn one_of(
    program: &Program,
    found: Vec<FunctionId>,
    source: &str,
) -> Result<Vec<FunctionId>, Error> {
    let place = |&id: &FunctionId| {
        let at = program.function(id).ir.at;
        format!("{}:{}", program.sources.file(at.file).name, at.start.0)
    };
    let mut places: Vec<_> = found.iter().map(place).collect();
    places.sort();
    places.dedup();
    match places.len() {
        0 => Err(Error::new(format!("{source} names no function"))),
        1 => Ok(found),
        _ => Err(Error::new(format!(
            "{source} fits {}; write `FILE:FN` or `Type::FN`",
            places.join(" and ")
        ))),
    }
}
