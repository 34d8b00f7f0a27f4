//! Every place where an annotation may stand. The annotated code must work as it does without it.

use std::fmt::Display;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use crewmaster::{action, capabilities, dispatch};
use serde_json::json;

use crate::{entry, namespace};

fn ready<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => panic!("the future waits"),
    }
}

fn actions(name: &str) -> Vec<String> {
    namespace(name).actions().map(|action| action.binding().action().to_owned()).collect()
}

#[test]
fn functions_and_methods_of_every_kind_can_be_actions() {
    struct Tank<T>(T);
    trait Plugin {
        fn in_trait_impl(&self) -> u8;
        #[action(namespace = "fns")]
        fn provided(&self) -> u8 {
            7
        }
    }
    impl<T: Copy + Display> Tank<T> {
        #[action(namespace = "fns")]
        fn by_ref(&self) -> T {
            self.0
        }
        #[action(namespace = "fns")]
        async fn by_mut<'a, U: Into<T>>(&'a mut self, value: U, #[param] label: &'a str) -> String {
            self.0 = value.into();
            format!("{label}{}", self.0)
        }
    }
    impl<T> Plugin for Tank<T> {
        #[action(namespace = "fns")]
        fn in_trait_impl(&self) -> u8 {
            #![allow(unused_variables)]
            let unused = 0;
            6
        }
    }
    #[action(namespace = "fns")]
    const fn r#const() -> u8 {
        1
    }
    #[action(namespace = "fns")]
    #[expect(dead_code, reason = "an annotation neither uses a handler nor needs it used")]
    fn never_called() {}

    let mut tank = Tank(2_u32);
    assert_eq!(
        (const { r#const() }, tank.by_ref(), tank.in_trait_impl(), tank.provided()),
        (1, 2, 6, 7)
    );
    assert_eq!(ready(tank.by_mut(3_u8, "level ")), "level 3");
    assert_eq!(
        actions("fns"),
        ["by_mut", "by_ref", "const", "in_trait_impl", "never_called", "provided"]
    );
}

#[test]
fn annotations_work_beside_other_macros() {
    #[async_trait::async_trait]
    trait Service {
        async fn search(&self, query: &str, limit: u32, id: u64) -> String;
    }
    struct Index;
    #[async_trait::async_trait]
    #[capabilities(namespace = "beside")]
    impl Service for Index {
        #[action]
        #[tracing::instrument(skip(self))]
        async fn search(
            &self,
            #[param("What.")] query: &str,
            #[param] limit: u32,
            #[param(skip)] id: u64,
        ) -> String {
            format!("{query}{limit}{id}")
        }
    }
    #[tracing::instrument]
    #[action(namespace = "beside")]
    async fn traced(#[param] level: u8) -> u8 {
        level
    }
    macro_rules! handler {
        ($(#[$doc:meta])* $vis:vis $name:ident, $action:literal, $ty:ty, $text:expr, $body:block) => {
            $(#[$doc])*
            #[action(namespace = "beside", name = $action)]
            #[param(value: $ty, $text)]
            $vis fn $name() -> u8 $body
        };
    }
    handler!(
        /// Made.
        made, "made", Option<bool>, concat!("A ", "flag."), { 4 }
    );

    assert_eq!(
        (ready(Index.search("a", 1, 2)), ready(traced(3)), made()),
        ("a12".to_owned(), 3, 4)
    );
    assert_eq!(entry("beside", "search")["input_schema"]["required"], json!(["query", "limit"]));
    assert_eq!(entry("beside", "traced")["input_schema"]["required"], json!(["level"]));
    let made = entry("beside", "made");
    assert_eq!(made["description"], "Made.");
    assert_eq!(
        made["input_schema"]["properties"],
        json!({"value": {"type": "boolean", "description": "A flag."}})
    );
}

#[test]
fn an_item_that_cfg_removes_leaves_no_action() {
    struct Gated;
    #[capabilities(namespace = "gated")]
    impl Gated {
        #[action]
        #[cfg(false)]
        fn twin(&self) {}
        #[cfg(test)]
        #[action]
        fn twin(
            &self,
            #[cfg(false)]
            #[param]
            gone: u8,
            #[cfg_attr(test, param)] kept: u8,
            #[cfg_attr(false, param)] plain: u8,
        ) -> u8 {
            kept + plain
        }
        #[cfg_attr(test, inline, action(name = "on"), param(size: u8))]
        #[cfg_attr(false, action(name = "off"), param(size: Missing))]
        #[dispatch]
        fn run(&self, #[cfg_attr(test, param(skip))] name: &str) -> u8 {
            #[cfg(false)]
            {
                match name {
                    #[action]
                    "in_a_gated_block" => return 9,
                    _ => {}
                }
            }
            match name {
                #[cfg(false)]
                #[action]
                "gated_arm" => 1,
                #[cfg_attr(test, action, param(size: u8))]
                "arm_on" => 2,
                #[cfg_attr(false, action, param(size: Missing))]
                "arm_off" => 3,
                _ => 0,
            }
        }
    }
    assert_eq!((Gated.twin(1, 2), Gated.run("arm_on"), Gated.run("arm_off")), (3, 2, 3));
    assert_eq!(actions("gated"), ["arm_on", "on", "twin"]);
    assert_eq!(entry("gated", "twin")["input_schema"]["required"], json!(["kept"]));
}

#[test]
fn match_arms_can_be_actions() {
    const STATUS: &str = "status";
    #[dispatch(namespace = "arms", category = "read")]
    fn execute(kind: &str, name: Option<&str>, is_ready: bool) -> u8 {
        match (kind, name) {
            /// Empty the tank.
            #[action]
            ("EXEC", Some("drain" | "empty")) if is_ready => 1,
            #[action(category = "write")]
            #[param(..Local)]
            ("EXEC", Some(STATUS)) => {
                #[derive(schemars::JsonSchema)]
                struct Local {
                    depth: u8,
                }
                Local { depth: 2 }.depth
            }
            #[action(name = "left")]
            #[action(name = "right")]
            #[param(angle: f64)]
            ("EXEC", Some("left" | "right")) => 3,
            _ => 0,
        }
    }
    assert_eq!(
        [("empty", true), ("empty", false), ("status", true)].map(|(name, on)| execute(
            "EXEC",
            Some(name),
            on
        )),
        [1, 0, 2]
    );
    assert_eq!(actions("arms"), ["drain", "left", "right", "status"]);
    let drain = entry("arms", "drain");
    assert_eq!(
        [&drain["description"], &drain["category"], &drain["binding"]["aliases"]],
        [&json!("Empty the tank."), &json!("read"), &json!(["empty"])]
    );
    assert_eq!(entry("arms", "status")["category"], "write");
    assert_eq!(entry("arms", "status")["input_schema"]["required"], json!(["depth"]));
    assert_eq!(entry("arms", "left")["input_schema"]["properties"], json!({}));
    assert_eq!(entry("arms", "right")["input_schema"]["required"], json!(["angle"]));
}

#[capabilities(namespace = "outer", summary = "Outer.", tags = ["a"], category = "read")]
#[expect(dead_code, reason = "only described")]
mod nested {
    #[crewmaster::action]
    fn direct() {}

    struct Inner;
    #[crewmaster::capabilities(namespace = "inner", category = "write")]
    impl Inner {
        #[crewmaster::action(tags = ["b"])]
        fn direct(&self) {}
    }
}

#[test]
fn the_nearest_block_wins() {
    let pick = |name| {
        [
            entry(name, "direct")["tags"].clone(),
            entry(name, "direct")["category"].clone(),
            json!(namespace(name).manifests()[0].summary()),
        ]
    };
    assert_eq!(pick("outer"), [json!(["a"]), json!("read"), json!("Outer.")]);
    assert_eq!(pick("inner"), [json!(["b"]), json!("write"), json!("")]);
}
