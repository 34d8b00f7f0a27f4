#[crewmaster::action(input_schema = "{type: object}")]
fn brew() {}

#[crewmaster::action]
#[param(name = "filter", schema = "[]")]
fn pour() {}

#[crewmaster::action(input_schema = "{}")]
#[param(cups: u8)]
fn grind() {}

fn main() {}
