struct Cafe;

#[crewmaster::capabilities]
impl Cafe {
    #[crewmaster::action]
    fn brew(&self) {}

    #[crewmaster::action(name = "brew")]
    fn brew_again(&self) {}

    #[crewmaster::dispatch]
    fn execute(&self, name: &str) {
        match name {
            #[crewmaster::action]
            "pour" | "brew" => {}
            _ => {}
        }
    }
}

fn main() {}
