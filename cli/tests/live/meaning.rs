//! `--model`, with all-MiniLM-L6-v2 from the folder that `MINILM` names.

use serde_json::json;

use super::{Scratch, crewmaster};

fn minilm() -> String {
    std::env::var("MINILM").expect("MINILM names the model's folder")
}

#[test]
#[ignore = "needs the model"]
fn search_finds_a_tool_by_meaning_and_none_for_an_off_topic_request() {
    let scratch = Scratch::new();
    let tool =
        |name, text| json!({"name": name, "description": text, "input_schema": {"type": "object"}});
    let tools = json!([
        tool("create_directory", "Creates a directory."),
        tool("forecast", "Gives the weather.")
    ]);
    let (tools, cache) = (scratch.write("tools.json", tools), scratch.path("cache"));
    let (model, cache) = (minilm(), cache.to_str().unwrap());
    let search =
        |query: &str| crewmaster("search", &[&*tools, query, "--model", &model, "--cache", cache]);

    assert_eq!(crewmaster("search", &[&tools, "make a new folder"]).0, 1);
    let (status, found, errors) = search("make a new folder");
    assert_eq!((status, &*found, &*errors), (0, "create_directory\tCreates a directory.\n", ""));
    assert_eq!(std::fs::read_dir(cache).unwrap().count(), 1);
    assert_eq!(search("create a recipe for lasagne").0, 1);
}

#[test]
fn each_command_refuses_a_folder_without_a_model_before_it_starts_anything() {
    let scratch = Scratch::new();
    let tools =
        scratch.write("tools.json", json!([{"name": "t", "input_schema": {"type": "object"}}]));
    let servers = scratch.write("servers.json", json!({"mcpServers": {"a": {"command": "none"}}}));
    let mut commands = vec![vec!["search", &tools, "x"], vec!["gateway", &servers]];
    commands.extend(cfg!(feature = "mesh").then(|| vec!["mesh", "gateway", "--server", "unused"]));
    for words in commands {
        let (status, _, error) =
            crewmaster(words[0], &[&words[1..], &["--model", "nowhere"]].concat());
        assert!(status == 2 && error.contains("nowhere is not a folder"), "{error}");
    }
}
