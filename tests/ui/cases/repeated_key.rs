#[crewmaster::action(name = "brew", name = "boil")]
#[param(cups: u8, "How many.", description = "Cups.", type = "integer")]
fn brew() {}

fn main() {}
