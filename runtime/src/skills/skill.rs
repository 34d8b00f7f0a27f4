//! [`Skill`] and [`InlineTool`], as built in code or read from a file.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::format_version::FormatVersion;
use crate::{
    Call, Category, Error, ExpressionLimits, IntoOutput, Tool, ToolSchema, expression, tool_schema,
};

/// A named bundle of tools. It serializes as a skill file, which leaves out any attached closures.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a skill")]
#[must_use]
pub struct Skill {
    #[serde(default)]
    format: FormatVersion,
    name: String,
    #[serde(default)]
    description: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    includes: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tools: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    inline_tools: Vec<InlineTool>,
}

impl Skill {
    /// A skill with no tools.
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Skill {
        Skill {
            format: FormatVersion,
            name: name.into(),
            description: description.into(),
            includes: Vec::new(),
            tools: Vec::new(),
            inline_tools: Vec::new(),
        }
    }

    /// Adds all the tools of another skill.
    pub fn with_include(mut self, skill: impl Into<String>) -> Skill {
        self.includes.push(skill.into());
        self
    }

    /// Adds a tool of the tool registry, by name.
    pub fn with_tool(mut self, tool: impl Into<String>) -> Skill {
        self.tools.push(tool.into());
        self
    }

    /// Adds a tool that belongs to this skill alone.
    pub fn with_inline_tool(mut self, tool: InlineTool) -> Skill {
        self.inline_tools.push(tool);
        self
    }

    /// Makes a closure the body of an inline tool, in place of any expression.
    ///
    /// # Errors
    ///
    /// Fails if the skill has no inline tool of that name.
    pub fn attach<F, R>(
        mut self,
        tool: &str,
        body: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Result<Skill, Error>
    where
        F: Future<Output = R> + Send + 'static,
        R: IntoOutput,
    {
        let Some(inline) = self.inline_tools.iter_mut().find(|inline| inline.name == tool) else {
            return Err(Error::validation(format!(
                "the skill `{}` has no inline tool `{tool}`",
                self.name
            )));
        };
        inline.attached = Some(Tool::new(inline.schema(), body));
        Ok(self)
    }

    /// The name that the skill is registered under.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the skill is for.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The names of the skills that this one includes.
    pub fn includes(&self) -> &[String] {
        &self.includes
    }

    /// The names of the registry's tools that the skill refers to.
    pub fn tools(&self) -> &[String] {
        &self.tools
    }

    /// The tools that the skill defines itself.
    pub fn inline_tools(&self) -> &[InlineTool] {
        &self.inline_tools
    }
}

/// A tool that a skill defines. Its body is an expression, or a closure that is [attached](Skill::attach).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an inline tool")]
#[must_use]
pub struct InlineTool {
    name: String,
    #[serde(default)]
    description: String,
    #[serde(default = "tool_schema::no_parameters")]
    input_schema: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    category: Option<Category>,
    #[serde(skip)]
    attached: Option<Tool>,
}

impl InlineTool {
    /// An inline tool that has no body yet.
    pub fn new(schema: ToolSchema) -> InlineTool {
        let ToolSchema { name, description, input_schema } = schema;
        InlineTool { name, description, input_schema, body: None, category: None, attached: None }
    }

    /// Sets the body to a Python expression over the schema's properties.
    pub fn with_body(self, expression: impl Into<String>) -> InlineTool {
        InlineTool { body: Some(expression.into()), ..self }
    }

    /// Sets the tool's category. By default an expression counts as reading, and a closure as
    /// writing.
    pub fn with_category(self, category: Category) -> InlineTool {
        InlineTool { category: Some(category), ..self }
    }

    /// The name, description and input schema that a model is shown.
    pub fn schema(&self) -> ToolSchema {
        ToolSchema::new(&self.name, &self.description, self.input_schema.clone())
    }

    pub(super) fn build(&self, limits: ExpressionLimits) -> Result<Tool, Error> {
        let tool = match (&self.attached, &self.body) {
            (Some(attached), _) => attached.clone(),
            (None, Some(body)) => expression::tool(self.schema(), body, limits)?,
            (None, None) => {
                return Err(Error::validation(format!(
                    "`{}` has no body; write one, or attach a closure",
                    self.name
                )));
            }
        };
        Ok(self.category.into_iter().fold(tool, Tool::with_category))
    }
}
