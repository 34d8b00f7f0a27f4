//! Runs an agent for an answer of a Rust type.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::run::Run;
use super::{Agent, Message};
use crate::arguments::without_fence;
use crate::{Error, ErrorKind, ToolSchema, schema};

/// How many times the model may correct an answer that does not fit.
const CORRECTIONS: usize = 2;

impl Agent {
    /// Like [`execute`](Agent::execute), but asks for JSON and reads it as a `T`. The model is
    /// shown the schema of `T`. If an answer does not fit, it is told why, up to two times.
    ///
    /// ```
    /// use crewmaster::agent::{Agent, Reply, Request};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
    /// let agent = Agent::new(|_: &Request| Ok(Reply::new("[2, 3, 5]")));
    /// assert_eq!(agent.execute_as::<Vec<u8>>("Name three primes.").await?, [2, 3, 5]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as `execute` does, or with [`Model`](ErrorKind::Model) if the third answer does not
    /// fit either.
    pub async fn execute_as<T: DeserializeOwned + JsonSchema>(
        &self,
        prompt: impl Into<String>,
    ) -> Result<T, Error> {
        let mut wanted = schemars::schema_for!(T).to_value();
        schema::tidy(&mut wanted, true);
        let wanted = ToolSchema::new("answer", "", wanted);
        let mut run = Run::new(self, prompt.into(), None);
        let demand = format!(
            "Give your final answer as JSON alone, in this schema: {}",
            wanted.input_schema()
        );
        run.request.system = format!("{}\n\n{demand}", self.system).trim_start().to_owned();
        let mut corrections = 0..CORRECTIONS;
        loop {
            let why = match read(run.answer().await?.text(), &wanted) {
                Ok(answer) => return Ok(answer),
                Err(why) => format!("The answer has to be JSON alone, and fit the schema: {why}"),
            };
            if corrections.next().is_none() {
                return Err(Error::new(ErrorKind::Model, why));
            }
            run.request.messages.push(Message::User(why));
        }
    }
}

/// Reads an answer. An object is repaired and validated as a call's arguments are.
fn read<T: DeserializeOwned>(text: &str, wanted: &ToolSchema) -> Result<T, String> {
    let answer = match wanted.input_schema()["type"] == "object" {
        true => {
            serde_json::from_value(wanted.parse_arguments(text).map_err(|error| error.to_string())?)
        }
        false => serde_json::from_str(without_fence(text.trim())),
    };
    answer.map_err(|error| error.to_string())
}
