//! Reads the targets and dependencies from one `Cargo.toml`.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_toml::{Dependency, Manifest, Product};

use super::members::normalize;
use super::{Edition, Package, Requirement, Settings, Target};
use crate::Error;
use crate::source::read_text;

/// The manifest in `folder`, as it is written.
pub fn parse(folder: &Path) -> Result<Manifest, Error> {
    let text = read_text(&folder.join("Cargo.toml"))?;
    Manifest::from_str(&text).map_err(|error| invalid(folder, &error))
}

/// The manifest in `folder`, with what it inherits from its workspace.
pub fn read(folder: &Path) -> Result<Manifest, Error> {
    let mut manifest = parse(folder)?;
    // cargo_toml discovers binaries and examples differently from cargo, so its findings are
    // discarded, and `programs` does that job.
    let written = (manifest.bin.clone(), manifest.example.clone());
    let completed = manifest.complete_from_path(&folder.join("Cargo.toml"));
    completed.map_err(|error| invalid(folder, &error))?;
    (manifest.bin, manifest.example) = written;
    Ok(manifest)
}

fn invalid(folder: &Path, error: &cargo_toml::Error) -> Error {
    Error::new(format!("cannot read {}: {error}", folder.join("Cargo.toml").display()))
}

/// Reads the package in `folder`, or `None` for a virtual manifest. A package that is not checked
/// keeps only its library target.
pub fn package(folder: &Path, is_checked: bool) -> Result<Option<Package>, Error> {
    let manifest = read(folder)?;
    let Some(about) = &manifest.package else { return Ok(None) };
    let mut targets = Vec::from_iter(manifest.lib.as_ref().and_then(|lib| library(folder, lib)));
    if is_checked {
        let mut found = discover(&folder.join("src/bin"));
        found.push((about.name.clone(), folder.join("src/main.rs")));
        found.retain(|(_, root)| root.is_file());
        let binaries = programs(folder, &manifest.bin, found, about.autobins);
        let found = discover(&folder.join("examples"));
        let mut examples = programs(folder, &manifest.example, found, about.autoexamples);
        // A published crate may list examples that it does not ship.
        examples.retain(|root| root.exists());
        targets.extend(
            binaries.into_iter().chain(examples).map(|root| Target { root, library: None }),
        );
    }
    let year = about.edition.get().map_or(2015, |&edition| edition as u16);
    Ok(Some(Package {
        name: about.name.clone(),
        version: about.version.get().map_or("0.0.0".to_owned(), ToString::to_string),
        stated_edition: year.to_string(),
        settings: Settings::read(
            folder,
            "package",
            about.metadata.as_ref().filter(|_| is_checked),
        )?,
        folder: folder.to_owned(),
        is_checked,
        is_lone_file: false,
        edition: edition(&manifest),
        targets,
        dependencies: requirements(folder, &manifest),
        features: manifest.features.clone(),
    }))
}

fn library(folder: &Path, library: &Product) -> Option<Target> {
    let name = library.name.as_ref()?.replace('-', "_");
    Some(Target { root: folder.join(library.path.as_ref()?), library: Some(name) })
}

/// The names and roots of the programs in a folder: each `name.rs` and `name/main.rs`.
fn discover(folder: &Path) -> Vec<(String, PathBuf)> {
    let program = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
        if entry.path().is_dir() {
            return Some((name, entry.path().join("main.rs"))).filter(|(_, root)| root.is_file());
        }
        Some((name.strip_suffix(".rs")?.to_owned(), entry.path()))
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut found: Vec<_> = entries.filter_map(program).collect();
    found.sort();
    found
}

/// The root files of the binaries or examples: those `listed` in the manifest and, if
/// `takes_unlisted`, those `found` on disk that share no name or file with them.
fn programs(
    folder: &Path,
    listed: &[Product],
    found: Vec<(String, PathBuf)>,
    takes_unlisted: bool,
) -> Vec<PathBuf> {
    let root = |program: &Product| {
        let by_name = || found.iter().find(|(name, _)| program.name.as_ref() == Some(name));
        let stated = program.path.as_ref().map(|path| folder.join(path));
        stated.or_else(|| by_name().map(|(_, root)| root.clone()))
    };
    let mut roots: Vec<_> = listed.iter().filter_map(root).collect();
    for (name, root) in found {
        let is_listed = listed.iter().any(|program| program.name.as_ref() == Some(&name));
        if takes_unlisted && !is_listed && !roots.contains(&root) {
            roots.push(root);
        }
    }
    roots
}

/// The oldest edition among the targets, each of which may have its own.
fn edition(manifest: &Manifest) -> Edition {
    let targets = manifest.lib.iter().chain(&manifest.bin).chain(&manifest.example);
    let of_package = manifest.package.as_ref().and_then(|package| package.edition.get().ok());
    match targets.filter_map(|target| target.edition).chain(of_package.copied()).min() {
        None | Some(cargo_toml::Edition::E2015) => Edition::Of2015,
        Some(cargo_toml::Edition::E2018) => Edition::Of2018,
        Some(_) => Edition::Since2021,
    }
}

/// The dependencies that the targets can name. Build dependencies are left out.
fn requirements(folder: &Path, manifest: &Manifest) -> Vec<Requirement> {
    let requirement = |(key, dependency): (&String, &Dependency), is_dev| Requirement {
        key: key.clone(),
        renames: dependency.package().map(str::to_owned),
        folder: dependency_folder(folder, dependency).and_then(|path| path.canonicalize().ok()),
        is_dev,
    };
    let platforms = || manifest.target.values();
    let normal = manifest.dependencies.iter().chain(platforms().flat_map(|it| &it.dependencies));
    let dev =
        manifest.dev_dependencies.iter().chain(platforms().flat_map(|it| &it.dev_dependencies));
    let normal = normal.map(|entry| requirement(entry, false));
    normal.chain(dev.map(|entry| requirement(entry, true))).collect()
}

pub fn every_dependency(manifest: &Manifest) -> impl Iterator<Item = &Dependency> {
    let general =
        [&manifest.dependencies, &manifest.dev_dependencies, &manifest.build_dependencies];
    let platforms = manifest.target.values();
    let specific =
        platforms.flat_map(|it| [&it.dependencies, &it.dev_dependencies, &it.build_dependencies]);
    general.into_iter().chain(specific).flat_map(|table| table.values())
}

/// The folder of a path dependency. `None` for any other dependency, or if the folder has no
/// manifest.
pub fn dependency_folder(folder: &Path, dependency: &Dependency) -> Option<PathBuf> {
    let path = normalize(&folder.join(dependency.detail()?.path.as_ref()?));
    path.join("Cargo.toml").is_file().then_some(path)
}
