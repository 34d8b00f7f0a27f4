//! The five protected tools, by which an agent manages its runtime tools.

use serde_json::{Value, json};
use tokio::sync::watch;

use super::spec::ToolSpec;
use super::state::{Member, PROTECTED_NAMES, State};
use crate::registry::GLOBAL;
use crate::schema::Object;
use crate::{Call, Category, Error, Tool, ToolSchema};

type Shared = watch::Sender<State>;
type Operation = fn(&Shared, &Value) -> Result<Value, Error>;

pub(super) fn tools(state: &Shared) -> impl Iterator<Item = Tool> {
    let (name, spec) = (
        ("tool_name", json!({"type": "string", "description": "The runtime tool's name."})),
        ("tool_spec", ToolSpec::schema()),
    );
    let definitions: [(&str, Category, Vec<_>, Operation); 5] = [
        (
            "Define a new tool whose body is one Python expression. You can call it from your next turn.",
            Category::Write,
            vec![spec.clone()],
            register,
        ),
        ("Show the definition of a tool.", Category::Read, vec![name.clone()], inspect),
        ("List the tools that have been defined at run time.", Category::Read, vec![], list),
        (
            "Replace a tool that was defined at run time. The new one may have another name.",
            Category::Write,
            vec![name.clone(), spec],
            replace,
        ),
        ("Remove a tool that was defined at run time.", Category::Write, vec![name], unregister),
    ];
    PROTECTED_NAMES.into_iter().zip(definitions).map(|(name, (description, category, parameters, operation))| {
        let required: Vec<_> = parameters.iter().map(|(name, _)| *name).collect();
        let properties: Object = parameters.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
        let input = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        let state = state.clone();
        let handler = move |call: Call| std::future::ready(operation(&state, call.arguments()));
        Tool::new(ToolSchema::new(name, description, input), handler).with_category(category)
    })
}

fn target(arguments: &Value) -> &str {
    arguments["tool_name"].as_str().unwrap_or_default()
}

/// Removes the tool `old`, adds the one in `spec`, or does both, atomically. Returns `reply` with
/// the new tool and the count added.
fn change(
    state: &Shared,
    old: Option<&str>,
    spec: Option<&Value>,
    mut reply: Value,
) -> Result<Value, Error> {
    let limits = state.borrow().limits;
    let build =
        |json| ToolSpec::read(json).and_then(|spec| Ok(Member { tool: spec.build(limits)?, spec }));
    let new = spec.map(build).transpose()?;
    if let Some(new) = &new {
        (reply["tool_name"], reply["tool"]) = (json!(new.spec.name), json!(new.spec));
    }
    let mut count = Ok(0);
    state.send_if_modified(|state| {
        count = state.change(old, new).map(|()| state.members().len());
        count.is_ok()
    });
    reply["tool_count"] = count?.into();
    Ok(reply)
}

fn register(state: &Shared, arguments: &Value) -> Result<Value, Error> {
    change(state, None, Some(&arguments["tool_spec"]), json!({"status": "created"}))
}

fn replace(state: &Shared, arguments: &Value) -> Result<Value, Error> {
    let old = target(arguments);
    change(
        state,
        Some(old),
        Some(&arguments["tool_spec"]),
        json!({"status": "updated", "previous_tool_name": old}),
    )
}

fn unregister(state: &Shared, arguments: &Value) -> Result<Value, Error> {
    let old = target(arguments);
    change(state, Some(old), None, json!({"status": "deleted", "tool_name": old}))
}

/// Shows the spec of a runtime tool, or the schema of any other global tool.
fn inspect(state: &Shared, arguments: &Value) -> Result<Value, Error> {
    let (state, name) = (state.borrow(), target(arguments));
    let tool = match state.fixed.retrieve(GLOBAL).iter().find(|tool| tool.name() == name) {
        Some(fixed) => json!(fixed.schema()),
        None => json!(state.get(name)?.spec),
    };
    Ok(json!({"tool_name": name, "tool": tool}))
}

fn list(state: &Shared, _: &Value) -> Result<Value, Error> {
    let state = state.borrow();
    let (names, specs): (Vec<_>, Vec<_>) =
        state.members().map(|member| (&member.spec.name, &member.spec)).unzip();
    Ok(json!({"tool_count": names.len(), "tool_names": names, "tools": specs}))
}
