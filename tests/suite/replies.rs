//! Reading tool calls, and answering them.

use crewmaster::{Format, Output};
use serde_json::{Value, json};

/// Two calls, `a` with arguments and `b` without, in a reply that stopped for `reason`.
fn reply(format: Format, reason: &str) -> Value {
    let (object, text) = (json!({"n": 1}), r#"{"n":1}"#);
    match format {
        Format::Anthropic => json!({"stop_reason": reason, "content": [
            {"type": "text", "text": "Sure."}, {"type": "tool_use", "id": "1", "name": "a", "input": object}, {"type": "tool_use", "id": "2", "name": "b", "input": {}}]}),
        Format::OpenAi => json!({"choices": [{"finish_reason": reason, "message": {"tool_calls": [
            {"id": "1", "function": {"name": "a", "arguments": text}}, {"id": "2", "function": {"name": "b", "arguments": ""}}]}}]}),
        Format::OpenAiResponses => {
            json!({"status": reason, "error": null, "output": [{"type": "reasoning"},
            {"type": "function_call", "id": "x", "call_id": "1", "name": "a", "arguments": text}, {"type": "function_call", "call_id": "2", "name": "b", "arguments": "{}"}]})
        }
        Format::Gemini => json!({"candidates": [{"finishReason": reason, "content": {"parts": [
            {"functionCall": {"id": "1", "name": "a", "args": object}}, {"functionCall": {"name": "b"}}]}}]}),
        _ => json!({"stopReason": reason, "output": {"message": {"content": [
            {"toolUse": {"toolUseId": "1", "name": "a", "input": object}}, {"toolUse": {"toolUseId": "2", "name": "b", "input": {}}}]}}}),
    }
}

#[test]
fn calls_are_read_and_answered_in_order_with_errors() {
    let cases = [
        (
            Format::Anthropic,
            json!([{"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": "[1]"}]},
            {"type": "tool_result", "tool_use_id": "2", "content": [{"type": "text", "text": "no"}], "is_error": true}]}]),
        ),
        (
            Format::OpenAi,
            json!([{"role": "tool", "tool_call_id": "1", "content": "[1]"}, {"role": "tool", "tool_call_id": "2", "content": "Error: no"}]),
        ),
        (
            Format::OpenAiResponses,
            json!([
            {"type": "function_call_output", "call_id": "1", "output": "[1]"}, {"type": "function_call_output", "call_id": "2", "output": "Error: no"}]),
        ),
        (
            Format::Gemini,
            json!([{"role": "user", "parts": [
            {"functionResponse": {"id": "1", "name": "a", "response": {"output": [1]}}}, {"functionResponse": {"name": "b", "response": {"error": "no"}}}]}]),
        ),
        (
            Format::Bedrock,
            json!([{"role": "user", "content": [
            {"toolResult": {"toolUseId": "1", "content": [{"text": "[1]"}]}}, {"toolResult": {"toolUseId": "2", "content": [{"text": "no"}], "status": "error"}}]}]),
        ),
    ];
    for (format, expected) in cases {
        let calls = format.tool_calls(&reply(format, "done")).unwrap();
        assert_eq!(
            calls.iter().map(|call| (call.name(), call.arguments())).collect::<Vec<_>>(),
            [("a", r#"{"n":1}"#), ("b", "{}")]
        );
        assert_eq!(
            json!(format.tool_results(calls.iter().zip([Ok(Output::json(json!([1]))), Err("no")]))),
            expected
        );
    }
}

#[test]
fn a_reply_that_is_cut_off_failed_or_foreign_gives_no_calls() {
    for (&format, reason) in
        Format::ALL.iter().zip(["max_tokens", "length", "incomplete", "MAX_TOKENS", "max_tokens"])
    {
        assert!(
            format
                .tool_calls(&reply(format, reason))
                .unwrap_err()
                .to_string()
                .contains("must not be run")
        );
        assert!(
            format
                .tool_calls(&json!({"error": {"message": "overloaded"}}))
                .unwrap_err()
                .to_string()
                .contains("overloaded")
        );
        assert!(format.tool_calls(&json!({"other": []})).is_err());
    }
}

#[test]
fn mcp_answers_a_request_with_its_own_id() {
    let calls = Format::Mcp
        .tool_calls(&json!({"id": 7, "method": "tools/call", "params": {"name": "a"}}))
        .unwrap();
    let result = json!({"resultType": "complete", "content": [{"type": "text", "text": "{\"n\":1}"}], "structuredContent": {"n": 1}});
    assert_eq!(
        Format::Mcp.tool_results([(&calls[0], Ok::<_, String>(Output::json(json!({"n": 1}))))]),
        [json!({"jsonrpc": "2.0", "id": 7, "result": result})]
    );
}

#[test]
fn an_image_reaches_every_provider() {
    for &format in &Format::ALL[..5] {
        let calls = format.tool_calls(&reply(format, "done")).unwrap();
        let messages = json!(format.tool_results([(
            &calls[0],
            Ok::<_, String>(Output::text("See.").and(Output::image("image/png", "QUJD")))
        )]))
        .to_string();
        assert!(messages.contains("QUJD") && messages.contains("See."), "{format}: {messages}");
    }
}
