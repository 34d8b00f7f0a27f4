//! The agent loop: ask the model, run its calls, and repeat until it answers.

use futures_util::stream::{self, Stream};
use futures_util::{FutureExt, StreamExt};
use serde_json::Value;
use tokio::sync::mpsc;

use super::event::{Answer, Event, Events};
use super::{Agent, Message, Reply, Request, Usage};
use crate::arguments::Input;
use crate::registry::GLOBAL;
use crate::registry::span::Origin;
use crate::search::{NONE_FOUND, REQUEST_CAPABILITY_NAME};
use crate::{Context, Error, ErrorKind, Output, Registry, ToolCall};

const CALLS_AT_ONCE: usize = 32;

impl Agent {
    /// Runs until the model answers. A tool's failure goes back to the model, and does not end the run.
    ///
    /// # Errors
    ///
    /// Fails with [`LimitExceeded`](ErrorKind::LimitExceeded) if the turns are used up or a reply
    /// is cut off, with [`Model`](ErrorKind::Model) if a reply is empty, or with the model's own
    /// error.
    pub async fn execute(&self, prompt: impl Into<String>) -> Result<Answer, Error> {
        Run::new(self, prompt.into(), None).answer().await
    }

    /// Like [`execute`](Agent::execute), as a stream of events. Dropping the stream ends the run.
    ///
    /// ```
    /// use crewmaster::agent::{Agent, Event, Reply, Request};
    /// use futures_util::StreamExt;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
    /// let mut events = Agent::new(|_: &Request| Ok(Reply::new("Hello."))).execute_stream("Say hello.");
    /// while let Some(event) = events.next().await {
    ///     match event {
    ///         Event::Text(text) => print!("{text}"),
    ///         Event::Final(answer) => assert_eq!(answer?.text(), "Hello."),
    ///         _ => {}
    ///     }
    /// }
    /// # Ok(()) }
    /// ```
    pub fn execute_stream<P: Into<String>>(
        &self,
        prompt: P,
    ) -> impl Stream<Item = Event> + Send + Unpin + use<P> {
        let (agent, prompt) = (self.clone(), prompt.into());
        let (sender, mut receiver) = mpsc::channel(64);
        let run = async move {
            let mut run = Run::new(&agent, prompt, Some(sender));
            let outcome = run.answer().await;
            run.events.send(|| Event::Final(outcome)).await;
        };
        let driver = run.boxed().into_stream().filter_map(|()| std::future::ready(None));
        stream::select(stream::poll_fn(move |task| receiver.poll_recv(task)), driver)
    }
}

/// The state of one run.
pub(super) struct Run<'a> {
    agent: &'a Agent,
    pub request: Request,
    events: Events,
    /// The names of the tools that `request_capability` has added, in order.
    found: Vec<String>,
    rounds_left: u32,
    turns_left: u32,
}

impl Run<'_> {
    pub fn new(agent: &Agent, prompt: String, events: Option<mpsc::Sender<Event>>) -> Run<'_> {
        let messages = agent.history.iter().cloned().chain([Message::User(prompt)]).collect();
        Run {
            agent,
            request: Request {
                system: agent.system.clone(),
                messages,
                tools: Registry::new(),
                history_length: agent.history.len(),
            },
            events: Events(events),
            found: Vec::new(),
            rounds_left: agent.max_retrieval_rounds,
            turns_left: agent.max_turns,
        }
    }

    pub async fn answer(&mut self) -> Result<Answer, Error> {
        let (context, _cancel_on_drop) = self.agent.context.cancellable();
        while self.turns_left > 0 {
            self.turns_left -= 1;
            self.request.tools = self.offered(&context)?;
            let reply = usable(self.agent.ask(&self.request, &self.events).await?)?;
            self.request.messages.push(Message::Assistant(reply.clone()));
            if reply.calls().is_empty() {
                if reply.is_paused {
                    continue;
                }
                return Ok(Answer {
                    text: reply.text().to_owned(),
                    messages: self.request.messages.clone(),
                    usage: self.usage(),
                });
            }
            // After the last turn no model would see the results, so the calls are not run.
            if self.turns_left > 0 {
                let results = self.run_calls(reply.calls(), &context).await;
                self.request.messages.push(Message::Results(results));
            }
        }
        let message = format!("the model gave no answer in {} turns", self.agent.max_turns);
        Err(Error::new(ErrorKind::LimitExceeded, message))
    }

    fn usage(&self) -> Usage {
        let own = &self.request.messages[self.request.history_length..];
        let usage = |message: &Message| match message {
            Message::Assistant(reply) => reply.usage(),
            _ => None,
        };
        own.iter().filter_map(usage).sum()
    }

    /// The tools for the next turn: those of the scope, those found so far, and
    /// `request_capability` while there are rounds left.
    fn offered(&self, context: &Context) -> Result<Registry, Error> {
        let Agent { source: Some(source), scope, discovery, .. } = self.agent else {
            return Ok(Registry::new());
        };
        let all = source.snapshot(context);
        let initial = scope.as_ref().map(|scope| all.retrieve(scope)).unwrap_or_default();
        let found = self.found.iter().filter_map(|name| all.find(name).cloned());
        let names =
            |found: &[crate::Tool]| Output::json(found.iter().map(crate::Tool::name).collect());
        let request =
            (self.rounds_left > 0).then(|| discovery.clone().into_tool(source.clone(), names));
        let mut offered = Registry::new();
        for tool in initial.into_iter().chain(found).chain(request) {
            if context.may_use(&tool) && !offered.has_name(tool.name()) {
                offered.insert(tool, vec![GLOBAL.to_owned()])?;
            }
        }
        Ok(offered)
    }

    /// Runs the calls of one reply concurrently, and returns their results in order.
    async fn run_calls(
        &mut self,
        calls: &[ToolCall],
        context: &Context,
    ) -> Vec<(ToolCall, Result<Output, Error>)> {
        let (tools, mut running) = (&self.request.tools, Vec::new());
        for call in calls {
            self.events.send(|| Event::Call(call.clone())).await;
            let is_request =
                call.name() == REQUEST_CAPABILITY_NAME && tools.find(call.name()).is_some();
            let is_one_too_many = is_request && self.rounds_left == 0;
            self.rounds_left = self.rounds_left.saturating_sub(is_request.into());
            running.push(async move {
                match is_one_too_many {
                    true => Err(Error::new(
                        ErrorKind::LimitExceeded,
                        "no more requests are allowed; use the tools that you have",
                    )),
                    false => {
                        let input = Input::Text(call.arguments());
                        let origin = Origin::Direct(call.id().and_then(Value::as_str));
                        tools.run(call.name(), input, context, origin).await
                    }
                }
            });
        }
        let (mut outcomes, mut results) =
            (stream::iter(running).buffered(CALLS_AT_ONCE), Vec::new());
        for call in calls {
            let mut outcome = outcomes.next().await.expect("each call has an outcome");
            let found = outcome
                .as_mut()
                .ok()
                .filter(|_| call.name() == REQUEST_CAPABILITY_NAME)
                .map(announce);
            self.events.send(|| Event::Result(call.clone(), outcome.clone())).await;
            if let Some(found) = found {
                self.events.send(|| Event::Expansion(found.clone())).await;
                self.found.extend(found);
            }
            results.push((call.clone(), outcome));
        }
        results
    }
}

/// Replaces the JSON list of names in `output` by a sentence for the model, and returns the names.
fn announce(output: &mut Output) -> Vec<String> {
    let names = output.as_json().and_then(Value::as_array).into_iter().flatten();
    let names: Vec<_> = names.filter_map(Value::as_str).map(str::to_owned).collect();
    *output = Output::text(if names.is_empty() {
        NONE_FOUND.to_owned()
    } else {
        format!("Now available: {}", names.join(", "))
    });
    names
}

/// Fails for a reply that is cut off or empty.
fn usable(reply: Reply) -> Result<Reply, Error> {
    if reply.is_cut_off() {
        let message =
            "the model's reply was cut off, so none of its calls was run; allow it more tokens";
        Err(Error::new(ErrorKind::LimitExceeded, message).carrying(Output::text(reply.text())))
    } else if reply.calls().is_empty() && reply.text().trim().is_empty() && !reply.is_paused {
        Err(Error::new(ErrorKind::Model, "the model's reply has neither an answer nor a call"))
    } else {
        Ok(reply)
    }
}
