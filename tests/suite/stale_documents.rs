//! `lint_text` and `update_markdown`: finding stale text in a README or a prompt, and keeping its
//! table of tools current.

use crewmaster::Catalog;
use serde_json::json;

use crate::read;

const START: &str = "<!-- crewmaster:start -->";
const END: &str = "<!-- crewmaster:end -->";

fn scales() -> Catalog {
    let properties = json!({"bag": {"type": "string"}, "unitName": {"type": "string", "enum": ["g", "kg"], "default": "g"}});
    read(json!([
        {"name": "weigh_bag", "description": "Weigh a\nbag | box.\n\nMore.", "inputSchema": {"type": "object", "properties": properties, "required": ["bag"]}},
        {"name": "get_status", "description": "Say whether it is up."},
    ]))
}

fn findings(text: &str) -> Vec<String> {
    let findings = scales().lint_text("f", text);
    findings.iter().map(|finding| finding.to_string().replace(" the text", "")).collect()
}

#[test]
fn a_table_names_tools_that_are_gone_and_leaves_one_out() {
    let readme = "# Scales\n\nThe server has 3 tools.\n\n| Tool | Does |\n|---|---|\n| `weigh_sack` | Weighs a bag. |\n\
        | [tare\\_scale](#tare) | Zeroes the scale. |\n| **get_status** | Says whether it is up. |\n";
    for newline in ["\n", "\r\n", "\r"] {
        assert_eq!(
            findings(&readme.replace('\n', newline)),
            [
                "f:3: counts 3 tools, but there are 2",
                "f:5: lists the tools, but leaves out `weigh_bag`",
                "f:7: names the tool `weigh_sack`, which does not exist",
                "f:8: names the tool `tare_scale`, which does not exist",
            ]
        );
    }
}

#[test]
fn the_parameters_under_a_tool_are_held_to_its_schema() {
    let list = "## Tools\n\n- **weigh_bag** - Weighs.\n  - `bag`: Its label.\n  - `unit_name`: The unit.\n  - `tare`: Zero.\n\
        - **get_status**\n- **tare_scale**\n";
    assert_eq!(
        findings(list),
        [
            "f:5: names the parameter `unit_name`, which is spelled `unitName`",
            "f:6: names the parameter `tare`, which `weigh_bag` does not have",
            "f:8: names the tool `tare_scale`, which does not exist",
        ]
    );
    let sections = "### `weigh_bag`\n\n| Parameter | Default | Meaning |\n|--|--|--|\n| unitName | `kg` | 'g', 'kg' or 'lb' |\n\n\
        Returns:\n- `grams`: The weight.\n- `bag`: Its label.\n";
    assert_eq!(
        findings(sections),
        [
            "f:5: gives kg as the default of `unitName`, but the schema has \"g\"",
            "f:5: offers `lb` for `unitName`, which takes only `g`, `kg`",
        ]
    );
}

#[test]
fn a_prompt_is_read_as_prose() {
    assert_eq!(
        findings(
            "You run the scales. Always call\nweigh_sack first, then `weigh_bag(unit_name=\"g\")`."
        ),
        [
            "f:2: names the tool `weigh_sack`, which does not exist",
            "f:2: names the parameter `unit_name`, which is spelled `unitName`",
        ]
    );
}

#[test]
fn the_rest_of_a_readme_is_left_alone() {
    let readme = "Set `log_level` to debug.\n\n| Tool | Version |\n|---|---|\n| cargo | 1.88 |\n\n\
        | Variable | Meaning |\n|---|---|\n| `scale_port` | The port. |\n\n```sh\ncall weigh_sack\n```\n\n\
        ## Changelog\n\n### 0.1\n\n- Use `weigh_sack`.\n";
    assert_eq!(findings(readme), [""; 0]);
}

#[test]
fn any_text_can_be_read() {
    let pieces = [
        "weigh_bag",
        "weigh_sack",
        "unitName",
        "'",
        "`",
        "\"",
        "“",
        "(",
        ")",
        "=",
        "|",
        "|-|",
        "\n",
        "\n",
        "\r",
        " ",
        " ",
        "- ",
        "# ",
        "```",
        "..",
        "-",
        "1",
        ",",
        "default",
        "max",
        " tool",
        "é",
        "二",
        "\u{a0}",
        "://",
        "\\",
        "/",
        START,
        END,
    ];
    let (catalog, mut count) = (scales(), 0);
    for seed in 0..2_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let text: String = (0..40).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        for finding in catalog.lint_text("f", &format!("## weigh_bag\n{text}")) {
            assert!(json!(finding)["line"].as_u64() > Some(1), "seed {seed}: {finding}");
            count += 1;
        }
        if let Ok(updated) = catalog.update_markdown(&text) {
            assert_eq!(catalog.update_markdown(&updated).unwrap(), updated, "seed {seed}");
        }
    }
    assert!(count > 10, "{count}");
}

#[test]
fn the_table_is_replaced_and_all_else_is_kept() {
    let around =
        |table: &str| format!("# Scales\n```\n{START}\n```\n{START}\n{table}{END}\nThe end.");
    let table = "\n| Tool | Description | Required | Optional |\n|---|---|---|---|\n| `get_status` | Say whether it is up. |  |  |\n\
        | `weigh_bag` | Weigh a bag \\| box. | `bag` | `unitName` |\n\n";
    for newline in ["\n", "\r\n"] {
        let [old, new] = [around("Old.\n"), around(table)].map(|text| text.replace('\n', newline));
        assert_eq!(scales().update_markdown(&old).unwrap(), new);
        assert_eq!(findings(&new), [""; 0]);
    }
    let padded = around(&table.replace(" | ", "    | ").replace("---", " ------ "));
    assert_eq!(scales().update_markdown(&padded).unwrap(), padded);
}

#[test]
fn a_tool_s_own_text_cannot_end_the_table() {
    let catalog = read(json!([{"name": format!("`|\n{END}"), "description": END}]));
    let readme = catalog.update_markdown(&format!("{START}\n{END}\n")).unwrap();
    assert_eq!((readme.lines().count(), readme.matches(END).count()), (7, 1));
}

#[test]
fn markers_that_are_missing_repeated_or_swapped_are_refused() {
    for (document, complaint) in [
        (format!("{START}\n"), "there is no line `<!-- crewmaster:end -->`"),
        (format!("{START}\n{END}\n{START}\n"), "on both line 1 and line 3"),
        (format!("{END}\n{START}\n"), "comes before"),
    ] {
        let error = scales().update_markdown(&document).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}
