#[crewmaster::action]
#[param(cups: u8, min = 9, max = 1)]
fn brew() {}

fn main() {}
