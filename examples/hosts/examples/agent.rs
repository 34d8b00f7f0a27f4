//! An agent that starts with no tools, discovers one, calls it and answers.
//!
//! With no arguments its model is a script. `agent API MODEL [BASE_URL]` asks a real one through
//! `anthropic`, `openai` or `openai-responses`, with the key in `API_KEY`.

use std::env;

use crewmaster::agent::{Agent, Event, HttpModel, Message, Reply, Request};
use crewmaster::{Error, Registry, ToolCall};
use futures_util::StreamExt;

/// Convert a temperature from Celsius to Fahrenheit.
#[crewmaster::tool(category = "read")]
fn convert_temperature(#[param("Degrees Celsius.")] celsius: f64) -> f64 {
    celsius * 1.8 + 32.0
}

/// Count the words in a text.
#[crewmaster::tool(category = "read")]
fn count_words(#[param("The text.")] text: &str) -> usize {
    text.split_whitespace().count()
}

fn script(request: &Request) -> Result<Reply, Error> {
    let call = |name: &str, arguments: &str| {
        Reply::default().with_call(ToolCall::new(name, name, arguments))
    };
    Ok(match request.messages().last() {
        Some(Message::Results(results)) if results[0].0.name() == "convert_temperature" => {
            Reply::new(format!("It is {} °F.", results[0].1.clone()?))
        }
        _ if request.tools().find("convert_temperature").is_some() => {
            call("convert_temperature", r#"{"celsius": 100}"#)
        }
        _ => call("request_capability", r#"{"description": "turn Celsius into Fahrenheit"}"#),
    })
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let remote = |model: HttpModel| {
        let model = env::args().nth(3).into_iter().fold(model, HttpModel::base_url);
        Agent::new(model.key(env::var("API_KEY").unwrap_or_default()))
    };
    let agent = match (env::args().nth(1).as_deref(), env::args().nth(2)) {
        (None, _) => Agent::new(script),
        (Some("openai"), Some(model)) => remote(HttpModel::openai(model)),
        (Some("openai-responses"), Some(model)) => remote(HttpModel::openai_responses(model)),
        (Some("anthropic"), Some(model)) => remote(HttpModel::anthropic(model)),
        _ => return Err("usage: agent [anthropic|openai|openai-responses MODEL [BASE_URL]]".into()),
    };
    let agent = agent.tools(Registry::collect()?).start_without_tools().max_retrieval_rounds(2);

    let mut events = agent.execute_stream("What is 100 °C in Fahrenheit? Use a tool.");
    while let Some(event) = events.next().await {
        match event {
            Event::Text(text) => print!("{text}"),
            Event::Call(call) => println!("→ {} {}", call.name(), call.arguments()),
            Event::Result(_, result) => println!("← {}", result.unwrap_or_else(Error::into_output)),
            Event::Final(answer) => answer.map(|_| println!())?,
            _ => {}
        }
    }
    Ok(())
}
