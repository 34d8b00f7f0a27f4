//! The model providers' formats. Each has one file, with its rules as data and the functions that
//! define a tool, read calls and write results.

mod answer;
mod anthropic;
mod bedrock;
pub(crate) mod clients;
mod gemini;
mod mcp;
mod openai;
mod responses;
pub(crate) mod rules;

use std::fmt::{self, Display};
use std::str::FromStr;

use serde_json::Value;

use self::answer::Answer;
use self::rules::Rules;
use crate::{Action, Error, Output, schema};

/// A provider's format for tools, for calls of them, and for their results.
///
/// It parses from, and displays as, its name on the command line, such as `openai-responses`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Anthropic's Messages API.
    Anthropic,
    /// OpenAI's Chat Completions API, and servers that imitate it.
    OpenAi,
    /// OpenAI's Responses API.
    OpenAiResponses,
    /// Gemini's `generateContent`.
    Gemini,
    /// Amazon Bedrock's Converse API.
    Bedrock,
    /// The Model Context Protocol.
    Mcp,
}

/// Everything that differs from one provider to another.
pub(crate) struct Provider {
    /// The format's name on the command line.
    pub id: &'static str,
    pub rules: Rules,
    /// Writes the definition of one tool.
    pub define: fn(Definition) -> Value,
    /// Assembles the definitions into the `tools` value. The flag says whether any tool is
    /// deferred.
    pub list: fn(Vec<Value>, bool) -> Vec<Value>,
    /// Reads the tool calls in a reply.
    calls: fn(&Value) -> Result<Vec<ToolCall>, String>,
    /// Writes the messages that answer the calls.
    results: fn(&[Answer]) -> Vec<Value>,
    /// The image types that a model accepts. It is `None` for MCP, which passes on any result as it
    /// is.
    image_types: Option<&'static [&'static str]>,
}

/// A tool whose name and schemas have been fitted to the provider's rules.
pub(crate) struct Definition<'a> {
    pub action: &'a Action,
    pub name: &'a str,
    pub schema: Value,
    pub output: Option<Value>,
    pub is_strict: bool,
    pub is_deferred: bool,
}

impl Definition<'_> {
    /// An object with the tool's `name`, its `description` unless that is empty, and those of the
    /// provider's own `fields` that are not null.
    fn with<const N: usize>(&self, fields: [(&str, Value); N]) -> Value {
        let description = Some(self.action.description()).filter(|text| !text.is_empty());
        object(
            [("name", self.name.into()), ("description", description.into())]
                .into_iter()
                .chain(fields),
        )
    }
}

/// A JSON object of the fields that are not null.
fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// `true` or null, so that `object` leaves the flag out unless it is set.
fn only_if(is_set: bool) -> Value {
    is_set.then_some(true).into()
}

/// A model's request to run a tool.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    id: Value,
    name: String,
    arguments: String,
}

impl ToolCall {
    /// Makes a tool call, for use in your own implementation of a model. `arguments` is JSON text.
    pub fn new(
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<String>,
    ) -> ToolCall {
        ToolCall { id: id.into().into(), name: name.into(), arguments: arguments.into() }
    }

    /// Reads a call from the fields of a reply. Providers give the arguments as an object or as
    /// text.
    fn read(id: &Value, name: &Value, arguments: &Value) -> Result<ToolCall, String> {
        let name = name.as_str().ok_or("a tool call has no name")?.to_owned();
        let arguments = match arguments {
            Value::String(text) if !text.trim().is_empty() => text.clone(),
            Value::String(_) | Value::Null => "{}".to_owned(),
            value => value.to_string(),
        };
        Ok(ToolCall { id: id.clone(), name, arguments })
    }

    /// Like `read`, for the providers whose results must quote the call's id.
    fn with_id(id: &Value, name: &Value, arguments: &Value) -> Result<ToolCall, String> {
        if id.is_null() {
            Err(format!("the call of {name} has no id to answer"))
        } else {
            ToolCall::read(id, name, arguments)
        }
    }

    /// The provider's id for the call. Gemini may give none, and MCP's may be a number.
    pub fn id(&self) -> Option<&Value> {
        Some(&self.id).filter(|id| !id.is_null())
    }

    /// The tool's name, as it was exported. See [`Export::catalog_name`](crate::Export::catalog_name).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments as the model wrote them, which may not be valid JSON.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }
}

/// Returns the list at `pointer` in a reply that finished normally. Fails if the reply is an error,
/// or its stop `reason` is not one of `endings`. The good endings are listed, and not the bad,
/// because providers keep adding ways to fail.
fn finished_list<'v>(
    reply: &'v Value,
    pointer: &str,
    reason: &Value,
    endings: &[&str],
) -> Result<&'v [Value], String> {
    if let Some(error) = reply.get("error").filter(|error| !error.is_null()) {
        return Err(format!("it is an error: {error}"));
    } else if !reason.is_null() && reason != "" && !endings.iter().any(|ending| reason == ending) {
        return Err(format!(
            "it stopped with {reason}, so its tool calls may be incomplete and must not be run"
        ));
    }
    reply
        .pointer(pointer)
        .and_then(Value::as_array)
        .map(Vec::as_slice)
        .ok_or_else(|| format!("it has no list at `{pointer}`"))
}

impl Format {
    /// Every format.
    pub const ALL: &[Format] = &[
        Format::Anthropic,
        Format::OpenAi,
        Format::OpenAiResponses,
        Format::Gemini,
        Format::Bedrock,
        Format::Mcp,
    ];

    pub(crate) fn provider(self) -> &'static Provider {
        match self {
            Format::Anthropic => &anthropic::PROVIDER,
            Format::OpenAi => &openai::PROVIDER,
            Format::OpenAiResponses => &responses::PROVIDER,
            Format::Gemini => &gemini::PROVIDER,
            Format::Bedrock => &bedrock::PROVIDER,
            Format::Mcp => &mcp::PROVIDER,
        }
    }

    /// Whether the provider has a strict mode, in which a model's arguments always match the
    /// schema.
    pub fn has_strict_mode(self) -> bool {
        self.provider().rules.strict.is_some()
    }

    /// The tool calls in the body of a reply, in order. For MCP, the one in a `tools/call` request.
    ///
    /// ```
    /// use crewmaster::{Format, Output};
    /// use serde_json::json;
    ///
    /// let reply = json!({"content": [{"type": "tool_use", "id": "t1", "name": "ping", "input": {}}]});
    /// let calls = Format::Anthropic.tool_calls(&reply)?;
    /// let results = calls.iter().map(|call| (call, Ok::<_, String>(Output::text("pong"))));
    /// let messages = Format::Anthropic.tool_results(results);
    /// assert_eq!(messages[0]["content"][0]["tool_use_id"], "t1");
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if the reply is an error, is not in this format, or did not finish. The calls of an
    /// unfinished reply may be incomplete, and must not be run.
    pub fn tool_calls(self, reply: &Value) -> Result<Vec<ToolCall>, Error> {
        (self.provider().calls)(reply).map_err(|why| {
            Error::validation(format!("cannot take tool calls from this {self} reply: {why}"))
        })
    }

    /// The messages that answer the calls, to be placed right after the model's own turn. Give
    /// every call of that turn, in order. Content that the provider would refuse, such as blank
    /// text, is replaced by a short note.
    pub fn tool_results<'a, E: Display>(
        self,
        results: impl IntoIterator<Item = (&'a ToolCall, Result<Output, E>)>,
    ) -> Vec<Value> {
        let answer = |(call, result)| Answer::new(call, result, self.provider().image_types);
        let answers: Vec<_> = results.into_iter().map(answer).collect();
        if answers.is_empty() {
            Vec::new()
        } else {
            (self.provider().results)(&answers).into_iter().map(schema::sorted).collect()
        }
    }
}

impl Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.provider().id)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Format, Error> {
        let known = || Format::ALL.iter().map(Format::to_string).collect::<Vec<_>>().join(", ");
        let found = Format::ALL.iter().find(|format| format.provider().id == name);
        found.copied().ok_or_else(|| {
            Error::validation(format!("unknown format `{name}`; use one of {}", known()))
        })
    }
}
