//! The members of a workspace, by cargo's rules.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use cargo_toml::Manifest;

use super::manifest::{self, dependency_folder, every_dependency};
use crate::Error;

#[derive(Default)]
pub struct Members {
    /// The members' folders, as canonical paths.
    pub folders: BTreeSet<PathBuf>,
    /// The entries of `members` that name no package.
    pub missing: Vec<String>,
}

/// Finds the members: the root package, the listed packages, and each path dependency of a member
/// that lies under the root or names it as its workspace. Without a `[workspace]` table, the
/// package at `root` is the only member.
pub fn of(root: &Path, top: &Manifest) -> Result<Members, Error> {
    let mut members = Members::default();
    let Some(workspace) = &top.workspace else {
        members.folders.insert(root.to_owned());
        return Ok(members);
    };
    let mut queue = vec![root.to_owned()];
    for entry in &workspace.members {
        let found = expand(root, entry)?;
        if found.is_empty() && !entry.contains(['*', '?', '[']) {
            members.missing.push(entry.clone());
        }
        queue.extend(found);
    }
    while let Some(folder) = queue.pop() {
        let Ok(canonical) = folder.canonicalize() else { continue };
        let is_left_out = folder != root && is_excluded(root, top, &folder);
        if is_left_out || !members.folders.insert(canonical) {
            continue;
        }
        let manifest = manifest::read(&folder)?;
        let needed = every_dependency(&manifest).filter_map(|it| dependency_folder(&folder, it));
        queue.extend(needed.filter(|needed| {
            needed.starts_with(root) || root_of(needed).is_some_and(|other| other == root)
        }));
    }
    Ok(members)
}

fn expand(root: &Path, entry: &str) -> Result<Vec<PathBuf>, Error> {
    let pattern = Path::new(&glob::Pattern::escape(&root.to_string_lossy())).join(entry);
    let matches = glob::glob(&pattern.to_string_lossy())
        .map_err(|error| Error::new(format!("workspace member `{entry}`: {error}")))?;
    let folders = matches.flatten().map(|folder| normalize(&folder));
    Ok(folders.filter(|folder| folder.join("Cargo.toml").is_file()).collect())
}

/// Whether the workspace excludes `folder`. As in cargo, `members` wins over `exclude`, and entries
/// of both are compared as folders, not as globs.
fn is_excluded(root: &Path, top: &Manifest, folder: &Path) -> bool {
    let manifest = folder.join("Cargo.toml");
    let covers = |entries: &[String]| entries.iter().any(|it| manifest.starts_with(root.join(it)));
    top.workspace.as_ref().is_some_and(|it| covers(&it.exclude) && !covers(&it.members))
}

/// The root of the workspace that `package` belongs to: the nearest manifest at or above it that
/// has a `[workspace]` table, or the folder that `package.workspace` names.
pub fn root_of(package: &Path) -> Option<PathBuf> {
    package.ancestors().find_map(|folder| {
        let manifest = manifest::parse(folder).ok()?;
        if manifest.workspace.is_some() {
            return (!is_excluded(folder, &manifest, package)).then(|| folder.to_owned());
        }
        Some(normalize(&folder.join(manifest.package?.workspace?)))
    })
}

/// Removes `..` without following links, as cargo does before it asks what lies under the root.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = normal.pop(),
            _ => normal.push(part),
        }
    }
    normal
}
