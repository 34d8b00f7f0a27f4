//! `Catalog::diff`: which changes to tools break their callers.

use crewmaster::ChangeKind;
use serde_json::{Value, json};

use crate::{read, tool};

/// Changes the schema of a parameter that is nested two levels down, and returns whether the change
/// is breaking, with its text.
fn nested(old: &Value, new: &Value) -> (bool, String) {
    let wrap = |schema| {
        tool(
            json!({"type": "object", "properties": {"rows": {"type": "array", "items": {"type": "object", "properties": {"x": schema}}}}}),
        )
    };
    let changes = wrap(old).diff(&wrap(new));
    (changes[0].is_breaking(), changes[0].to_string())
}

#[test]
fn narrowing_breaks_at_any_depth_and_widening_does_not() {
    let pairs = [
        (json!({"type": "number"}), json!({"type": "integer"})),
        (json!({"type": ["string", "null"]}), json!({"type": "string"})),
        (json!({"anyOf": [{"type": "string"}, {"type": "integer"}]}), json!({"type": "string"})),
        (json!({"oneOf": [{"type": "string"}, {"type": "integer"}]}), json!({"enum": ["a", 1]})),
        (json!({"enum": ["a", "b"]}), json!({"enum": ["a"]})),
        (
            json!({"type": "integer", "minimum": 0}),
            json!({"type": "integer", "exclusiveMinimum": 0}),
        ),
        (
            json!({"type": "integer", "maximum": 9_007_199_254_740_993_u64}),
            json!({"type": "integer", "maximum": 9_007_199_254_740_992_u64}),
        ),
        (json!({"type": "string"}), json!({"type": "string", "maxLength": 3})),
        (json!({"type": "string"}), json!({"type": "string", "pattern": "^a"})),
        (json!({"properties": {"a": {}}}), json!({"properties": {"a": {}}, "required": ["a"]})),
        (json!({"properties": {"a": {}, "b": {}}}), json!({"properties": {"a": {}}})),
    ];
    for (wide, narrow) in pairs {
        let (is_breaking, message) = nested(&wide, &narrow);
        assert!(is_breaking && message.contains("`rows[].x"), "{message}");
        assert!(!nested(&narrow, &wide).0, "{narrow} to {wide}");
    }
}

#[test]
fn wording_is_not_breaking_and_what_cannot_be_decided_says_so() {
    assert!(
        !nested(
            &json!({"description": "A.", "default": 1}),
            &json!({"description": "B.", "default": 2})
        )
        .0
    );
    let (is_breaking, message) = nested(&json!({"pattern": "^a"}), &json!({"pattern": "^a|^b"}));
    assert!(is_breaking && message.contains("cannot be decided"), "{message}");
}

#[test]
fn recursive_types_are_compared_through_their_references() {
    let tree = |leaf| {
        tool(
            json!({"type": "object", "properties": {"t": {"$ref": "#/$defs/T"}}, "$defs": {"T": {"properties": {"v": {"type": leaf}, "next": {"$ref": "#/$defs/T"}}}}}),
        )
    };
    assert_eq!(
        [
            tree("integer").diff(&tree("number"))[0].is_breaking(),
            tree("number").diff(&tree("integer"))[0].is_breaking()
        ],
        [false, true]
    );
}

#[test]
fn changes_to_tools_effects_and_results_are_classified() {
    let result = |properties| json!({"type": "object", "properties": properties, "additionalProperties": false});
    let old = read(json!([
        {"name": "gone"}, {"name": "same"},
        {"name": "reader", "annotations": {"readOnlyHint": true}},
        {"name": "less", "outputSchema": result(json!({"a": {}, "b": {}}))},
        {"name": "more", "outputSchema": result(json!({"a": {}}))},
    ]));
    let new = read(json!([
        {"name": "new"}, {"name": "same"}, {"name": "reader"},
        {"name": "less", "outputSchema": result(json!({"a": {}}))},
        {"name": "more", "outputSchema": result(json!({"a": {}, "b": {}}))},
    ]));
    let changes = old.diff(&new);
    let verdicts: Vec<_> =
        changes.iter().map(|change| (change.tool(), change.kind(), change.is_breaking())).collect();
    use ChangeKind::{Added, Changed, Removed};
    assert_eq!(
        verdicts,
        [
            ("gone", Removed, true),
            ("less", Changed, true),
            ("more", Changed, false),
            ("new", Added, false),
            ("reader", Changed, true)
        ]
    );
}

#[test]
fn another_spelling_of_the_same_values_is_not_breaking() {
    assert!(
        !nested(
            &json!({"type": "integer", "exclusiveMinimum": 0}),
            &json!({"type": "integer", "minimum": 1})
        )
        .0
    );
    assert!(!nested(&json!({"type": "boolean"}), &json!({"enum": [true, false]})).0);
}
