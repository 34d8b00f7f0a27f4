//! `crewmaster export`, `lint` and `diff`: the commands that only read lists of tools.
//!
//! Like every command, each returns its exit status, or `Err` with a message if it could not run.

use std::path::Path;
use std::process::ExitCode;

use crewmaster::{Catalog, Change, ChangeKind, ExportOptions, Finding, Format};
use serde_json::json;

use crate::terminal::{self, BAD, DOUBTFUL, FINE, line};
use crate::{Diff, Export, Lint, Style, files};

/// Exit status 1 if the command ran and found a problem, and 0 otherwise.
fn status(has_failed: bool) -> ExitCode {
    ExitCode::from(u8::from(has_failed))
}

fn options(format: Format, is_strict: bool) -> ExportOptions {
    if is_strict { format.strict() } else { format.into() }
}

/// Prints the tools in the format that `--to` names, or with `--into` updates a document.
pub fn export(arguments: &Export) -> Result<ExitCode, String> {
    let (catalog, to) = (files::catalog(&arguments.file)?, &arguments.to);
    if let Some(document) = &arguments.into {
        return match to.as_str() {
            "markdown" => update_table(&catalog, document, arguments.check),
            _ => Err("--into needs --to markdown".to_owned()),
        };
    }
    let format = to.parse::<Format>().ok();
    if arguments.strict && !format.is_some_and(Format::has_strict_mode) {
        terminal::warn(format!("{to} has no strict mode, so --strict changes nothing"));
    }
    if arguments.defer && !matches!(format, Some(Format::Anthropic | Format::OpenAiResponses)) {
        return Err(format!("{to} cannot defer tools; anthropic and openai-responses can"));
    } else if let Some(name) = arguments.keep.iter().find(|name| catalog.action(name).is_none()) {
        return Err(format!("--keep {name}: there is no such tool"));
    }
    let Some(format) = format else {
        return terminal::data(&if to == "html" {
            catalog.to_html()
        } else {
            catalog.to_markdown()
        })
        .map(|()| status(false));
    };
    let options = options(format, arguments.strict);
    match catalog.export(if arguments.defer { options.deferred(&arguments.keep) } else { options })
    {
        Ok(export) => {
            terminal::tell(export.losses().iter().map(|loss| line(DOUBTFUL, "warning", loss)));
            terminal::data(&format!("{:#}\n", export.value())).map(|()| status(false))
        }
        Err(error) => {
            terminal::tell(error.to_string().lines().map(|fault| line(BAD, "error", fault)));
            Ok(status(true))
        }
    }
}

/// Rewrites the table of tools in a Markdown file. With `only_checks` it writes nothing, and fails
/// if the table is out of date.
fn update_table(catalog: &Catalog, path: &Path, only_checks: bool) -> Result<ExitCode, String> {
    if path == "-" {
        return Err("--into needs a file, not standard input".to_owned());
    }
    let (document, name) = (files::Text::read(path)?, files::name(path));
    let updated =
        catalog.update_markdown(&document.text).map_err(|error| format!("{name}: {error}"))?;
    let is_current = updated == document.text;
    terminal::tell([if is_current {
        line(FINE, "current", name)
    } else if only_checks {
        line(BAD, "error", format!("the table in {name} is out of date; run this without --check"))
    } else {
        document.replace(&updated)?;
        line(FINE, "updated", name)
    }]);
    Ok(status(only_checks && !is_current))
}

/// Reports the findings for the tools and for each `--text`, and how many tokens the tools take.
pub fn lint(arguments: &Lint) -> Result<ExitCode, String> {
    files::stdin_at_most_once(arguments.texts.iter().chain([&arguments.file]))?;
    let catalog = files::catalog(&arguments.file)?;
    let mut sizes: Vec<_> =
        catalog.actions().map(|action| (action.name(), action.estimated_tokens())).collect();
    if sizes.is_empty() {
        return Err(format!("{} holds no tools", arguments.file.display()));
    }
    let formats = Format::ALL.iter().filter_map(|&format| {
        let options = options(format, arguments.strict);
        match &arguments.server_name {
            Some(name) if format == Format::Mcp => Some(options.server_name(name)),
            _ => (arguments.formats.is_empty() || arguments.formats.contains(&format))
                .then_some(options),
        }
    });
    let mut findings = catalog.lint(formats);
    for path in &arguments.texts {
        findings.extend(catalog.lint_text(&files::name(path), &files::text(path)?));
    }
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    if arguments.format == Style::Json {
        let sizes: Vec<_> =
            sizes.iter().map(|(name, tokens)| json!({"name": name, "tokens": tokens})).collect();
        terminal::data(&format!("{:#}\n", json!({"findings": findings, "tools": sizes})))?;
    } else {
        let finding = |finding: &Finding| {
            let (style, level) =
                if finding.is_error() { (BAD, "error") } else { (DOUBTFUL, "warning") };
            line(style, &format!("{level}[{}]", finding.rule()), finding)
        };
        let (count, total) = (sizes.len(), sizes.iter().map(|(_, tokens)| tokens).sum::<usize>());
        sizes.sort_by_key(|&(_, tokens)| std::cmp::Reverse(tokens));
        let largest: Vec<_> =
            sizes.iter().take(5).map(|(name, tokens)| format!("`{name}` {tokens}")).collect();
        let size =
            line(FINE, "size", format!("about {total} tokens; largest: {}", largest.join(", ")));
        let verdict = line(
            if errors > 0 { BAD } else { FINE },
            "checked",
            format!("tools {count}, errors {errors}, warnings {}", findings.len() - errors),
        );
        terminal::report(findings.iter().map(finding).chain([size, verdict]))?;
    }
    Ok(status(errors > 0 || arguments.deny_warnings && !findings.is_empty()))
}

/// Reports the changes from one list of tools to another, and fails if any breaks callers.
pub fn diff(arguments: &Diff) -> Result<ExitCode, String> {
    files::stdin_at_most_once([&arguments.old, &arguments.new])?;
    let changes = files::catalog(&arguments.old)?.diff(&files::catalog(&arguments.new)?);
    let breaking = changes.iter().filter(|change| change.is_breaking()).count();
    if arguments.format == Style::Json {
        terminal::data(&format!("{:#}\n", json!({"changes": changes})))?;
    } else {
        let change = |change: &Change| {
            if change.is_breaking() {
                line(BAD, "breaking", change)
            } else {
                line(FINE, "safe", change)
            }
        };
        let [added, removed, changed] =
            [ChangeKind::Added, ChangeKind::Removed, ChangeKind::Changed]
                .map(|kind| changes.iter().filter(|change| change.kind() == kind).count());
        let verdict = line(
            if breaking > 0 { BAD } else { FINE },
            "compared",
            format!("{added} added, {removed} removed, {changed} changed; {breaking} breaking"),
        );
        terminal::report(changes.iter().map(change).chain([verdict]))?;
    }
    Ok(status(breaking > 0))
}
