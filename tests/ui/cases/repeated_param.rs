#[crewmaster::action]
#[param(cups: u8)]
#[param(size: u8, aliases = ["cups"])]
fn brew(#[param] _size: u8) {}

fn main() {}
