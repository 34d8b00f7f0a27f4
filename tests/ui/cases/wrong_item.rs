#[crewmaster::action]
#[param(cups: u8)]
struct Cafe;

trait Brew {
    #[crewmaster::action]
    fn brew(&self);
}

#[crewmaster::capabilities]
fn pour() {}

#[crewmaster::dispatch]
impl Cafe {}

#[crewmaster::returns(u8)]
fn grind() {}

#[crewmaster::dispatch]
fn execute(name: &str) {
    match name {
        #[param(cups: u8)]
        "brew" => {}
        #[crewmaster::action]
        _ => {}
    }
}

fn main() {}
