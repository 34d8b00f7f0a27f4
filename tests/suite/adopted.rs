//! The code that `drift-check adopt` and `fix` write compiles, and its catalog matches the tool
//! list that it was written from.

use crewmaster::Category;
use serde_json::json;

#[expect(dead_code, reason = "only its list and its annotations are used")]
mod server {
    include!("../../drift-check/tests/adopt/after.rs");
}

#[expect(dead_code, reason = "only its annotations are used")]
mod post {
    include!("../../drift-check/tests/fix/after.rs");
}

mod harbour {
    include!("../../drift-check/tests/adopt/results_after.rs");
}

#[test]
fn the_adopted_catalog_is_the_hand_written_one() {
    let catalog = crate::namespace("");
    for tool in server::list().as_array().unwrap() {
        let ours = catalog.action(tool["name"].as_str().unwrap()).unwrap();
        assert_eq!(Some(ours.description()), tool["description"].as_str());
        let schemas = [ours.input_schema(), &tool["inputSchema"]];
        // Only the schema of `rinse` changes its spelling, since it has `"required": []`.
        assert_eq!(schemas[0] == schemas[1], tool["name"] != "rinse");
        let [new, old] = schemas.map(|schema| crate::tool(schema.clone()));
        assert!(!old.diff(&new).iter().chain(&new.diff(&old)).any(|change| change.is_breaking()));
        let hints = ["readOnlyHint", "destructiveHint", "openWorldHint"]
            .map(|hint| tool["annotations"][hint].as_bool());
        assert_eq!(
            [
                ours.category().map(|category| category == Category::Read),
                ours.destructive(),
                ours.open_world()
            ],
            hints
        );
        assert_eq!(ours.title(), tool["annotations"]["title"].as_str());
    }
    assert!(catalog.action("debug").is_none());
}

#[test]
fn the_mended_annotations_describe_what_is_read() {
    let catalog = crate::namespace("post");
    let required = |name| &catalog.action(name).unwrap().input_schema()["required"];
    assert_eq!(
        json!(["post_price", "post_send", "post_hold", "post_track"].map(required)),
        json!([["class"], ["to", "grams"], ["days"], ["code"]])
    );
}

#[test]
fn the_adopted_results_describe_the_real_replies() {
    let catalog = crate::namespace("");
    let output_schema = |name| catalog.action(name).unwrap().output_schema();
    assert_eq!(output_schema("tide"), Some(&harbour::list()[0]["outputSchema"]));
    assert_eq!(output_schema("hail"), None);
    for name in ["tide", "berths", "moor", "forecast"] {
        for free in [&[3][..], &[3, 7]] {
            let request = json!({"name": name, "arguments": {"boat": "Petrel"}});
            let reply = harbour::serve("tools/call", &request, free).unwrap();
            let text = reply["content"][0]["text"].as_str();
            let result = text.map_or(reply.clone(), |text| serde_json::from_str(text).unwrap());
            let schema = output_schema(name).unwrap();
            assert!(jsonschema::is_valid(schema, &result), "{name}: {result} against {schema}");
            assert!(!jsonschema::is_valid(schema, &json!({})), "{name} promises nothing");
        }
    }
}
