#[crewmaster::action]
#[returns(Vec<u8>, "The cups.")]
#[returns(count: u8)]
fn brew() {}

#[crewmaster::action]
#[returns(String, compressed)]
fn pour() {}

fn main() {}
