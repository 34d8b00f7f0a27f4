// A server with each finding that `fix` mends. The end-to-end tests compile its mended twin.

use serde_json::Value;

#[crewmaster::dispatch(
    namespace = "post",
    ignore = ["debug", "retired"],
    envelope = ["trace"],
    allow = [unchecked],
)]
pub fn call(name: &str, args: &Value) -> Result<u64, &'static str> {
    match name {
        /// Give the price of a stamp.
        #[crewmaster::action(allow = [undeclared_param], category = "read")]
        #[param(class: Option<String>, "How fast.", values = ["first"])] // Ask before changing it.
        "price" => match args["class"].as_str() {
            Some("first") => Ok(135),
            Some("second") => Ok(85),
            _ => Err("no such class"),
        },
        "send" => send(args),
        "hold" | "keep" => args["days"].as_u64().ok_or("say how long"),
        "track" => track(args),
        "debug" => Ok(0),
        _ => Err("unknown"),
    }
}

/// Send a letter.
#[crewmaster::action(namespace = "post")]
#[param(to: String, "The address.")]
#[returns(u64, "Its number.")]
fn send(args: &Value) -> Result<u64, &'static str> {
    let to = args["to"].as_str().ok_or("say where")?;
    let is_urgent = args["is-urgent"].as_bool().unwrap_or(false);
    let grams = args["grams"].as_f64().ok_or("weigh it")?;
    Ok(to.len() as u64 + u64::from(is_urgent) + grams as u64)
}

/// Follow a parcel.
fn track(args: &Value) -> Result<u64, &'static str> {
    Ok(args["code"].as_str().ok_or("give the code")?.len() as u64)
}
