#[crewmaster::action(name = 7, tags = "hot", approval = "yes", timeout_ms = -1, why)]
#[param(cups: u8 "How many.")]
#[param("Nameless.")]
fn brew() {}

#[crewmaster::action]
#[param(name = "cups")]
fn pour() {}

fn main() {}
