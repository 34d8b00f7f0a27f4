//! Moves code into helpers and wrappers, which changes nothing that it does.

use super::code::{Code, OUTCOME};

/// Statements that end in an outcome.
pub struct Body {
    /// The variable that must hold the arguments, as a `&Value`.
    pub args: &'static str,
    pub text: String,
    pub awaits: bool,
}

type Layer = fn(Body, &mut Code) -> Body;

/// Puts `body` behind at most `most` layers.
pub fn wrap(mut body: Body, most: usize, code: &mut Code) -> Body {
    for _ in 0..code.rng.usize(..=most) {
        let mut layers: Vec<Layer> = vec![function, method, field];
        if !body.awaits {
            layers.push(closure);
        }
        if code.is_async {
            layers.push(async_block);
        }
        body = code.pick(&layers)(body, code);
    }
    body
}

fn fn_and_await(body: &Body) -> (&'static str, &'static str) {
    if body.awaits { ("async fn", ".await") } else { ("fn", "") }
}

fn function(body: Body, code: &mut Code) -> Body {
    let (name, outer) = (code.function_name(), code.variable_name());
    let (keyword, wait) = fn_and_await(&body);
    let Body { args, text, awaits } = body;
    code.add(format!("{keyword} {name}({args}: &Value) -> {OUTCOME} {{\n{text}\n}}"));
    Body { args: outer, text: format!("{name}({outer}){wait}"), awaits }
}

fn method(body: Body, code: &mut Code) -> Body {
    let (owner, name, outer) = (code.type_name(), code.function_name(), code.variable_name());
    let (keyword, wait) = fn_and_await(&body);
    let Body { args, text, awaits } = body;
    code.add(format!(
        "struct {owner};\n\
         impl {owner} {{ {keyword} {name}(&self, {args}: &Value) -> {OUTCOME} {{\n{text}\n}} }}"
    ));
    Body { args: outer, text: format!("{owner}.{name}({outer}){wait}"), awaits }
}

/// The arguments reach a method in a field of its receiver.
fn field(body: Body, code: &mut Code) -> Body {
    let (owner, name, outer) = (code.type_name(), code.function_name(), code.variable_name());
    let (keyword, wait) = fn_and_await(&body);
    let Body { args, text, awaits } = body;
    code.add(format!(
        "struct {owner} {{ held: Value }}\n\
         impl {owner} {{ {keyword} {name}(&self) -> {OUTCOME} {{\n\
         let {args} = &self.held;\n{text}\n}} }}"
    ));
    let text = format!("let job = {owner} {{ held: {outer}.clone() }};\njob.{name}(){wait}");
    Body { args: outer, text, awaits }
}

fn closure(Body { args, text, awaits }: Body, code: &mut Code) -> Body {
    let (name, outer) = (code.function_name(), code.variable_name());
    let text =
        format!("let {name} = |{args}: &Value| -> {OUTCOME} {{\n{text}\n}};\n{name}({outer})");
    Body { args: outer, text, awaits }
}

fn async_block(Body { args, text, .. }: Body, _: &mut Code) -> Body {
    let text = format!("let outcome: {OUTCOME} = async move {{\n{text}\n}}.await;\noutcome");
    Body { args, text, awaits: true }
}
