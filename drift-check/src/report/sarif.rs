//! Writes a report as SARIF 2.1.0, for code scanning services.

use serde_json::{Value, json};

use super::{Finding, Report, level};
use crate::rules::{self, DEFINITIONS};
use crate::verdict::Definition;

impl Report {
    pub(crate) fn sarif(&self) -> Value {
        let rules: Vec<_> = DEFINITIONS.iter().map(rule).collect();
        let driver =
            json!({"name": "drift-check", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
        let run = json!({
            "tool": {"driver": driver},
            "columnKind": "unicodeCodePoints",
            "results": self.findings.iter().map(|finding| self.result(finding)).collect::<Vec<_>>(),
            "properties": {"checked": self.checked, "coverage": self.coverage},
        });
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [run],
        })
    }

    fn result(&self, finding: &Finding) -> Value {
        let place = &finding.location;
        let region = json!({
            "startLine": place.line,
            "startColumn": place.column,
            "endLine": place.end_line,
            "endColumn": place.end_column,
        });
        let file = json!({"uri": uri(&self.path_from_here(finding))});
        // In a SARIF message, square brackets make a link and braces a placeholder.
        let text = format!("{}; {}", finding.message, finding.help)
            .replace('\\', "\\\\")
            .replace('[', "\\[")
            .replace(']', "\\]")
            .replace('{', "{{")
            .replace('}', "}}");
        json!({
            "ruleId": finding.rule,
            "level": level(finding.is_error),
            "message": {"text": text},
            "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        })
    }
}

fn rule(definition: &Definition) -> Value {
    let page = rules::page(definition);
    // GitHub shows `fullDescription` as plain text and takes at most 1,024 characters, so it gets
    // only the first paragraph.
    let opening = page.split("\n\n").next().unwrap_or_default().replace('\n', " ");
    json!({
        "id": definition.rule.id(),
        "shortDescription": {"text": definition.meaning},
        "fullDescription": {"text": opening},
        "help": {"text": definition.fix, "markdown": page},
        "defaultConfiguration": {"level": rules::level(definition)},
    })
}

pub(super) fn uri(path: &str) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    path.bytes().map(escape).collect()
}
