//! [`SkillRegistry`], which holds skills by name.

use std::collections::HashMap;
use std::sync::Arc;

use super::Skill;
use crate::nearest::suggestion;
use crate::{Error, ErrorKind, ExpressionLimits, Registry};

/// Skills by name, and the tools that they refer to.
#[derive(Clone, Debug)]
pub struct SkillRegistry {
    /// Each skill, with a registry of its compiled inline tools.
    pub(super) skills: HashMap<String, Arc<(Skill, Registry)>>,
    pub(super) tools: Option<Registry>,
    pub(super) most_levels: usize,
    limits: ExpressionLimits,
}

impl Default for SkillRegistry {
    fn default() -> SkillRegistry {
        SkillRegistry {
            skills: HashMap::new(),
            tools: None,
            most_levels: 64,
            limits: ExpressionLimits::default(),
        }
    }
}

impl SkillRegistry {
    /// A registry with no skills, and no tools for them to refer to.
    pub fn new() -> SkillRegistry {
        SkillRegistry::default()
    }

    /// Sets the tools that skills can refer to by name, whatever their scope.
    #[must_use]
    pub fn with_tools(self, tools: Registry) -> SkillRegistry {
        SkillRegistry { tools: Some(tools), ..self }
    }

    /// Sets the limits for the expressions of the skills that are registered from now on.
    #[must_use]
    pub fn with_limits(self, limits: ExpressionLimits) -> SkillRegistry {
        SkillRegistry { limits, ..self }
    }

    /// Sets how deeply includes may nest. The default is 64. Values over 1,000 count as 1,000, to
    /// keep the stack from overflowing.
    #[must_use]
    pub fn with_max_nesting(self, levels: usize) -> SkillRegistry {
        SkillRegistry { most_levels: levels.min(1_000), ..self }
    }

    /// Adds a skill. The skills that it includes and the tools that it refers to need not exist
    /// yet.
    ///
    /// # Errors
    ///
    /// Fails with [`Validation`](ErrorKind::Validation) if the name is blank or taken, or an inline
    /// tool is not valid.
    pub fn register(&mut self, skill: Skill) -> Result<(), Error> {
        let name = skill.name().to_owned();
        if name.trim().is_empty() {
            return Err(Error::validation("a skill's name is blank"));
        } else if self.skills.contains_key(&name) {
            return Err(Error::validation(format!("another skill is already named `{name}`")));
        }
        let mut inline = Registry::new();
        let added = skill
            .inline_tools()
            .iter()
            .try_for_each(|tool| inline.register("*", tool.build(self.limits)?));
        added.map_err(|error| error.map_message(|why| format!("the skill `{name}`: {why}")))?;
        self.skills.insert(name, Arc::new((skill, inline)));
        Ok(())
    }

    /// The skill of this name.
    ///
    /// # Errors
    ///
    /// Fails with [`SkillNotFound`](ErrorKind::SkillNotFound), and suggests the nearest names.
    pub fn get(&self, name: &str) -> Result<&Skill, Error> {
        self.skills.get(name).map(|entry| &entry.0).ok_or_else(|| self.not_found(name))
    }

    /// Removes a skill, and returns it.
    ///
    /// # Errors
    ///
    /// Fails as [`get`](SkillRegistry::get) does.
    pub fn unregister(&mut self, name: &str) -> Result<Skill, Error> {
        self.skills
            .remove(name)
            .map(|entry| Arc::unwrap_or_clone(entry).0)
            .ok_or_else(|| self.not_found(name))
    }

    fn not_found(&self, name: &str) -> Error {
        let advice = suggestion(name, self.skills.keys().map(String::as_str));
        Error::new(ErrorKind::SkillNotFound, format!("there is no skill named `{name}`{advice}"))
    }

    /// Every skill, sorted by name.
    pub fn list_all(&self) -> Vec<&Skill> {
        let mut all: Vec<_> = self.skills.values().map(|entry| &entry.0).collect();
        all.sort_unstable_by_key(|skill| skill.name());
        all
    }

    /// Lists a skill's problems: each inline tool without a description, each include that is not
    /// registered, and, if there is a tool registry, each tool that is not in it.
    pub fn validate_skill(&self, skill: &Skill) -> Vec<String> {
        let is_missing =
            |name: &&String| self.tools.as_ref().is_some_and(|tools| tools.find(name).is_none());
        let tools = skill
            .tools()
            .iter()
            .filter(is_missing)
            .map(|name| format!("the tool `{name}` is not in the tool registry"));
        let undescribed = skill
            .inline_tools()
            .iter()
            .map(|tool| tool.schema())
            .filter(|schema| schema.description().trim().is_empty());
        let undescribed = undescribed
            .map(|schema| format!("the inline tool `{}` has no description", schema.name()));
        let includes = skill.includes().iter().filter(|name| !self.skills.contains_key(*name));
        tools
            .chain(undescribed)
            .chain(includes.map(|name| format!("the included skill `{name}` is not registered")))
            .collect()
    }
}
