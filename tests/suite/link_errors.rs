//! Mistakes in annotations that the compiler cannot see are reported when the catalog is built.

#![expect(dead_code, reason = "the handlers are only described")]

use crewmaster::{Catalog, ErrorKind, action};

fn failure(namespace: &str) -> String {
    let error = Catalog::builder().namespace(namespace).build().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Validation);
    error.to_string()
}

#[test]
fn two_actions_with_one_name_are_both_named() {
    let line = line!();
    #[action(namespace = "twice")]
    fn brew() {}
    #[crewmaster::dispatch]
    fn execute(name: &str) -> bool {
        match name {
            #[action(namespace = "twice")]
            "boil" | "brew" => brew(),
            _ => return false,
        }
        true
    }

    let error = failure("twice");
    for part in [
        "`twice_brew`".to_owned(),
        format!("link_errors.rs:{}", line + 1),
        format!("link_errors.rs:{}", line + 6),
    ] {
        assert!(error.contains(&part), "{part} in {error}");
    }
}

#[test]
fn every_fault_behind_a_constant_or_a_type_is_listed() {
    const LOW: u8 = 1;
    const HIGH: u8 = 9;
    const EMPTY: &str = "";
    const BROKEN: &str = "{";
    #[derive(schemars::JsonSchema)]
    struct Address {
        region: String,
    }
    #[derive(schemars::JsonSchema)]
    enum Source {
        Text { body: String },
        Link { url: String },
    }
    #[crewmaster::capabilities(namespace = "faulty")]
    impl Address {
        #[action(name = EMPTY)]
        #[action(name = "bounds")]
        #[param(n: u8, min = HIGH, max = LOW)]
        #[action(name = "default")]
        #[param(n: u8, default = HIGH, max = 5)]
        #[action(name = "mistyped")]
        #[param(n: u8, default = "many")]
        #[action(name = "unbounded")]
        #[param(flag: bool, min = 1)]
        #[action(name = "schema", input_schema = BROKEN)]
        #[action(name = "repeated")]
        #[param(region: String)]
        #[param(..Address)]
        #[action(name = "routed", target = "agent")]
        #[param(..Address)]
        #[action(name = "union")]
        #[param(..Source)]
        fn handler() {}
    }

    let error = failure("faulty");
    let expected = [
        "is empty",
        "`min` (9) is greater than `max` (1)",
        "the default 9 breaks `maximum` (5)",
        "the default \"many\" is not of type integer",
        "`flag`: `min` and `max` need",
        "not a JSON object",
        "`region` is declared twice",
        "`region` is a routing parameter",
        "needs a struct with named fields",
    ];
    assert_eq!(error.lines().count(), expected.len(), "{error}");
    for part in expected {
        assert!(
            error.lines().any(|line| line.contains(part) && line.contains("link_errors.rs:")),
            "{part} in {error}"
        );
    }
}

#[test]
fn a_misspelt_filter_is_not_an_empty_catalog() {
    assert!(failure("nowhere").contains("no action in the namespace `nowhere`"));
}
