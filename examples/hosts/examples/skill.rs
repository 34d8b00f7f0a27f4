//! Serves one skill on stdio, read-only. When the client leaves, it prints the record of calls.

use std::sync::Mutex;

use crewmaster::mcp::Server;
use crewmaster::skills::{Skill, SkillRegistry};
use crewmaster::{Context, Error, Registry};

struct Notes(Mutex<Vec<String>>);

#[crewmaster::capabilities(namespace = "note")]
impl Notes {
    /// List the notes.
    #[crewmaster::tool(category = "read")]
    fn list(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    /// Add a note.
    #[crewmaster::tool(category = "write")]
    fn add(&self, #[param("What it says.")] text: String) {
        self.0.lock().unwrap().push(text);
    }

    /// Remove every note.
    #[crewmaster::tool(category = "write", destructive)]
    fn clear(&self) {
        self.0.lock().unwrap().clear();
    }
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let mut tools = Registry::new();
    tools.add(Notes(Mutex::new(vec!["The builds took 41, 38 and 47 s.".to_owned()])))?;
    let mut skills = SkillRegistry::new().with_tools(tools);
    skills.register(Skill::read(include_bytes!("review.toml"))?)?;

    let context = Context::default().with_read_only(true).with_tracking(true);
    Server::new(skills.resolve_tools("review")?.into_registry())
        .context(context.clone())
        .serve_stdio()
        .await?;
    for call in context.invocations() {
        eprintln!("{}", serde_json::json!(call));
    }
    Ok(())
}
