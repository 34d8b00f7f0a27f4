#[crewmaster::action(name = "", namespace = " ")]
#[param("": u8)]
fn brew() {}

fn main() {}
