//! The crate's modules import one way, in the order that ARCHITECTURE.md gives.

use std::fs;
use std::path::{Path, PathBuf};

/// The modules in the first column of the analyser's table, from the top.
fn layers() -> Vec<&'static str> {
    let page = include_str!("../../../ARCHITECTURE.md");
    let (_, section) = page.split_once("## drift-check").unwrap();
    let rows = section.lines().skip_while(|line| !line.starts_with("| `"));
    let cells = rows.map_while(|row| row.strip_prefix("| ")?.split('|').next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}

/// Unit tests may build a whole program, so they are left out.
fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        _ if path.file_stem().unwrap() == "tests" => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The first segment of each path that starts with `crate::`, outside comments.
fn imports(source: &str) -> Vec<&str> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let paths = code.flat_map(|line| line.split("crate::").skip(1));
    let each = paths.flat_map(|path| match path.strip_prefix('{') {
        Some(group) => group.split(", ").collect(),
        None => vec![path],
    });
    each.filter_map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next()).collect()
}

#[test]
fn a_module_imports_only_from_those_before_it() {
    let layers = layers();
    let rank = |module: &str| layers.iter().position(|layer| *layer == module);
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if matches!(module, "lib" | "main") {
            continue;
        }
        let own = rank(module).unwrap_or_else(|| panic!("ARCHITECTURE.md lacks `{module}`"));
        for file in sources(&path) {
            let source = fs::read_to_string(&file).unwrap();
            let later = imports(&source).into_iter().find(|import| rank(import) > Some(own));
            assert_eq!(later, None, "{} imports from a later module", file.display());
        }
    }
}
