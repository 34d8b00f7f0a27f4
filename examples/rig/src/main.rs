//! Our tools in a rig agent. Copy `rig_tools`, and give the builder a real model.

use anyhow::{Result, ensure};
use crewmaster::{Catalog, Context, Error, ErrorKind, Format, Registry};
use rig_agent::AgentBuilder;
use rig_agent::test_utils::{MockCompletionModel, MockTurn};
use rig_agent::tool::{DynamicTool, ToolErrorKind, ToolExecutionError, ToolOutput};
use rig_core::message::ToolName;
use serde_json::{Value, json};

/// Convert a temperature from Celsius to Fahrenheit.
#[crewmaster::tool(category = "read")]
fn fahrenheit(#[param("Degrees Celsius.")] celsius: f64) -> f64 {
    celsius * 1.8 + 32.0
}

/// The registry's tools, with the names and schemas that the model's provider accepts.
fn rig_tools(registry: &Registry, context: &Context, provider: Format) -> Result<Vec<DynamicTool>> {
    let fitted = Catalog::read(&serde_json::to_vec(&registry.export(provider)?)?)?;
    let mut tools = Vec::new();
    for action in fitted.actions() {
        let (registry, context, name) =
            (registry.clone(), context.clone(), action.name().to_owned());
        tools.push(DynamicTool::new(
            ToolName::new(action.name())?,
            action.description(),
            action.input_schema().clone(),
            move |arguments| {
                Box::pin(call(registry.clone(), name.clone(), arguments, context.clone()))
            },
        ));
    }
    Ok(tools)
}

async fn call(
    registry: Registry,
    name: String,
    arguments: Value,
    context: Context,
) -> Result<ToolOutput, ToolExecutionError> {
    let output = registry.call_value(&name, arguments, &context).await.map_err(rig_error)?;
    Ok(output
        .as_json()
        .cloned()
        .map_or_else(|| ToolOutput::text(output.into_text()), ToolOutput::json))
}

/// Converts our error to rig's. The model is shown our message, which tells it what to correct.
fn rig_error(error: Error) -> ToolExecutionError {
    let kind = match error.kind() {
        ErrorKind::InvalidArguments => ToolErrorKind::InvalidArgs,
        ErrorKind::PermissionDenied => ToolErrorKind::PermissionDenied,
        ErrorKind::Timeout => ToolErrorKind::Timeout,
        _ => ToolErrorKind::Other,
    };
    ToolExecutionError::new(kind, error.to_string())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let model = MockCompletionModel::from_turns([
        MockTurn::tool_call("1", "fahrenheit", json!({"celcius": 100})),
        MockTurn::tool_call("2", "fahrenheit", json!({"celsius": "100"})),
        MockTurn::text("Water boils at 212 °F."),
    ]);
    let tools = rig_tools(&Registry::collect()?, &Context::default(), Format::OpenAi)?;
    let agent = AgentBuilder::new(model).dynamic_tools(tools).build();
    let answer = agent.prompt("At what temperature does water boil?").max_turns(3).await?;

    let conversation = serde_json::to_string(answer.messages())?;
    for result in ["did you mean `celsius`", "212.0"] {
        ensure!(conversation.contains(result), "the model never read {result:?}: {conversation}");
    }
    println!("{}", answer.output());
    Ok(())
}
