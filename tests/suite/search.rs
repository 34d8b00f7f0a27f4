//! Finding tools by description, and the `request_capability` tool.

use crewmaster::search::{
    Document, Index, KeywordOverlap, Ranker, extract_request_capability_call,
    is_request_capability_tool, request_capability_tool, score_capability, tokenize,
};
use crewmaster::{Capability, Registry, Tool, ToolSchema};
use serde_json::json;

use crate::support::{echo, names, registry_of, schema};

fn capability(name: &str, description: &str) -> Tool {
    Capability::new(name, description, schema(name)).into()
}

#[test]
fn search_covers_every_scope_and_orders_by_score_then_name() {
    let mut registry = Registry::new();
    for (scope, name, description) in [
        ("x", "zz", "send mail"),
        ("y", "yy", "send mail"),
        ("x", "yy", "send mail"),
        ("*", "ww", "read mail"),
        ("z", "vv", "plot"),
    ] {
        registry.register(scope, capability(name, description)).unwrap();
    }
    registry.register("*", ToolSchema::new("bare", "send mail", json!({}))).unwrap();
    assert_eq!(names(&registry.retrieve_by_description("send some mail", 5)), ["yy", "zz", "ww"]);
    assert_eq!(names(&registry.retrieve_by_description("send some mail", 1)), ["yy"]);
    assert_eq!(
        names(&registry.retrieve_by_description_in(&["z"], "send mail", usize::MAX)),
        ["ww"]
    );
    for (text, k) in [("zebra", 5), ("", 5), ("?! the", 5), ("mail", 0)] {
        assert!(registry.retrieve_by_description(text, k).is_empty(), "{text}");
    }
    let twins = registry_of((0..50).rev().map(|index| capability(&format!("t{index:02}"), "same")));
    assert_eq!(names(&twins.retrieve_by_description("same", 2)), ["t00", "t01"]);
}

#[test]
fn search_weighs_fields_stems_words_splits_identifiers_and_sees_new_tools() {
    let by_parameter = ToolSchema::new(
        "third",
        "",
        json!({"type": "object", "properties": {"invoice": {"enum": ["overdue"]}}}),
    );
    let mut registry = registry_of([
        echo(by_parameter),
        capability("second", "an invoice"),
        capability("getInvoice", "money"),
    ]);
    assert_eq!(
        names(&registry.retrieve_by_description("invoices", 5)),
        ["getInvoice", "second", "third"]
    );
    assert_eq!(names(&registry.retrieve_by_description("overdue", 5)), ["third"]);

    let before = registry.clone();
    registry.register("*", capability("listGitHubURLs", "")).unwrap();
    for query in ["listing", "urls", "git hub"] {
        assert_eq!(
            names(&registry.retrieve_by_description(query, 5)),
            ["listGitHubURLs"],
            "{query}"
        );
    }
    assert!(before.retrieve_by_description("urls", 5).is_empty());
}

#[test]
fn search_works_in_other_languages_and_scripts() {
    let pairs = [
        ("查询指定城市的天气预报", "明天北京天气怎么样"),
        ("ファイルを削除する", "このファイルを消したい"),
        ("항공편을 예약합니다", "항공편 예약해 줘"),
        ("แปลข้อความเป็นภาษาอังกฤษ", "ช่วยแปลข้อความ"),
        ("Отправляет письма получателям", "отправить письмо"),
        ("تحويل العملات", "عملات"),
        ("हिन्दी में समाचार खोजें", "आज के समाचार"),
        ("Überweisungen ausführen", "eine U\u{308}berweisung"),
        ("Réserver une chambre d'hôtel", "reservation hotel"),
        ("Liefert die Wettervorhersage", "Vorhersage"),
        ("Who", "who"),
        ("Convert PDF pages", "ＰＤＦ"),
    ];
    let registry = registry_of(
        pairs.iter().enumerate().map(|(index, (text, _))| capability(&format!("t{index}"), text)),
    );
    for (index, (_, query)) in pairs.iter().enumerate() {
        assert_eq!(
            names(&registry.retrieve_by_description(query, 1)),
            [format!("t{index}")],
            "{query}"
        );
    }
}

/// A ranker that prefers the longest description, whatever the query.
struct Longest;
struct Lengths(Vec<f32>);

impl Ranker for Longest {
    fn index(&self, documents: &[Document]) -> Box<dyn Index> {
        Box::new(Lengths(
            documents.iter().map(|document| document.description().len() as f32).collect(),
        ))
    }
}

impl Index for Lengths {
    fn scores(&self, _: &str) -> Vec<f32> {
        self.0.clone()
    }
}

#[test]
fn the_ranker_can_be_replaced() {
    let mut registry = registry_of([
        capability("a", "Data visualization"),
        capability("b", "Send a message to someone"),
    ]);
    assert!(registry.retrieve_by_description("ualiz", 5).is_empty());
    registry.set_ranker(KeywordOverlap::default());
    assert_eq!(names(&registry.retrieve_by_description("ualiz", 5)), ["a"]);
    registry.set_ranker(Longest);
    assert_eq!(names(&registry.scoped("*").retrieve_by_description("", 5)), ["b", "a"]);

    assert_eq!(
        tokenize("parseHTTPReply, a web-page_URL; Web"),
        ["parse", "http", "reply", "web", "page", "url"]
    );
    assert_eq!(score_capability(&[""; 0], "anything"), 0.0);
    assert_eq!(score_capability(&["visual"], "Data visualization"), 1.0);
    assert_eq!(score_capability(&["data", "a vis"], "Data visualization"), 0.5);
}

#[test]
fn request_capability_requires_a_description() {
    let tool = request_capability_tool();
    assert_eq!(
        (tool.name(), &tool.input_schema()["required"]),
        ("request_capability", &json!(["description"]))
    );
    assert_eq!(tool.input_schema()["properties"]["description"]["type"], "string");
    assert!(is_request_capability_tool(&tool) && !is_request_capability_tool(&schema("other")));
}

#[test]
fn the_newest_capability_request_is_found_in_openai_and_anthropic_messages() {
    let openai = |id: &str, arguments| json!({"role": "assistant", "tool_calls": [null, {"id": id, "function": {"name": "request_capability", "arguments": arguments}}]});
    let block = |id: &str, name: &str| json!({"type": "tool_use", "id": id, "name": name, "input": {"description": id}});
    let newest = |messages: &[_]| json!(extract_request_capability_call(messages));
    let first = openai("1", json!(r#"{"description": "plot"}"#));
    let skipped = [
        json!(7),
        openai("2", json!("{")),
        openai("3", json!([])),
        json!({"role": "user", "content": [block("4", "request_capability")]}),
    ];
    assert_eq!(
        newest(&[&[first.clone()][..], &skipped].concat()),
        json!({"id": "1", "description": "plot"})
    );
    let blocks = json!({"role": "assistant", "content": [block("5", "request_capability"), block("6", "request_capability"), block("7", "other")]});
    assert_eq!(newest(&[first, blocks]), json!({"id": "6", "description": "6"}));
    assert_eq!(newest(&[openai("8", json!({}))]), json!({"id": "8", "description": ""}));
    assert_eq!(newest(&skipped), json!(null));
}
