#[crewmaster::action(category = "raed", target = "everywhere")]
#[param(name = "cups", type = "int")]
fn brew() {}

fn main() {}
