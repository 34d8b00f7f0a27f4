#[crewmaster::action]
#[param(cups: u8, default = 0, min = 1)]
#[param(label: String, default = "espresso", max = 3)]
#[param(size: String, default = "huge", values = ["small", "large"])]
fn brew() {}

fn main() {}
