//! Every key that the attributes accept, and what it puts in the catalog file.

#![expect(dead_code, reason = "the handlers are only described")]

use crewmaster::action;
use serde_json::json;

use crate::entry;

#[test]
fn every_key_of_an_action_is_in_the_file() {
    const WHY: &str = "Because.";
    #[action(name = "do", aliases = ["act"], summary = "Does.", why = WHY, title = "Do")]
    #[action(
        name = "all", summary = "Does.", why = WHY, title = "Do", aliases = ["every"],
        namespace = "keys", tags = ["t"], scopes = ["ops"], crate = ::crewmaster,
        category = "execute", destructive, idempotent = false, open_world = true,
        timeout_ms = 500, retries = 2, approval, required_scopes = ["a:b"], closed,
        msg_type = "CONFIG", target = "plugin", allow = [unread-param, "undescribed"],
    )]
    #[param(body: String, compressed, aliases = ["text"], allow = [param_type])]
    #[param(trace: bool, hidden)]
    #[returns(log: String, "The log.", compressed)]
    #[returns(name = "code", type = "integer", required = false)]
    fn handler() {}

    let routed =
        |what| json!({"type": "string", "description": format!("The {what} to send the call to.")});
    let expected = json!({
        "name": "keys_all", "description": "Does.\n\nBecause.", "title": "Do", "why": "Because.",
        "input_schema": {
            "type": "object", "additionalProperties": false, "required": ["body", "region", "agent", "pluginid"],
            "properties": {"body": {"type": "string"}, "region": routed("region"), "agent": routed("agent"), "pluginid": routed("id of the plugin")},
        },
        "output_schema": {
            "type": "object", "required": ["log"],
            "properties": {"log": {"type": "string", "description": "The log."}, "code": {"type": "integer"}},
        },
        "category": "execute", "destructive": true, "idempotent": false, "open_world": true,
        "tags": ["t"], "scopes": ["ops"], "timeout_ms": 500, "retries": 2, "approval": true, "closed": true,
        "required_scopes": ["a:b"], "allow": ["unread-param", "undescribed"],
        "binding": {
            "action": "all", "aliases": ["every"], "msg_type": "CONFIG", "target": "plugin",
            "routing_params": ["region", "agent", "pluginid"], "compressed_params": ["body"],
            "param_aliases": {"body": ["text"]}, "param_allow": {"body": ["param-type"]},
            "hidden_schema": {"type": "object", "properties": {"trace": {"type": "boolean"}}},
            "returns": [{"name": "log", "compressed": true}, {"name": "code"}],
        },
    });
    assert_eq!(entry("keys", "all"), expected);
    assert_eq!(
        crate::namespace("").action("do").unwrap().input_schema(),
        &json!({"type": "object", "properties": {}})
    );
}

#[test]
fn defaults_are_left_out() {
    /// Pings.
    ///
    /// # Errors
    /// Never.
    #[action(namespace = "bare", msg_type = "EXEC", scopes = ["*"], closed = false)]
    fn ping() {}

    let expected = json!({"name": "bare_ping", "description": "Pings.", "input_schema": {"type": "object", "properties": {}}, "binding": {"action": "ping"}});
    assert_eq!(entry("bare", "ping"), expected);
}

#[test]
fn every_form_of_param_reaches_the_schema() {
    const MODE_DOC: &str = "How.";
    const MODES: &[&str] = &["fast", "exact"];
    const MOST: u32 = 500;
    #[derive(schemars::JsonSchema)]
    struct Paging {
        /// Where to start.
        cursor: Option<String>,
        order: String,
    }
    #[action(namespace = "params")]
    #[param(name = "region", type = "string", required = false, description = "Where.")]
    #[param("page-size": u32, "Rows.", default = 50, min = 1, max = MOST)]
    #[param(mode: String, MODE_DOC, values = MODES)]
    #[param(since: Option<String>, format = "date-time", pattern = "^20", min = 10)]
    #[param(type: Vec<String>, values = ["a", "b"], max = 2, default = ["a"])]
    #[param(
        name = "filter",
        schema = r#"{"title": "F", "type": ["object", "null"]}"#,
        required = false
    )]
    #[param(..Paging)]
    fn search(
        #[param("The query.")] query: &str,
        /// How sure.
        #[param(default = -0.5)]
        _bias: f32,
        #[param(skip)] _request_id: u64,
    ) -> &str {
        query
    }

    let expected = json!({
        "type": "object",
        "required": ["mode", "order", "query"],
        "properties": {
            "region": {"type": "string", "description": "Where."},
            "page-size": {"type": "integer", "description": "Rows.", "default": 50, "minimum": 1, "maximum": 500},
            "mode": {"type": "string", "description": "How.", "enum": ["fast", "exact"]},
            "since": {"type": "string", "format": "date-time", "pattern": "^20", "minLength": 10},
            "type": {"type": "array", "items": {"type": "string", "enum": ["a", "b"]}, "maxItems": 2, "default": ["a"]},
            "filter": {"title": "F", "type": ["object", "null"]},
            "cursor": {"type": "string", "description": "Where to start."},
            "order": {"type": "string"},
            "query": {"type": "string", "description": "The query."},
            "bias": {"type": "number", "description": "How sure.", "default": -0.5},
        },
    });
    assert_eq!(entry("params", "search")["input_schema"], expected);
}

#[test]
fn input_and_result_schemas_can_be_given_whole() {
    const DOC: &str = "Text.";
    #[action(namespace = "whole", name = "written", routing = ["shard"], input_schema = r#"{"type": "object", "minProperties": 1}"#)]
    #[returns(Vec<u64>, DOC)]
    #[action(namespace = "whole", name = "prose")]
    #[returns(DOC)]
    fn handler() {}

    let written = entry("whole", "written");
    let shard =
        json!({"shard": {"type": "string", "description": "The shard to send the call to."}});
    assert_eq!(
        written["input_schema"],
        json!({"type": "object", "minProperties": 1, "properties": shard, "required": ["shard"]})
    );
    assert_eq!(
        written["output_schema"],
        json!({"type": "array", "items": {"type": "integer", "minimum": 0}, "description": "Text."})
    );
    assert_eq!(entry("whole", "prose")["output_schema"], json!({"description": "Text."}));
}
