//! Which crates PATH stands for. Manifests are read directly: running cargo could fetch a
//! toolchain, and fails on a package that sits inside a workspace without being a member.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use cargo_toml::{Dependency, Manifest, Product};

use crate::Error;
use crate::source::read_text;

pub struct Workspace {
    /// What paths in the report are relative to.
    pub root: PathBuf,
    pub packages: Vec<Package>,
}

#[derive(Default)]
pub struct Package {
    pub name: String,
    /// The folder of the manifest, or of the lone file.
    pub folder: PathBuf,
    /// False for a path dependency that is read only to resolve names.
    pub is_checked: bool,
    /// True if PATH named a source file, which need not be the root of a crate.
    pub is_lone_file: bool,
    pub edition: Edition,
    pub targets: Vec<Target>,
    pub dependencies: Vec<Requirement>,
    pub features: BTreeMap<String, Vec<String>>,
}

/// The default accepts the most, and serves for a file with no manifest.
#[derive(Clone, Copy, Default)]
pub enum Edition {
    #[default]
    Of2015,
    Of2018,
    Since2021,
}

pub struct Target {
    pub root: PathBuf,
    /// The name that other crates know it by, if it is the library.
    pub library: Option<String>,
}

pub struct Requirement {
    /// The key in the manifest.
    pub key: String,
    /// The package's own name, if the key renames it.
    pub renames: Option<String>,
    pub folder: Option<PathBuf>,
    pub is_dev: bool,
}

impl Requirement {
    pub fn package(&self) -> &str {
        self.renames.as_ref().unwrap_or(&self.key)
    }
}

impl Workspace {
    pub fn open(path: &Path) -> Result<Workspace, Error> {
        let shown = path.display();
        let path = path
            .canonicalize()
            .map_err(|error| Error::new(format!("cannot open {shown}: {error}")))?;
        let root =
            if path.is_dir() { path.clone() } else { path.parent().unwrap_or(&path).to_owned() };
        if !path.is_dir() && !path.ends_with("Cargo.toml") {
            let targets = vec![Target { root: path, library: None }];
            let lone = Package {
                folder: root.clone(),
                is_checked: true,
                is_lone_file: true,
                targets,
                ..Package::default()
            };
            return Ok(Workspace { root, packages: vec![lone] });
        }
        if !root.join("Cargo.toml").is_file() {
            return Err(Error::new(format!(
                "{shown} has no Cargo.toml; name a workspace, a package or one .rs file"
            )));
        }
        let top = manifest(&root)?;
        let mut queue = members(&root, &top)?;
        queue.push(root.clone());
        let mut seen = HashSet::new();
        let mut packages = Vec::new();
        while let Some(folder) = queue.pop() {
            if !seen.insert(folder.clone()) {
                continue;
            }
            // Cargo makes a member of every path dependency under the workspace's root.
            let is_member = top.workspace.as_ref().is_some_and(|workspace| {
                folder.starts_with(&root)
                    && !workspace
                        .exclude
                        .iter()
                        .any(|excluded| folder.starts_with(root.join(excluded)))
            });
            let Some(package) = package(&folder, is_member || folder == root)? else { continue };
            let needed = package
                .dependencies
                .iter()
                .filter(|needs| needs.package() != "crewmaster" && !needs.is_dev);
            queue.extend(needed.filter_map(|needs| needs.folder.clone()));
            packages.push(package);
        }
        packages.sort_by(|a, b| a.folder.cmp(&b.folder));
        Ok(Workspace { root, packages })
    }
}

fn manifest(folder: &Path) -> Result<Manifest, Error> {
    let path = folder.join("Cargo.toml");
    let invalid =
        |error: cargo_toml::Error| Error::new(format!("cannot read {}: {error}", path.display()));
    let mut manifest = Manifest::from_str(&read_text(&path)?).map_err(invalid)?;
    manifest.complete_from_path(&path).map_err(invalid)?;
    Ok(manifest)
}

fn members(root: &Path, top: &Manifest) -> Result<Vec<PathBuf>, Error> {
    let Some(workspace) = &top.workspace else { return Ok(Vec::new()) };
    let mut folders = Vec::new();
    for member in &workspace.members {
        let pattern = format!("{}/{member}", glob::Pattern::escape(&root.to_string_lossy()));
        let matches = glob::glob(&pattern)
            .map_err(|error| Error::new(format!("workspace member `{member}`: {error}")))?;
        let found: Vec<_> =
            matches.flatten().filter(|folder| folder.join("Cargo.toml").is_file()).collect();
        if found.is_empty() && !member.contains(['*', '?', '[']) {
            return Err(Error::new(format!("workspace member `{member}` has no Cargo.toml")));
        }
        let is_wanted = |folder: &PathBuf| {
            !workspace.exclude.iter().any(|excluded| *folder == root.join(excluded))
        };
        folders.extend(
            found.into_iter().filter(is_wanted).filter_map(|folder| folder.canonicalize().ok()),
        );
    }
    Ok(folders)
}

fn package(folder: &Path, is_checked: bool) -> Result<Option<Package>, Error> {
    let manifest = manifest(folder)?;
    let Some(name) = manifest.package.as_ref().map(|package| package.name.clone()) else {
        return Ok(None);
    };
    let target = |product: &Product, is_library: bool| {
        let library =
            product.name.as_ref().filter(|_| is_library).map(|name| name.replace('-', "_"));
        Some(Target { root: folder.join(product.path.as_ref()?), library })
    };
    // A published crate may list examples that it does not ship.
    let examples = manifest
        .example
        .iter()
        .filter_map(|example| target(example, false))
        .filter(|example| example.root.exists());
    let programs = manifest
        .bin
        .iter()
        .filter_map(|binary| target(binary, false))
        .chain(examples)
        .filter(|_| is_checked);
    let targets =
        manifest.lib.iter().filter_map(|library| target(library, true)).chain(programs).collect();

    let platforms = manifest.target.values();
    let normal =
        manifest.dependencies.iter().chain(platforms.flat_map(|platform| &platform.dependencies));
    let requirement = |(key, dependency): (&String, &Dependency), is_dev| Requirement {
        key: key.clone(),
        renames: dependency.package().map(str::to_owned),
        folder: (dependency.detail().and_then(|detail| detail.path.as_ref()))
            .and_then(|path| folder.join(path).canonicalize().ok())
            .filter(|folder| folder.join("Cargo.toml").is_file()),
        is_dev,
    };
    let dev = manifest.dev_dependencies.iter().map(|entry| requirement(entry, true));
    let dependencies = normal.map(|entry| requirement(entry, false)).chain(dev).collect();
    let features = manifest.features.clone();
    Ok(Some(Package {
        name,
        folder: folder.to_owned(),
        is_checked,
        is_lone_file: false,
        edition: edition(&manifest),
        targets,
        dependencies,
        features,
    }))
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

/// The libraries among a package's path dependencies: the name that its source uses, and the package.
pub fn libraries(workspace: &Workspace, package: usize) -> impl Iterator<Item = (String, usize)> {
    workspace.packages[package].dependencies.iter().filter_map(|needs| {
        let index = workspace
            .packages
            .iter()
            .position(|other| Some(&other.folder) == needs.folder.as_ref())?;
        let library =
            workspace.packages[index].targets.iter().find_map(|target| target.library.clone())?;
        Some((if needs.renames.is_some() { needs.key.replace('-', "_") } else { library }, index))
    })
}
