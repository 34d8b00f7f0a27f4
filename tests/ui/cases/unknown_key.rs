#[crewmaster::action(sumary = "Brews.", colour = "red")]
#[param(cups: u8, "How many.", defualt = 1)]
fn brew() {}

#[crewmaster::action("pour", allow = [orphan])]
fn pour() {}

// The items are still there.
fn _call() {
    brew();
    pour();
}

fn main() {}
