//! Puts a catalog and a dispatch together, behind the protocol and a `main`.

use fastrand::Rng;

use super::catalog::Catalog;
use super::code::{Code, OUTCOME};
use super::dispatch::Dispatch;
use super::plan::Plan;

/// No future of these servers ever waits, so one poll finishes it.
const BLOCK_ON: &str = "fn block_on<F: Future>(future: F) -> F::Output {
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    match std::pin::pin!(future).poll(&mut context) {
        std::task::Poll::Ready(output) => output,
        std::task::Poll::Pending => unreachable!(),
    }
}";

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub catalog: Catalog,
    dispatch: Dispatch,
    is_async: bool,
}

impl Style {
    pub fn random(rng: &mut Rng) -> Style {
        let is_annotated = rng.u8(..3) == 0;
        let catalog =
            if is_annotated { Catalog::Annotations } else { rng.choice(Catalog::LISTS).unwrap() };
        let dispatch = rng.choice(Dispatch::ALL).unwrap();
        // Function pointers and trait objects cannot be `async` without boxing.
        Style { catalog, dispatch, is_async: !dispatch.is_lookup() && rng.bool() }
    }
}

pub fn write(plan: &Plan, style: Style, rng: Rng) -> String {
    let mut code = Code::new(rng, style.is_async);
    style.catalog.write_list(plan, &mut code);
    style.dispatch.write(plan, style.catalog, &mut code);
    write_protocol(style.catalog, &mut code);
    write_main(&mut code);
    format!("use serde_json::{{Value, json}};\n{}\n", code.finish())
}

/// Puts up to two functions before `call`, and gives the name of the outermost.
fn write_wrappers(code: &mut Code) -> String {
    let (keyword, wait) = code.fn_and_await();
    let mut inner = "call".to_owned();
    for _ in 0..code.rng.usize(..=2) {
        let (outer, args) = (code.function_name(), code.variable_name());
        code.add(format!(
            "{keyword} {outer}(which: &str, {args}: &Value) -> {OUTCOME} {{ \
             eprintln!(\"calling {{which}}\"); {inner}(which, {args}){wait} }}"
        ));
        inner = outer;
    }
    inner
}

fn write_protocol(catalog: Catalog, code: &mut Code) {
    let (call, (keyword, wait)) = (write_wrappers(code), code.fn_and_await());
    let list = match catalog {
        Catalog::Annotations => "",
        _ => "\n        \"tools/list\" => Ok(json!({\"tools\": tools()})),",
    };
    code.add(format!(
        r#"{keyword} serve(request: &Value) -> {OUTCOME} {{
    let params = &request["params"];
    match request["method"].as_str().unwrap_or("") {{
        "initialize" => Ok(json!({{}})),{list}
        "tools/call" => {call}(params["name"].as_str().unwrap_or(""), &params["arguments"]){wait},
        _ => Err("no such method".to_string()),
    }}
}}"#
    ));
}

fn write_main(code: &mut Code) {
    let serve = if code.is_async {
        code.add(BLOCK_ON);
        "block_on(serve(&request))"
    } else {
        "serve(&request)"
    };
    code.add(format!(
        r#"fn main() {{
    for line in std::io::stdin().lines() {{
        let request: Value = serde_json::from_str(&line.unwrap()).unwrap();
        println!("{{}}", json!({serve}));
    }}
}}"#
    ));
}
