use crewmaster::tool;

#[derive(schemars::JsonSchema)]
struct Unreadable;

#[derive(serde::Deserialize)]
struct Undescribed;

struct Plain;

#[tool]
fn unreadable(_value: Unreadable) {}

#[tool]
fn undescribed(_value: Undescribed) {}

#[tool]
fn unwritable() -> Plain {
    Plain
}

#[tool]
async fn mute() -> Result<u8, Plain> {
    Err(Plain)
}

fn main() {}
