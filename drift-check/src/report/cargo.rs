//! Writes a report as the messages of `cargo check --message-format json`, which editors already
//! show.

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;

use annotate_snippets::Renderer;
use serde_json::{Value, json};

use super::human::{self, LONGEST_LINE, Note};
use super::sarif::uri;
use super::{Finding, Report, level, misspellings};
use crate::source::{BOM, File, relative};
use crate::workspace::{self, Target};

/// What is kept of a package once the check is over.
#[derive(Clone, Debug)]
pub(super) struct Package {
    pub name: String,
    pub is_checked: bool,
    id: String,
    manifest: PathBuf,
    target: Value,
}

impl Package {
    pub fn new(package: &workspace::Package) -> Package {
        let (name, folder) = (&package.name, package.folder.to_string_lossy().replace('\\', "/"));
        let folder = uri(folder.trim_start_matches("//?/").trim_start_matches('/'));
        let id = match package.folder.ends_with(name) {
            true => format!("path+file:///{folder}#{}", package.version),
            false => format!("path+file:///{folder}#{name}@{}", package.version),
        };
        Package {
            name: name.clone(),
            is_checked: package.is_checked,
            id,
            manifest: package.folder.join("Cargo.toml"),
            target: package.targets.first().map_or(Value::Null, |first| target(package, first)),
        }
    }

    fn message(&self, reason: &str, fields: Value) -> Value {
        let mut message = fields;
        message["reason"] = reason.into();
        message["package_id"] = self.id.as_str().into();
        message["manifest_path"] = self.manifest.to_string_lossy().into();
        message["target"] = self.target.clone();
        message
    }
}

fn target(package: &workspace::Package, target: &Target) -> Value {
    let kind = if target.library.is_some() { "lib" } else { "bin" };
    json!({
        "kind": [kind],
        "crate_types": [kind],
        "name": target.library.as_ref().unwrap_or(&package.name),
        "src_path": target.root.to_string_lossy(),
        "edition": package.stated_edition,
        "doc": false,
        "doctest": false,
        "test": false,
    })
}

impl Report {
    /// The report as cargo's JSON messages, one to a line.
    pub(crate) fn cargo(&self, is_success: bool) -> String {
        let findings = misspellings::joined(&self.findings);
        let mut messages = Vec::new();
        // rust-analyzer clears a package's old messages only when a run mentions that package, or
        // mentions none. So clean packages get an empty artifact message.
        let troubled: HashSet<_> = findings.iter().map(|finding| finding.package).collect();
        for (index, package) in self.packages.iter().enumerate() {
            if !troubled.is_empty() && !troubled.contains(&index) && !package.target.is_null() {
                messages.push(package.message("compiler-artifact", no_artifact()));
            }
        }
        for finding in &findings {
            let fields = json!({"message": self.diagnostic(finding)});
            messages.push(self.packages[finding.package].message("compiler-message", fields));
        }
        messages.push(json!({"reason": "build-finished", "success": is_success}));
        messages.iter().map(|message| format!("{message}\n")).collect()
    }

    fn diagnostic(&self, finding: &Finding) -> Value {
        let mark = |note: &Note, is_primary: bool| {
            let mut span = self.span(&note.file, note.file.range(note.at), is_primary);
            span["label"] = Some(note.text.as_str()).filter(|text| !text.is_empty()).into();
            span
        };
        let related = finding.snippets.related.iter().map(|note| mark(note, false));
        let spans: Vec<_> =
            [mark(&finding.snippets.primary, true)].into_iter().chain(related).collect();
        let mut suggestions = Vec::new();
        for (fix, edit) in
            finding.fix.iter().flat_map(|fix| fix.edits.iter().map(move |it| (fix, it)))
        {
            let mut span = self.span(&edit.file, edit.range.clone(), true);
            span["suggested_replacement"] = edit.text.as_str().into();
            span["suggestion_applicability"] =
                if fix.is_safe { "MachineApplicable" } else { "MaybeIncorrect" }.into();
            suggestions.push(span);
        }
        // rust-analyzer offers a fix at the spans of its help. The edit may be far from the
        // finding, so the finding's own span is added.
        suggestions.extend(finding.fix.as_ref().map(|_| mark(&finding.snippets.primary, true)));
        let help = json!({
            "message": finding.help,
            "code": null,
            "level": "help",
            "spans": suggestions,
            "children": [],
            "rendered": null,
        });
        json!({
            "$message_type": "diagnostic",
            "message": finding.message,
            "code": {"code": finding.rule, "explanation": null},
            "level": level(finding.is_error),
            "spans": spans,
            "children": [help],
            "rendered": human::render(finding, &Renderer::plain()) + "\n\n",
        })
    }

    fn span(&self, file: &File, range: Range<usize>, is_primary: bool) -> Value {
        let (start, end) = (file.position(range.start), file.position(range.end));
        let line = |number: u32| {
            let text = file.text[file.offset((number, 0))..].lines().next().unwrap_or_default();
            let from = if number == start.0 { start.1 as usize } else { 0 };
            let to = if number == end.0 { end.1 as usize } else { text.chars().count() };
            let fields =
                || json!({"text": text, "highlight_start": from + 1, "highlight_end": to + 1});
            (text.len() <= LONGEST_LINE).then(fields)
        };
        let skipped = if file.has_bom { BOM.len_utf8() } else { 0 };
        json!({
            "file_name": relative(&file.path, &self.cargo_root),
            "byte_start": skipped + range.start,
            "byte_end": skipped + range.end,
            "line_start": start.0,
            "line_end": end.0,
            "column_start": start.1 + 1,
            "column_end": end.1 + 1,
            "is_primary": is_primary,
            "text": (start.0..=end.0).map_while(line).collect::<Vec<_>>(),
            "label": null,
            "suggested_replacement": null,
            "suggestion_applicability": null,
            "expansion": null,
        })
    }
}

fn no_artifact() -> Value {
    let profile = json!({
        "opt_level": "0",
        "debuginfo": 0,
        "debug_assertions": true,
        "overflow_checks": true,
        "test": false,
    });
    json!({"profile": profile, "features": [], "filenames": [], "executable": null, "fresh": true})
}
