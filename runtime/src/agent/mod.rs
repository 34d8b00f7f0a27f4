//! A loop that lets a model call tools, and ask for more of them, until it can answer.
//!
//! ```
//! use crewmaster::agent::{Agent, Message, Reply, Request};
//! use crewmaster::{Registry, ToolCall};
//!
//! /// Tell the time.
//! #[crewmaster::tool]
//! async fn clock() -> &'static str {
//!     "noon"
//! }
//!
//! // Any function of the request is a model, which is handy in tests.
//! let model = |request: &Request| match request.messages().last() {
//!     Some(Message::Results(results)) => Ok(Reply::new(results[0].1.clone()?.into_text())),
//!     _ => Ok(Reply::default().with_call(ToolCall::new("1", "clock", "{}"))),
//! };
//! # #[tokio::main] async fn run(model: impl crewmaster::agent::Model) -> Result<(), crewmaster::Error> {
//! let answer = Agent::new(model).tools(Registry::collect()?).execute("What time is it?").await?;
//! assert_eq!(answer.text(), "noon");
//! # Ok(()) } run(model).unwrap();
//! ```

mod ask;
mod event;
#[cfg(feature = "models")]
mod http;
mod model;
#[cfg(feature = "models")]
mod prefix;
mod run;
mod settings;
mod typed;
mod usage;

pub use self::event::{Answer, Event};
#[cfg(feature = "models")]
pub use self::http::HttpModel;
pub use self::model::{Delta, Message, Model, Reply, Request};
pub use self::settings::Agent;
pub use self::usage::Usage;
