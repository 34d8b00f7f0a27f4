//! Code that looks like a dispatch or like a read of the arguments, and is neither.

use super::code::{Code, join};
use super::plan::{Plan, Tool};

/// Statements that read another JSON document: a key that no tool has, and one that `tool` reads
/// from its arguments too, but as another type.
pub fn other_json(tool: &Tool, code: &mut Code) -> String {
    let (loader, variable) = (code.function_name(), code.variable_name());
    code.add(format!(
        "fn {loader}() -> Value {{ \
         serde_json::from_str(&std::env::var(\"SETTINGS\").unwrap_or_default()).unwrap_or_default() }}"
    ));
    let shared = tool.read.first().map_or("region", |param| param.key);
    format!(
        "{{ let {variable} = {loader}(); \
         eprintln!(\"{{:?}} {{:?}}\", {variable}[\"verbose\"].as_bool(), \
         {variable}[{shared:?}].as_array()); }}\n"
    )
}

/// A statement that matches on the variable `name` only to find a label or a timeout. It knows the
/// tools that have no arm too, and one that does not exist.
pub fn label(plan: &Plan, code: &mut Code) -> String {
    let names = plan.tools.iter().map(|tool| tool.name).chain(["retired"]).enumerate();
    let (returned, arms) = if code.one_in(2) {
        let arms = join(names, ", ", |(_, name)| format!("{name:?} => \"Busy with {name}\""));
        ("&'static str", format!("{arms}, _ => \"Busy\""))
    } else {
        let arms = join(names, ", ", |(seconds, name)| format!("{name:?} => {seconds}"));
        ("u64", format!("{arms}, _ => 60"))
    };
    let function = code.function_name();
    code.add(format!("fn {function}(name: &str) -> {returned} {{ match name {{ {arms} }} }}"));
    format!("eprintln!(\"{{}}\", {function}(name));\n")
}
