//! Keeps a conversation with Claude append-only.
//!
//! Claude's thinking blocks are signed over the system prompt, the tools and the messages before
//! them, and the API refuses a block once any of those has changed. A deferred tool counts only
//! from the result that refers to it, so new tools are added as deferred ones. When a change cannot
//! be appended, the earlier thinking is left out from then on, which the API allows.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::{Value, json};

use super::push;
use crate::agent::prefix::{Addition, Prefix};
use crate::agent::{Message, Request};
use crate::search::{NONE_FOUND, REQUEST_CAPABILITY_NAME};

impl Prefix {
    /// A prefix that starts afresh, and so drops all earlier thinking. `tools` and `turns` are the
    /// request's tools and messages, in Anthropic's format.
    pub(super) fn new(request: &Request, tools: &[Value], turns: &[Vec<Value>]) -> Prefix {
        Prefix {
            digest: digest(request, turns),
            tools: tools.to_vec(),
            additions: Vec::new(),
            stale_turns: turns.len(),
        }
    }

    /// The last reply's prefix plus any new tools, or `None` if the request differs in any other
    /// way.
    pub(super) fn continued(
        request: &Request,
        tools: &[Value],
        turns: &[Vec<Value>],
    ) -> Option<Prefix> {
        let (turn, last) = request.messages().iter().enumerate().rev().find_map(
            |(turn, message)| match message {
                Message::Assistant(reply) => Some((turn, reply.prefix.as_deref())),
                _ => None,
            },
        )?;
        let last = last.filter(|last| last.digest == digest(request, &turns[..turn]))?;
        let declared: HashSet<_> = last.tools.iter().chain(last.added_tools()).collect();
        let new: Vec<_> = tools.iter().filter(|tool| !declared.contains(tool)).cloned().collect();
        let names: HashSet<_> = declared.iter().map(|tool| &tool["name"]).collect();
        let has_redefined = new.iter().any(|tool| names.contains(&tool["name"]));
        // Within a run, a withdrawn tool stays listed and a call of it fails. A new run starts
        // afresh.
        let has_withdrawn = tools.len() - new.len() < declared.len();
        if has_redefined || has_withdrawn && turn < request.history_length {
            return None;
        }
        let mut prefix = Prefix { digest: digest(request, turns), ..last.clone() };
        if !new.is_empty() {
            // The API needs at least one tool that is not deferred.
            let Message::Results(results) =
                request.messages().last().filter(|_| !last.tools.is_empty())?
            else {
                return None;
            };
            let result = results.iter().position(|(call, result)| {
                call.name() == REQUEST_CAPABILITY_NAME
                    && result.as_ref().is_ok_and(|found| found.as_text() != Some(NONE_FOUND))
            });
            prefix.additions.push(Addition { turn: turns.len() - 1, result, tools: new });
        }
        Some(prefix)
    }

    fn added_tools(&self) -> impl Iterator<Item = &Value> {
        self.additions.iter().flat_map(|addition| &addition.tools)
    }

    /// The `tools` of the request: the original ones, and then the added ones as deferred.
    pub(super) fn tools(&self) -> Vec<Value> {
        let deferred = self.added_tools().cloned().map(|mut tool| {
            tool["defer_loading"] = true.into();
            tool
        });
        self.tools.iter().cloned().chain(deferred).collect()
    }

    /// Removes the stale thinking from the messages, and inserts the references to added tools.
    pub(super) fn rewrite(&self, turns: &mut [Vec<Value>]) {
        for turn in &mut turns[..self.stale_turns] {
            turn.retain_mut(|message| {
                let Some(Value::Array(blocks)) = message.get_mut("content") else { return true };
                blocks.retain(|block| !is_bound(block));
                !blocks.is_empty()
            });
        }
        for addition in &self.additions {
            addition.refer(&mut turns[addition.turn]);
        }
    }
}

impl Addition {
    /// Inserts the references that make these tools visible from this turn on.
    fn refer(&self, turn: &mut Vec<Value>) {
        let reference = |tool: &Value| json!({"type": "tool_reference", "tool_name": tool["name"]});
        let references: Value = self.tools.iter().map(reference).collect();
        if let Some(result) = self.result {
            // A result with references may hold nothing else, so its text moves after the results.
            let blocks = &mut turn[0]["content"];
            let mut said = std::mem::replace(&mut blocks[result]["content"], references);
            push(blocks, said[0].take());
        } else {
            // Another tool's output must not move into the user's text, where it would carry the
            // user's authority. So the references get a made-up call of their own.
            let id = format!("new_tools_{}", self.turn);
            let input = json!({"description": "tools that have become available"});
            turn.extend([
                json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": REQUEST_CAPABILITY_NAME, "input": input}]}),
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": references}]}),
            ]);
        }
    }
}

pub(super) fn has_bound_thinking(turns: &[Vec<Value>]) -> bool {
    turns
        .iter()
        .flatten()
        .filter_map(|message| message["content"].as_array())
        .flatten()
        .any(is_bound)
}

/// Whether the block is thinking that is bound to its prefix. Servers that only imitate the API
/// leave their thinking unsigned.
fn is_bound(block: &Value) -> bool {
    block["type"] == "redacted_thinking"
        || block["signature"].as_str().is_some_and(|signature| !signature.is_empty())
}

fn digest(request: &Request, turns: &[Vec<Value>]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((request.system(), turns))
}
