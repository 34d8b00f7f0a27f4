//! Reads the gateway's list of servers, from the `{"mcpServers": {..}}` file that most MCP hosts
//! use.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use crewmaster::mcp::Endpoint;
use serde::Deserialize;
use serde_json::Value;

use crate::json_file::{self, Entries};

#[derive(Deserialize)]
#[serde(expecting = "an object with `mcpServers`")]
struct File {
    #[serde(rename = "mcpServers", alias = "servers")]
    servers: Entries,
}

/// One server in the file.
pub struct Entry {
    pub name: String,
    pub is_trusted: bool,
    /// How to reach the server, or what is wrong with its entry. One bad entry does not keep the
    /// others from being served.
    pub endpoint: Result<Endpoint, String>,
}

/// Reads the servers that are not disabled, in the file's order.
pub fn read(path: &Path) -> Result<Vec<Entry>, String> {
    let File { servers } = json_file::read(path)?;
    let is_on =
        |(_, fields): &(String, Value)| fields["disabled"] != true && fields["enabled"] != false;
    let entry = |(name, fields): (String, Value)| Entry {
        is_trusted: fields["trusted"] == true,
        endpoint: endpoint(&fields).map(|endpoint| endpoint.prefix(&name)),
        name,
    };
    Ok(servers.0.into_iter().filter(is_on).map(entry).collect())
}

/// Makes an endpoint from one entry. Keys that only other hosts know are ignored. No error quotes a
/// value, since any may be a credential.
fn endpoint(fields: &Value) -> Result<Endpoint, String> {
    if let Some(key) = ["disabled", "enabled", "trusted"]
        .into_iter()
        .find(|key| !fields[key].is_null() && !fields[key].is_boolean())
    {
        return Err(format!("`{key}` has to be true or false"));
    } else if fields["type"] == "sse" {
        return Err("it uses the old SSE transport; give its Streamable HTTP address".to_owned());
    }
    let optional =
        |key: &str| (!fields[key].is_null()).then(|| text(key, &fields[key])).transpose();
    let url = optional("url")?.or(optional("serverUrl")?).or(optional("httpUrl")?);
    match (optional("command")?, url) {
        (Some(program), None) => {
            let mut command = Command::new(program);
            match &fields["args"] {
                Value::Null => {}
                Value::Array(arguments) => {
                    for argument in arguments {
                        command.arg(text("args", argument)?);
                    }
                }
                _ => return Err("`args` has to be a list".to_owned()),
            }
            command.envs(table("env", fields)?);
            if let Some(folder) = optional("cwd")? {
                command.current_dir(folder);
            }
            Ok(Endpoint::command(command))
        }
        (None, Some(url)) => Ok((table("headers", fields)?.into_iter())
            .fold(Endpoint::url(url), |endpoint, (name, value)| endpoint.header(name, value))),
        _ => Err("it needs either `command` or `url`".to_owned()),
    }
}

/// Reads the object under `key`, such as `env` or `headers`, as names and their texts.
fn table(key: &str, fields: &Value) -> Result<BTreeMap<String, String>, String> {
    match &fields[key] {
        Value::Null => Ok(BTreeMap::new()),
        Value::Object(entries) => {
            entries.iter().map(|(name, value)| Ok((name.clone(), text(key, value)?))).collect()
        }
        _ => Err(format!("`{key}` has to be an object")),
    }
}

/// Reads a scalar as text, with variables filled in. `key` is only for the error.
fn text(key: &str, value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => expand(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(format!("`{key}` holds something that is not text")),
    }
}

/// Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}` from the environment.
fn expand(mut text: &str) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((inside, after)) = rest.split_once('}')
    {
        let (name, default) =
            inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        let name = name.strip_prefix("env:").unwrap_or(name);
        let value = std::env::var(name).ok().or(default.map(str::to_owned));
        expanded += before;
        expanded += &value.ok_or_else(|| format!("the variable `{name}` is not set"))?;
        text = after;
    }
    Ok(expanded + text)
}
