//! Reading the tool calls in each provider's reply, and writing their results in its format.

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

fn finished(format: Format) -> Value {
    let reason = match format {
        Format::OpenAi => "tool_calls",
        Format::OpenAiResponses => "completed",
        Format::Gemini => "STOP",
        _ => "tool_use",
    };
    reply(format, reason)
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
        let calls = format.tool_calls(&finished(format)).unwrap();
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
        let calls = format.tool_calls(&finished(format)).unwrap();
        let messages = json!(format.tool_results([(
            &calls[0],
            Ok::<_, String>(Output::text("See.").and(Output::image("image/png", "QUJD")))
        )]))
        .to_string();
        assert!(messages.contains("QUJD") && messages.contains("See."), "{format}: {messages}");
    }
}

#[test]
fn only_a_reason_that_means_finished_gives_calls() {
    let reasons: [&[&str]; 5] = [
        &["refusal", "schema_enforcement_failed"],
        &["error", "content_filter"],
        &["in_progress", "queued", "failed"],
        &["RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST", "OTHER"],
        &["guardrail_intervened", "content_filtered"],
    ];
    for (&format, reasons) in Format::ALL.iter().zip(reasons) {
        for reason in reasons.iter().chain(&["not_yet_invented"]) {
            let error = format.tool_calls(&reply(format, reason)).unwrap_err();
            assert!(error.to_string().contains(reason), "{format}: {error}");
        }
    }
    let mut steered = reply(Format::OpenAiResponses, "incomplete");
    steered["incomplete_details"] = json!({"reason": "steered"});
    assert!(
        Format::OpenAiResponses.tool_calls(&steered).unwrap_err().to_string().contains("steered")
    );
}

#[test]
fn a_call_that_bedrock_runs_itself_is_not_ours() {
    let mut reply = finished(Format::Bedrock);
    reply["output"]["message"]["content"][0]["toolUse"]["type"] = "server_tool_use".into();
    let calls = Format::Bedrock.tool_calls(&reply).unwrap();
    assert_eq!(calls.iter().map(|call| call.name()).collect::<Vec<_>>(), ["b"]);
}

#[test]
fn a_result_that_a_provider_would_refuse_is_put_into_words() {
    for &format in &Format::ALL[..5] {
        let calls = format.tool_calls(&finished(format)).unwrap();
        let sent = |result: Result<Output, &str>| {
            json!(format.tool_results([(&calls[0], result)])).to_string()
        };
        for blank in [Output::default(), Output::text(""), Output::text(" \n")] {
            assert_eq!(sent(Ok(blank)), sent(Ok(Output::text("(no output)"))));
        }
        assert_eq!(sent(Err(" ")), sent(Err("the tool failed")));
        let note = Output::text("(an image of type image/svg+xml that cannot be shown)");
        assert_eq!(sent(Ok(Output::image("image/svg+xml", "QUJD"))), sent(Ok(note)));
        assert_eq!(
            sent(Ok(Output::image("image/jpg", "/9j/4A"))),
            sent(Ok(Output::image("image/jpeg", "/9j/4A")))
        );
        assert_eq!(
            sent(Ok(Output::image("image/gif", "QUJD"))).contains("QUJD"),
            format != Format::Gemini
        );
    }
}
