//! Skills: named bundles of tools, which may include each other.
//!
//! ```
//! use crewmaster::Context;
//! use crewmaster::skills::{Skill, SkillRegistry};
//!
//! let file = r#"
//!     name = "geometry"
//!     description = "Lengths and areas."
//!
//!     [[inline_tools]]
//!     name = "square"
//!     description = "The area of a square."
//!     input_schema = { type = "object", properties = { side = { type = "number" } } }
//!     body = "side ** 2"
//! "#;
//! let mut skills = SkillRegistry::new();
//! skills.register(Skill::read(file.as_bytes())?)?;
//! let tools = skills.resolve_tools("geometry")?.into_registry();
//! # tokio::runtime::Runtime::new().unwrap().block_on(async {
//! assert_eq!(tools.call("square", r#"{"side": 3}"#, &Context::default()).await?.to_string(), "9");
//! # Ok::<(), crewmaster::Error>(()) })?;
//! # Ok::<(), crewmaster::Error>(())
//! ```

mod file;
mod registry;
mod resolve;
mod skill;

pub use self::registry::SkillRegistry;
pub use self::resolve::ResolvedSkill;
pub use self::skill::{InlineTool, Skill};
