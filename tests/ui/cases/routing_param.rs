#[crewmaster::action(target = "regional")]
#[param(region: String)]
fn brew() {}

fn main() {}
