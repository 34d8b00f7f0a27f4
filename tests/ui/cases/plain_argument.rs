#[crewmaster::action]
fn brew(cups: u8, labels: Option<Vec<&str>>) -> (u8, Option<Vec<&str>>) {
    (cups, labels)
}

fn main() {}
