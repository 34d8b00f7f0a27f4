//! Tests on types that cannot be compiled here, because they use other crates, differ between
//! builds, or are wrong.

use super::{named, sketch, with_shapes};
use crate::shape::{Member, Shape, Side, Tagging};

/// Asserts the sketch of the type `T`.
#[track_caller]
fn assert_shape(side: Side, source: &str, expected: &str) {
    let mut actual = String::new();
    with_shapes(source, |shapes| actual = sketch(&shapes.of_named(named(shapes, "T"), side)));
    assert_eq!(actual, expected);
}

#[test]
fn a_foreign_type_is_known_by_its_path() {
    let source = "
        use url::Url as Link;
        use axum::extract::Path;
        mod own { #[derive(Deserialize)] pub struct Value(bool); }
        use own::*;
        #[derive(Deserialize)]
        struct T { a: Link, b: Path, c: Value, d: rmcp::serde_json::Value, e: uuid::Uuid, f: toml::Value }";
    let expected = "{a!: string, b~: unknown, c!: boolean, d!: any, e!: unknown, f~: unknown}";
    assert_shape(Side::Read, source, expected);
}

#[test]
fn only_serdes_plain_derive_is_trusted() {
    for source in [
        "struct T { a: bool } impl<'de> Deserialize<'de> for T {}",
        "#[derive(JsonSchema, Serialize)] struct T { a: bool }",
        "#[derive(rkyv::Deserialize)] struct T { a: bool }",
        r#"#[derive(Deserialize)] #[serde(remote = "Self")] struct T { a: bool }"#,
        r#"#[serde_with::apply(bool => #[serde(default)])] #[derive(Deserialize)] struct T { a: bool }"#,
        r#"#[derive(Deserialize)] struct T { #[serde(not_a_key)] a: bool }"#,
        r#"#[derive(Deserialize)] #[serde(rename_all = "camelCase")] struct T { été: bool, __: bool }"#,
    ] {
        assert_shape(Side::Read, source, "unknown");
    }
}

#[test]
fn serde_repr_and_serde_with_change_the_shape() {
    assert_shape(Side::Read, "#[derive(Deserialize_repr, JsonSchema)] enum T { A = 1 }", "integer");
    assert_shape(Side::Read, "#[derive(DeserializeFromStr)] struct T { a: bool }", "string");
    let source = r#"
        #[serde_as] #[skip_serializing_none] #[derive(Deserialize, Serialize)]
        struct T {
            #[serde_as(as = "DisplayFromStr")] a: bool,
            #[serde_as(as = "Option<DisplayFromStr>")] b: Option<bool>,
            #[serde_as(as = "NoneAsEmptyString")] c: Option<String>,
            #[serde_as(serialize_as = "DisplayFromStr")] d: bool,
            e: Option<bool>,
        }"#;
    let read = "{a!: unknown, b?: unknown, c!: unknown, d!: boolean, e?: boolean or null}";
    assert_shape(Side::Read, source, read);
    let written = "{a!: unknown, b?: unknown, c?: unknown, d!: unknown, e?: boolean}";
    assert_shape(Side::Write, source, written);
}

#[test]
fn what_differs_between_builds_is_not_certain() {
    let fields = r#"
        #[cfg_attr(feature = "serde", derive(Deserialize), serde(rename_all = "UPPERCASE"))]
        #[cfg_attr(feature = "strict", serde(deny_unknown_fields))]
        struct T {
            #[cfg(unix)] a: bool,
            #[cfg(test)] b: bool,
            #[cfg_attr(test, serde(default))] c: bool,
        }"#;
    assert_shape(Side::Read, fields, "{(A~: boolean), C!: boolean}");
    let renamed =
        r#"#[derive(Deserialize)] struct T { #[cfg_attr(unix, serde(rename = "b"))] a: bool }"#;
    assert_shape(Side::Read, renamed, "unknown");
    let twice = "#[cfg(unix)] type T2 = bool; #[cfg(windows)] type T2 = String; type T = T2;";
    assert_shape(Side::Read, twice, "unknown");
}

#[test]
fn keys_that_cannot_be_read_leave_an_object_open() {
    let flat = "#[derive(Deserialize)] struct T { a: bool, #[serde(flatten)] b: other::Options }";
    assert_shape(Side::Read, flat, "{a!: boolean, ..}");
    let custom = r#"
        #[derive(Deserialize)] #[serde(tag = "op")]
        enum T { #[serde(deserialize_with = "f")] A { b: bool } }"#;
    assert_shape(Side::Read, custom, "{op!: 'A', ..}");
}

#[test]
fn merged_options_keep_what_they_agree_on() {
    let source = r#"
        #[derive(Deserialize)] #[serde(tag = "op")]
        enum Closed { A { x: bool, y: bool }, B { x: String } }
        #[derive(Deserialize)] #[serde(tag = "op")]
        enum Open { A, #[serde(untagged)] B { x: bool } }
        #[derive(Deserialize)] #[serde(tag = "op")]
        enum Raw { A, #[serde(untagged)] B(serde_json::Value) }"#;
    with_shapes(source, |shapes| {
        let merged = |name| shapes.of_named(named(shapes, name), Side::Read).object().unwrap();
        let closed = Shape::from(merged("Closed").as_ref().clone());
        assert_eq!(sketch(&closed), "{op!: 'A|B', x!: boolean or string, y~: boolean}");
        assert_eq!(merged("Open").fields[0].shape.texts(), None);
        assert_eq!(merged("Raw").fields[0].shape.texts(), None);
    });
}

#[test]
fn a_type_that_holds_itself_is_cut() {
    let tree = "#[derive(Deserialize)] struct T { next: Option<Box<Self>>, all: Vec<T> }";
    assert_shape(Side::Read, tree, "{all!: [unknown], next?: unknown or null}");
    assert_shape(Side::Read, "type T = U; type U = T;", "unknown");
    assert_shape(Side::Read, "type U<A = U> = Vec<A>; type T = U;", "[[unknown]]");
}

/// Written out as trees, these would have 2^60 parts.
#[test]
fn types_that_fan_out_are_read_once() {
    let levels = [
        "struct THIS { a: NEXT, b: NEXT }",
        "struct THIS { #[serde(flatten)] a: NEXT, #[serde(flatten)] b: NEXT, c: bool }",
        "struct THIS<X = bool> { a: NEXT<Vec<X>>, b: NEXT<Option<X>>, c: X }",
        "#[serde(untagged)] enum THIS { A(NEXT), B(NEXT), C { c: bool } }",
    ];
    for level in levels {
        let numbered = |n: usize| {
            level.replace("THIS", &format!("L{n}")).replace("NEXT", &format!("L{}", n + 1))
        };
        let source: String =
            (0..60).map(|n| format!("#[derive(Deserialize)] {}\n", numbered(n))).collect();
        with_shapes(&source, |shapes| {
            let shape = shapes.of_named(named(shapes, "L0"), Side::Read);
            let names = |shape: &Shape| {
                let mut names: Vec<_> =
                    shape.object().unwrap().fields.iter().map(|f| f.name.clone()).collect();
                names.sort();
                names
            };
            assert!(!names(&shape).is_empty());
            assert_eq!(names(&Shape::from_schema(&shape.to_schema())), names(&shape));
        });
    }
}

#[test]
fn fields_and_variants_are_found_under_their_serde_names() {
    let source = r#"
        #[derive(Deserialize)] #[serde(rename_all = "camelCase")]
        struct S { two_words: bool, #[serde(flatten)] flat: E, #[serde(skip)] gone: bool }
        #[derive(Deserialize)] #[serde(tag = "t", content = "c", rename_all = "snake_case")]
        enum E { #[serde(alias = "a")] FirstOne(bool), Second { x: bool }, #[serde(skip)] Third }"#;
    with_shapes(source, |shapes| {
        let (s, e) = (named(shapes, "S"), named(shapes, "E"));
        let member = |id, variant, field| shapes.member(id, variant, field, Side::Read);
        assert_eq!(member(s, None, "two_words"), Member::Key("twoWords".to_owned()));
        assert_eq!(member(s, None, "flat"), Member::Inline);
        assert_eq!(member(s, None, "gone"), Member::Skipped);
        assert_eq!(member(e, Some(0), "0"), Member::Inline);
        assert_eq!(member(e, Some(1), "x"), Member::Key("x".to_owned()));
        assert_eq!(shapes.member(s, None, "flat", Side::Write), Member::Unknown);
        assert_eq!(shapes.tagging(e), Tagging::Adjacent("t".to_owned(), "c".to_owned()));
        assert_eq!(shapes.variant_names(e, 0, Side::Read), ["first_one", "a"]);
        assert!(shapes.variant_names(e, 2, Side::Read).is_empty());
        assert_eq!(sketch(&shapes.of_payload(e, 1, Side::Read)), "{x!: boolean}");
    });
}

#[test]
fn variants_are_named_as_strum_names_them() {
    let source = r#"
        #[derive(EnumString, Display)]
        #[strum(serialize_all = "snake_case", prefix = "x_", ascii_case_insensitive)]
        enum E {
            HTTPGet,
            #[strum(serialize = "longer", serialize = "b", ascii_case_insensitive = false)] B,
            #[strum(default)] Rest(String),
        }"#;
    with_shapes(source, |shapes| {
        let e = named(shapes, "E");
        assert_eq!(shapes.strum_names(e, 0), ["http_get"]);
        assert_eq!(shapes.strum_names(e, 1), ["longer", "b"]);
        assert!(shapes.strum_names(e, 2).is_empty() && shapes.strum_takes_any(e));
        assert_eq!(shapes.strum_display(e, 1).as_deref(), Some("x_longer"));
        assert!(shapes.strum_ignores_case(e, 0) && !shapes.strum_ignores_case(e, 1));
    });
}
