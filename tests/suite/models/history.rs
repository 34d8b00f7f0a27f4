//! Whatever a model or a tool has said, the provider accepts the next request.

use crewmaster::agent::{Agent, Message, Reply};
use crewmaster::{Error, ErrorKind, Output, Tool, ToolCall};
use serde_json::{Value, json};

use super::mock::{Response, events, serve, status};
use super::{providers, respond, run};
use crate::support::{registry_of, schema};

/// A streamed call with these arguments, in each API.
fn calls_with(arguments: &str) -> [Response; 3] {
    let messages = [
        json!({"type": "content_block_start", "content_block": {"type": "tool_use", "id": "a", "name": "files_read", "input": {}}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"partial_json": arguments}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
    ];
    let call = json!({"id": "a", "function": {"name": "files_read", "arguments": arguments}});
    let chat =
        [json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]})];
    let item = json!({"type": "function_call", "call_id": "a", "name": "files_read", "arguments": arguments});
    let responses = [json!({"type": "response.completed", "response": {"output": [item]}})];
    [&messages[..], &chat, &responses].map(|all| events(all, 64))
}

#[tokio::test]
async fn broken_arguments_go_back_repaired_or_empty() {
    let places = [
        "/messages/1/content/0/input",
        "/messages/2/tool_calls/0/function/arguments",
        "/input/1/arguments",
    ];
    for (written, expected) in [
        (r#"{"n": 1,}"#, json!({"n": 1})),
        ("```json\n{\"n\": \"a\nb\"}\n```", json!({"n": "a\nb"})),
        (r#""{\"n\": 1}""#, json!({"n": 1})),
        (r#"{"n": "#, json!({})),
        ("[1]", json!({})),
    ] {
        for ((provider, calls), place) in providers().iter().zip(calls_with(written)).zip(places) {
            let (outcome, _, requests) =
                run(provider, true, vec![calls, respond(&provider.answer, Some(64))]).await;
            let answer = outcome.unwrap();
            let Message::Results(results) = &answer.messages()[2] else { panic!("{answer:?}") };
            assert_eq!(
                (results[0].0.arguments(), results[0].1.is_ok()),
                (written, expected != json!({}))
            );
            let sent = requests[1].1.pointer(place).unwrap();
            let sent: Value =
                sent.as_str().map_or(sent.clone(), |text| serde_json::from_str(text).unwrap());
            assert_eq!(sent, expected);
        }
    }
}

#[tokio::test]
async fn a_history_from_another_model_is_made_valid() {
    let call = ToolCall::new("a", "files_read", r#"{"n": 1,}"#);
    let history = [
        Message::User("first".to_owned()),
        Message::Assistant(Reply::default().with_call(call.clone())),
        Message::Results(vec![(call, Ok(Output::text("read")))]),
        Message::Assistant(Reply::new("Read.")),
    ];
    for provider in providers() {
        let (url, _) = serve(vec![status("200 OK", &provider.answer.0)]).await;
        let answer = Agent::new((provider.model)(url)).history(history.clone()).execute("go").await;
        assert_eq!(answer.unwrap().text(), "done");
    }
}

#[tokio::test]
async fn providers_accept_results_that_are_empty_blank_or_images() {
    let picture = || Output::text(" ").and(Output::image("image/png", "QUJD"));
    for result in [
        Ok(Output::default()),
        Ok(Output::text("\n")),
        Ok(Output::image("image/svg+xml", "QUJD")),
        Ok(picture()),
        Err(Error::new(ErrorKind::Unavailable, " ")),
        Err(Error::with_output(ErrorKind::Unavailable, picture())),
    ] {
        for provider in providers() {
            let result = result.clone();
            let tool = Tool::new(schema("files.read"), move |_| std::future::ready(result.clone()));
            let (url, _) =
                serve(vec![respond(&provider.calls, None), respond(&provider.answer, None)]).await;
            let answer =
                Agent::new((provider.model)(url)).tools(registry_of([tool])).execute("go").await;
            assert_eq!(answer.unwrap().text(), "done");
        }
    }
}
