//! Finds the crates to check under the path that the user gave.
//!
//! Manifests are read directly, because running cargo could fetch a toolchain, and fails on a
//! package that sits inside a workspace without being a member.

mod manifest;
mod members;
mod settings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use self::settings::{Setting, Settings};
use crate::Error;
use crate::source::{Gap, Sources, Span};

pub struct Workspace {
    /// The folder that paths in the report are relative to.
    pub root: PathBuf,
    /// The root of the workspace that `root` is a member of, or else `root` itself.
    pub cargo_root: PathBuf,
    /// The workspace's settings, from the manifest at `cargo_root`. They apply to all members.
    pub settings: Settings,
    /// The packages, sorted by folder.
    pub packages: Vec<Package>,
    /// The entries of `members` that name no package.
    missing_members: Vec<String>,
}

#[derive(Default)]
pub struct Package {
    pub name: String,
    pub version: String,
    /// The folder of the manifest, or of the lone file.
    pub folder: PathBuf,
    /// False for a path dependency that is read only to resolve names.
    pub is_checked: bool,
    /// True if the user named one source file, which need not be the root of a crate.
    pub is_lone_file: bool,
    pub edition: Edition,
    /// The edition's year, as the manifest states it for the package.
    pub stated_edition: String,
    /// The package's own settings. Empty unless the package is checked.
    pub settings: Settings,
    pub targets: Vec<Target>,
    pub dependencies: Vec<Requirement>,
    pub features: BTreeMap<String, Vec<String>>,
}

/// The editions that parse differently. The default, 2015, accepts the most syntax, so it suits a
/// file that has no manifest.
#[derive(Clone, Copy, Default)]
pub enum Edition {
    #[default]
    Of2015,
    Of2018,
    Since2021,
}

pub struct Target {
    pub root: PathBuf,
    /// For a library: the name that other crates know it by.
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
                version: "0.0.0".to_owned(),
                stated_edition: "2015".to_owned(),
                targets,
                ..Package::default()
            };
            let (cargo_root, settings) = (root.clone(), Settings::default());
            let (packages, missing_members) = (vec![lone], Vec::new());
            return Ok(Workspace { root, cargo_root, settings, packages, missing_members });
        }
        if !root.join("Cargo.toml").is_file() {
            return Err(no_manifest(&root, &shown.to_string()));
        }
        let mut members = members::of(&root, &manifest::parse(&root)?)?;
        let cargo_root = members::root_of(&root).unwrap_or_else(|| root.clone());
        let metadata = manifest::parse(&cargo_root)?.workspace.and_then(|it| it.metadata);
        let mut settings = Settings::read(&cargo_root, "workspace", metadata.as_ref())?;
        settings.keep_in(&root);
        members.folders.retain(|folder| !settings.excludes(&folder.join("Cargo.toml")));
        let mut packages = with_dependencies(&members.folders)?;
        // An excluded binary is dropped. An excluded library stays, since other crates may need it
        // to resolve their names.
        for Package { targets, settings: own, .. } in &mut packages {
            let is_left_out = |root: &Path| own.excludes(root) || settings.excludes(root);
            targets.retain(|target| target.library.is_some() || !is_left_out(&target.root));
        }
        Ok(Workspace { root, cargo_root, settings, packages, missing_members: members.missing })
    }

    /// The index of the innermost package around a file, or else of the first that has a target.
    pub fn package_around(&self, file: &Path) -> usize {
        let at =
            |folder: &Path| self.packages.binary_search_by(|it| it.folder.as_path().cmp(folder));
        let around = file.ancestors().filter_map(|folder| at(folder).ok());
        let mut all = around.chain(0..self.packages.len());
        all.find(|&index| !self.packages[index].targets.is_empty()).unwrap_or(0)
    }

    /// The settings that apply to a file: its package's, and then the workspace's.
    pub fn settings_for(&self, file: &Path) -> [&Settings; 2] {
        [&self.packages[self.package_around(file)].settings, &self.settings]
    }

    pub fn leaves_out(&self, file: &Path) -> bool {
        self.settings_for(file).iter().any(|settings| settings.excludes(file))
    }

    /// The error for a run that found no `what`. It names any `exclude`, which may be the cause.
    pub fn nothing_found(&self, what: &str, advice: &str) -> Error {
        let settings =
            self.packages.iter().map(|package| &package.settings).chain([&self.settings]);
        let exclusions: String =
            settings.filter_map(Settings::exclusion).map(|clause| clause + "; ").collect();
        Error::new(format!("no {what} found under {}; {exclusions}{advice}", self.root.display()))
    }

    /// The baseline files that the settings name for the checked packages.
    pub fn baselines(&self) -> BTreeSet<PathBuf> {
        let checked = self.packages.iter().filter(|package| package.is_checked);
        let of = |it: &Package| it.settings.baseline.clone().or(self.settings.baseline.clone());
        checked.filter_map(of).collect()
    }

    pub fn lacks_a_member(&self) -> bool {
        !self.missing_members.is_empty()
    }

    /// A gap for each workspace member that is listed but has no manifest.
    pub fn gaps(&self, sources: &Sources) -> Result<Vec<Gap>, Error> {
        let gap = |member: &String| {
            let manifest = sources.read(&self.root.join("Cargo.toml"))?;
            let line = manifest.text.lines().position(|line| line.contains(&format!("{member:?}")));
            let start = (line.unwrap_or(0) as u32 + 1, 0);
            let at = Span { file: manifest.id, start, end: start, ..Span::default() };
            Ok(Gap { at, reason: format!("workspace member `{member}` has no Cargo.toml") })
        };
        self.missing_members.iter().map(gap).collect()
    }
}

/// The error for a folder without a `Cargo.toml`. It lists the packages below the folder, if there
/// are any.
fn no_manifest(root: &Path, shown: &str) -> Error {
    const DEEPEST: usize = 3;
    let (mut level, mut packages) = (vec![root.to_owned()], Vec::new());
    for _ in 0..DEEPEST {
        let entries = level.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let visible = folders.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        let (found, others): (Vec<_>, _) =
            visible.map(|entry| entry.path()).partition(|path| path.join("Cargo.toml").is_file());
        packages.extend(found.iter().map(|path| crate::source::relative(path, root)));
        level = others;
    }
    packages.sort();
    Error::new(match &packages[..] {
        [] => format!("{shown} has no Cargo.toml; name a workspace, a package or one .rs file"),
        _ => format!(
            "{shown} has no Cargo.toml; name one of the packages below it: {}",
            packages.join(", ")
        ),
    })
}

/// The members, and the path dependencies that are read only to resolve their names.
fn with_dependencies(members: &BTreeSet<PathBuf>) -> Result<Vec<Package>, Error> {
    let mut queue: Vec<_> = members.iter().cloned().collect();
    let mut seen = members.clone();
    let mut packages = Vec::new();
    while let Some(folder) = queue.pop() {
        let Some(package) = manifest::package(&folder, members.contains(&folder))? else {
            continue;
        };
        let needed = package
            .dependencies
            .iter()
            .filter(|needs| needs.package() != "crewmaster" && !needs.is_dev);
        let folders = needed.filter_map(|needs| needs.folder.clone());
        queue.extend(folders.filter(|folder| seen.insert(folder.clone())));
        packages.push(package);
    }
    packages.sort_by(|a, b| a.folder.cmp(&b.folder));
    Ok(packages)
}

/// The libraries among a package's path dependencies, each as the name that the source uses for it
/// and the index of its package.
pub fn libraries(workspace: &Workspace, package: usize) -> impl Iterator<Item = (String, usize)> {
    workspace.packages[package].dependencies.iter().filter_map(|needs| {
        let folder = needs.folder.as_ref()?;
        let index = workspace.packages.binary_search_by_key(&folder, |other| &other.folder).ok()?;
        let library =
            workspace.packages[index].targets.iter().find_map(|target| target.library.clone())?;
        Some((if needs.renames.is_some() { needs.key.replace('-', "_") } else { library }, index))
    })
}
