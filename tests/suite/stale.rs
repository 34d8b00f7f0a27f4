//! The lint rule `stale-text`, which finds descriptions that no longer match the tools.

use crewmaster::{Catalog, Format};
use serde_json::{Value, json};

use crate::read;

/// A catalog of `board_list`, and of `board_edit` with this description and these parameters.
fn boards(description: &str, properties: Value) -> Catalog {
    read(json!([
        {"name": "board_list", "description": "List the boards.", "inputSchema": {"type": "object", "properties": {"only_open": {"type": "boolean"}}}},
        {"name": "board_edit", "description": description, "inputSchema": {"type": "object", "properties": properties}},
    ]))
}

fn messages(catalog: &Catalog) -> Vec<String> {
    let findings =
        catalog.lint([Format::Mcp; 0]).into_iter().filter(|finding| finding.rule() == "stale-text");
    findings
        .inspect(|finding| assert!(!finding.is_error()))
        .map(|finding| finding.to_string())
        .collect()
}

/// Each case is a text and the findings expected for it, each given as a part of its message.
#[track_caller]
fn assert_each(cases: &[(&str, &[&str])], catalog: impl Fn(&str) -> Catalog) {
    let wrong = cases.iter().map(|(text, parts)| (text, parts, messages(&catalog(text)))).filter(
        |(_, parts, found)| {
            found.len() != parts.len()
                || found.iter().zip(**parts).any(|(message, part)| !message.contains(part))
        },
    );
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn of_parameter(schema: Value) -> impl Fn(&str) -> Catalog {
    move |text| {
        let mut schema = schema.clone();
        schema["description"] = text.into();
        boards(
            "Change a card.",
            json!({"x": schema, "page_size": {"type": "integer", "default": 7}}),
        )
    }
}

#[test]
fn naming_a_tool_that_does_not_exist_is_reported() {
    let cases: &[(&str, &[&str])] = &[
        (
            "To link two cards, call `board_connect` after `board_list`.",
            &["`board_edit`: its description names the tool `board_connect`, which does not exist"],
        ),
        ("Use board_find or board_scan first.", &["`board_find`", "`board_scan`"]),
        ("The id is returned by board_create.", &["`board_create`"]),
        ("See also board_history.", &["`board_history`"]),
        ("See the 'card_move' tool.", &["`card_move`"]),
        ("Use `search_cards` to get an id.", &["`search_cards`"]),
        ("Call boardList first.", &["`boardList`, which is spelled `board_list`"]),
        ("Call `mcp__kanban__board_list`, then call `mcp__kanban__board_sort`.", &["board_sort"]),
        ("Take it from `board_id` in the reply.", &[]),
        ("Use the `board_color` field.", &[]),
        ("Use board_config.json, `board_*` or https://example.com/?q=board_x.", &[]),
        ("Use this in place of the deprecated `board_change` tool.", &[]),
        ("Runs the `git` tool, using BOARD_TOKEN.", &[]),
    ];
    assert_each(cases, |text| boards(text, json!({})));
}

#[test]
fn a_tool_that_has_gained_a_prefix_is_reported_with_its_new_name() {
    let catalog =
        read(json!([{"name": "mesh_list_traces", "description": "Use this after list_traces."}]));
    assert!(messages(&catalog)[0].ends_with("`list_traces`, which is spelled `mesh_list_traces`"));
}

#[test]
fn naming_a_parameter_that_does_not_exist_is_reported() {
    let cases: &[(&str, &[&str])] = &[
        (
            "Set `max_stops` to limit changes, and `needs_seat` to reserve.",
            &["`max_stops`, which is spelled `maxStops`", "`needs_seat`"],
        ),
        ("用max_stops限制换乘。", &["`max_stops`"]),
        ("Use the 'cursor' parameter to page.", &["`cursor`, which the tool does not have"]),
        ("Nothing is saved when dry_run is true.", &["`dry_run`"]),
        ("Pass `only_open` to skip the rest.", &["`only_open`"]),
        ("Then call `board_list(only_shut=true)`.", &["`only_shut`"]),
        ("Requires `trip_id`, and an optional `dry_run` flag.", &["`trip_id`", "`dry_run`"]),
        (
            "Plan it.\n\nArgs:\n  maxStops (int): Most.\n  via: A stop.\n\nReturns:\n  legs: The legs.",
            &["`via`"],
        ),
        ("Requires `admin_write` permission.", &[]),
        ("Call board_list with only_open=true.", &[]),
        ("Returns `max_stops` and `next_page`.", &[]),
        ("It reads MAX_STOPS, and the user's `maxStops` isn't changed.", &[]),
    ];
    assert_each(cases, |text| {
        boards(text, json!({"maxStops": {"type": "integer"}, "needsSeat": {"type": "boolean"}}))
    });
    let open = json!({"settings": {"type": "object"}});
    assert_eq!(messages(&boards("Set `dry_run` to true among the settings.", open)), [""; 0]);
}

#[test]
fn offering_a_value_that_the_enum_lacks_is_reported() {
    let cases: &[(&str, &[&str])] = &[
        (
            "What to do: 'enable', 'disable' or 'bounce'.",
            &[
                "at `x`, the description offers `bounce` for `x`, which takes only `disable`, `enable`",
            ],
        ),
        ("“enable” (at once), “disable” (later) or “bounce” (both)", &["`bounce`"]),
        ("One of: enable, disable, bounce.", &["`bounce`"]),
        ("The change (enable/disable/bounce).", &["`bounce`"]),
        (
            "Options:\n1. enable - On.\n2. disable - Off; sets `is_down`.\n3. bounce - Both.",
            &["`bounce`"],
        ),
        ("\"enable\" turns it on. \"bounce\" restarts it.", &["`bounce`"]),
        ("Either 'Enable' or 'disable'.", &["`Enable`"]),
        ("Defaults to 'bounce'.", &["`bounce`"]),
        ("'enable' or 'disable', but not 'on' or 'off'.", &[]),
        ("Whether to enable, disable or otherwise change the port.", &[]),
        ("`enable`, `disable` or `null`. It sets 'speed' and 'duplex'.", &[]),
    ];
    let listed = json!({"type": "string", "enum": ["enable", "disable"]});
    let variants = json!({"oneOf": [{"const": "enable"}, {"const": "disable"}]});
    for schema in [
        json!({"type": "array", "items": listed}),
        json!({"anyOf": [listed, {"type": "null"}]}),
        listed.clone(),
        variants,
    ] {
        assert_each(cases, of_parameter(schema));
    }
    assert_each(&[(cases[0].0, &[])], of_parameter(json!({"anyOf": [listed, {"type": "string"}]})));
    let cases: &[(&str, &[&str])] = &[
        ("It waits when action is 'bounce'.", &["`bounce` for `action`"]),
        ("Only the 'enable' and 'bounce' actions wait.", &["`bounce` for `action`"]),
        ("Actions:\n- enable: On.\n- disable: Off.\n- bounce: Both.", &["`bounce` for `action`"]),
        ("It waits when `action=\"enable\"`.", &[]),
    ];
    assert_each(cases, |text| boards(text, json!({"action": listed})));
}

#[test]
fn a_default_or_a_bound_that_the_schema_contradicts_is_reported() {
    let cases: &[(&str, &[&str])] = &[
        (
            "Lines from the end (default 20, max 500).",
            &[
                "gives 20 as the default of `x`, but the schema has 50",
                "gives 500 as the maximum of `x`, but the schema has 200",
            ],
        ),
        ("Defaults to `20`. At most 1,000.", &["gives 20", "gives 1,000"]),
        ("Between 2 and 200; 20 by default.", &["2 as the minimum", "20 as the default"]),
        ("How many (1-100).", &["100 as the maximum"]),
        ("Must not exceed 90.", &["90 as the maximum"]),
        ("How many (90 max).", &["90 as the maximum"]),
        ("Default: 50, min. 1, max. 200.", &[]),
        ("At most 200, or up to 10 for guests.", &[]),
        ("Ignored unless page_size (default 7) is set.", &[]),
        ("The level: 1-3 is low. Typically 10 to 20. The default branch has 3.", &[]),
    ];
    assert_each(
        cases,
        of_parameter(json!({"type": "integer", "default": 50, "minimum": 1, "maximum": 200})),
    );
    let milliseconds =
        json!({"type": "integer", "default": 30_000, "minimum": 0, "maximum": u32::MAX});
    assert_each(
        &[("Default 30s, min 1, max 5 minutes.", &[]), ("Default: 20 seconds.", &["gives 20"])],
        of_parameter(milliseconds),
    );
    assert_each(
        &[("Default is true.", &["gives true"]), ("(default: False)", &[])],
        of_parameter(json!({"type": "boolean", "default": false})),
    );
    assert_each(
        &[
            ("Defaults to \"master\"; max 80 characters.", &["gives master", "gives 80"]),
            ("Defaults to the main branch; up to 3 words.", &[]),
        ],
        of_parameter(json!({"type": "string", "default": "main", "maxLength": 40})),
    );
    assert_each(
        &[("Up to 9 labels.", &["gives 9"]), ("Each is at most 9 characters.", &[])],
        of_parameter(json!({"type": "array", "maxItems": 5})),
    );
    let limit = json!({"limit": {"type": "integer", "default": 50}});
    assert_each(
        &[("It stops at `limit` (default 20).", &["of `limit`"]), ("It waits (default 20).", &[])],
        |text| boards(text, limit.clone()),
    );
}
