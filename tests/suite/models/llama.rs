//! Each client against a real `llama-server`, with the model that `tests/llama/model.py` writes.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crewmaster::agent::{Agent, Event, HttpModel, Message, Reply};
use crewmaster::{Call, Tool, ToolCall, ToolSchema};
use futures_util::StreamExt;
use serde_json::json;
use tempfile::TempDir;

use crate::interop::{Process, run};
use crate::support::registry_of;

/// Starts `llama-server`, waits until it has loaded the model, and returns it with its URL.
fn start(folder: &TempDir) -> (Process, String) {
    let model = folder.path().join("model.gguf");
    run(
        "python3",
        [concat!(env!("CARGO_MANIFEST_DIR"), "/llama/model.py").as_ref(), model.as_os_str()],
    );
    let mut command = Command::new("llama-server");
    command.args(
        "--host 127.0.0.1 --port 0 --jinja --parallel 1 --threads 1 --temp 0 --predict 16 --model"
            .split(' '),
    );
    let mut server = Process(command.arg(model).stderr(Stdio::piped()).spawn().unwrap());
    let mut log = BufReader::new(server.0.stderr.take().unwrap()).lines().map_while(Result::ok);
    let url = log
        .by_ref()
        .inspect(|line| eprintln!("{line}"))
        .find_map(|line| Some(line.split_once("server is listening on ")?.1.trim().to_owned()));
    // Keep reading the log, or a full pipe would block the server.
    std::thread::spawn(move || log.for_each(drop));
    (server, url.expect("llama-server ended before it listened"))
}

#[tokio::test]
#[ignore = "needs llama-server and Python's gguf"]
async fn each_client_discovers_calls_and_answers_through_llama_server() {
    let folder = tempfile::tempdir().unwrap();
    let (_server, url) = start(&folder);
    let schema = json!({"type": "object", "properties": {"celsius": {"type": "number"}}, "required": ["celsius"]});
    let convert = Tool::new(
        ToolSchema::new("convert", "Convert Celsius to Fahrenheit.", schema),
        |call: Call| async move {
            format!("{} F", call.arguments()["celsius"].as_f64().unwrap() * 1.8 + 32.0)
        },
    );
    let broken = ToolCall::new("call_0", "convert", r#"{"celsius": 0,}"#);
    let history = [
        Message::User("And 0 C?".to_owned()),
        Message::Assistant(Reply::default().with_call(broken.clone())),
        Message::Results(vec![(broken, Ok(crewmaster::Output::text("32 F")))]),
        Message::Assistant(Reply::new("It is 32 F.")),
    ];
    for model in [
        HttpModel::anthropic("anthropic").base_url(&url),
        HttpModel::anthropic("append-only").base_url(&url).append_only(true),
        HttpModel::openai("chat").base_url(format!("{url}/v1")),
        HttpModel::openai_responses("responses").base_url(format!("{url}/v1")),
    ] {
        let agent = Agent::new(model.clone()).system("Be brief.").history(history.clone());
        let agent = agent
            .tools(registry_of([convert.clone()]))
            .start_without_tools()
            .max_retrieval_rounds(1);
        let whole = agent.execute("What is 100 C?").await;
        let mut events: Vec<_> = agent.execute_stream("What is 100 C?").collect().await;
        let Some(Event::Final(streamed)) = events.pop() else { panic!("{events:?}") };
        for outcome in [whole, streamed] {
            let answer = outcome.unwrap_or_else(|error| panic!("{model:?}: {error}"));
            assert_eq!(answer.text(), "It is 212 F.", "{model:?}: {answer:?}");
            assert_eq!(answer.messages().len(), history.len() + 6, "{model:?}: {answer:?}");
            assert!(answer.usage().input_tokens() > answer.usage().output_tokens(), "{model:?}");
        }
        assert!(events.contains(&Event::Expansion(vec!["convert".to_owned()])), "{events:?}");
        assert!(matches!(events.last(), Some(Event::Text(_))), "{events:?}");
    }
}
