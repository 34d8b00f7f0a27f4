//! Flattens a skill and everything that it includes into one list of tools.

use std::collections::HashMap;

use super::SkillRegistry;
use crate::registry::GLOBAL;
use crate::{Error, ErrorKind, Registry, Tool};

/// All the tools of a skill.
#[derive(Clone, Debug)]
pub struct ResolvedSkill {
    tools: Registry,
    /// The skill that each tool came from.
    origins: Vec<String>,
}

impl ResolvedSkill {
    /// Each tool, with the name of the skill that it came from.
    pub fn tools(&self) -> impl ExactSizeIterator<Item = (&Tool, &str)> {
        self.tools.tools().zip(self.origins.iter().map(String::as_str))
    }

    /// Converts the skill into a registry to call or serve, in which every tool is global.
    pub fn into_registry(self) -> Registry {
        self.tools
    }
}

impl SkillRegistry {
    /// Flattens a skill: first its includes, depth first, then the tools that it refers to, then
    /// its inline tools. If two tools have the same name, the first is kept.
    ///
    /// # Errors
    ///
    /// Fails with [`SkillNotFound`](ErrorKind::SkillNotFound) if there is no such skill. Fails with
    /// [`ResolutionFailure`](ErrorKind::ResolutionFailure) if an include or a tool is missing, or
    /// the includes form a cycle or nest too deeply.
    pub fn resolve_tools(&self, skill: &str) -> Result<ResolvedSkill, Error> {
        let resolved = ResolvedSkill { tools: Registry::new(), origins: Vec::new() };
        let mut walk = Walk { registry: self, path: Vec::new(), heights: HashMap::new(), resolved };
        walk.visit(self.get(skill)?.name()).map_err(|why| {
            Error::new(
                ErrorKind::ResolutionFailure,
                format!("cannot resolve the skill `{skill}`: {why}"),
            )
        })?;
        Ok(walk.resolved)
    }
}

struct Walk<'a> {
    registry: &'a SkillRegistry,
    /// The skills being visited, from the outermost in.
    path: Vec<&'a str>,
    /// For each skill that has been visited, how many levels of includes it has. A skill that is
    /// included twice is then visited only once.
    heights: HashMap<&'a str, usize>,
    resolved: ResolvedSkill,
}

impl<'a> Walk<'a> {
    /// Adds a skill's tools, and returns how many levels of includes it has.
    fn visit(&mut self, name: &'a str) -> Result<usize, String> {
        let known = self.heights.get(name).copied();
        if let Some(start) = self.path.iter().position(|outer| *outer == name) {
            return Err(format!(
                "its includes form a cycle, {} -> {name}",
                self.path[start..].join(" -> ")
            ));
        } else if self.path.len() + known.unwrap_or(0) > self.registry.most_levels {
            return Err(format!(
                "its includes nest past {} levels, at `{name}`",
                self.registry.most_levels
            ));
        } else if let Some(height) = known {
            return Ok(height);
        }
        let missing = || {
            format!(
                "`{}` includes `{name}`, which is not registered",
                self.path.last().unwrap_or(&"")
            )
        };
        let (skill, inline) = &**self.registry.skills.get(name).ok_or_else(missing)?;
        self.path.push(name);
        let mut height = 0;
        for include in skill.includes() {
            height = height.max(1 + self.visit(include)?);
        }
        self.path.pop();
        for reference in skill.tools() {
            let tool = self.registry.tools.as_ref().and_then(|tools| tools.find(reference));
            self.add(tool.ok_or_else(|| format!("`{name}` refers to the tool `{reference}`, which is not in the tool registry"))?, name)?;
        }
        inline.tools().try_for_each(|tool| self.add(tool, name))?;
        self.heights.insert(name, height);
        Ok(height)
    }

    fn add(&mut self, tool: &Tool, skill: &str) -> Result<(), String> {
        if !self.resolved.tools.has_name(tool.name()) {
            self.resolved
                .tools
                .insert(tool.clone(), vec![GLOBAL.to_owned()])
                .map_err(|error| error.to_string())?;
            self.resolved.origins.push(skill.to_owned());
        }
        Ok(())
    }
}
